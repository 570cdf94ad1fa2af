/* What a model shows of one of its inputs. Neither call changes any later result. */
#ifndef COPPICE_ENGINE_INPUT_INSIGHT_H
#define COPPICE_ENGINE_INPUT_INSIGHT_H

#include "engine/model.h"

typedef enum {
    READ_AS_NUMBER,
    READ_AS_CATEGORY,
    READ_AS_CODE,
    READ_AS_TIME,
    READ_AS_TEXT,
    READ_AS_TAGS,
    READ_AS_KEYS,
    READ_AS_COUNT
} ReadAs;

extern const char *const read_as_names[READ_AS_COUNT];

/* A bit for each way in which the input's values have been read; none before the first value. */
unsigned input_read_as(const Model *model, uint32_t input);

/* Fills `ranking` with the input's strongest words, tags, keys, codes or levels. `output` may be
 * NONE: each is then shown for the class that it favours most, or for the first number. */
void input_strongest(Model *model, uint32_t input, uint32_t output, Ranking *ranking);

#endif
