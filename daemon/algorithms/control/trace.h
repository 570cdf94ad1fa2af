/* One episode's eligibility trace for one network: a decaying sum of gradients.
 *
 * It has input rows only for the columns that the episode has lately seen, so its size and cost
 * follow the inputs present, however many levels the learner knows. */
#ifndef COPPICE_ALGORITHMS_CONTROL_TRACE_H
#define COPPICE_ALGORITHMS_CONTROL_TRACE_H

#include "algorithms/control/normed.h"

typedef struct {
    uint32_t column;
    float presence; /* 1 when the column is seen, then decaying; the row is dropped once faint */
    float input;    /* scratch */
} TraceRow;

/* A zeroed Trace is empty, and holds no memory. */
typedef struct {
    float *out; /* laid out as the network's output rows, end to end */
    float *in;  /* the network's lanes for each of `rows` */
    TraceRow *rows;
    uint32_t count;
    uint64_t births; /* the network's, when the trace was last added to */
} Trace;

void trace_finish(Trace *trace, Heap *heap);

/* Clears what belonged to replaced features and retyped inputs, multiplies the rest by `decay`,
 * and adds the gradient of the last forward pass, given its `slope` at the outputs. `places` is
 * scratch, with an entry for each column. False when memory runs out. */
bool trace_add(Trace *trace, Normed *normed, const float *slope, float decay, uint32_t *places);

/* These must directly follow trace_add. */

/* The sum of the absolute values, and of the squares. */
float trace_size(const Trace *trace, const Network *network);
float trace_square(const Trace *trace, const Network *network);
/* Adds `step` times the trace to the weights. */
void trace_apply(const Trace *trace, Network *network, float step);

void trace_codec(Trace *trace, const Network *network, Codec *codec);

#endif
