/* Doubles to and from JSON's decimal text, exactly and much faster than strtod and printf. */
#ifndef COPPICE_BASE_NUMBER_H
#define COPPICE_BASE_NUMBER_H

#include <stdint.h>

#include "base/slice.h"

enum { NUMBER_TEXT_SIZE = 32 };

/* From here on a double no longer holds every integer. */
#define NUMBER_EXACT_LIMIT 0x1p53

/* Reads the JSON number that starts at `at`, and returns where it ends, or NULL if there is none.
 * One that overflows gives an infinity. */
const char *number_scan(const char *at, const char *end, double *value);

/* Appends the digits at `at` to *sum, up to eight, and returns how many there were. It reads eight
 * bytes. Fractions differ in length, so a loop over digits would end on a mispredicted branch. */
static inline unsigned number_take_digits(const char *at, uint64_t *sum) {
    static const uint32_t SHIFTS[9] = {1,      10,      100,      1000,     10000,
                                       100000, 1000000, 10000000, 100000000};
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    bytes ^= 0x3030303030303030u;
    uint64_t others = ((bytes + 0x7676767676767676u) | bytes) & 0x8080808080808080u;
    unsigned count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
    /* Neighbours merge into pairs, fours and then one number; the first byte counts most. */
    bytes = count ? bytes << (64 - 8 * count) : 0;
    bytes = (bytes * 10 + (bytes >> 8)) & 0x00ff00ff00ff00ffu;
    bytes = (bytes * 100 + (bytes >> 16)) & 0x0000ffff0000ffffu;
    *sum = *sum * SHIFTS[count] + (uint32_t)(bytes * 10000 + (bytes >> 32));
    return count;
}

enum { NUMBER_SHORT_BYTES = 18 };

/* As number_scan for a sign, up to seven digits and up to eight decimals, with NUMBER_SHORT_BYTES
 * readable. It may stop inside a longer number, so the caller must know what byte comes next. */
static inline const char *number_scan_short(const char *at, double *value) {
    static const double DIVISORS[2][9] = {{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8},
                                          {-1, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8}};
    bool negative = *at == '-';
    const char *first = at + negative;
    uint64_t digits = (uint64_t)(*first - '0');
    if (digits > 9) {
        return NULL;
    }
    for (at = first + 1; (unsigned)(*at - '0') < 10 && digits && at < first + 7; at++) {
        digits = digits * 10 + (uint64_t)(*at - '0');
    }
    unsigned places = *at == '.' ? number_take_digits(at + 1, &digits) : 0;
    *value = (double)(int64_t)digits / DIVISORS[negative][places];
    return at + places + (places > 0);
}

/* Whether all of `text` is one JSON number that a double can hold. */
bool number_parse(Slice text, double *value);

/* Writes the shortest text that reads back as the finite `value`, with a NUL, and returns its
 * length. */
size_t number_format(double value, char text[NUMBER_TEXT_SIZE]);

size_t number_format_integer(uint64_t value, char text[NUMBER_TEXT_SIZE]);

/* Rounds to about seven significant digits, for figures that were computed in floats. */
double number_shorten(double value);

#endif
