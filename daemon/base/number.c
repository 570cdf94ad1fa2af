#include "base/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned __int128 Wide;

/* Every power of ten that a double holds exactly. */
static const double TENS[23] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static bool is_digit(const char *at, const char *end) {
    return at < end && (unsigned)(*at - '0') < 10;
}

static const char *scan_digits(const char *at, const char *end, uint64_t *sum) {
    for (; is_digit(at, end); at++) {
        *sum = *sum * 10 + (uint64_t)(*at - '0');
    }
    return at;
}

static const char *scan_fraction(const char *at, const char *end, uint64_t *sum) {
    for (unsigned count = 8; count == 8; at += count) {
        if (end - at < 8) {
            return scan_digits(at, end, sum);
        }
        count = number_take_digits(at, sum);
    }
    return at;
}

static Wide power_of_five(int exponent) {
    static const uint64_t SMALL[8] = {1, 5, 25, 125, 625, 3125, 15625, 78125};
    static const uint64_t EIGHTHS[4] = {1, 390625, 152587890625, 59604644775390625};
    return (Wide)SMALL[exponent % 8] * EIGHTHS[exponent / 8];
}

/* digits / 10^places, for the 17 digits that most languages print. One wide division gives 63 or
 * 64 bits, and the remainder in the last of them makes the conversion round correctly. */
static double divide_exactly(uint64_t digits, int places) {
    uint64_t five = (uint64_t)power_of_five(places);
    int up = __builtin_clzll(digits), down = __builtin_clzll(five);
    Wide dividend = (Wide)(digits << up) << 63;
    uint64_t quotient = (uint64_t)(dividend / (five << down));
    quotient |= (Wide)quotient * (five << down) != dividend;
    uint64_t bits = (uint64_t)(1023 - 63 - up + down - places) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return (double)quotient * power;
}

/* strtod needs a NUL, so it gets a copy. No digit past the 768th can change the rounding, except
 * by being there at all, so a longer tail is folded into one. */
static double convert_slowly(const char *at, const char *end, long exponent) {
    char copy[800];
    size_t size = 0;
    bool tail = false;
    for (; at < end; at++) {
        if (*at == '.' || (*at == '0' && size == 0)) {
            continue;
        }
        if (size < 770) {
            copy[size++] = *at;
        } else {
            tail |= *at != '0';
            exponent++;
        }
    }
    copy[size++] = tail ? '1' : '0';
    copy[size++] = 'e';
    if (--exponent < 0) {
        copy[size++] = '-';
    }
    char digits[NUMBER_TEXT_SIZE];
    size_t length = number_format_integer((uint64_t)labs(exponent), digits);
    memcpy(copy + size, digits, length + 1);
    return strtod(copy, NULL);
}

__attribute__((noinline)) static double convert_long(const char *at, const char *end,
                                                     uint64_t digits, long exponent) {
    long significant = 0;
    for (const char *digit = at; digit < end; digit++) {
        significant += *digit != '.' && (significant || *digit != '0');
    }
    bool fits = significant >= 1 && significant <= 19 && exponent <= 0 && exponent >= -27;
    return fits ? divide_exactly(digits, (int)-exponent) : convert_slowly(at, end, exponent);
}

static const char *scan_exponent(const char *at, const char *end, long *exponent) {
    bool negative = at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    if (!is_digit(at, end)) {
        return NULL;
    }
    long written = 0;
    for (; is_digit(at, end); at++) {
        written = written < 100000000000 ? written * 10 + (*at - '0') : written;
    }
    *exponent += negative ? -written : written;
    return at;
}

const char *number_scan(const char *at, const char *end, double *value) {
    bool negative = at < end && *at == '-';
    const char *first = at + negative;
    uint64_t digits = 0;
    at = scan_digits(first, end, &digits);
    if (at == first || (*first == '0' && at - first > 1)) {
        return NULL;
    }
    long exponent = 0;
    if (at < end && *at == '.') {
        const char *fraction = at + 1;
        at = scan_fraction(fraction, end, &digits);
        if (at == fraction) {
            return NULL;
        }
        exponent = fraction - at;
    }
    const char *last = at;
    if (at < end && (*at | 0x20) == 'e') {
        at = scan_exponent(at + 1, end, &exponent);
        if (!at) {
            return NULL;
        }
    }
    /* Two exact doubles, so one operation rounds correctly (Clinger 1990). */
    double size;
    if (last - first <= 19 && digits <= (uint64_t)1 << 53 && labs(exponent) <= 22) {
        size = (double)(int64_t)digits;
        size = exponent < 0 ? size / TENS[-exponent] : size * TENS[exponent];
    } else {
        size = convert_long(first, last, digits, exponent);
    }
    static const double SIGNS[2] = {1, -1};
    *value = size * SIGNS[negative];
    return at;
}

