/* The bit matrix of an ELF feature, and the errors that its bits collect.
 *
 * The paper's matrix has a 1 for each level that the feature permits. This one holds the opposite,
 * so a level that arrives later is permitted by every feature. */
#ifndef COPPICE_ALGORITHMS_RULES_ELF_MATRIX_H
#define COPPICE_ALGORITHMS_RULES_ELF_MATRIX_H

#include "algorithms/rules/condition.h"

/* A zeroed Matrix is the most general feature, once it has been grown. */
typedef struct {
    uint64_t *excluded; /* by column of the schema */
    uint64_t *required; /* by input: those whose missing value is excluded */
    uint32_t required_count;
    double *errors; /* by column */
    /* Over all the examples that matched. What an input's columns lack of it is the error of its
     * missing value, so a step need not visit the inputs that are absent. */
    double total_error;
} Matrix;

/* One level of one input. */
typedef struct {
    uint32_t input;
    uint32_t column; /* NONE for the missing value */
} MatrixBit;

/* The bits that matrices have, after `steps` examples. */
typedef struct {
    const Schema *schema;
    uint64_t steps;
} Domain;

uint64_t domain_size(const Domain *domain);

bool matrix_grow(Matrix *matrix, const Schema *schema);
void matrix_codec(Matrix *matrix, const Schema *schema, Codec *codec);

bool matrix_covers(const Matrix *matrix, const Row *row);
void matrix_add_error(Matrix *matrix, const Row *row, double error);
void matrix_clear_errors(Matrix *matrix, const Schema *schema);

/* Copies the bits, and not their errors. */
void matrix_copy(Matrix *to, const Matrix *from, const Schema *schema);
void matrix_exclude(Matrix *matrix, MatrixBit bit);

/* Whether `narrow` is `wide` with one more level excluded, and which. */
bool matrix_specialises(const Matrix *narrow, const Matrix *wide, const Schema *schema,
                        MatrixBit *bit);

/* Fills in what the matrix asks of an input; false if it asks nothing. */
bool matrix_condition(const Matrix *matrix, const Schema *schema, uint32_t input,
                      Condition *condition);

/* The highest error of a permitted bit, less the lowest. */
double matrix_warp(const Matrix *matrix, const Domain *domain);

/* The permitted bit whose error is furthest from the mean, leaving aside those in `taken` and the
 * last of any input. False if there is none. */
bool matrix_choose_bit(const Matrix *matrix, const Domain *domain, const MatrixBit *taken,
                       uint32_t taken_count, MatrixBit *chosen);

#endif
