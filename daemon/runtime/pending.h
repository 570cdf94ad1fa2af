/* The ids that wait on disk for their labels, as one call sees them: with its own changes, which
 * are not yet committed, laid over the table. */
#ifndef COPPICE_RUNTIME_PENDING_H
#define COPPICE_RUNTIME_PENDING_H

#include "runtime/learner.h"

typedef struct {
    Call *call;
    Log *log; /* NULL for a rehearsal, which writes nothing */
    Ledger ledger;
    Heap heap;
    Dictionary ids; /* those that the call has touched */
    size_t *places; /* for each, where it stands in `added`; or SIZE_MAX once it has ended */
    Buffer added;   /* an id and its body for each one held, oldest first */
    size_t next_added;
    uint64_t next_stored;
    bool stored_are_gone;
    Buffer found; /* backs the example last found */
} Pending;

void pending_init(Pending *pending, Call *call, Log *log);
void pending_finish(Pending *pending);

/* Fills in the `x` and `forecast` held for an id; x.shape is SHAPE_NONE if there are none. */
Status pending_find(Pending *pending, Slice id, Example *held, Error *error);

/* Holds an example's `x` and `forecast` under its id, and ends the oldest beyond the cap. */
Status pending_hold(Pending *pending, const Example *example, Error *error);

/* Ends an id that was found. */
Status pending_take(Pending *pending, Slice id, Error *error);

/* Ends up to `most` ids that are past their time or beyond the cap. Sets *oldest to the time at
 * which the oldest that is left was stored, or NEVER. */
Status pending_sweep(Pending *pending, uint64_t most, double *oldest, Error *error);

/* Puts the counts in the state and the journal, if they have changed. */
void pending_record(Pending *pending);

#endif
