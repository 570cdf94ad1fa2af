/* Seeded synthetic streams for the tests of networks. */
#ifndef COPPICE_TESTS_ADAPTIVE_STREAM_H
#define COPPICE_TESTS_ADAPTIVE_STREAM_H

#include "base/random.h"
#include "support/subject.h"

/* `params` is in the notation of support/notation.h. */
void stream_learner(Subject *subject, const char *algorithm, Task task, uint64_t seed,
                    const char *params);

/* One revision of adaptive. */
void stream_revision(Subject *subject, uint32_t revision, Task task, const char *params);

/* An array of numbers. It stays valid until the second call after this one. */
Fields stream_numbers(const double *values, int count);

/* Learns one number, and returns the absolute error of the prediction made before; 0 if none. */
double stream_regress(Subject *subject, Fields x, double y);

/* Learns one class, and returns whether it was predicted. */
bool stream_classify(Subject *subject, Fields x, int label);

/* The expert must exist, and the shares of all must sum to 1. */
ExpertShare stream_expert(const Subject *subject, const char *name);

#endif
