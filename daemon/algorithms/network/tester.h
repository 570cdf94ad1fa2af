/* The "test" of Generate and Test (Elsayed 2022; Mahmood and Sutton 2013): a trace of each
 * feature's utility, and the replacement of the least useful. With outgoing weights W and
 * activation x, the utility of feature k is
 *
 *     magnitude          sum over outputs i of |W[i][k]|                    (Eq. 3.1)
 *     weight deviation   sum over outputs i of |W[i][k] - mean of W[.][k]|  (section 5.1)
 *     contribution       |x[k]| times the one of those that suits the loss  (sections 5.1, 8.1) */
#ifndef COPPICE_ALGORITHMS_NETWORK_TESTER_H
#define COPPICE_ALGORITHMS_NETWORK_TESTER_H

#include "algorithms/algorithm.h"
#include "algorithms/network/network.h"

typedef enum {
    TESTER_WEIGHT_DEVIATION,
    TESTER_MAGNITUDE,
    TESTER_CONTRIBUTION,
    TESTER_RANDOM,
    TESTER_NONE
} TesterKind;

typedef struct {
    TesterKind kind;
    bool softmax;
    float decay;
    double rate;       /* the share of features replaced in a step */
    uint64_t maturity; /* younger features are safe */
} TesterSettings;

typedef struct {
    Network *network;
    const Setup *setup; /* NULL until tester_report_to */
    const char *name;
    const float *activity; /* x in the contribution: the activations, unless it is set otherwise */
    float *utility, *scratch, *centre;
    double owed; /* replacements due, and not yet made */
    Random random;
} Tester;

bool tester_init(Tester *tester, Network *network);

/* Updates the traces from the network's last forward pass. */
void tester_observe(Tester *tester, const TesterSettings *settings);

/* Updates the traces from the utilities in `scratch`. */
void tester_trace(Tester *tester, float decay);

/* Has its replacements told to the setup's listener, under the network's name. */
static inline void tester_report_to(Tester *tester, const Setup *setup, const char *name) {
    tester->setup = setup;
    tester->name = name;
}

/* Tells of the feature in `slot`, just before network_replace. */
void tester_report(const Tester *tester, uint32_t slot);

/* Replaces the features that are due. */
void tester_replace(Tester *tester, const TesterSettings *settings);
/* The same, with `renew` in place of network_replace unless it is NULL. */
void tester_replace_by(Tester *tester, const TesterSettings *settings,
                       void (*renew)(void *context, uint32_t slot), void *context);

/* A mature feature born before `births`: the least useful, or any. NONE if there is none. */
uint32_t tester_pick(Tester *tester, const TesterSettings *settings, uint64_t births);

/* Fills in all but the network's name. */
void tester_feature(const Tester *tester, uint32_t slot, Feature *feature);

void tester_codec(Tester *tester, Codec *codec);

#endif
