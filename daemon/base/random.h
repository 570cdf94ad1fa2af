/* SplitMix64. The whole state is one word, so a stream is cheap to start and to store. */
#ifndef COPPICE_BASE_RANDOM_H
#define COPPICE_BASE_RANDOM_H

#include <math.h>

#include "base/hash.h"
#include "base/maths.h"

typedef struct {
    uint64_t state;
} Random;

/* Each (seed, stream) pair gives an unrelated sequence. */
static inline Random random_start(uint64_t seed, uint64_t stream) {
    return (Random){hash_mix(hash_mix(seed + 0x9e3779b97f4a7c15u) + stream)};
}

static inline uint64_t random_bits(Random *random) {
    random->state += 0x9e3779b97f4a7c15u;
    return hash_mix(random->state);
}

/* Uniform on [0, 1). */
static inline double random_unit(Random *random) {
    return (double)(int64_t)(random_bits(random) >> 11) * 0x1p-53;
}

/* Uniform on [-1, 1). */
static inline double random_signed(Random *random) {
    return 2 * random_unit(random) - 1;
}

static inline uint32_t random_below(Random *random, uint32_t bound) {
    return (uint32_t)((random_bits(random) >> 32) * bound >> 32);
}

/* N(0, 1), by Marsaglia's polar method. */
static inline double random_normal(Random *random) {
    for (;;) {
        double u = random_signed(random), v = random_signed(random), square = u * u + v * v;
        if (square > 0 && square < 1) {
            return u * sqrt(-2 * maths_log(square) / square);
        }
    }
}

#endif
