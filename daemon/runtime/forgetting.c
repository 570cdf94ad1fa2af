#include "runtime/forgetting.h"

#include <inttypes.h>

#include "engine/erasing.h"
#include "engine/notices.h"
#include "engine/pending.h"
#include "runtime/kept.h"
#include "runtime/parking.h"
#include "runtime/recovery.h"
#include "runtime/retention.h"
#include "runtime/rows.h"

void forgetting_finish(Forgetting *forgetting) {
    rebuild_finish(&forgetting->rebuild);
    mentions_finish(&forgetting->mentions);
    *forgetting = (Forgetting){0};
}

static Status check_steps(const Forgetting *forgetting, uint64_t step, Error *error) {
    const Criterion *criterion = &forgetting->criterion;
    if (criterion->last > step) {
        return error_invalid(error, "invalid_steps",
                             "the learner is at step %" PRIu64 ", so it has no step %" PRIu64
                             "; the reply to each update gives its step",
                             step, criterion->last);
    }
    if (rebuild_base_count(&forgetting->rebuild) == 0) {
        return error_invalid(error, "beyond_history",
                             "the learner keeps no history, so it can relearn nothing up to its "
                             "step, %" PRIu64 "; restore a checkpoint from before step %" PRIu64
                             ", and PATCH params.keep_history for next time",
                             step, criterion->first);
    }
    uint64_t reach = rebuild_base(&forgetting->rebuild, 0)->step + 1;
    if (criterion->first < reach) {
        return error_invalid(error, "beyond_history",
                             "the kept history reaches back to step %" PRIu64 ", not %" PRIu64
                             "; forget from there, or restore an earlier checkpoint, and raise "
                             "params.keep_history for next time",
                             reach, criterion->first);
    }
    return STATUS_OK;
}

static Status begin(Call *call, Tenant *tenant, Error *error) {
    Forgetting *forgetting = call->errand;
    Criterion *criterion = &forgetting->criterion;
    forgetting_finish(forgetting); /* it may be a retry */
    Codec codec = codec_reader(buffer_slice(&call->packed));
    criterion_codec(criterion, &codec);
    criterion_bind(criterion, &tenant->learner->model->schema);
    forgetting->mentions = (Mentions){call->runtime, tenant->current.id, criterion,
                                      .heap.budget = &call->runtime->overdraft};
    tenant->history_pinned = true;
    tenant_settle(tenant);
    TRY(rebuild_start(&forgetting->rebuild, tenant, criterion, error));
    return criterion_by_value(criterion)
               ? STATUS_OK
               : check_steps(forgetting, tenant->learner->model->step, error);
}

Status forgetting_search_late_rows(Forgetting *forgetting, Tenant *tenant, Error *error) {
    Buffer rows = {0};
    parking_take_rows(tenant, &rows);
    Status status = criterion_by_value(&forgetting->criterion)
                        ? mentions_search_writes(&forgetting->mentions, &rows, error)
                        : STATUS_OK;
    buffer_finish(&rows);
    return status;
}

static Status check_undisturbed(const Rebuild *rebuild, Tenant *tenant, Error *error) {
    CheckpointRow oldest;
    TRY(kept_find_oldest(tenant->runtime, tenant->current.id, &oldest, error));
    if (tenant->current.id == rebuild->owner &&
        oldest.id == (rebuild_base_count(rebuild) ? rebuild_base(rebuild, 0)->id : 0)) {
        return STATUS_OK;
    }
    return error_set(
        error, STATUS_CONFLICT, "history_changed",
        "a restore, a deletion or a change of keep_history came in between, so nothing "
        "was forgotten; send the request again");
}

/* One forgetting's last turn. */
typedef struct {
    Call *call;
    Forgetting *forgetting;
    Learner *learner; /* the new one; NULL in a dry run that has a history */
    Change removals;
    DroppedIds dropped;
} Ending;

