/* What the tests of the learners that read terms share. */
#ifndef COPPICE_TESTS_SPARSE_EXAMPLES_H
#define COPPICE_TESTS_SPARSE_EXAMPLES_H

#include "base/random.h"
#include "engine/input_insight.h"
#include "support/subject.h"

enum { LEARNER_LINEAR, LEARNER_ADAPTIVE, LEARNER_COUNT };

void start_learner(Subject *subject, int learner, Task task, Slice inputs);

/* An object with one string, which may hold spaces. It is valid until the next call. */
__attribute__((format(printf, 2, 3))) Fields phrase(const char *name, const char *format, ...);

/* Learns the example, and returns the size of the error made before. */
double miss(Subject *subject, Fields x, double y);

/* A normal draw that depends on `item` alone. */
double effect_of(uint32_t item, double deviation);

uint32_t input_named(const Subject *subject, const char *name);

#endif
