/* Both results reach the disk, so neither may ever change. */
#ifndef COPPICE_BASE_HASH_H
#define COPPICE_BASE_HASH_H

#include <stdint.h>

#include "base/slice.h"

/* The SplitMix64 finaliser (Steele, Lea and Flood 2014). */
static inline uint64_t hash_mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return bits ^ (bits >> 31);
}

uint64_t hash_bytes(uint64_t seed, Slice bytes);

/* CRC-32C. Pass 0 to start, or an earlier result to continue it. */
uint32_t hash_checksum(uint32_t so_far, Slice bytes);

/* The same, without the CPU's instruction for it. */
uint32_t hash_checksum_portable(uint32_t so_far, Slice bytes);

#endif
