/* A network's features, described for people. */
#ifndef COPPICE_ALGORITHMS_NETWORK_REPORT_H
#define COPPICE_ALGORITHMS_NETWORK_REPORT_H

#include "algorithms/algorithm.h"
#include "algorithms/network/network.h"

/* Adds "bias", "inputs" and "outputs" to an open JSON object. A network whose outputs are not the
 * learner's, such as a value network, names its one output in `sole_output`. The features of
 * the layers below and above are named by their ids. */
void report_weights(Network *network, const Setup *setup, uint32_t slot, const char *sole_output,
                    Buffer *out);

#endif
