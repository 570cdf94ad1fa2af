/* A model under test, driven as the engine drives one. A call that returns no Status fails the
 * test if it goes wrong. */
#ifndef COPPICE_TESTS_SUBJECT_H
#define COPPICE_TESTS_SUBJECT_H

#include <check.h>

#include "engine/appraisal.h"
#include "engine/episodes.h"
#include "support/notation.h"

/* Check writes to a file for each assertion that holds, which is too slow for a long loop. */
#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            ck_abort_msg(__VA_ARGS__);                                                             \
        }                                                                                          \
    } while (0)

/* As REQUIRE, naming the subject's algorithm and task. */
#define EXPECT(subject, condition, format, ...)                                                    \
    REQUIRE(condition, "%s: not %s " format, (subject)->title, #condition, __VA_ARGS__)

/* It must not move while it is alive. */
typedef struct {
    Budget budget;
    Heap heap;
    Model *model;
    Episodes *episodes; /* for control */
    uint64_t replies;   /* a hash of every update's and turn's reply so far */
    Error error;        /* of the last call that failed */
    char title[64];
} Subject;

/* Every pair of a row of the registry and one of its tasks. A control learner has the actions 0,
 * 1 and 2. */
int registry_cases(void);
Definition registry_case(int index);

Status subject_try_create(Subject *subject, Definition definition);
void subject_create(Subject *subject, Definition definition);
/* Also requires that the budget got back all that was taken from it. */
void subject_finish(Subject *subject);

/* The caller finishes the buffer. */
Buffer subject_save(Subject *subject);
/* Finish the subject whether or not it loads. */
bool subject_load(Subject *subject, Slice saved);
/* Replaces the model with what loading its saved state gives. */
void subject_restart(Subject *subject);
/* A hash of the saved state. */
uint64_t subject_state(Subject *subject);

Status subject_try_update(Subject *subject, Example example, Prediction *prediction);
Prediction subject_update(Subject *subject, Fields x, Fields y);
/* For choice, it appraises the plain offer, and predicts nothing. */
Prediction subject_predict(Subject *subject, Fields x);
Status subject_try_act(Subject *subject, Turn turn, Outcome *outcome);
/* Draws a candidate by the weights, with a floor of 1%. */
Status subject_try_choose(Subject *subject, const Offer *offer, Appraisal *appraisals,
                          uint32_t *chosen);
Status subject_try_reward(Subject *subject, Fields x, const Candidate *chosen, double reward);
Status subject_try_change(Subject *subject, Definition change);

/* The candidates "0", "1" and "2", which have no inputs. */
Offer plain_offer(Fields x);

/* Whether every value is finite and, unless the task is regression, they are probabilities. */
bool subject_is_sound(const Subject *subject, Prediction prediction);

#endif
