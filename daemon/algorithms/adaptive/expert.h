/* What an expert of the adaptive learner provides, and what the experts share.
 *
 * An expert's opinion has a value for each output: a logit, or the target in deviations from its
 * mean. The rules of algorithm.h hold here too: memory comes from setup->heap, false means that it
 * ran out, and an operation that only reads changes nothing. */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_EXPERT_H
#define COPPICE_ALGORITHMS_ADAPTIVE_EXPERT_H

#include "algorithms/adaptive/loss.h"
#include "algorithms/adaptive/memory.h"
#include "algorithms/sparse/sparse.h"

/* Every revision's parameters start with these. */
enum {
    ADAPTIVE_FEATURES,
    ADAPTIVE_LAGS,
    ADAPTIVE_REPLACEMENT_RATE,
    ADAPTIVE_REPLAYS,
    ADAPTIVE_ECHO,
    ADAPTIVE_ROBUST,
    ADAPTIVE_PARAM_COUNT
};

/* It outlives the experts. */
typedef struct {
    const Setup *setup;
    Featuriser featuriser; /* in `predict` and `learn`, its vector is the row's */
    Loss loss;
    Memory memory;
    Random random;
    Sparse *sparse;      /* two experts share it; NULL while they sleep */
    bool counts_weights; /* an example's weight is a count of like rows, as weighting.h gives it */
    uint64_t steps;      /* examples that the experts have learned */
    uint32_t age;        /* the same, up to a limit, but cut whenever the world changes */
} Context;

typedef struct {
    ReplayExample example;
    const float *opinion; /* the expert's own, from `predict` */
    double say;           /* that opinion's weight in the blend */
    double share;         /* below 1 for an example so light that it shortens the step */
    float damping;        /* for an optimiser's moments, while some labels are rare */
} ExpertLesson;

typedef struct {
    const char *name; /* a short lower-case literal */

    /* Optional. An expert that has this sleeps, with no state and no part in the blend, until it
     * returns true for a row that is being learned. It is then created and stays awake. */
    bool (*has_work)(const Context *context, const Row *row);

    /* NULL when memory runs out. `grow` follows at once. */
    void *(*create)(Context *context);
    /* These three are as in Algorithm. `grow` is also called at step SETTLED_STEPS. */
    bool (*grow)(void *state);
    void (*forget)(void *state, uint32_t input);
    void (*codec)(void *state, Codec *codec);
    /* Optional, and as in Algorithm. */
    bool (*erase)(void *state, Erasure *erasure);

    /* Optional. An input's or a target's scale has changed for good, and the memory is empty. */
    void (*rescale)(void *state);

    void (*predict)(void *state, const Row *row, float *opinion);
    /* Always follows `predict` on the same row, though the scales have taken the row in since. */
    bool (*learn)(void *state, const ExpertLesson *lesson);
    /* Optional. A bounded amount of work on past examples, once every expert has learned. Unlike
     * `learn`, it may overwrite the featuriser's vector. */
    bool (*rehearse)(void *state);

    /* Optional, and as in Algorithm. `feature_count` is how many `feature` has. */
    uint32_t (*feature_count)(const void *state);
    void (*feature)(void *state, uint32_t index, Feature *feature);
    void (*describe)(void *state, uint32_t index, Buffer *out);
    bool describes_briefly; /* so the list of features has it too */
    void (*layers)(void *state, Buffer *signs);

    /* Adds `scale` times the mean size of each input's contribution to the opinion. */
    void (*importance)(void *state, double scale, double *by_input);
    /* In place of `importance`, for an expert that reads only what the memory keeps: the same for
     * the example of that `age`, whose vector is the featuriser's, and how many it can afford. */
    void (*weigh)(void *state, const Row *row, uint32_t age, double scale, double *by_input);
    uint32_t (*most_weighed)(const void *state);
    /* Follows `predict`. Adds `scale` times each input's contribution to one output of the opinion
     * (for classes, less the mean over them), and returns `scale` times the rest. */
    double (*explain)(void *state, const Row *row, uint32_t output, double scale, double *by_input);
} Expert;

#endif
