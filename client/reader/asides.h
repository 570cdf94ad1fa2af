/* The rows of a published table that are not examples: units, totals and footnotes. */
#ifndef COPPICE_READER_ASIDES_H
#define COPPICE_READER_ASIDES_H

#include "reader/column.h"

/* A row that is surely not an example is left out. One that only looks so is a bad row. */
typedef struct {
    size_t units, doubtful_units, doubtful_totals, footnotes; /* lines, or 0 */
    size_t *totals;                                           /* ascending lines */
    size_t total_count;
} Asides;

bool asides_any(const Asides *asides);
bool asides_hold(const Asides *asides, size_t line);
void asides_finish(Asides *asides);

/* Looks for them in one pass over a table of `width` columns. Where the rows are to be predicted,
 * each needs its answer, so only those at the table's ends are left out. */
typedef struct AsideSearch AsideSearch;
AsideSearch *asides_search(const Column *columns, size_t width, bool learning);

/* `values` has each column's number or NAN, and is NULL for a record of the wrong width. */
void asides_see(AsideSearch *search, const Record *record, const double *values);

/* Frees the search. `whole` says that the table's end was reached. */
Asides asides_conclude(AsideSearch *search, bool whole);

#endif
