#ifndef COPPICE_ALGORITHMS_NETWORK_SOFTMAX_H
#define COPPICE_ALGORITHMS_NETWORK_SOFTMAX_H

#include <stdint.h>

/* Turns `count` preferences into probabilities, none of them 0. `scratch` has room for
 * kernel_pad(count) floats. */
void softmax(const float *preferences, uint32_t count, float *scratch, double *probabilities);

#endif
