/* The default learner for regression and classification: Generate and Test that needs no tuning.
 *
 * Several experts see each example, and one mixer blends their opinions. A second adds an echo of
 * the latest labels, as far as those have proved to foretell the next. A revision is a list of
 * experts (revisions.c); adaptive.c learns, and insight.c reports. */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_ADAPTIVE_H
#define COPPICE_ALGORITHMS_ADAPTIVE_ADAPTIVE_H

#include "algorithms/adaptive/class_rates.h"
#include "algorithms/adaptive/expert.h"
#include "algorithms/adaptive/referee.h"
#include "algorithms/adaptive/weighting.h"
#include "algorithms/amounts/amounts.h"

typedef struct {
    const Expert *expert;
    double start; /* its weight in the blend when it wakes, to which it is slowly drawn back */
} Member;

/* Drift shows as the first member of a list falling behind the second. */
enum { MEMBER_STEADY, MEMBER_QUICK };

typedef struct {
    const Member *members;
    uint32_t count; /* at most MIXER_MOST_TERMS */
    MixerPace blend, echo;
    bool refereed;       /* referee.h sets the weights of the blend, which then has no pace */
    bool counts_weights; /* otherwise a weight multiplies the gradient, by up to 100 */
    bool keeps_totals;   /* predictions go through amounts.h, or class_rates.h */
} Revision;

/* What the latest labels say that the experts did not. */
enum { ECHO_LAST_ERROR, ECHO_RECENT_ERROR, ECHO_LAST_LABEL, ECHO_COUNT };

/* Preferences are logits, or targets in deviations from their mean. */
typedef struct {
    Revision revision;
    Context context;
    void **states; /* one for each member; NULL while it sleeps */
    Mixer blend, echo;
    Referee *referee; /* NULL unless the revision has one */
    Weighting weighting;
    Amounts amounts;  /* with no outputs unless the revision and the task have them */
    ClassRates rates; /* likewise */
    Past past;
    bool echoing;       /* the last label came in time to say something about the next */
    double *last;       /* that label */
    bool varied;        /* some label has differed from the one before */
    uint32_t commonest; /* class, */
    double rarity;      /* and the share of recent labels that were of another */
    /* The steady expert's loss less the quick one's: a cumulative sum (Page, 1954), and a mean. */
    double excess_loss, usual_excess;

    /* From the last prediction. */
    float *blended, *preferences;
} Adaptive;

/* for (Awake at = {learner}; adaptive_next(&at);) { at.expert, at.state, at.term } */
typedef struct {
    const Adaptive *learner;
    uint32_t next, index;
    const Expert *expert;
    void *state;
    MixerTerm *term;
} Awake;

bool adaptive_next(Awake *at);

/* Fills `blended` and `preferences`, leaving the row's vector in the featuriser. */
void adaptive_consult(Adaptive *learner, const Row *row);

/* Follows adaptive_consult, and gives the prediction of one number. */
double adaptive_number(Adaptive *learner, uint32_t output);

/* The operations of Algorithm. */
void *adaptive_create(const Setup *setup, Revision revision);
bool adaptive_grow(void *state);
void adaptive_forget(void *state, uint32_t input);
bool adaptive_erase(void *state, Erasure *erasure);
void adaptive_codec(void *state, Codec *codec);
void adaptive_predict(void *state, const Row *row, double *out);
void adaptive_quantiles(void *state, const double *levels, uint32_t count, double *out);
bool adaptive_finds_wild(void *state, const double *values);
Leaning adaptive_leaning(void *state);
bool adaptive_learn(void *state, const Row *row, const Lesson *lesson);
bool insight_feature(void *state, uint32_t index, Feature *feature);
void insight_describe(void *state, uint32_t index, bool full, Buffer *out);
void insight_layers(void *state, Buffer *signs);
bool insight_expert(void *state, uint32_t index, ExpertShare *share);
void insight_importance(void *state, double *by_input);
double insight_explain(void *state, const Row *row, uint32_t output, double *by_input);
void insight_explain_terms(void *state, const Row *row, uint32_t output, Ranking *ranking);
void insight_strongest(void *state, uint32_t input, uint32_t output, Ranking *ranking);
bool insight_found_codes(void *state, uint32_t input);

#endif
