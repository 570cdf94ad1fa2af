/* A call that works through its learner's history: a turn at its tenant, the work on a worker while
 * other calls go on, and a second turn. A tenant has one at a time. */
#ifndef COPPICE_RUNTIME_ERRAND_H
#define COPPICE_RUNTIME_ERRAND_H

#include "runtime/tenant.h"

typedef struct {
    size_t size; /* of its state, which starts zeroed, and is the call's `errand` */
    const Operation *begin, *end;
    bool reads_late_rows; /* see parking_take_rows */
    /* Does a bounded amount of work, and sets *level once it has come as far as entry `seq`. A
     * failure stays in the state for `end`, which can tell whether another call caused it. */
    bool (*advance)(void *state, Tenant *tenant, uint64_t seq, bool *level);
    void (*finish)(void *state);
    /* If it is not NULL, it comes last, and must see to call->finished. */
    void (*afterwards)(Call *call);
    /* If it is not NULL: whether `end` refused only because other calls had changed what `begin`
     * went by. It then starts again, a few times. */
    bool (*is_outdated)(const void *state);
} ErrandKind;

/* For an operation that has OP_CONDUCTS. */
Status errand_run(Call *call, Tenant *tenant, const ErrandKind *kind, Error *error);

#endif
