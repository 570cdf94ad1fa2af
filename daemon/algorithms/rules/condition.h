/* One test of one input: the unit from which `elf` and `rules` build their features. */
#ifndef COPPICE_ALGORITHMS_RULES_CONDITION_H
#define COPPICE_ALGORITHMS_RULES_CONDITION_H

#include "algorithms/rules/bits.h"
#include "data/schema.h"

/* What a condition reads of its input. The numbers are stored. */
typedef enum { ASPECT_LEVEL, ASPECT_NUMBER, ASPECT_WEEKDAY, ASPECT_HOUR, ASPECT_COUNT } Aspect;

/* Levels and weekdays are read as codes. CODE_OTHER stands for every value that a list cannot
 * name: a level never learned from, one in a hashed bucket, a number or a time. */
enum {
    CODE_OTHER,
    CODE_MISSING,
    CODE_FIRST,
    CODE_COUNT = CODE_FIRST + LIMIT_LEVELS + LIMIT_BUCKETS,
    CODE_WORDS = (CODE_COUNT + 63) / 64
};

/* "The code is listed", or "the number is above the cut"; `negated` asks for "is not listed" or
 * "is at most the cut". A value that is no number fails both tests of a cut. */
typedef struct {
    uint32_t input;
    Aspect aspect;
    bool negated;
    double cut;
    uint64_t listed[CODE_WORDS];
} Condition;

static inline bool aspect_is_ordered(Aspect aspect) {
    return aspect == ASPECT_NUMBER || aspect == ASPECT_HOUR;
}

/* In the next three, `cell` is the input's, or NULL if it is missing. */

uint32_t cell_code(const Cell *cell, Aspect aspect, const Schema *schema);

/* NaN if the cell holds no such number. */
static inline double cell_number(const Cell *cell, Aspect aspect) {
    CellKind wanted = aspect == ASPECT_HOUR ? CELL_TIME : CELL_NUMBER;
    return cell && cell->kind == wanted ? cell->number : NAN;
}

static inline bool condition_holds(const Condition *condition, const Cell *cell,
                                   const Schema *schema) {
    if (aspect_is_ordered(condition->aspect)) {
        double number = cell_number(cell, condition->aspect);
        return condition->negated ? number <= condition->cut : number > condition->cut;
    }
    return bits_test(condition->listed, cell_code(cell, condition->aspect, schema)) !=
           condition->negated;
}

/* How many codes an aspect of an input has. */
uint32_t aspect_code_count(Aspect aspect, const Input *input);

/* Whether it tells the level of this column from all the others of its input. */
bool condition_singles_out(const Condition *condition, const Schema *schema, uint32_t column);

void condition_codec(Condition *condition, const Schema *schema, Codec *codec);

/* The input's cell in a row, unseen or not; NULL if it is missing. */
const Cell *row_find(const Row *row, uint32_t input);

#endif
