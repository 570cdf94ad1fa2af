/* With M the inverse, x the newcomer's cross products, u = Mx, d = self - x'u and e = pull - x'w:
 * adding it gains e^2 / d, and removing term j costs w_j^2 / M_jj. The formulas for a swap join the
 * two so that nothing is divided by d, which is 0 when the terms span the newcomer. */
#include "algorithms/rules/solver.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Below these, novelty (as a share of the term's size) and likeness are rounding errors. */
static const double SPANNED = 1e-8, UNLIKE = 1e-6;

static double *row_of(const Solver *solver, uint32_t slot) {
    return solver->inverse + (size_t)slot * solver->size;
}

static void add_scaled(double *restrict to, const double *restrict from, double scale,
                       uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        to[i] += scale * from[i];
    }
}

/* The next two look only at the first `count` slots. */

static void consider(Solver *solver, uint32_t count) {
    memset(solver->likeness, 0, solver->size * sizeof(double));
    for (uint32_t j = 0; j < count; j++) {
        if (solver->cross[j] != 0) {
            add_scaled(solver->likeness, row_of(solver, j), solver->cross[j], count);
        }
    }
    double novelty = solver->self, promise = solver->pull;
    for (uint32_t j = 0; j < count; j++) {
        novelty -= solver->cross[j] * solver->likeness[j];
        promise -= solver->cross[j] * solver->weights[j];
    }
    bool novel = novelty > SPANNED * solver->self && novelty > 1e-30;
    solver->novelty = novel ? novelty : 0;
    solver->promise = novel ? promise : 0;
}

static void add(Solver *solver, uint32_t slot, uint32_t count) {
    if (solver->novelty == 0) {
        return;
    }
    double *u = solver->likeness;
    u[slot] = -1;
    for (uint32_t j = 0; j < count; j++) {
        if (u[j] != 0) {
            add_scaled(row_of(solver, j), u, u[j] / solver->novelty, count);
        }
    }
    add_scaled(solver->weights, u, -solver->promise / solver->novelty, count);
}

void solver_start(Solver *solver) {
    for (uint32_t slot = 0; slot < solver->size; slot++) {
        double *row = row_of(solver, slot);
        bool empty = row[slot] == 0;
        memcpy(solver->cross, row, slot * sizeof *row);
        solver->self = row[slot];
        solver->pull = solver->weights[slot];
        memset(row, 0, solver->size * sizeof *row);
        solver->weights[slot] = 0;
        if (!empty) {
            consider(solver, slot);
            add(solver, slot, slot + 1);
        }
    }
}

void solver_consider(Solver *solver) {
    consider(solver, solver->size);
    double held_back = 0;
    for (uint32_t j = 0; j < solver->size; j++) {
        held_back +=
            (j ? solver->ridge : solver->first_ridge) * solver->likeness[j] * solver->weights[j];
    }
    double e = solver->promise, excess = e * e - (e - held_back) * (e - held_back);
    solver->relief = solver->novelty > 0 && excess > 0 ? excess / solver->novelty : 0;
}

void solver_add(Solver *solver, uint32_t slot) {
    add(solver, slot, solver->size);
}

void solver_remove(Solver *solver, uint32_t slot) {
    double *own = row_of(solver, slot);
    if (own[slot] > 0) {
        add_scaled(solver->weights, own, -solver->weights[slot] / own[slot], solver->size);
    }
    for (uint32_t j = 0; j < solver->size; j++) {
        if (j != slot && own[slot] > 0) {
            add_scaled(row_of(solver, j), own, -own[j] / own[slot], solver->size);
        }
        row_of(solver, j)[slot] = j == slot ? own[slot] : 0;
    }
    memset(own, 0, solver->size * sizeof *own);
    solver->weights[slot] = 0;
}

/* Noise alone gains 1 for each term, less the part of it that the ridge holds still. */
static double cost_of(const Solver *solver, double weight, double variance) {
    return variance > 0 ? weight * weight / variance - (1 - solver->ridge * variance) : 0;
}

double solver_removal_cost(const Solver *solver, uint32_t slot) {
    return cost_of(solver, solver->weights[slot], row_of(solver, slot)[slot]);
}

double solver_addition_gain(const Solver *solver) {
    double d = solver->novelty, e = solver->promise;
    return d > 0 ? (e * e + solver->ridge) / d - 1 - solver->relief : 0;
}

double solver_swap_gain(const Solver *solver, uint32_t slot) {
    double u = solver->likeness[slot];
    if (fabs(u) < UNLIKE) {
        return solver_addition_gain(solver) - solver_removal_cost(solver, slot);
    }
    double d = solver->novelty, e = solver->promise;
    double w = solver->weights[slot], m = row_of(solver, slot)[slot];
    return (e * e * m + 2 * e * u * w - d * w * w - solver->relief * m * d) / (m * d + u * u);
}

double solver_later_cost(const Solver *solver, uint32_t slot, uint32_t other) {
    double d = solver->novelty, e = solver->promise;
    double u = solver->likeness[slot], v = solver->likeness[other];
    double w = solver->weights[slot], m = row_of(solver, slot)[slot];
    double joint = m * d + u * u, shared = row_of(solver, slot)[other];
    if (joint < UNLIKE * UNLIKE) {
        return solver_removal_cost(solver, other);
    }
    double weight =
        solver->weights[other] - (v * (e * m + u * w) + shared * (d * w - u * e)) / joint;
    double variance = row_of(solver, other)[other] +
                      (v * v * m - 2 * v * u * shared - d * shared * shared) / joint;
    return cost_of(solver, weight, variance);
}
