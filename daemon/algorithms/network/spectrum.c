/* The singular values are the roots of the eigenvalues of the smaller Gram matrix. Householder
 * reflections make that tridiagonal, and bisection on Sturm's count then finds each eigenvalue in a
 * fixed number of steps. */
#include "algorithms/network/spectrum.h"

#include <math.h>
#include <string.h>

#include "base/maths.h"

enum { BISECTIONS = 44, VECTORS = 5 };

static const double TINY = 1e-100;

size_t spectrum_scratch(size_t rows, size_t columns) {
    size_t n = rows < columns ? rows : columns;
    return n * (n + VECTORS);
}

/* Fills `gram` from `count` vectors of length n, and scales it to a trace of 1 if it can. */
static double fill_gram(double *restrict gram, double *restrict vector, const double *matrix,
                        size_t n, size_t count, size_t along, size_t across) {
    memset(gram, 0, n * n * sizeof *gram);
    for (size_t k = 0; k < count; k++) {
        for (size_t i = 0; i < n; i++) {
            vector[i] = matrix[k * across + i * along];
        }
        for (size_t i = 0; i < n; i++) {
            for (size_t j = 0; j <= i; j++) {
                gram[i * n + j] += vector[i] * vector[j];
            }
        }
    }
    double trace = 0;
    for (size_t i = 0; i < n; i++) {
        trace += gram[i * n + i];
    }
    for (size_t i = 0; trace > 0 && i < n; i++) {
        for (size_t j = 0; j <= i; j++) {
            gram[j * n + i] = gram[i * n + j] /= trace;
        }
    }
    return trace;
}

/* Reflects the block above row m so that only the last of the row's first m entries would remain.
 * Returns that entry's square. `p` is scratch. */
static double reflect(double *a, size_t n, size_t m, double *restrict p) {
    double *v = a + m * n, square = 0, vp = 0;
    for (size_t i = 0; i < m; i++) {
        square += v[i] * v[i];
    }
    if (square < TINY) {
        return 0;
    }
    double norm = copysign(sqrt(square), v[m - 1]), half = square + norm * v[m - 1];
    v[m - 1] += norm;
    memset(p, 0, m * sizeof *p);
    for (size_t i = 0; i < m; i++) {
        double factor = v[i] / half;
        for (size_t j = 0; j < m; j++) {
            p[j] += factor * a[i * n + j];
        }
    }
    for (size_t i = 0; i < m; i++) {
        vp += v[i] * p[i];
    }
    for (size_t i = 0; i < m; i++) {
        p[i] -= vp / (2 * half) * v[i];
    }
    for (size_t i = 0; i < m; i++) {
        double *restrict row = a + i * n, own = v[i], other = p[i];
        for (size_t j = 0; j < m; j++) {
            row[j] -= own * p[j] + other * v[j];
        }
    }
    return square;
}

/* Adds `width` to each lower bound that its eigenvalue is at least so far above. As many
 * eigenvalues lie under a shift as the shifted matrix has negative pivots. */
static void bisect(const double *a, const double *squares, size_t n, double width,
                   double *restrict lows, double *restrict pivots, double *restrict under) {
    for (size_t k = 0; k < n; k++) {
        pivots[k] = 1;
        under[k] = 0;
    }
    for (size_t i = 0; i < n; i++) {
        double diagonal = a[i * n + i] - width, square = i ? squares[i] : 0;
        for (size_t k = 0; k < n; k++) {
            double pivot = diagonal - lows[k] - square / pivots[k];
            pivots[k] = fabs(pivot) < TINY ? TINY : pivot;
            under[k] += pivots[k] < 0 ? 1.0 : 0.0;
        }
    }
    for (size_t k = 0; k < n; k++) {
        lows[k] += under[k] <= (double)k ? width : 0;
    }
}

double spectrum_effective_rank(const double *matrix, size_t rows, size_t columns, double *scratch) {
    size_t n = rows < columns ? rows : columns;
    double *gram = scratch + VECTORS * n, *squares = scratch + n, *values = scratch + 2 * n;
    double trace = rows < columns ? fill_gram(gram, scratch, matrix, n, columns, columns, 1)
                                  : fill_gram(gram, scratch, matrix, n, rows, 1, columns);
    if (!(trace > 0)) {
        return 0;
    }
    for (size_t m = n - 1; m > 0; m--) {
        squares[m] = reflect(gram, n, m, scratch);
    }
    memset(values, 0, n * sizeof *values);
    for (int round = 1; round <= BISECTIONS; round++) {
        bisect(gram, squares, n, ldexp(1, -round), values, scratch + 3 * n, scratch + 4 * n);
    }
    double sum = 0, entropy = 0;
    for (size_t k = 0; k < n; k++) {
        sum += values[k] = sqrt(values[k]);
    }
    for (size_t k = 0; k < n; k++) {
        entropy -= values[k] / sum * maths_log(values[k] / sum);
    }
    return maths_clamp(maths_exp(entropy), 1, (double)n);
}
