/* Elementary functions built from + - * / alone. The C library's differ between versions and
 * CPUs in their last bit, which would make a replayed journal give another learner. */
#ifndef COPPICE_BASE_MATHS_H
#define COPPICE_BASE_MATHS_H

#include <stddef.h>

/* Saturates outside [-700, 700]. */
double maths_exp(double x);

/* Treats anything below the least normal double, NaN too, as that value. */
double maths_log(double x);

/* The sine and cosine of 2 pi * turns. */
void maths_turn(double turns, double *sine, double *cosine);

/* NaN becomes `low`. */
static inline double maths_clamp(double x, double low, double high) {
    return x > low ? (x < high ? x : high) : low;
}

/* The median of count >= 1 values, which it reorders. */
float maths_median(float *values, size_t count);

#endif
