/* The examples of a choice, from their trees: offers, logged decisions and rewards. */
#ifndef COPPICE_API_DECODE_CHOICE_H
#define COPPICE_API_DECODE_CHOICE_H

#include "api/decode.h"
#include "api/tree.h"

/* `predict` and `update` are decoded before the learner's task is known, so their bodies tell. */
bool decode_is_choice(const cJSON *tree, CommandKind kind);

/* The decoder, the tree and `room` back the example. */
Status decode_choice(Decoder *decoder, const cJSON *tree, CommandKind kind,
                     char room[NUMBER_TEXT_SIZE], Example *example, Error *error);

#endif
