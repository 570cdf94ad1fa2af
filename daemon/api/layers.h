/* The layers of a learner's networks, with the signs of lost plasticity in each. */
#ifndef COPPICE_API_LAYERS_H
#define COPPICE_API_LAYERS_H

#include "api/route.h"

Presenter present_layers;

/* Takes a network's stored name apart: see FEATURE_NETWORKS. Returns the layer, or 0 for a network
 * that is not deep, and leaves the plain name. */
uint32_t layers_split(Slice *network);

#endif
