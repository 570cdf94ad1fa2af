/* Takes the units out of rewards, so that one set of step sizes suits every task.
 *
 * A state's value is offset + unit * the value network's output. The unit follows the spread of
 * the values, as in PopArt (van Hasselt et al. 2016). The policy is told each temporal-difference
 * error relative to the root mean square of such errors over a long past. A short one would
 * magnify the mere noise between rare rewards until it steered the policy. */
#ifndef COPPICE_ALGORITHMS_CONTROL_REWARD_SCALE_H
#define COPPICE_ALGORITHMS_CONTROL_REWARD_SCALE_H

#include "data/scaler.h"

/* A zeroed RewardScale has seen nothing. */
typedef struct {
    Scaler rewards; /* notices wild values, and a lasting change of scale */
    double count, offset, unit;
    double error_square, target_mean, target_variance; /* long-run means */
    double error_size, ending;                         /* recent means */
} RewardScale;

typedef struct {
    double reward;
    double discount;      /* 0 if the episode terminated */
    double before, after; /* the two states' values */
} Transition;

/* Each is bounded, and has no units. */
typedef struct {
    double advantage; /* the error, for the policy */
    double error;     /* the same, in the value network's units */
    double unrest;    /* the size of recent errors, relative to long-run ones */
    double immediacy; /* near 0 in long episodes, and 1 in a bandit */
    double rescale;   /* multiply the value network's outputs by this first */
} Verdict;

double reward_scale_value(const RewardScale *scale, float output);

Verdict reward_scale_judge(RewardScale *scale, Transition transition);

void reward_scale_codec(RewardScale *scale, Codec *codec);

#endif
