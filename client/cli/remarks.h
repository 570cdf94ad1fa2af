/* Watches a file's rows for shapes under which good scores would mislead. */
#ifndef COPPICE_CLI_REMARKS_H
#define COPPICE_CLI_REMARKS_H

#include "reader/reader.h"

enum { REMARKS_RECENT = 16 };

/* Rows, known by their hashes, that have come before. */
typedef struct {
    size_t rows, fresh;
    size_t as_last, as_earlier; /* like the row before; like that REMARKS_RECENT rows before */
    size_t in_old_runs;         /* that end a run of rows which has come before */
    uint64_t recent[REMARKS_RECENT];
    uint32_t *seen; /* rows and runs, each new one taking the place of an old one */
} Repeats;

/* A zeroed Remarks has seen nothing. */
typedef struct {
    size_t rows, zeros, rises, falls;
    double number; /* the last one */
    Record labels; /* in order of appearance, until one comes back */
    bool mixed;
    Repeats repeats;
} Remarks;

void remarks_see_row(Remarks *remarks, uint64_t hash);
void remarks_see_number(Remarks *remarks, double number);
void remarks_see_label(Remarks *remarks, const char *label);

/* `robust` says that the learner is known to draw its predictions towards the median. */
void remarks_print(const Remarks *remarks, bool robust);
void remarks_finish(Remarks *remarks);

#endif
