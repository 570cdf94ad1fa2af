/* The ids that wait for their labels, as one command sees them: those that were fetched for it,
 * with its own changes laid over them. */
#ifndef COPPICE_ENGINE_WAITING_H
#define COPPICE_ENGINE_WAITING_H

#include "engine/work.h"

typedef struct {
    const Work *work;
    bool rehearsal; /* it leaves no effects */
    Ledger ledger;
    Heap heap;
    Dictionary ids;
    uint32_t *latest; /* for each of `ids`, its last entry */
    /* The oldest that were fetched, the others that were, and then those that the command held. */
    struct WaitingEntry *entries;
    uint32_t count, oldest_count, fetched_count;
    uint32_t front; /* the entries before this one have ended, or stand in no known order */
} Waiting;

/* Call waiting_finish whatever it returns. */
Status waiting_start(Waiting *waiting, const Work *work, bool rehearsal, Error *error);
void waiting_finish(Waiting *waiting);

/* The `x` and `forecast` held for an id; x.shape is SHAPE_NONE if there are none. */
Example waiting_find(const Waiting *waiting, Slice id);

/* Holds an example's `x` and `forecast` under its id, and ends the oldest if that passes the cap.
 */
Status waiting_hold(Waiting *waiting, const Example *example, Error *error);

/* Ends an id that was found. */
void waiting_release(Waiting *waiting, Slice id);

/* Runs COMMAND_EXPIRE. */
Status waiting_expire(const Work *work, Error *error);

#endif
