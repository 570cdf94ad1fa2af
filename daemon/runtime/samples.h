/* Samples of feature utility and of scores, taken every `trace_every` steps. */
#ifndef COPPICE_RUNTIME_SAMPLES_H
#define COPPICE_RUNTIME_SAMPLES_H

#include "runtime/state.h"

/* Writes sample number state->samples. */
void samples_write(State *state, Log *log);

/* Brings the samples within `trace_keep`, as they were when there had been `before`; 0 looks at
 * them all. */
void samples_thin(const State *state, uint64_t before, Change *change);

/* for (TraceCursor at = {text}; samples_next(&at);) reads the features of a stored trace. At the
 * end, `rest` is empty if the text was sound. */
typedef struct {
    Slice rest;
    bool started;
    Slice id, network, slot, utility; /* each is valid JSON */
} TraceCursor;

bool samples_next(TraceCursor *cursor);

#endif
