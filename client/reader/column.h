/* What a column holds, gathered cell by cell before any cell is given a meaning. */
#ifndef COPPICE_READER_COLUMN_H
#define COPPICE_READER_COLUMN_H

#include "reader/amount.h"
#include "reader/date.h"
#include "reader/record.h"

/* What is known of a column before it is read. Where two apply, the earlier one holds. */
typedef enum {
    ROLE_VERBATIM, /* ids, and ignored columns */
    ROLE_TEXT,
    ROLE_TAGS,
    ROLE_CATEGORY,
    ROLE_TIME,
    ROLE_WORDED, /* the learner has learned its amounts or dates as text */
    ROLE_NONE
} Role;

/* The first cell of some kind in a column, and how many there were. */
typedef struct {
    size_t count, line;
    char text[48];
} Sighting;

/* The least of some values, and the least of the others. */
typedef struct {
    Sighting seen;
    double value, next;
} Extreme;

typedef struct {
    Role role;
    bool is_target;

    size_t present, empty, fractions;
    Sighting missing; /* words that mean no value */
    Sighting numbers, codes, words, near_numbers;
    Sighting points, commas; /* numbers that can be read with that decimal mark only */
    Extreme low, high;       /* `high` is of the negated numbers */

    Sighting amounts, other_unit; /* amounts are among the numbers */
    char unit[AMOUNT_UNIT_SIZE];

    size_t iso_dates, compact_dates; /* those such as 20240131 are among the numbers */
    Sighting undated;                /* the other words */
    Sighting near_dates;             /* those of them such as "3. Januar 2024" */
    Sighting dates, day_first, month_first, either_order; /* dates are among the words */

    Record levels;      /* the first few different words */
    Sighting lookalike; /* a word that differs from one of them only as a slip would */
    size_t original;    /* which one */
    size_t capital_pairs;
    Sighting hashes; /* words such as 1fbe01fe */
    Sighting lists;  /* words such as a|b and ['a', 'b'] */
    Sighting na;     /* among `missing` */

    size_t phrases, most_words; /* a phrase has three words or more */
    uint64_t phrase_bits[4];    /* a bit for each, by its hash, to tell prose from a few levels */

    /* What the survey made of all that. */
    bool prose, na_is_level, reads_dates;
    DateOrder order;
} Column;

/* Each takes in one cell. Those that return something give the cell's value, roughly, or NAN. */
void column_see_missing(Column *column, size_t line, const char *text);
double column_see_cell(Column *column, size_t line, const char *text);
void column_see_json(Column *column, size_t line, const char *text);

/* Draws the conclusions that need no other column. */
void column_settle(Column *column);

/* Forgets all but the role. */
void column_clear(Column *column);

/* Whether most of what the survey saw in a column was numbers. */
static inline bool column_is_numeric(const Column *column) {
    return !column->codes.count && 2 * column->numbers.count >= column->present;
}

/* Whether its cells are left as they are written. */
static inline bool column_is_verbatim(const Column *column) {
    return column->role <= ROLE_TAGS || column->prose;
}

/* Whether it holds only codes such as NO and NZ, among which NA may be one more. */
static inline bool column_is_of_pairs(const Column *column) {
    return column->present && column->capital_pairs == column->present;
}

static inline bool column_is_of_dates(const Column *column) {
    return column->dates.count &&
           10 * (column->dates.count + column->iso_dates) >= 8 * column->present;
}

/* A repeated number so far from all the others that it may stand for no value, or NULL. */
const Sighting *column_stand_in(const Column *column);

#endif
