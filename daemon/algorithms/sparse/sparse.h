/* A linear model over all that a row holds: its words, tags and keys, its levels and their pairs,
 * the parts of its times, and its numbers, each with a few knots.
 *
 * Every weight has a mean and a variance, and an example updates both (a diagonal Kalman filter;
 * for classes, with Laplace's approximation). So a new id starts at the prior and learns at once,
 * while a well-known one hardly moves. The step is implicit: the gradient is taken where the step
 * ends, so no weight carries a prediction past its label (Karampatziakis and Langford, 2011).
 *
 * Its opinion has a value for each output: a logit, or the target in deviations from its mean.
 * The rules of algorithm.h hold here too. */
#ifndef COPPICE_ALGORITHMS_SPARSE_SPARSE_H
#define COPPICE_ALGORITHMS_SPARSE_SPARSE_H

#include "algorithms/algorithm.h"
#include "algorithms/sparse/groups.h"
#include "algorithms/sparse/table.h"
#include "data/encoder.h"

enum { SPARSE_USUAL_ENTRIES = 1 << 18 };

typedef struct {
    uint32_t entries; /* the most */
    bool pairs;
    bool bayes; /* also counts terms by class, for a second opinion */
} SparseDesign;

/* What the model knows of one output. */
typedef struct {
    double noise;  /* for a number: the variance of targets about their true mean; else 1 */
    double mass;   /* for a class: the values of its texts' terms, summed */
    double wanted; /* the caller's, before sparse_learn, for a number */

    /* Of the row at hand. */
    double sum, variance;
    double bayes;            /* the opinion of naive Bayes */
    double step, sharpening; /* as in learning.c */
    double error;            /* the log likelihood's gradient in `sum` */
    double next_noise;
    uint32_t mark;
} SparseOutput;

/* One value of the row's vector. */
typedef struct {
    uint64_t key;
    Source first, second;
    double value;
    const Term *term; /* NULL unless it is one */
    Entry *entry;     /* NULL if the table has none */
} Component;

typedef struct {
    const Setup *setup;
    const Encoder *encoder; /* for its scalers */
    SparseDesign design;
    Table table;
    Groups groups;
    SparseOutput *outputs;
    uint64_t steps;
    uint64_t vocabulary; /* terms of texts that were ever added */
    double usual_weight;
    double usual_length; /* of a text's vector, before it is scaled to 1 */

    Component *components; /* of the row being learned */
    uint32_t component_count;
    uint32_t *learners; /* the outputs for which that row adds weights */
} Sparse;

typedef struct {
    double weight;
    uint32_t label; /* for classes */
    bool robust;    /* large errors count for less */
} SparseLesson;

void sparse_init(Sparse *sparse, const Setup *setup, const Encoder *encoder, SparseDesign design);
bool sparse_grow(Sparse *sparse);
void sparse_forget(Sparse *sparse, uint32_t input);
bool sparse_erase(Sparse *sparse, Erasure *erasure);
void sparse_codec(Sparse *sparse, Codec *codec);

/* Also sets each output's `bayes`. */
void sparse_predict(Sparse *sparse, const Row *row, float *opinion);

/* A weight in usual weights, and at most a few of them. */
double sparse_say(const Sparse *sparse, double weight);

/* It need not follow sparse_predict. */
bool sparse_learn(Sparse *sparse, const Row *row, const SparseLesson *lesson);

static inline bool sparse_has_classes(const Sparse *sparse) {
    return sparse->setup->outputs->labelled;
}

static inline uint64_t sparse_pair_key(uint64_t first, uint64_t second) {
    return hash_mix(first) + second;
}

static inline const Group *sparse_group(const Sparse *sparse, const Entry *entry) {
    return &sparse->groups.groups[entry->group];
}

/* `prior` is the precision of its group's prior. What a weight holds is in units of its output's
 * noise, so when targets stop fitting, all that was learned before counts for less. */
static inline double weight_mean(const SparseWeight *weight, const SparseOutput *outputs,
                                 double prior) {
    return weight->evidence / (prior * outputs[weight->output].noise + weight->precision);
}

#endif
