/* A rich network's weights, described for people. */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_FEATURE_PAGE_H
#define COPPICE_ALGORITHMS_ADAPTIVE_FEATURE_PAGE_H

#include "algorithms/adaptive/featuriser.h"

/* Adds one feature's weights to an open JSON object. */
void feature_page_write(Network *network, const Featuriser *featuriser, uint32_t slot, Buffer *out);

#endif
