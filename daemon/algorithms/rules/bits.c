#include "algorithms/rules/bits.h"

__attribute__((always_inline)) static inline uint32_t
count_shared(const uint64_t *a, const uint64_t *b, size_t words) {
    uint32_t count = 0;
    for (size_t i = 0; i < words; i++) {
        count += (uint32_t)__builtin_popcountll(a[i] & b[i]);
    }
    return count;
}

#ifdef __x86_64__
/* The first x86-64 processors lack the instruction, so only this function may hold it. */
__attribute__((target("popcnt"))) static uint32_t
count_shared_popcnt(const uint64_t *a, const uint64_t *b, size_t words) {
    return count_shared(a, b, words);
}
#endif

uint32_t bits_shared(const uint64_t *a, const uint64_t *b, size_t words) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("popcnt")) {
        return count_shared_popcnt(a, b, words);
    }
#endif
    return count_shared(a, b, words);
}
