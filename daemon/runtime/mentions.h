/* The rows beside a learner that hold a value which is to be forgotten: waiting ids, replies,
 * notices and checkpoints. They are searched while calls go on, and what was found is checked again
 * when it is removed. */
#ifndef COPPICE_RUNTIME_MENTIONS_H
#define COPPICE_RUNTIME_MENTIONS_H

#include "engine/criterion.h"
#include "runtime/tenant.h"

/* Zero it, and set the first three members and `heap.budget`. */
typedef struct {
    Runtime *runtime;
    uint64_t owner; /* the learner's id in the store */
    const Criterion *criterion;
    Heap heap;
    Dictionary ids, keys;
    uint64_t *key_places;
    uint64_t place; /* of the last id that was searched */
    bool ids_done, replies_done;
    Buffer checkpoints; /* an array of those that have been searched */
    bool elsewhere;     /* another input has a value */
    bool named;         /* some id has the input */
} Mentions;

/* Does a bounded part of the search, and sets *done after the last. */
Status mentions_search(Mentions *mentions, bool *done, Error *error);

/* Searches the writes of the calls that ran meanwhile. */
Status mentions_search_writes(Mentions *mentions, const Buffer *writes, Error *error);

typedef struct {
    uint64_t ids, labels;
} DroppedIds;

/* For a call that holds a settled tenant. It adds the writes to `change`, and the dropped
 * checkpoints' ids to call->rows. Besides those that hold a value, the checkpoints from entry
 * `tainted` on go, unless that is 0. */
Status mentions_remove(Mentions *mentions, Call *call, uint64_t tainted, Change *change,
                       DroppedIds *dropped, Error *error);

void mentions_finish(Mentions *mentions);

#endif
