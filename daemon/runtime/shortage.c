#include "runtime/shortage.h"

#include "engine/engine.h"

/* A checkpoint is one blob, and SQLite's hold a billion bytes. */
enum { LARGEST_LEARNER = 900 << 20 };

/* As divisors of the limit: a learner's share from which it counts as large, how much more room
 * makes a refused call worth another try, and how far a patch may take a learner past the limit. */
enum { LARGE_SHARE = 4, RETRY_SHARE = 64, PATCH_SHARE = 8 };

static Status too_large(Error *error) {
    return error_set(error, STATUS_FULL, "learner_too_large",
                     "a learner holds at most %d MiB; use fewer features, inputs or open episodes",
                     LARGEST_LEARNER >> 20);
}

static bool has_more_room(Tenant *tenant) {
    Budget *budget = &tenant->runtime->budget;
    size_t wanted = tenant->shortage.room + budget->limit / RETRY_SHARE,
           held = tenant->learner->heap.bytes, more = wanted > held ? wanted - held : 0;
    bool granted = wanted <= budget->limit && budget_take(budget, more);
    budget_give(budget, granted ? more : 0);
    return granted;
}

static Status refuse_repeat(Tenant *tenant, const Shortage *asked, Error *error) {
    const Shortage *known = &tenant->shortage;
    if (known->count == 0 || asked->count < known->count || asked->novelty < known->novelty) {
        return STATUS_OK;
    }
    if (known->too_large) {
        return too_large(error);
    }
    if (has_more_room(tenant)) {
        tenant->shortage = (Shortage){0};
        return STATUS_OK;
    }
    return error_set(
        error, STATUS_FULL, "memory_full",
        "learner \"%s\" has no memory left to grow in; send less at once, PATCH inputs "
        "to ignore, or raise --memory",
        tenant->name);
}

Status shortage_admit(Call *call, Demand *demand, Error *error) {
    Runtime *runtime = call->runtime;
    Learner *learner = call->tenant->learner;
    bool grows = call->operation->flags & OP_GROWS;
    *demand = (Demand){.bytes = learner ? learner->heap.bytes : 0};
    if (!learner || !learner->heap.budget) { /* the second is on its way out */
        return STATUS_OK;
    }
    bool large = demand->bytes > runtime->budget.limit / LARGE_SHARE ||
                 demand->bytes > LARGEST_LEARNER / LARGE_SHARE;
    learner->heap.budget = &runtime->budget;
    if (large && !grows) {
        learner->heap.budget = call->reply.body.budget = call->rows.budget = &runtime->overdraft;
        call->result.answers.budget = call->result.effects.budget = &runtime->overdraft;
        call->result.events.budget = &runtime->overdraft;
    }
    /* Measuring reads every example, so it waits for a sign that memory is short. */
    if (grows && (large || call->tenant->shortage.room)) {
        demand->asked.novelty = engine_novelty(learner, &call->args.command);
        demand->asked.count = call->args.command.count;
        TRY(refuse_repeat(call->tenant, &demand->asked, error));
    }
    demand->refusals = runtime->budget.refusals;
    return STATUS_OK;
}

Status shortage_check(Call *call, Demand *demand, Error *error) {
    size_t bytes = call->tenant->learner->heap.bytes, limit = call->runtime->budget.limit;
    demand->asked.too_large = bytes > LARGEST_LEARNER;
    if (demand->asked.too_large) {
        return too_large(error);
    }
    return bytes > demand->bytes && bytes > limit + limit / PATCH_SHARE ? error_no_memory(error)
                                                                        : STATUS_OK;
}

void shortage_note(Tenant *tenant, const Demand *demand) {
    const Budget *budget = &tenant->runtime->budget;
    if (demand->asked.too_large || budget->refusals != demand->refusals) {
        size_t used = budget->used;
        tenant->shortage = demand->asked;
        tenant->shortage.room = used < budget->limit ? budget->limit - used : 1;
    }
}

size_t shortage_challenger_room(const Runtime *runtime) {
    size_t limit = runtime->budget.limit;
    return (limit < LARGEST_LEARNER ? limit : LARGEST_LEARNER) / 2;
}
