/* Whether a challenger's loss is below its champion's, by a test that may be read after every
 * example: an empirical Bernstein confidence sequence for the mean of the paired differences.
 *
 * A young challenger must be able to live down its start, so the test looks at a window. One opens
 * whenever the count of examples doubles, and the one before the newest is read. */
#ifndef COPPICE_ENGINE_COMPARISON_H
#define COPPICE_ENGINE_COMPARISON_H

#include "engine/tasks/rules.h"

typedef struct {
    double count, loss, champion_loss; /* sums */
    double bound;                      /* on one difference; 0 until there is a loss to go by */
    double sum, squares;               /* of the differences, clipped to it and in its units */
} ComparisonWindow;

/* A zeroed Comparison is ready. */
typedef struct {
    uint64_t count;
    ComparisonWindow older, newer;
} Comparison;

typedef enum { VERDICT_UNDECIDED, VERDICT_BETTER, VERDICT_WORSE, VERDICT_COUNT } Verdict;

extern const char *const verdict_names[VERDICT_COUNT];

/* The figures are NaN where there are none yet. */
typedef struct {
    uint64_t window;            /* the examples that they cover */
    double loss, champion_loss; /* means */
    double low, high;           /* of the first less the second */
    Verdict verdict;
} Standing;

void comparison_add(Comparison *comparison, const TargetRules *rules, double loss,
                    double champion_loss);
/* For losses of any sign, of which only the difference is kept. `bound` is for later ones. */
void comparison_add_difference(Comparison *comparison, double difference, double bound);
Standing comparison_standing(const Comparison *comparison);
void comparison_codec(Comparison *comparison, Codec *codec);

#endif
