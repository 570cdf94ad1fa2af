/* A second learner, made from the kept history without what is to be forgotten, and the writes that
 * put it in the first one's place. It reads only what has been committed, and holds no tenant.
 *
 * It goes through the history twice: to find what must go, and then, from the last checkpoint
 * before that, to relearn. */
#ifndef COPPICE_RUNTIME_REBUILD_H
#define COPPICE_RUNTIME_REBUILD_H

#include "engine/relearning.h"
#include "runtime/tenant.h"

/* Zero it, and call rebuild_start. Others only read it, but for taking the learner. */
typedef struct {
    Runtime *runtime;
    uint64_t owner; /* the learner's id in the store */
    const Criterion *criterion;
    Buffer bases; /* an array of CheckpointRow, oldest first: those of the history */
    size_t next_base;
    uint64_t seq; /* how far it has read */
    bool surveyed;

    /* Of the oldest checkpoint. */
    uint64_t known_rows; /* as in erasing_apply */
    bool clean;          /* it never learned from the values */

    bool shortened; /* a challenger must learn anew a history whose start has gone */

    Sieve sieve;
    Relearning relearning;
    Buffer times, rows, edits;
    /* Its checkpoints have no ids yet. They take the places of those from `first_replaced` on. */
    Change change;
    size_t first_replaced;
} Rebuild;

/* The tenant must be settled. It leaves `bases` empty if the learner keeps no history. */
Status rebuild_start(Rebuild *rebuild, Tenant *tenant, const Criterion *criterion, Error *error);
void rebuild_finish(Rebuild *rebuild);

static inline size_t rebuild_base_count(const Rebuild *rebuild) {
    return rebuild->bases.size / sizeof(CheckpointRow);
}

static inline const CheckpointRow *rebuild_base(const Rebuild *rebuild, size_t index) {
    return (const CheckpointRow *)(const void *)rebuild->bases.data + index;
}

/* Does a bounded amount of work, and sets *level once it has come as far as entry `seq`, which must
 * have been committed. */
Status rebuild_advance(Rebuild *rebuild, uint64_t seq, bool *level, Error *error);

/* For one that is level with its tenant: adds its writes to a call that has truncated the journal.
 */
void rebuild_write(Rebuild *rebuild, Call *call);

/* Completes `change`. It must come before the learner is taken. */
void rebuild_flush(Rebuild *rebuild);

#endif
