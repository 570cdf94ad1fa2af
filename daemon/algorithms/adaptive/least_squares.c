#include "algorithms/adaptive/least_squares.h"

#include <math.h>

#include "base/maths.h"

/* The lasso's threshold in standard errors, and the prior variance of a weight. */
static const double THRESHOLD = 0.5, PRIOR_VARIANCE = 0.3;
/* Correlated terms need many sweeps, so a row has as many as this many products allow. */
static const double SWEEP_BUDGET = 2000, MOST_SWEEPS = 8;
static const double TINY = 1e-30, MOST_COVARIANCE = 4.0 * SQUARES_LARGEST * SQUARES_LARGEST;

static double *row_of(const LeastSquares *squares, size_t index) {
    return squares->covariances + index * (index + 1) / 2;
}

bool squares_reset_term(LeastSquares *squares, Heap *heap, uint32_t index) {
    size_t count = squares->count + (index == squares->count);
    if (!HEAP_RESERVE(heap, squares->terms, count) ||
        !HEAP_RESERVE(heap, squares->covariances, count * (count + 1) / 2)) {
        return false;
    }
    squares->count = (uint32_t)count;
    squares->terms[index] = (SquaresTerm){0};
    for (uint32_t other = 0; other < count; other++) {
        *(other < index ? row_of(squares, index) + other : row_of(squares, other) + index) = 0;
    }
    return true;
}

double squares_predict(const LeastSquares *squares) {
    double sum = squares->target_mean;
    for (const SquaresTerm *term = squares->terms; term < squares->terms + squares->count; term++) {
        sum += term->weight * (term->value - term->mean);
    }
    return sum;
}

/* What decays for ever would become a slow denormal. */
static inline double unless_tiny(double value) {
    return fabs(value) > TINY ? value : 0;
}

void squares_observe(LeastSquares *squares, double target, double weight, double keep) {
    squares->mass = keep * squares->mass + weight;
    double share = weight / squares->mass, gaps[SQUARES_MOST_TERMS];
    double miss = maths_clamp(target, -SQUARES_LARGEST, SQUARES_LARGEST) - squares->target_mean;
    squares->target_mean = unless_tiny(squares->target_mean + share * miss);
    for (uint32_t i = 0; i < squares->count; i++) {
        SquaresTerm *term = &squares->terms[i];
        gaps[i] = term->value - term->mean;
        double pull = share * gaps[i], *row = row_of(squares, i);
        term->mean = unless_tiny(term->mean + pull);
        term->with_target = unless_tiny((1 - share) * (term->with_target + pull * miss));
        for (uint32_t j = 0; j <= i; j++) {
            row[j] = unless_tiny((1 - share) * (row[j] + pull * gaps[j]));
        }
    }
}

static void sweep(LeastSquares *squares, double noise) {
    SquaresTerm *terms = squares->terms;
    /* For each term, the part of its covariance with the target that later terms account for. */
    double later[SQUARES_MOST_TERMS] = {0}, doubt = noise / squares->mass;
    for (uint32_t i = 0; i < squares->count; i++) {
        const double *row = row_of(squares, i), weight = terms[i].weight;
        for (uint32_t j = 0; weight != 0 && j < i; j++) {
            later[j] += row[j] * weight;
        }
    }
    for (uint32_t i = 0; i < squares->count; i++) {
        const double *row = row_of(squares, i);
        double left = terms[i].with_target - later[i];
        for (uint32_t j = 0; j < i; j++) {
            left -= row[j] * terms[j].weight;
        }
        double size = fabs(left) - THRESHOLD * sqrt(doubt * row[i]);
        size = maths_clamp(size / (row[i] + doubt / PRIOR_VARIANCE), 0, SQUARES_LARGEST);
        terms[i].weight = unless_tiny(copysign(size, left));
    }
}

void squares_solve(LeastSquares *squares, double noise) {
    double affordable = SWEEP_BUDGET / (1.0 + squares->count * squares->count);
    for (int left = (int)maths_clamp(affordable, 1, MOST_SWEEPS); left > 0; left--) {
        sweep(squares, noise);
    }
}

static void bounded_codec(double *value, double most, Codec *codec) {
    codec_double(codec, value);
    codec_require(codec, fabs(*value) <= most);
}

void squares_codec(LeastSquares *squares, Codec *codec) {
    bounded_codec(&squares->mass, MOST_COVARIANCE, codec);
    bounded_codec(&squares->target_mean, 2 * SQUARES_LARGEST, codec);
    codec_require(codec, squares->mass >= 0);
    for (uint32_t i = 0; i < squares->count; i++) {
        SquaresTerm *term = &squares->terms[i];
        bounded_codec(&term->mean, 2 * SQUARES_LARGEST, codec);
        bounded_codec(&term->with_target, MOST_COVARIANCE, codec);
        bounded_codec(&term->weight, SQUARES_LARGEST, codec);
        for (uint32_t j = 0; j <= i; j++) {
            bounded_codec(row_of(squares, i) + j, MOST_COVARIANCE, codec);
        }
        codec_require(codec, row_of(squares, i)[i] >= 0);
    }
}
