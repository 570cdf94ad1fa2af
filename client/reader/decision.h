/* A logged decision, in the form that update takes. The daemon checks it too, but only once the
 * batches before it have been learned. */
#ifndef COPPICE_READER_DECISION_H
#define COPPICE_READER_DECISION_H

#include <cJSON.h>
#include <stdbool.h>

#include "reader/problem.h"

enum { CANDIDATE_LIMIT = 10000 }; /* the daemon's */

/* The ids of some candidates, as text and sorted. They point into the tree that they came from. */
typedef struct {
    const char **list;
    size_t count;
} Ids;

/* Takes what is at `pointer` in each item of `array`, or the item if it is no object. False if one
 * of those is no id. Call ids_finish either way. */
bool ids_gather(Ids *ids, const cJSON *array, const char *pointer);
/* One that is there twice, or NULL. */
const char *ids_repeated(const Ids *ids);
void ids_finish(Ids *ids);

/* Whether an object has the marks of the form. */
bool decision_is(const cJSON *entry);

/* READ_OK or READ_BAD_ROW. */
ReadResult decision_check(const cJSON *decision, Problem *problem);

/* Each gives the decision what it lacks, and tells whether it lacked anything. */
bool decision_default_reward(cJSON *decision, double reward);
bool decision_default_baseline(cJSON *decision); /* its first candidate */

#endif