bool number_parse(Slice text, double *value) {
    return text.size &&
           number_scan(text.data, text.data + text.size, value) == text.data + text.size &&
           isfinite(*value);
}

size_t number_format_integer(uint64_t value, char text[NUMBER_TEXT_SIZE]) {
    char reversed[20];
    size_t at = sizeof reversed;
    for (; value >= 100; value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        reversed[--at] = (char)('0' + pair % 10);
        reversed[--at] = (char)('0' + pair / 10);
    }
    reversed[--at] = (char)('0' + value % 10);
    if (value >= 10) {
        reversed[--at] = (char)('0' + value / 10);
    }
    size_t size = sizeof reversed - at;
    memcpy(text, reversed + at, size);
    text[size] = '\0';
    return size;
}

/* floor(log10(2^exponent)) */
static int decade_of(int exponent) {
    return (exponent * 78913 + (1024 << 18)) / (1 << 18) - 1024;
}

/* Finds the fewest digits with value = digits * 10^exponent after rounding, for a value in
 * [1e-13, 1e15). There the interval of reals that round to it, scaled to 18 digits, fits in 128
 * bits exactly, and digits can be dropped while the interval still holds a shorter number. */
static uint64_t shortest_digits(double value, int *exponent) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t fraction = bits & 0xfffffffffffffu;
    int binary = (int)(bits >> 52) - 1023, scale = 17 - decade_of(binary);
    int shift = 54 - binary - scale;
    Wide five = power_of_five(scale), exact = five * (4 * (fraction | (uint64_t)1 << 52));
    uint64_t low = (uint64_t)((exact - five * (fraction ? 2 : 1)) >> shift);
    uint64_t high = (uint64_t)((exact + five * 2 - 1) >> shift);
    uint64_t digits = (uint64_t)(exact >> shift);
    bool round_up = false;
    *exponent = -scale;
    for (; high / 10000 > low / 10000; *exponent += 4) {
        round_up = digits % 10000 >= 5000;
        low /= 10000, high /= 10000, digits /= 10000;
    }
    for (; high / 10 > low / 10; *exponent += 1) {
        round_up = digits % 10 >= 5;
        low /= 10, high /= 10, digits /= 10;
    }
    return digits + (digits == low || (round_up && digits < high));
}

static size_t format_slowly(double value, char *text, size_t room) {
    int size = 0;
    for (int precision = 15; precision <= 17; precision++) {
        size = snprintf(text, room, "%.*g", precision, value);
        if (strtod(text, NULL) == value) {
            break;
        }
    }
    return (size_t)size;
}

size_t number_format(double value, char text[NUMBER_TEXT_SIZE]) {
    char *at = text, digits[NUMBER_TEXT_SIZE];
    if (value < 0) {
        *at++ = '-';
    }
    value = fabs(value);
    if (value < NUMBER_EXACT_LIMIT && value == (double)(int64_t)value) {
        size_t count = number_format_integer((uint64_t)value, digits);
        memcpy(at, digits, count + 1);
        return (size_t)(at - text) + count;
    }
    if (!(value >= 1e-13 && value < 1e15)) {
        return (size_t)(at - text) + format_slowly(value, at, NUMBER_TEXT_SIZE - 1);
    }
    int exponent;
    int count = (int)number_format_integer(shortest_digits(value, &exponent), digits);
    int point = count + exponent; /* digits before the decimal point; under `count` */
    if (point > 0) {
        at = mempcpy(at, digits, (size_t)point);
        *at++ = '.';
        at = mempcpy(at, digits + point, (size_t)(count - point));
    } else if (point > -5) {
        at = mempcpy(at, "0.0000", (size_t)(2 - point));
        at = mempcpy(at, digits, (size_t)count);
    } else {
        *at++ = digits[0];
        if (count > 1) {
            *at++ = '.';
            at = mempcpy(at, digits + 1, (size_t)count - 1);
        }
        at = mempcpy(at, "e-", 2);
        at = mempcpy(at, digits, number_format_integer((uint64_t)(1 - point), digits));
    }
    *at = '\0';
    return (size_t)(at - text);
}

double number_shorten(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int scale = 6 - decade_of((int)(bits >> 52 & 0x7ff) - 1023);
    if (scale < 0 || scale > 22) {
        return value;
    }
    return ((value * TENS[scale] + 0x1.8p52) - 0x1.8p52) / TENS[scale];
}
