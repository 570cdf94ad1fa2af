/* The effective rank of a matrix (Roy and Vetterli 2007): e to the entropy of its singular values,
 * once they are scaled to sum to 1. It is n for n equal ones, and falls as a few come to dominate.
 */
#ifndef COPPICE_ALGORITHMS_NETWORK_SPECTRUM_H
#define COPPICE_ALGORITHMS_NETWORK_SPECTRUM_H

#include <stddef.h>

/* How many doubles of scratch memory a matrix of this shape needs. */
size_t spectrum_scratch(size_t rows, size_t columns);

/* `matrix` is stored row by row. The result is 0 if it holds only zeros. */
double spectrum_effective_rank(const double *matrix, size_t rows, size_t columns, double *scratch);

#endif
