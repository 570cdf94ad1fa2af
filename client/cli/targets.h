/* What a file's targets say of the task: whether they are classes or amounts. */
#ifndef COPPICE_CLI_TARGETS_H
#define COPPICE_CLI_TARGETS_H

#include "reader/reader.h"

typedef enum { UNDECIDED, CLASSIFICATION, REGRESSION } Task;

/* A zeroed Targets has seen nothing. */
typedef struct {
    Task task;
    bool numbers_as_classes; /* guessed, so a fraction later on shows the guess to be wrong */
    size_t numbers, fractions, dressed, words, codes, near_numbers, nested;
    double least, most;
    Record labels; /* the different ones, until there are more than a few */
} Targets;

/* Counts the target while the task is undecided, and afterwards checks that it fits the task. */
ReadResult targets_judge(Targets *targets, const Field *field, size_t line, Problem *problem);

/* Sets the task and returns the reason, or returns NULL if it would be a mere guess. `is_sample`
 * says that more rows may come. */
const char *targets_infer(Targets *targets, size_t outputs, bool is_sample);

bool targets_number(const Field *field, double *value);
const char *targets_label(const Field *field);

#endif
