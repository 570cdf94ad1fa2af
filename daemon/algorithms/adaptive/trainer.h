/* One rich network with its optimiser, its tester and, optionally, a running average of itself.
 *
 * The optimiser is RMSProp with the second moment factored: one moment for each feature, and one
 * pace for each input row. That needs no root or division per weight, and no memory per weight. A
 * row's pace is higher while it has seldom been seen, and higher the stronger its weights are
 * beside other rows', so inputs that have proved useful learn faster and noise is fitted slowly. */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_TRAINER_H
#define COPPICE_ALGORITHMS_ADAPTIVE_TRAINER_H

#include "algorithms/adaptive/featuriser.h"
#include "algorithms/network/tester.h"

enum { TRAINER_OLDEST = 100000 };

typedef struct {
    float seen;
    float strength; /* the root mean square of its weights into the features */
    float knots;    /* the same for the knots that follow it */
    float pace;
} RowState;

typedef struct {
    Network network;
    Network *average;   /* NULL until it starts */
    uint32_t *averaged; /* for each row, the step at which it was last averaged, modulo 2^32 */
    Tester tester;
    float *mean_active;
    float *in_moment, *out_moment; /* their shares are the network's two decays */
    RowState *rows;
    float *paced;  /* room for a vector's values */
    uint32_t age;  /* its steps, up to TRAINER_OLDEST; lowering it shortens the average */
    float damping; /* added to the moments; the caller sets it before each step */
    bool softmax;
} Trainer;

/* With no features it is a linear model. */
bool trainer_init(Trainer *trainer, const Setup *setup, uint32_t features, uint32_t number);
bool trainer_grow(Trainer *trainer, const Featuriser *featuriser);
void trainer_forget(Trainer *trainer, const Schema *schema, uint32_t input);
void trainer_erase(Trainer *trainer, uint32_t column);

/* Starts the average. No feature may have been replaced yet. */
bool trainer_start_average(Trainer *trainer, const Featuriser *featuriser);

/* The network to predict with. */
static inline Network *trainer_voice(Trainer *trainer) {
    return trainer->average ? trainer->average : &trainer->network;
}

/* A forward pass of the network that learns, admitting the rows that it lacks. */
bool trainer_forward(Trainer *trainer, const Vector *x);

/* One descent step from the last forward pass. `error` is the gradient at the outputs. */
void trainer_descend(Trainer *trainer, const float *error, float step_size);

/* As trainer_descend for an example met for the first time, which also counts as a step for the
 * paces, the average and the tester. */
void trainer_learn(Trainer *trainer, const float *error, float step_size, double replacement_rate);

void trainer_codec(Trainer *trainer, const Featuriser *featuriser, Codec *codec);

#endif
