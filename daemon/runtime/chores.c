#include "runtime/chores.h"

#include <stdlib.h>

#include "runtime/directory.h"
#include "runtime/dispatch.h"
#include "runtime/op_commands.h"
#include "runtime/recovery.h"

static const double RETRY_SECONDS = 1;

/* Learners that wait for a last checkpoint are charged to nothing. Once they amount to the limit
 * over this, further ones go without. */
enum { LEAVING_SHARE = 8 };

typedef struct {
    Call call;
    Tenant *tenant; /* a use of its own, since the call's ends before `finished` */
    size_t bytes;   /* of a learner that is leaving */
} Chore;

/* NULL when memory runs out. */
static Chore *start(Tenant *tenant, const Operation *operation, void (*finished)(Call *call)) {
    Chore *chore = calloc(1, sizeof *chore);
    if (!chore) {
        return NULL;
    }
    Call *call = &chore->call;
    call_init(call, NULL);
    call->operation = operation;
    call->finished = finished;
    call->runtime = tenant->runtime;
    call->tenant = chore->tenant = tenant;
    memcpy(call->name, tenant->name, sizeof call->name);
    directory_retain(tenant);
    directory_retain(tenant);
    tenant->runtime->chores++;
    return chore;
}

static void end(Chore *chore) {
    Runtime *runtime = chore->call.runtime;
    directory_release(chore->tenant);
    call_finish(&chore->call);
    free(chore);
    runtime->chores--;
}

static void on_expired(Call *call) {
    Chore *chore = CONTAINER_OF(call, Chore, call);
    Tenant *tenant = chore->tenant;
    double now = runtime_wall(call->runtime);
    tenant->expiring = false;
    directory_rearm(tenant, call->error.status == STATUS_OK ? 0 : now + RETRY_SECONDS);
    if (call->wrote && tenant->due <= now && call->runtime->hurry_since == NEVER) {
        chores_expire(tenant);
    }
    end(chore);
}

void chores_expire(Tenant *tenant) {
    if (atomic_exchange(&tenant->expiring, true)) {
        return;
    }
    Chore *chore = start(tenant, &op_expire, on_expired);
    if (chore) {
        dispatch_call(&chore->call, false);
    } else {
        tenant->expiring = false;
        directory_rearm(tenant, runtime_wall(tenant->runtime) + RETRY_SECONDS);
    }
}

static Status unload(Call *call, Tenant *tenant, Error *error) {
    (void)error;
    if (call->retries == 0) { /* by a retry, the learner has gone and another may be there */
        recovery_checkpoint(call);
        directory_set_learner(tenant, NULL);
    }
    return STATUS_OK;
}

static const Operation op_unload = {unload, OP_ABSENT_OK | OP_UNLEASED};

static void on_unloaded(Call *call) {
    Chore *chore = CONTAINER_OF(call, Chore, call);
    call->runtime->leaving_bytes -= chore->bytes;
    end(chore);
}

bool chores_unload_one(void *runtime) {
    Runtime *owner = runtime;
    Tenant *tenant = directory_take_idle(owner);
    if (!tenant) {
        return false;
    }
    Heap *heap = &tenant->learner->heap;
    bool saving = recovery_is_worth_saving(tenant) && !owner->abandon &&
                  owner->leaving_bytes < owner->budget.limit / LEAVING_SHARE;
    Chore *chore = saving ? start(tenant, &op_unload, on_unloaded) : NULL;
    if (chore) {
        owner->leaving_bytes += chore->bytes = heap->bytes;
        budget_give(heap->budget, heap->bytes);
        heap->budget = NULL;
    } else {
        directory_set_learner(tenant, NULL);
    }
    owner->unloads++;
    dispatch_hand_back(tenant, chore ? &chore->call : NULL);
    return true;
}
