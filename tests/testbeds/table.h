/* A CSV file as a stream of examples. It has a header, no quoting, and the target last: numbers if
 * its first one is, and otherwise classes. An empty cell is missing. */
#ifndef COPPICE_TESTS_TESTBEDS_TABLE_H
#define COPPICE_TESTS_TESTBEDS_TABLE_H

#include "base/random.h"
#include "testbeds/pupil.h"

enum { TABLE_COLUMNS = 1000, TABLE_PERIOD = 5000 };

typedef struct {
    Task task;
    Buffer text, cells; /* the second is an array of Value, row by row */
    uint32_t rows, columns;
    bool permuted;
    uint32_t order[TABLE_COLUMNS];
    uint64_t taught;
    Random random;
} Table;

/* Returns what is wrong with the file, or NULL. A `permuted` table draws its rows at random, and
 * shuffles its input columns every TABLE_PERIOD steps. Another gives them in order, and then again.
 */
const char *table_read(Table *table, const char *path, bool permuted, uint64_t seed);
void table_finish(Table *table);

/* Teaches one example. Returns the score before learning: 1 for the right class, or the absolute
 * error. */
double table_teach(Table *table, Pupil *pupil);

#endif
