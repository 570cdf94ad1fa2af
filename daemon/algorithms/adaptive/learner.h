/* The state of the adaptive learner, shared by its learning (adaptive.c) and its reports
 * (insight.c). */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_LEARNER_H
#define COPPICE_ALGORITHMS_ADAPTIVE_LEARNER_H

#include "algorithms/adaptive/expert.h"
#include "algorithms/adaptive/memory.h"
#include "algorithms/adaptive/mixer.h"

enum { EXPERT_STEADY, EXPERT_QUICK, EXPERT_LINEAR, EXPERT_COUNT };

/* What the latest labels say that the experts did not. */
enum { ECHO_LAST_ERROR, ECHO_RECENT_ERROR, ECHO_LAST_LABEL, ECHO_COUNT };

/* Preferences are logits, or targets in deviations from their mean. */
typedef struct {
    const Setup *setup;
    Lens lens;
    Expert experts[EXPERT_COUNT];
    Mixer blend, echo;
    Memory memory;
    Random random;
    Past past;
    bool echoing;          /* the last label came in time to say something about the next */
    double *last;          /* that label */
    bool varied;           /* some label has differed from the one before */
    uint32_t commonest;    /* class, */
    double rarity;         /* and the share of recent labels that were of another */
    double *spread[2];     /* for each number, the recent mean error before and after the echo */
    double lag, usual_lag; /* how far the steady expert has fallen behind the quick one */

    /* From the last prediction. */
    float *blended, *preferences;

    double *slope, *bend;
    float *error;
} Adaptive;

/* Fills `blended` and `preferences`, leaving the row's vector in the lens. */
void adaptive_consult(Adaptive *learner, const Row *row);

bool insight_feature(void *state, uint32_t index, Feature *feature);
void insight_describe(void *state, uint32_t index, bool full, Buffer *out);
void insight_importance(void *state, double *by_input);
double insight_explain(void *state, const Row *row, uint32_t output, double *by_input);

#endif
