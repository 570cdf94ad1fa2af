#include "base/maths.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

/* ln 2 in two parts, the first short enough that its product with an exponent is exact. */
static const double LN2_HIGH = 0x1.62e42feep-1, LN2_LOW = 0x1.a39ef35793c76p-33;

static double nearest_integer(double x) {
    return (x + 0x1.8p52) - 0x1.8p52;
}

double maths_exp(double x) {
    x = maths_clamp(x, -700, 700);
    double n = nearest_integer(x * M_LOG2E);
    double r = (x - n * LN2_HIGH) - n * LN2_LOW;
    /* Taylor's series to r^13, grouped in pairs to shorten the chain of dependent operations. */
    double r2 = r * r, r4 = r2 * r2;
    double low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
    double middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
    double high =
        (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600 + r * (1.0 / 6227020800));
    double series = 1 + (r + r2 * (low + r4 * (middle + r4 * high)));
    uint64_t bits = (uint64_t)((int64_t)n + 1023) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return series * power;
}

double maths_log(double x) {
    x = maths_clamp(x, DBL_MIN, DBL_MAX);
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    double exponent = (double)(bits >> 52) - 1023;
    bits = (bits & 0xfffffffffffffu) | 0x3ff0000000000000u;
    memcpy(&x, &bits, sizeof x);
    if (x > M_SQRT2) {
        x *= 0.5;
        exponent += 1;
    }
    /* ln x = 2 atanh s, and |s| < 0.172. */
    double s = (x - 1) / (x + 1), z = s * s, z2 = z * z, z4 = z2 * z2;
    double low = (1.0 / 3 + z * (1.0 / 5)) + z2 * (1.0 / 7 + z * (1.0 / 9));
    double middle = (1.0 / 11 + z * (1.0 / 13)) + z2 * (1.0 / 15 + z * (1.0 / 17));
    double series = low + z4 * (middle + z4 * (1.0 / 19 + z * (1.0 / 21)));
    return exponent * LN2_HIGH + (2 * s + (2 * s * z * series + exponent * LN2_LOW));
}

void maths_turn(double turns, double *sine, double *cosine) {
    turns = maths_clamp(turns, -1e12, 1e12);
    double quarters = nearest_integer(4 * turns);
    double angle = (turns - quarters / 4) * (2 * M_PI), square = angle * angle;
    double s = 1, c = 1;
    for (int k = 16; k > 0; k -= 2) {
        s = 1 - s * square / (k * (k + 1));
        c = 1 - c * square / (k * (k - 1));
    }
    s *= angle;
    const double cycle[5] = {s, c, -s, -c, s};
    *sine = cycle[(int64_t)quarters & 3];
    *cosine = cycle[((int64_t)quarters & 3) + 1];
}

/* Moves the values below `pivot` (or equal to it, if asked) to the front, and counts them.
 * It has no branch on the data, which would be mispredicted half of the time. */
static size_t partition(float *values, size_t count, float pivot, int with_equal) {
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        float value = values[i];
        values[i] = values[front];
        values[front] = value;
        front += (size_t)(with_equal ? !(value > pivot) : value < pivot);
    }
    return front;
}

/* Leaves the smaller values before position `rank`. */
static float select_rank(float *values, size_t count, size_t rank) {
    for (;;) {
        float pivot = values[count / 2];
        size_t below = partition(values, count, pivot, 0);
        if (rank < below) {
            count = below;
            continue;
        }
        if (below == 0) {
            below = partition(values, count, pivot, 1);
            if (rank < below) {
                return pivot;
            }
        }
        values += below;
        count -= below;
        rank -= below;
    }
}

float maths_median(float *values, size_t count) {
    float upper = select_rank(values, count, count / 2);
    if (count % 2) {
        return upper;
    }
    float lower = values[0];
    for (size_t i = 1; i < count / 2; i++) {
        lower = values[i] > lower ? values[i] : lower;
    }
    return 0.5f * lower + 0.5f * upper;
}
