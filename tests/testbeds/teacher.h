/* The supervised tasks of Elsayed (2022), sections 3.1 and 4.1: a fixed random network of tanh
 * features labels inputs drawn from N(0, I). */
#ifndef COPPICE_TESTS_TESTBEDS_TEACHER_H
#define COPPICE_TESTS_TESTBEDS_TEACHER_H

#include "base/random.h"
#include "testbeds/pupil.h"

enum { TEACHER_INPUTS = 32, TEACHER_FEATURES = 128, TEACHER_OUTPUTS = 2 };

typedef struct {
    Task task;
    uint32_t inputs, features, outputs;
    float in[TEACHER_INPUTS][TEACHER_FEATURES], out[TEACHER_OUTPUTS][TEACHER_FEATURES];
    Random random;

    /* The example last drawn. `clean` is the network's output, and `y` has the noise in it. */
    double x[TEACHER_INPUTS], clean[TEACHER_OUTPUTS], y[TEACHER_OUTPUTS];
} Teacher;

/* Regression has 1 or 2 outputs, and classification 2. */
void teacher_start(Teacher *teacher, Task task, uint32_t outputs, uint64_t seed);

void teacher_draw(Teacher *teacher);

/* Teaches one new example. Returns the loss before learning: the squared error for each output,
 * or the cross-entropy. */
double teacher_teach(Teacher *teacher, Pupil *pupil);

#endif
