/* Sets of small integers, as arrays of 64-bit words. */
#ifndef COPPICE_ALGORITHMS_RULES_BITS_H
#define COPPICE_ALGORITHMS_RULES_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t bits_words(size_t count) {
    return (count + 63) / 64;
}

static inline bool bits_test(const uint64_t *bits, size_t bit) {
    return bits[bit / 64] >> bit % 64 & 1;
}

static inline void bits_put(uint64_t *bits, size_t bit, bool value) {
    bits[bit / 64] = (bits[bit / 64] & ~((uint64_t)1 << bit % 64)) | (uint64_t)value << bit % 64;
}

/* The size of the intersection of two sets. */
uint32_t bits_shared(const uint64_t *a, const uint64_t *b, size_t words);

static inline uint32_t bits_count(const uint64_t *bits, size_t words) {
    return bits_shared(bits, bits, words);
}

/* for (BitCursor at = bits_start(bits, words); bits_next(&at);) { at.bit } */
typedef struct {
    const uint64_t *bits;
    size_t words, next;
    uint64_t left;
    uint32_t bit;
} BitCursor;

static inline BitCursor bits_start(const uint64_t *bits, size_t words) {
    return (BitCursor){.bits = bits, .words = words};
}

static inline bool bits_next(BitCursor *at) {
    while (!at->left) {
        if (at->next == at->words) {
            return false;
        }
        at->left = at->bits[at->next++];
    }
    at->bit = (uint32_t)(at->next - 1) * 64 + (uint32_t)__builtin_ctzll(at->left);
    at->left &= at->left - 1;
    return true;
}

#endif
