/* Turns a row, and the labels before it, into the vector that rich networks read.
 *
 * Beside its standardised value, a number lights the two knots that it lies between, so a network
 * can learn a bend or a step in one input without spending features on it. A number that is
 * sometimes missing also lights a presence row, since its mean and its absence both read as 0. */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_LENS_H
#define COPPICE_ALGORITHMS_ADAPTIVE_LENS_H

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
} Lens;

void lens_init(Lens *lens, const Setup *setup, uint32_t lags);
bool lens_grow(Lens *lens);

/* Starts the knots, unless there are so many inputs that they would only add noise. */
bool lens_settle(Lens *lens);

void lens_forget(Lens *lens, uint32_t input);

/* A far-out number is usually a fault or a code, so it is capped. But where the target is far out
 * with it, as with sizes and amounts, this raises that input's cap. lens_relax lowers them all
 * again. */
void lens_stretch(Lens *lens, const Row *row, const double *label);
void lens_relax(Lens *lens);

/* The doubles in one label. */
static inline uint32_t lens_label_width(const Lens *lens) {
    return lens->setup->task == TASK_REGRESSION ? lens->setup->outputs->count : 1;
}

/* Valid until the next call. An input's entries are together, its knots last. */
const Vector *lens_look(Lens *lens, const Row *row, const Past *past);

/* Whether every value could be one of a label's. */
bool lens_holds_labels(const Lens *lens, const double *values, size_t count);

/* When reading, grow the lens and its networks again afterwards. */
void lens_codec(Lens *lens, Codec *codec);

#endif
