/* Watches a file's targets for shapes under which good scores would mislead. */
#ifndef COPPICE_CLI_REMARKS_H
#define COPPICE_CLI_REMARKS_H

#include "reader/reader.h"

/* A zeroed Remarks has seen nothing. */
typedef struct {
    size_t rows, zeros, rises, falls;
    double number; /* the last one */
    Record labels; /* in order of appearance, until one comes back */
    bool mixed;
} Remarks;

void remarks_see_number(Remarks *remarks, double number);
void remarks_see_label(Remarks *remarks, const char *label);

/* `robust` says that the learner is known to draw its predictions towards the median. */
void remarks_print(const Remarks *remarks, bool robust);
void remarks_finish(Remarks *remarks);

#endif
