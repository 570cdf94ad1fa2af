/* A rich network's weights, described for people. */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_WEIGHTS_H
#define COPPICE_ALGORITHMS_ADAPTIVE_WEIGHTS_H

#include "algorithms/adaptive/featuriser.h"

/* Adds one feature's weights to an open JSON object. */
void weights_describe(Network *network, const Featuriser *featuriser, uint32_t slot, Buffer *out);

#endif
