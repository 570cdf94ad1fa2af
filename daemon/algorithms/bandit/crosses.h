/* A Bayesian linear model over the products of the context's facets and a candidate's.
 *
 * As in the sparse model, whose table and groups it uses, each weight has a mean and a variance,
 * and the weights of one pair of inputs share a prior variance and a rate of drift that are
 * learned. A pair of inputs also has one weight for the two having the same level, tag or word,
 * which holds for values that it has never seen. */
#ifndef COPPICE_ALGORITHMS_BANDIT_CROSSES_H
#define COPPICE_ALGORITHMS_BANDIT_CROSSES_H

#include "algorithms/bandit/facets.h"
#include "algorithms/bandit/link.h"

/* An entry's one weight has no output, so that member holds the place of its facet in a roster. */
enum { CROSSES_PLACES = LIMIT_OUTPUTS };

enum { CROSSES_MEMOS = 64, CROSSES_PRIORS = 32 };

typedef struct {
    double mean, variance;
} Belief;

/* One product. */
typedef struct {
    uint64_t key;
    Source first, second;
    double value;
    Slice name; /* of a facet that stands alone */
    Entry *entry;
} Cross;

typedef struct {
    const Schema *schema;
    Table table;
    Groups groups;
    uint64_t steps;

    /* What candidates share, of the context at hand. */
    const Facets *context;
    uint32_t crossed;       /* its first facets */
    uint64_t likeness[4];   /* a Bloom filter */
    double base;            /* the context's own effect */
    double reward_variance; /* of its place in the range; it is the information in one reward */
    struct {
        uint64_t key;
        Belief belief;
    } memos[CROSSES_MEMOS];
    struct {
        Source source;
        double variance;
    } priors[CROSSES_PRIORS];

    /* Scratch. */
    Cross *list;
    uint32_t count;
    struct {
        double squares, known; /* of a group's means; how many weights the evidence has fixed */
    } * tallies;
} Crosses;

void crosses_init(Crosses *crosses, const Setup *setup, uint32_t entries);
void crosses_forget(Crosses *crosses, uint32_t input);
void crosses_codec(Crosses *crosses, Codec *codec);

/* Sets the facets' stakes. The next three follow it. Each is false when memory runs out. */
void crosses_consider(Crosses *crosses, Facets *context, const Link *link);
/* The variance is what is worth exploring: none of the context's own effect, and little of its
 * rare facets', but more of a lasting candidate's own appeal. */
bool crosses_appraise(Crosses *crosses, const Facets *option, Belief *belief);
bool crosses_explain(Crosses *crosses, const Facets *option, double scale, const Credit *credit);
/* Gives the score from before learning. */
bool crosses_learn(Crosses *crosses, const Facets *option, const Link *link, double place,
                   double *score);

/* Takes every weight to have drifted by a share of its prior variance, and each candidate's own
 * appeal by a further share. */
void crosses_loosen(Crosses *crosses, double share, double appeal_share);

static inline double crosses_mean(const Crosses *crosses, const Entry *entry) {
    double prior = crosses->groups.groups[entry->group].variance.value;
    return prior * entry->few[0].evidence / (1 + prior * entry->few[0].precision);
}

#endif
