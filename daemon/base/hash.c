#include "base/hash.h"

#include <pthread.h>

#ifdef __x86_64__
#include <nmmintrin.h>
#endif

uint64_t hash_bytes(uint64_t seed, Slice bytes) {
    uint64_t hash = hash_mix(seed + 0x9e3779b97f4a7c15u * (bytes.size + 1));
    size_t at = 0;
    for (; at + 8 <= bytes.size; at += 8) {
        uint64_t word;
        memcpy(&word, bytes.data + at, 8);
        hash = hash_mix(hash ^ word);
    }
    uint64_t tail = 0;
    for (; at < bytes.size; at++) {
        tail = tail << 8 | (unsigned char)bytes.data[at];
    }
    return hash_mix(hash ^ tail);
}

static uint32_t remainders[256];

static void fill_remainders(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < 8; bit++) {
            remainder = remainder >> 1 ^ (remainder & 1 ? 0x82f63b78u : 0);
        }
        remainders[byte] = remainder;
    }
}

uint32_t hash_checksum_portable(uint32_t so_far, Slice bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_remainders);
    uint32_t crc = ~so_far;
    for (size_t i = 0; i < bytes.size; i++) {
        crc = crc >> 8 ^ remainders[(crc ^ (unsigned char)bytes.data[i]) & 0xff];
    }
    return ~crc;
}

#ifdef __x86_64__
__attribute__((target("sse4.2"))) static uint32_t checksum_sse42(uint32_t so_far, Slice bytes) {
    uint64_t crc = ~so_far;
    size_t at = 0;
    for (; at + 8 <= bytes.size; at += 8) {
        uint64_t word;
        memcpy(&word, bytes.data + at, 8);
        crc = _mm_crc32_u64(crc, word);
    }
    for (; at < bytes.size; at++) {
        crc = _mm_crc32_u8((uint32_t)crc, (unsigned char)bytes.data[at]);
    }
    return ~(uint32_t)crc;
}
#endif

uint32_t hash_checksum(uint32_t so_far, Slice bytes) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("sse4.2")) {
        return checksum_sse42(so_far, bytes);
    }
#endif
    return hash_checksum_portable(so_far, bytes);
}