static Status copy_and_erase(Ending *ending, Error *error) {
    Call *call = ending->call;
    const Criterion *criterion = &ending->forgetting->criterion;
    Forgotten *forgotten = &call->findings.forgotten;
    Buffer saved = {0};
    learner_save(call->tenant->learner, &saved);
    Status status = saved.failed ? error_no_memory(error)
                                 : learner_load(&call->runtime->overdraft, buffer_slice(&saved),
                                                &ending->learner, error);
    buffer_finish(&saved);
    TRY(status);
    TRY(erasing_apply(ending->learner, criterion, &forgotten->examples, error));
    forgotten->exact = forgotten->examples == 0 && erasing_is_needless(ending->learner, criterion);
    return STATUS_OK;
}

static Status catch_up(Ending *ending, Error *error) {
    Rebuild *rebuild = &ending->forgetting->rebuild;
    Forgotten *forgotten = &ending->call->findings.forgotten;
    for (bool level = false; !level;) {
        TRY(rebuild_advance(rebuild, ending->call->tenant->current.seq, &level, error));
    }
    if (rebuild->relearning.learner) {
        rebuild_flush(rebuild);
    }
    ending->learner = rebuild->relearning.learner;
    rebuild->relearning.learner = NULL;
    forgotten->examples = rebuild->known_rows + rebuild->sieve.forgotten;
    forgotten->exact = rebuild->clean && !rebuild->shortened;
    forgotten->shortened = rebuild->clean && rebuild->shortened;
    return STATUS_OK;
}

static Status find_removals(Ending *ending, Error *error) {
    Call *call = ending->call;
    Forgetting *forgetting = ending->forgetting;
    const Criterion *criterion = &forgetting->criterion;
    const Sieve *sieve = &forgetting->rebuild.sieve;
    const Learner *live = call->tenant->learner;
    Forgotten *forgotten = &call->findings.forgotten;
    TRY(forgetting_search_late_rows(forgetting, call->tenant, error));
    TRY(mentions_remove(&forgetting->mentions, call, sieve->first_seq, &ending->removals,
                        &ending->dropped, error));
    forgotten->ids = ending->dropped.ids;
    forgotten->blind = sieve->blind || erasing_is_blind(live, criterion);
    forgotten->exact &= !forgotten->blind;
    forgotten->elsewhere =
        sieve->elsewhere || forgetting->mentions.elsewhere || erasing_leaves_value(live, criterion);
    if (forgotten->examples || forgotten->ids || call->rows.size || live->model->step == 0 ||
        forgetting->mentions.named || erasing_knows_input(live, criterion)) {
        return STATUS_OK;
    }
    return error_set(error, STATUS_NOT_FOUND, "unknown_input",
                     "the learner has no input \"%.*s\", so it has nothing to forget by; GET "
                     ".../inputs lists them",
                     SLICE_ARGS(criterion->input));
}

static bool read_step(const PendingRow *row, void *step) {
    *(uint64_t *)step = forecast_step(pending_unpack(row->body).forecast);
    return false;
}

/* The ids outlast a forgetting, as they do a restore. */
static Status carry_over(Ending *ending, Error *error) {
    Tenant *tenant = ending->call->tenant;
    const Learner *live = tenant->learner;
    Learner *learner = ending->learner;
    learner->ledger = live->ledger;
    learner->lateness = live->lateness;
    uint64_t *pending = &learner->ledger.pending, *held = &learner->lateness.labels.held;
    *pending -= ending->dropped.ids < *pending ? ending->dropped.ids : *pending;
    *held -= ending->dropped.labels < *held ? ending->dropped.labels : *held;
    learner->gaps.count = 0;
    uint64_t oldest = 0;
    TRY(store_scan_pending(tenant->runtime->store, tenant->current.id, (PendingRange){0}, read_step,
                           &oldest, error));
    return *pending == 0 || gaps_join(&live->gaps, &ending->forgetting->rebuild.sieve.gaps, oldest,
                                      &learner->heap, &learner->gaps)
               ? STATUS_OK
               : error_no_memory(error);
}

