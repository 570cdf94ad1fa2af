/* The latest examples, kept unscaled so that they can be learned again on today's scales.
 * It is bounded in examples and in bytes, and grows as it fills. */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_MEMORY_H
#define COPPICE_ALGORITHMS_ADAPTIVE_MEMORY_H

#include "algorithms/adaptive/featuriser.h"
#include "data/erasure.h"

typedef struct {
    Row row;
    const double *label;
    Past past;
    float weight;
} ReplayExample;

/* Zero it, and set `featuriser`. */
typedef struct {
    Featuriser *featuriser;
    char *bytes;      /* the examples, packed, oldest first */
    uint32_t *starts; /* where each begins, and where the last ends */
    uint32_t first, count;
    size_t room;
    double *labels; /* of the example last recalled */
} Memory;

bool memory_keep(Memory *memory, const ReplayExample *example);

/* `age` is 0 for the newest, and below `count`. The result is valid until the next call. It leaves
 * out the inputs that have been retyped since, and overwrites the encoder's spare row. */
ReplayExample memory_recall(Memory *memory, uint32_t age);

/* Keeps only the newest `count`. */
void memory_trim(Memory *memory, uint32_t count);

void memory_erase(Memory *memory, Erasure *erasure);

void memory_codec(Memory *memory, Codec *codec);

#endif
