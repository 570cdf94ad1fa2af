/* One small problem posed as any task, so that the same test can drive every algorithm.
 *
 * The inputs `a` (-1, 0 or 1) and `c` (a colour) decide a number, and one of three answers that
 * serves as the class, or as the rewarded action or candidate. An agent plays three episodes in
 * turn. */
#ifndef COPPICE_TESTS_WORLD_H
#define COPPICE_TESTS_WORLD_H

#include "support/subject.h"

enum { WORLD_EPISODES = 3 };

/* A zeroed World is ready. It holds no pointer, so a copy goes on as the original would. */
typedef struct {
    bool messy;    /* more inputs of every kind, some missing or late; weights; limited actions */
    bool reversed; /* the keys come last first */
    bool endless;  /* episodes never end */
    uint64_t time;
    struct {
        bool open;
        double reward;
    } episodes[WORLD_EPISODES];
    /* Of the last call: the loss, where always giving the best fixed answer loses about 1. */
    double loss;
    bool sound;
} World;

/* The inputs of the next call. */
Fields world_inputs(const World *world);

/* One update, turn, or choice with its reward. */
Status world_try_step(World *world, Subject *subject);

/* Requires `steps` sound replies, and returns their mean loss. */
double world_run(World *world, Subject *subject, int steps);

#endif