/* It names the input, and never a value. */
static void give_notice(Call *call, const Criterion *criterion) {
    const Forgotten *forgotten = &call->findings.forgotten;
    Buffer *effects = &call->result.effects;
    if (criterion_by_value(criterion)) {
        notices_add(effects, NOTICE_FORGOT, forgotten->step, criterion->input,
                    "%" PRIu64 " examples and %" PRIu64 " waiting ids were forgotten by input "
                    "\"%.*s\", %s",
                    forgotten->examples, forgotten->ids, SLICE_ARGS(criterion->input),
                    forgotten->exact ? "exactly" : "though not exactly");
    } else {
        notices_add(effects, NOTICE_FORGOT, forgotten->step, slice_of(""),
                    "steps %" PRIu64 " to %" PRIu64 " were forgotten, which took it from step "
                    "%" PRIu64 " to step %" PRIu64,
                    criterion->first, criterion->last, call->tenant->current.step, forgotten->step);
    }
    rows_write_effects(call);
}

static void write_gaps(Call *call, Gaps *gaps) {
    Buffer packed = {0};
    gaps_codec(gaps, NULL, &(Codec){.out = &packed});
    event_write_bytes(EVENT_GAPS, buffer_slice(&packed), &call->result.events);
    call->result.events.failed |= packed.failed;
    buffer_finish(&packed);
}

static void put_in_place(Ending *ending) {
    Call *call = ending->call;
    Forgetting *forgetting = ending->forgetting;
    Rebuild *rebuild = &forgetting->rebuild;
    if (criterion_by_value(&forgetting->criterion)) {
        buffer_add_slice(&call->change.writes, buffer_slice(&ending->removals.writes));
        call->change.writes.failed |= ending->removals.writes.failed;
        change_add(&call->change, &(Write){.kind = WRITE_SCRUB});
    } else {
        call->findings.checkpoint = recovery_save(call, CHECKPOINT_UNDO, slice_of(""));
        retention_trim_undos(call);
        call->undoable = true;
    }
    give_notice(call, &forgetting->criterion);
    recovery_start_from(call, ending->learner, true);
    ending->learner = NULL;
    if (rebuild_base_count(rebuild)) {
        write_gaps(call, &rebuild->sieve.gaps);
        rebuild_write(rebuild, call);
    }
    change_mark(&call->change, MARK_ALL);
}

static Status conclude(Ending *ending, Error *error) {
    Call *call = ending->call;
    Forgetting *forgetting = ending->forgetting;
    const Criterion *criterion = &forgetting->criterion;
    Forgotten *forgotten = &call->findings.forgotten;
    TRY(rebuild_base_count(&forgetting->rebuild) ? catch_up(ending, error)
                                                 : copy_and_erase(ending, error));
    TRY(criterion_by_value(criterion) ? find_removals(ending, error) : STATUS_OK);
    forgotten->dry_run = criterion->dry_run;
    forgotten->step =
        gaps_close(&forgetting->rebuild.sieve.gaps, call->tenant->learner->model->step);
    if (!criterion->dry_run) {
        TRY(carry_over(ending, error));
        put_in_place(ending);
    }
    return STATUS_OK;
}

static Status end(Call *call, Tenant *tenant, Error *error) {
    Forgetting *forgetting = call->errand;
    if (forgetting->failure.status == STATUS_OK && call->retries) {
        /* The first try has used the rebuilt learner up. */
        error_fill(&forgetting->failure, STATUS_UNAVAILABLE, "storage_failed",
                   "an earlier change failed, so nothing was forgotten; retry");
    }
    tenant_settle(tenant);
    TRY(check_undisturbed(&forgetting->rebuild, tenant, error));
    if (forgetting->failure.status != STATUS_OK) {
        *error = forgetting->failure;
        return error->status;
    }
    Ending ending = {call, forgetting, .removals.writes.budget = &call->runtime->overdraft};
    Status status = conclude(&ending, error);
    learner_destroy(ending.learner);
    change_finish(&ending.removals);
    return status;
}

enum { FORGETTING = OP_LOADS | OP_CHANGES | OP_HIDES_KEY };

const Operation op_begin_forgetting = {begin, FORGETTING | OP_PRELUDE};
const Operation op_end_forgetting = {end, FORGETTING};
