/* Boosted trees that keep up with a stream. One forest predicts while the next is fitted to the
 * latest rows, a bounded amount for each new one, so what happens depends on counts alone.
 *
 * No rows are held out to decide when to stop. Each new row scores the forest at several lengths
 * before it is learned; the best length so far predicts, and the next forest grows a little past
 * it.
 */
#ifndef COPPICE_ALGORITHMS_TREES_BOOSTER_H
#define COPPICE_ALGORITHMS_TREES_BOOSTER_H

#include "algorithms/trees/refit.h"

enum { BOOSTER_LENGTHS = 14 };

typedef struct {
    Dataset data; /* the caller keeps its `outputs` up to date */
    Forest forest;
    Refit refit;
    uint32_t wait;                  /* rows until the next refit */
    double losses[BOOSTER_LENGTHS]; /* recent ones, each less that of the length before */
    double recent_loss;
    uint8_t *binned; /* of the row last given */
    float *scores;   /* its scores at each length */
} Booster;

/* It keeps fewer rows the more `columns` and outputs it expects. */
bool booster_init(Booster *booster, Heap *heap, bool classes, uint32_t outputs, uint32_t columns);

/* The most columns that it can come to have. */
uint32_t booster_most_columns(const Booster *booster);

/* Starts a column afresh, or adds the next. No forest may have used it since booster_unlearn. */
bool booster_set_column(Booster *booster, uint32_t column, bool levels);

/* Drops the forests, and soon fits another to the same rows. */
void booster_unlearn(Booster *booster);

/* Drops the rows that have this value in a column. The forest stays until the next refit. */
void booster_drop_rows(Booster *booster, uint32_t column, float value);

/* `values` has one for each column. Writes a number or a logit for each output, unless there is no
 * forest yet, and then returns false. */
bool booster_predict(Booster *booster, const float *values, float *out);

/* Follows booster_predict on the row, and scores the forest's lengths. */
void booster_test(Booster *booster, const float *label, float weight, float bearable);

bool booster_keep(Booster *booster, const float *values, const float *label, float weight);

/* For a refit that starts now. */
typedef struct {
    uint64_t seed;
    float bearable; /* as in RefitPlan */
    bool heeded;    /* the caller makes use of the predictions */
} RefitOrder;

/* Does one kept row's share of refitting. */
bool booster_work(Booster *booster, RefitOrder order);

/* Follows a booster_predict that returned true. Adds each column's contribution to an output (for
 * classes, less their mean), and returns the rest of it. */
double booster_explain(const Booster *booster, uint32_t output, double *by_column);

/* When reading, the columns have been set. */
void booster_codec(Booster *booster, Codec *codec);

#endif
