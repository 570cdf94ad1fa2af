#include "algorithms/network/softmax.h"

#include "kernels/kernels.h"

void softmax(const float *preferences, uint32_t count, float *scratch, double *probabilities) {
    float top = preferences[0];
    for (uint32_t i = 1; i < count; i++) {
        top = preferences[i] > top ? preferences[i] : top;
    }
    for (uint32_t i = 0; i < kernel_pad(count); i++) {
        scratch[i] = i < count ? preferences[i] - top : 0;
    }
    kernels->exponential(scratch, scratch, kernel_pad(count));
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += scratch[i];
    }
    for (uint32_t i = 0; i < count; i++) {
        probabilities[i] = scratch[i] / sum;
    }
}
