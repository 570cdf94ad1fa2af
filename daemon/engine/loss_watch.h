/* Watches the test-then-train loss, for a lasting rise and for a fall behind the prior. It is part
 * of a learner's saved state, so the same examples raise the same alarms whatever else happens. */
#ifndef COPPICE_ENGINE_LOSS_WATCH_H
#define COPPICE_ENGINE_LOSS_WATCH_H

#include "base/codec.h"
#include "engine/tasks/scores.h"

/* Blocks of 32, 256 and 2,048 examples: the longer, the smaller the rise that shows. */
enum { LOSS_SCALES = 3 };

/* A cumulative sum test (Page 1954) on the mean losses of blocks. */
typedef struct {
    double sum;    /* of the open block */
    double blocks; /* behind `mean` */
    double mean, last;
    double variance; /* of a block's loss, over the square of `mean` */
    double evidence;
    double calm; /* `mean`, when there was last no evidence */
} LossScale;

/* Means over about the last thousand scored examples. */
typedef struct {
    double score, loss, prior_loss;
} Quality;

/* Zeroed, it is ready. */
typedef struct {
    uint64_t count, silent_until;
    Quality quality;
    LossScale scales[LOSS_SCALES];
    double lead;    /* the prior's loss less the model's, over the open block */
    double lagging; /* blocks lost to the prior, less twice those won */
    double excess;  /* a cumulative sum of the loss that speaks for a change of sides with it */
    /* The size of the losses that most of the total comes in: their mean, weighted by themselves.
     * For a rare class it is far above the plain mean, and says how much chance can do. */
    double lump;
    bool below_baseline;
} LossWatch;

typedef struct {
    bool drift, below_baseline;
    double before, after; /* the loss, for a drift */
} LossAlarms;

/* `unit` is a loss that any one example may have by chance: 1 for a log loss, and 0 for a loss that
 * has no scale of its own.
 * A clump of sorted labels raises the loss while it lasts, so one that is `in_clump` is no evidence
 * of drift. */
LossAlarms loss_watch_add(LossWatch *watch, const Mark marks[PREDICTOR_COUNT], double unit,
                          bool in_clump);
void loss_watch_codec(LossWatch *watch, Codec *codec);

#endif
