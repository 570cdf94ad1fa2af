/* Which journal entries still count. A restore undoes those since its checkpoint, and restoring an
 * undo checkpoint brings them back, so a learner's history is a tree. */
#ifndef COPPICE_RUNTIME_LINEAGE_H
#define COPPICE_RUNTIME_LINEAGE_H

#include "runtime/tenant.h"

/* Stands for an entry that was undone before the learner came to this store. */
#define SEQ_UNDONE ((uint64_t)INT64_MAX)

/* The entries in (after, up_to]. */
typedef struct {
    uint64_t after, up_to;
} SeqSpan;

/* Fills an empty buffer with an array of SeqSpan: the entries that are no part of what the learner
 * was at entry `seq`. */
Status lineage_undone(Tenant *tenant, uint64_t seq, Buffer *spans, Error *error);

bool lineage_holds(const Buffer *spans, uint64_t seq);

#endif
