/* An agent in an environment. */
#ifndef COPPICE_TESTS_TESTBEDS_TRIAL_H
#define COPPICE_TESTS_TESTBEDS_TRIAL_H

#include "testbeds/environment.h"
#include "testbeds/pupil.h"

enum { TRIAL_SEATS = 256 };

typedef struct {
    Scene scene;
    bool open;
    double reward, total; /* the reward not yet sent, and the return */
} Seat;

/* Set the first six members, and zero the rest. */
typedef struct {
    const Environment *environment;
    uint64_t seed;
    /* Episodes that take turns, at most TRIAL_SEATS. Each reward comes this many decisions late. */
    uint32_t seats;
    double scale, shift;  /* the agent is told scale * reward + shift; scores are not changed */
    uint32_t distractors; /* inputs of pure noise, after the environment's own */

    uint64_t decisions;
    Seat seat[TRIAL_SEATS];
} Trial;

/* Makes `decisions` more. Returns the mean return of the episodes that ended meanwhile (NaN if
 * none did), or for a bandit the share of best actions. */
double trial_run(Trial *trial, Pupil *pupil, uint64_t decisions);

#endif
