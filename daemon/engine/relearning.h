/* Brings a checkpoint up to the present on rows that have been through a sieve. It comes to what a
 * learner that never had the blotted examples would be, samples included. */
#ifndef COPPICE_ENGINE_RELEARNING_H
#define COPPICE_ENGINE_RELEARNING_H

#include "algorithms/replacements.h"
#include "engine/challenge.h"
#include "engine/sieve.h"

/* When the learner took a sample, as its steps were numbered before. */
typedef struct {
    uint64_t step;
    double time;
} SampleTime;

/* Zero it, and set the first five members. */
typedef struct {
    Learner *learner;
    const Sieve *sieve;
    Slice times; /* an array of SampleTime, by step, and not empty */
    /* Teaches a challenger the history before it once more, and ends as tutor_hand_over does. */
    Status (*tutor)(void *context, const Challenge *challenge, Move *move, Buffer *packed,
                    Error *error);
    void *context;

    Buffer effects; /* for the caller to take */
    Buffer samples; /* effects that wait to be thinned */
    uint64_t sample_count;
    Replacements replacements;
    Buffer names, forecast;
} Relearning;

/* After a failure the learner must be destroyed. */
Status relearning_row(Relearning *relearning, uint64_t seq, Slice body, Error *error);

/* Adds to `effects` what brings the stored samples and replacements up to the learner. */
void relearning_flush(Relearning *relearning);

/* The learner stays the caller's. */
void relearning_finish(Relearning *relearning);

#endif
