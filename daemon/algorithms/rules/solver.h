/* Least squares for one output, kept solved while terms come and go.
 *
 * It minimises w'Aw - 2b'w, where A is the terms' Gram matrix plus a ridge, by holding the inverse
 * of A. A slot without a term has a row of zeros. Gains and costs are changes in that minimum. */
#ifndef COPPICE_ALGORITHMS_RULES_SOLVER_H
#define COPPICE_ALGORITHMS_RULES_SOLVER_H

#include <stdint.h>

/* Each array is the caller's, with an entry for each slot. */
typedef struct {
    uint32_t size;   /* slots */
    double *inverse; /* size rows of that many */
    double *weights;
    double ridge, first_ridge; /* the latter is slot 0's */

    /* The newcomer: a term that might be added. The caller fills these in. */
    double *cross;     /* its product with each term */
    double self, pull; /* its product with itself, ridge included, and its entry of b */

    /* solver_consider fills these in. The last three are 0 if the terms already span it. */
    double *likeness; /* the weights with which the terms best imitate it */
    double novelty;   /* the squared size of what they cannot imitate */
    double promise;   /* the product of that with the residuals */
    double relief;    /* the part of its gain that comes from sharing other terms' ridge */
} Solver;

/* Starts from a Gram matrix in the lower triangle of `inverse`, and from b in `weights`. A term
 * that earlier ones span is left out. */
void solver_start(Solver *solver);

void solver_consider(Solver *solver);

/* Puts the newcomer, just considered, in an empty slot. */
void solver_add(Solver *solver, uint32_t slot);
void solver_remove(Solver *solver, uint32_t slot);

/* Each of these leaves out what a term would gain from noise of variance 1. The gains also leave
 * out the relief, or it would pay to hold a heavy term twice. */
double solver_removal_cost(const Solver *solver, uint32_t slot);
double solver_addition_gain(const Solver *solver);
/* The gain from having the newcomer in place of a term. */
double solver_swap_gain(const Solver *solver, uint32_t slot);
/* The cost of removing `other` after that swap. */
double solver_later_cost(const Solver *solver, uint32_t slot, uint32_t other);

#endif
