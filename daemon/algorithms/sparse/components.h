/* Turns a row into the sparse model's vector, one component at a time, so it needs no memory. */
#ifndef COPPICE_ALGORITHMS_SPARSE_COMPONENTS_H
#define COPPICE_ALGORITHMS_SPARSE_COMPONENTS_H

#include "algorithms/sparse/sparse.h"

typedef void Visitor(void *context, const Component *component);

/* Returns the length of the text with which the row's terms start, or 0. */
double components_visit(const Sparse *sparse, const Row *row, Visitor *visitor, void *context);

/* The most components that the row can have. */
size_t components_most(const Row *row);

/* The value of a text's term that so many rows have had, before the text is scaled to length 1. */
double components_text_value(const Sparse *sparse, uint32_t kind, uint32_t rows);

/* The same for any of a row's `terms`. `entry` is NULL if it has none. */
double components_term_value(const Sparse *sparse, const Term *term, const Entry *entry);

/* The length of the text whose terms start at `first`. It sets *end to where they end. */
double components_text_length(const Sparse *sparse, const Row *row, uint32_t first, uint32_t *end);

/* How many texts the row has, or 1. It reads every term. */
uint32_t components_texts(const Row *row);

/* The prior variance with which the group of a component of this row starts. */
double components_first_variance(const Sparse *sparse, const Row *row, uint32_t texts,
                                 const Component *component);

/* Whether the input's whole numbers have proved to have effects of their own. */
bool components_are_codes(const Sparse *sparse, uint32_t input);

#endif
