/* A learner under experiment: the daemon's own model, driven without HTTP or storage.
 * A call that the model refuses ends the program with the model's message. */
#ifndef COPPICE_TESTS_TESTBEDS_PUPIL_H
#define COPPICE_TESTS_TESTBEDS_PUPIL_H

#include "engine/episodes.h"

typedef struct {
    Heap heap;
    Model *model;
    Episodes *episodes;    /* for control */
    Draft x, y, available; /* the caller fills these for the next call */
} Pupil;

/* `params` is "name=value" words, separated by spaces. The classes or actions are the integers
 * below `labels`. */
void pupil_start(Pupil *pupil, Task task, const char *algorithm, uint64_t seed, const char *params,
                 uint32_t labels);
void pupil_finish(Pupil *pupil);

/* Replaces the contents of `draft` with an array of numbers. */
void pupil_numbers(Draft *draft, const double *numbers, size_t count);

/* Learns `y` from `x`, and returns the prediction made before. */
Prediction pupil_update(Pupil *pupil);

/* Takes a turn on `x`, limited to `available` unless that is empty. */
Outcome pupil_act(Pupil *pupil, Turn turn);

/* How many features are younger than `age` steps. */
uint32_t pupil_count_younger(Pupil *pupil, uint64_t age);

#endif
