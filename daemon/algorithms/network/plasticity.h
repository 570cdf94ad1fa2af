/* The signs that a network is losing its ability to learn: features that have died, weights that
 * have grown, and features that have come to say the same. They are measured when asked for, by
 * running the network on some rows, so they cost a learning step nothing.
 *
 * These functions overwrite the network's last forward pass. Each adds a LayerSigns to `signs` for
 * `first` and every layer above it, and fails that buffer if memory runs out. */
#ifndef COPPICE_ALGORITHMS_NETWORK_PLASTICITY_H
#define COPPICE_ALGORITHMS_NETWORK_PLASTICITY_H

#include "algorithms/algorithm.h"
#include "algorithms/network/network.h"

typedef struct {
    /* The network's input for a row, counting from 0. */
    const Vector *(*row)(void *context, uint32_t index);
    void *context;
    uint32_t count;  /* how many rows there are */
    uint32_t widest; /* about the most columns that one has */
} Probe;

void plasticity_measure(Network *first, const char *name, const Probe *probe, Buffer *signs);

/* For a learner that remembers no rows: they are drawn as attribution_importance draws them. */
void plasticity_measure_drawn(Network *first, const char *name, Encoder *encoder, Buffer *signs);

#endif
