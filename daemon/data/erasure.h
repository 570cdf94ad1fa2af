/* One value of one input, of which a model is to keep nothing of its own. */
#ifndef COPPICE_DATA_ERASURE_H
#define COPPICE_DATA_ERASURE_H

#include "data/schema.h"

typedef struct {
    uint32_t input;
    Slice spelling;
    double number;   /* NaN unless the value reads as one */
    uint32_t column; /* of its level, or NONE */
    bool shared;     /* that level is a bucket, so its rows go but its weights stay */
    uint64_t rows;   /* the most that any part of the model knew it from */
} Erasure;

/* The column whose weights are the value's alone, or NONE. */
static inline uint32_t erasure_own_column(const Erasure *erasure) {
    return erasure->shared ? NONE : erasure->column;
}

static inline bool erasure_claims(const Erasure *erasure, const Row *row) {
    const Cell *cell = row_cell(row, erasure->input);
    return cell && (cell->kind == CELL_NUMBER ? cell->number == erasure->number
                                              : cell->column == erasure->column);
}

/* Notes how many rows one part of the model knew it from. */
static inline void erasure_count(Erasure *erasure, uint64_t rows) {
    erasure->rows = rows > erasure->rows ? rows : erasure->rows;
}

/* The same for rows that erasure_claims chose, which in a bucket may be anyone's. */
static inline void erasure_count_claimed(Erasure *erasure, uint64_t rows) {
    erasure_count(erasure, erasure->shared ? 0 : rows);
}

#endif
