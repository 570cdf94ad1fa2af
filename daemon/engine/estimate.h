/* What a policy would have earned, from the decisions of another: self-normalised importance
 * sampling, with an interval that holds for rare and for heavy-tailed rewards.
 *
 * A normal interval trusts the sample's variance, which is too small just when the few large terms
 * that decide the mean have not come. So each end here is a quantile of a beta distribution with
 * the moments of the sample and of one more large term. For equal weights and rewards of 0 or 1
 * that is the interval of Clopper and Pearson, and for rare ones that of Fay and Feuer, but that
 * the extra term is lighter where the policy's other trials show that a heavy success is unlikely.
 */
#ifndef COPPICE_ENGINE_ESTIMATE_H
#define COPPICE_ENGINE_ESTIMATE_H

#include "base/codec.h"

enum { TAIL_SIZE = 64 };

/* Scores count nothing as larger, so that all their sums stay finite. */
#define LARGEST_REWARD 1e280
#define LARGEST_WEIGHT 1e15

/* What one decision shows of a policy. Its weight is 0 if the policy would have done otherwise, and
 * 1 on average wherever the log gave the policy's picks a chance. */
typedef struct {
    double weight, reward;
} Trial;

/* The sum of some trials. Zeroed, it is ready. */
typedef struct {
    double count, heaviest;
    double weight, mean;
    double squares, centre, deviation; /* as those two, and the spread, by squared weights */
    double pooled, pooled_mean; /* of the trials that weigh about 1 or more, each counting once */
    /* The greatest reward, and the least negated. With slots they may lie beyond any real one. */
    double reach[2];
} Evidence;

/* The rewards above the mean or, negated, those below it. */
typedef struct {
    double count, mean;
    double extremes[TAIL_SIZE]; /* in descending order; while rewards are few, it has them all */
} Tail;

/* How all rewards are spread, whatever was chosen. Zeroed, it is ready. */
typedef struct {
    double count, mean;
    Tail sides[2];
} Tails;

/* Why an estimate is missing or weak. */
typedef enum {
    FLAW_NONE,
    FLAW_EMPTY,       /* no decision bears on it */
    FLAW_CONSTANT,    /* no two rewards have differed */
    FLAW_UNSUPPORTED, /* the log left some of the policy's picks untried */
    FLAW_OVERWEIGHT,  /* the picks came more often than their logged chances allow */
    FLAW_THIN,        /* a few decisions carry all the weight */
} Flaw;

/* The figures are NaN where there are none. */
typedef struct {
    double value, low, high;
    double count, effective;
    double untried; /* the share of the picks, at most */
    Flaw flaw;
} Estimate;

void evidence_add(Evidence *evidence, Trial trial);
/* NaN where too many of the policy's picks were left untried. */
double evidence_value(const Evidence *evidence);
/* Whether the log has tried all but a sliver of the policy's picks, as far as can be told. */
bool evidence_is_supported(const Evidence *evidence);

void tails_add(Tails *tails, double reward);
/* From a low reward to a high one, where both have come often enough to be no freak. */
double tails_spread(const Tails *tails);

/* `tails` has seen at least the decisions that `evidence` has. */
Estimate estimate_from(const Evidence *evidence, const Tails *tails);

void evidence_codec(Evidence *evidence, Codec *codec);
void tails_codec(Tails *tails, Codec *codec);

#endif
