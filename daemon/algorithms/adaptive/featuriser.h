/* Turns a row, and the labels before it, into the vector that rich networks read.
 *
 * Beside its standardised value, a number lights the two knots that it lies between, so a network
 * can learn a curve or a step in one input without spending features on it. A number that is
 * sometimes missing also lights a presence row, since its mean and its absence both read as 0. */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_FEATURISER_H
#define COPPICE_ALGORITHMS_ADAPTIVE_FEATURISER_H

#include "algorithms/algorithm.h"
#include "algorithms/network/network.h"

/* Before this many examples, columns are drawn at random, and there are no knots or averages. */
enum { SETTLED_STEPS = 128 };

/* The latest labels, newest first: for each, a class's index or a number for each output. */
typedef struct {
    double *labels;
    uint32_t count;
} Past;

typedef struct {
    const Setup *setup;
    uint32_t lags;
    Encoder encoder;
    Scaler *targets; /* NULL for classes */
    float *reach;    /* for each input, the deviations by which its cap has been raised */
    float furthest;  /* the most of those */
    bool knotted;
    uint32_t rows, widest; /* of a network, and of one vector */
    Vector vector;
} Featuriser;

void featuriser_init(Featuriser *featuriser, const Setup *setup, uint32_t lags);
bool featuriser_grow(Featuriser *featuriser);

/* Starts the knots, unless there are so many inputs that they would only add noise. */
bool featuriser_settle(Featuriser *featuriser);

void featuriser_forget(Featuriser *featuriser, uint32_t input);

/* A far-out number is usually a fault or a code, so it is capped. But where the target is far out
 * with it, as with sizes and amounts, this raises that input's cap. featuriser_relax lowers them
 * all again. */
void featuriser_stretch(Featuriser *featuriser, const Row *row, const double *label);
void featuriser_relax(Featuriser *featuriser);

/* The doubles in one label. */
static inline uint32_t featuriser_label_width(const Featuriser *featuriser) {
    return featuriser->setup->task == TASK_REGRESSION ? featuriser->setup->outputs->count : 1;
}

/* Valid until the next call. An input's entries are together, its knots last. */
const Vector *featuriser_encode(Featuriser *featuriser, const Row *row, const Past *past);

/* Whether every value could be one of a label's. */
bool featuriser_holds_labels(const Featuriser *featuriser, const double *values, size_t count);

/* When reading, grow the featuriser and its networks again afterwards. */
void featuriser_codec(Featuriser *featuriser, Codec *codec);

#endif
