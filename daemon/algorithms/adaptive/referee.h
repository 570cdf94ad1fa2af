/* Decides the blend's weights, and how much of the echo to add, from how each choice has done.
 *
 * No one mixer suits every stream. One with a short memory follows change, but its weights jitter,
 * which costs most where events are rare; and any is slow to be rid of an expert that is sure and
 * wrong. So the candidates are a brisk mixer, a patient one, and each expert alone. Each has a
 * belief, by Bayes' rule on its losses, and a little belief is shared out again at every step so
 * that any can come back (Herbster and Warmuth, 1998). The weights are the candidates' mean. */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_REFEREE_H
#define COPPICE_ALGORITHMS_ADAPTIVE_REFEREE_H

#include "algorithms/adaptive/loss.h"

enum { REFEREE_MIXERS = 2 };

typedef struct {
    Mixer mixers[REFEREE_MIXERS];
    double beliefs[REFEREE_MIXERS + MIXER_MOST_TERMS]; /* in the mixers, then in each expert */
    double echo;                                       /* the belief that the echo helps */
    double usual_loss;                                 /* for numbers, the blend's recent mean */
    float *sum;                                        /* scratch */
} Referee;

/* For a blend of `count` terms. NULL when memory runs out. */
Referee *referee_create(Heap *heap, uint32_t count);
bool referee_grow(Referee *referee, Heap *heap, uint32_t outputs);

/* Makes room for a term that has woken, whose `start` is its share of the first weights. */
void referee_admit(Referee *referee, Mixer *blend, uint32_t index);

/* One example, and what the blend made of it before the echo. */
typedef struct {
    const double *label;
    double weight;
    const float *blended;
} Verdict;

/* Sets the weights of `blend` anew. The loss's spread for that stage has taken the example in. */
void referee_judge_blend(Referee *referee, Loss *loss, Mixer *blend, Verdict verdict);

/* Teaches `echo` too. */
void referee_judge_echo(Referee *referee, Loss *loss, Mixer *echo, Verdict verdict);

void referee_codec(Referee *referee, Codec *codec);

#endif
