/* Lets the weights follow changes that are quicker than the window.
 *
 * Each pace adds its own offsets to the fitted weights, and moves them by the Widrow-Hoff rule
 * after every example. The learner answers with whichever pace has lately lost least, or with the
 * fitted weights alone, as it does on a steady stream. */
#ifndef COPPICE_ALGORITHMS_RULES_TRACKER_H
#define COPPICE_ALGORITHMS_RULES_TRACKER_H

#include "algorithms/rules/rule_set.h"

enum { TRACKER_FITTED = RULE_SET_PACES };

/* A zeroed Tracker is ready to grow. */
typedef struct {
    double losses[RULE_SET_PACES + 1]; /* discounted; the fitted weights' comes last */
    double *errors;                    /* scratch */
} Tracker;

bool tracker_grow(Tracker *tracker, const Setup *setup);
void tracker_codec(Tracker *tracker, Codec *codec);

/* The pace to answer with, or TRACKER_FITTED. */
uint32_t tracker_leader(const Tracker *tracker);

static inline double tracker_weight(const Member *member, uint32_t pace, uint32_t output) {
    return member->weights[output] +
           (pace == TRACKER_FITTED ? 0 : member->offsets[output * RULE_SET_PACES + pace]);
}

/* Writes each output's value or probability. */
void tracker_predict(const RuleSet *set, const uint64_t *fired, uint32_t pace, double *out);

/* Returns how wrong the fitted weights were. */
double tracker_learn(Tracker *tracker, RuleSet *set, const uint64_t *fired, const Lesson *lesson);

/* Follows a fit: a better one leaves less for the offsets to make up. */
void tracker_rein_in(RuleSet *set);

#endif
