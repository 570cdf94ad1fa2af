/* Why a model ranks a candidate as it does. */
#ifndef COPPICE_ENGINE_REASONS_H
#define COPPICE_ENGINE_REASONS_H

#include "engine/appraisal.h"

/* An input of either kind under `input` alone, or a pair with the context's there. */
typedef struct {
    Slice input, candidate_input;
    double effect;
} Reason;

void reason_codec(Reason *reason, Codec *codec);

/* Packs a Reason for each input, which has half of what its pairs have, and then the strongest
 * pairs. Those of the inputs add up to the candidate's score less the mean score of the offer. */
Status reasons_write(Model *model, const Offer *offer, uint32_t index, Buffer *out, Error *error);

#endif
