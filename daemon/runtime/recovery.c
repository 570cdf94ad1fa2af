#include "runtime/recovery.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "engine/events.h"
#include "runtime/directory.h"
#include "runtime/parts.h"

/* A checkpoint is due when a replay would take this long, or read this much. Both grow with the
 * state, so that checkpoints never take over from learning. */
static const double REPLAY_SECONDS = 0.4, SECONDS_PER_STATE_BYTE = 5e-8;
enum { REPLAY_BYTES = 16 << 20 };

/* A learner that has just been loaded should not pay for a long replay again. */
static const double RELOAD_SECONDS = 0.02;

/* About what it takes to save, check and store a checkpoint. */
static const double SAVING_SECONDS = 1e-3, SAVING_SECONDS_PER_BYTE = 4e-9;

static const double UNSOUND_PAUSE = 600;

static Status damaged(Error *error, const char *what) {
    return error_set(error, STATUS_DAMAGED, "learner_damaged", "%s", what);
}

/* A learner on its way from the store. */
typedef struct {
    Runtime *runtime;
    Learner *learner;
    CheckpointRow checkpoint;
    uint64_t seq;
    size_t bytes;
    Status status;
    Error *error;
    uint64_t owner;
} Loading;

static bool load_checkpoint(const CheckpointRow *row, void *context) {
    Loading *loading = context;
    loading->checkpoint = *row;
    loading->checkpoint.label = loading->checkpoint.state = (Slice){0};
    loading->status =
        parts_load(loading->runtime, loading->owner, row, &loading->learner, loading->error);
    return false;
}

Status recovery_read_checkpoint(Runtime *runtime, uint64_t owner, uint64_t id, Learner **learner,
                                CheckpointRow *about, Error *error) {
    Loading loading = {
        .runtime = runtime, .status = STATUS_NOT_FOUND, .error = error, .owner = owner};
    Status status =
        store_read_checkpoint(runtime->store, owner, id, load_checkpoint, &loading, error);
    if (status != STATUS_OK) {
        learner_destroy(loading.learner);
        return status;
    }
    *learner = loading.learner;
    *about = loading.checkpoint;
    return loading.status;
}

static bool replay_row(const JournalRow *row, void *context) {
    Loading *loading = context;
    bool follows = !loading->learner || row->seq == loading->seq + row->entries;
    loading->seq = row->seq;
    loading->bytes += row->body.size;
    if (loading->runtime->abandon) {
        loading->status = error_stopping(loading->error);
    } else if (!follows || row_checksum(row->seq, row->body) != row->checksum) {
        loading->status = damaged(loading->error, "a journal row is missing or fails its checksum");
    } else {
        loading->status = events_replay(&loading->runtime->overdraft, row->body, &loading->learner,
                                        loading->error);
    }
    return loading->status == STATUS_OK;
}

static Status replay(Tenant *tenant, Learner **learner, Error *error) {
    Runtime *runtime = tenant->runtime;
    Loading loading = {runtime, *learner, .seq = tenant->base_seq, .error = error};
    double start = clock_tell(&runtime->clock, CLOCK_THREAD_CPUTIME_ID);
    Status status = store_read_journal(runtime->store, tenant->current.id, tenant->base_seq,
                                       replay_row, &loading, error);
    *learner = loading.learner;
    TRY(status ? status : loading.status);
    if (!*learner) {
        return damaged(error, "it has no sound checkpoint and no journal");
    }
    if (loading.seq < tenant->current.seq) {
        return damaged(error, "the end of its journal is missing");
    }
    learner_forget_names(*learner); /* a newer checkpoint, unread this time, may stand here */
    tenant->current.seq = loading.seq;
    tenant->replay_bytes = loading.bytes;
    tenant->replay_seconds = clock_tell(&runtime->clock, CLOCK_THREAD_CPUTIME_ID) - start;
    return STATUS_OK;
}

static Status try_base(Tenant *tenant, uint64_t id, Learner **learner, Error *error) {
    CheckpointRow about = {0};
    Status status =
        recovery_read_checkpoint(tenant->runtime, tenant->current.id, id, learner, &about, error);
    if (status == STATUS_OK) {
        tenant->base_id = id;
        tenant->base_seq = about.seq;
    } else if (status == STATUS_NOT_FOUND) {
        return damaged(error, "its row is missing");
    } else if (status == STATUS_DAMAGED && about.id == 0) {
        tenant->unreadable_id = id;
        return damaged(error, "a page of the file cannot be read");
    }
    return status;
}

/* Leaves *learner NULL if no automatic checkpoint is sound: the journal may reach back far enough.
 * One that a later release wrote is not passed over, for the repair would then delete it. */
static Status load_base(Tenant *tenant, Learner **learner, bool *repair, Error *error) {
    tenant->base_id = tenant->base_seq = 0;
    for (uint64_t id = INT64_MAX;;) {
        TRY(store_find_base(tenant->runtime->store, tenant->current.id, id, &id, error));
        Status status = id ? try_base(tenant, id, learner, error) : STATUS_OK;
        if (status != STATUS_DAMAGED) {
            return status;
        }
        log_error("learner %s: checkpoint %" PRIu64 " is damaged (%s); rebuilding from what "
                  "came before it",
                  tenant->name, id, error->detail);
        tenant->runtime->damaged_checkpoints++;
        *repair = true;
    }
}

/* Takes a learner out of service, so that it is not loaded in vain at every call. */
static Status give_up(Tenant *tenant, Error *error) {
    Error cause = *error;
    if (cause.status == STATUS_DAMAGED) {
        log_error("learner %s is damaged and out of service: %s", tenant->name, cause.detail);
        tenant->runtime->damaged_learners++;
        error_fill(error, STATUS_DAMAGED, "learner_damaged",
                   "learner \"%s\" is damaged on disk, and its rows are kept; restore one of its "
                   "checkpoints or a backup, or delete it",
                   tenant->name);
    } else {
        error_fill(error, STATUS_NEWER, cause.code,
                   "learner \"%.60s\" is left untouched: %.290s; upgrade coppiced", tenant->name,
                   cause.detail);
        log_error("%s", error->detail);
    }
    tenant->unfit = malloc(sizeof *error);
    if (tenant->unfit) {
        *tenant->unfit = *error;
    }
    return cause.status;
}

Status recovery_load(Tenant *tenant, Error *error) {
    if (tenant->unfit) {
        *error = *tenant->unfit;
        return error->status;
    }
    Learner *learner = NULL;
    bool repair = false;
    Status status = load_base(tenant, &learner, &repair, error);
    status = status ? status : replay(tenant, &learner, error);
    if (status != STATUS_OK) {
        learner_destroy(learner);
        return status == STATUS_DAMAGED || status == STATUS_NEWER ? give_up(tenant, error) : status;
    }
    directory_set_learner(tenant, learner);
    tenant->runtime->loads++;
    tenant->wants_checkpoint =
        repair || tenant->replay_seconds >
                      RELOAD_SECONDS + (double)learner->heap.bytes * SECONDS_PER_STATE_BYTE;
    return STATUS_OK;
}

/* The next checkpoint of the tenant's learner. */
static CheckpointRow begin_checkpoint(const Tenant *tenant, CheckpointKind kind, uint64_t seq) {
    return (CheckpointRow){.id = tenant->current.last_checkpoint + 1,
                           .kind = kind,
                           .label = slice_of(""),
                           .step = tenant->learner->model->step,
                           .time = runtime_wall(tenant->runtime),
                           .seq = seq};
}

/* *saved gets all of the state that is not in parts. */
static void save_state(Call *call, CheckpointRow *row, Buffer *saved) {
    if (parts_are_needed(call->tenant)) {
        parts_save(call, row, false, saved);
    } else {
        learner_save(call->tenant->learner, saved);
    }
}

static uint64_t add_checkpoint(Call *call, CheckpointRow row, const Buffer *saved) {
    row.state = buffer_slice(saved);
    row.checksum = row.parts ? row.checksum : row_checksum(row.seq, row.state);
    change_add(&call->change, &(Write){WRITE_CHECKPOINT, .checkpoint = row});
    call->change.writes.failed |= saved->failed;
    call->change.heavy = true;
    call->tenant->runtime->checkpoints++;
    return call->tenant->current.last_checkpoint = row.id;
}

static uint64_t take_checkpoint(Call *call, CheckpointRow row) {
    Buffer saved = {0};
    save_state(call, &row, &saved);
    uint64_t id = add_checkpoint(call, row, &saved);
    buffer_finish(&saved);
    return id;
}

uint64_t recovery_save(Call *call, CheckpointKind kind, Slice label) {
    CheckpointRow row = begin_checkpoint(call->tenant, kind, call->tenant->current.seq);
    row.label = label;
    return take_checkpoint(call, row);
}

void recovery_save_as_of(Call *call, CheckpointKind kind, uint64_t seq, double time) {
    CheckpointRow row = begin_checkpoint(call->tenant, kind, seq);
    row.time = time;
    take_checkpoint(call, row);
    learner_forget_names(call->tenant->learner); /* the journal may be read from here */
}

void recovery_account(Tenant *tenant, double seconds, size_t bytes) {
    size_t size = tenant->learner->heap.bytes;
    tenant->replay_seconds += seconds;
    tenant->replay_bytes += bytes;
    tenant->wants_checkpoint |=
        tenant->replay_seconds > REPLAY_SECONDS + (double)size * SECONDS_PER_STATE_BYTE ||
        tenant->replay_bytes > REPLAY_BYTES + 2 * size;
}

bool recovery_is_worth_saving(const Tenant *tenant) {
    size_t size = tenant->learner->heap.bytes;
    return tenant->replay_bytes > size ||
           tenant->replay_seconds > SAVING_SECONDS + (double)size * SAVING_SECONDS_PER_BYTE;
}

static void set_base(Tenant *tenant, uint64_t id, uint64_t seq) {
    tenant->base_id = id;
    tenant->base_seq = seq;
    learner_forget_names(tenant->learner);
    tenant->replay_seconds = 0;
    tenant->replay_bytes = 0;
    tenant->wants_checkpoint = false;
}

/* Deletes the automatic checkpoints but one, and the journal up to `seq`. */
static void truncate_history(Call *call, uint64_t kept, uint64_t seq) {
    change_add(&call->change,
               &(Write){WRITE_TRUNCATE, .truncation = {kept, seq, call->tenant->unreadable_id}});
}

/* A checkpoint lets older history go. If a fault in an algorithm, such as a NaN, made one that
 * cannot be loaded, the next would lose the learner; so the journal is kept and grows instead.
 * One in parts is too large to be tried, but its values were checked as they were written. */
static bool is_loadable(Tenant *tenant, const CheckpointRow *row, const Buffer *saved) {
    Learner *copy = NULL;
    Status status = saved->failed ? (row->parts ? STATUS_DAMAGED : STATUS_FULL)
                    : row->parts  ? STATUS_OK
                                  : learner_load(NULL, buffer_slice(saved), &copy, &(Error){0});
    learner_destroy(copy);
    if (status != STATUS_OK && status != STATUS_FULL) {
        log_error("learner %s: its state would not load, so no checkpoint is taken; this is a "
                  "fault in Coppice",
                  tenant->name);
        tenant->checkpoint_after = runtime_steady(tenant->runtime) + UNSOUND_PAUSE;
    }
    return status == STATUS_OK;
}

void recovery_checkpoint(Call *call) {
    enum { ROW_ROOM = 512 };
    Tenant *tenant = call->tenant;
    uint64_t seq = tenant->current.seq;
    tenant->wants_checkpoint = false;
    if (!tenant->learner || seq == tenant->base_seq || tenant->channel.failed ||
        store_failing(tenant->runtime->store)) {
        return;
    }
    Buffer saved = {0};
    CheckpointRow row = begin_checkpoint(tenant, CHECKPOINT_AUTO, seq);
    save_state(call, &row, &saved);
    /* The call itself does not depend on this, so it goes ahead if memory is short. */
    if (is_loadable(tenant, &row, &saved) &&
        buffer_room(&call->change.writes, saved.size + ROW_ROOM)) {
        truncate_history(call, tenant->base_id, tenant->base_seq);
        set_base(tenant, add_checkpoint(call, row, &saved), seq);
    }
    call->change.writes.failed = false;
    buffer_finish(&saved);
}

void recovery_save_idle(Tenant *tenant) {
    Call call = {.tenant = tenant};
    recovery_checkpoint(&call);
    tenant_commit(tenant, &call.change); /* if that fails, the journal still has everything */
    call_finish(&call);
}

/* The entry holds the state, and so does a checkpoint, if one is wanted. */
static void start_whole(Call *call, bool checkpoint) {
    Tenant *tenant = call->tenant;
    Buffer saved = {0}, *events = &call->result.events;
    learner_save(tenant->learner, &saved);
    event_write_bytes(EVENT_WHOLE, buffer_slice(&saved), events);
    events->failed |= saved.failed;
    uint64_t seq = checkpoint ? tenant->current.seq + 1 : 0; /* that of the entry just written */
    CheckpointRow row = begin_checkpoint(tenant, CHECKPOINT_AUTO, seq);
    set_base(tenant, checkpoint ? add_checkpoint(call, row, &saved) : 0, seq);
    buffer_finish(&saved);
}

/* An entry is one row, and would be in memory several times over. So it stays empty, which no
 * replay accepts, and a second checkpoint is the copy against damage. */
static void start_in_parts(Call *call) {
    Tenant *tenant = call->tenant;
    event_write_bytes(EVENT_WHOLE, slice_of(""), &call->result.events);
    Buffer rest = {0};
    CheckpointRow row = begin_checkpoint(tenant, CHECKPOINT_AUTO, tenant->current.seq + 1);
    parts_save(call, &row, true, &rest);
    row.id = add_checkpoint(call, row, &rest) + 1;
    set_base(tenant, add_checkpoint(call, row, &rest), row.seq);
    buffer_finish(&rest);
}

void recovery_start_from(Call *call, Learner *learner, bool checkpoint) {
    Tenant *tenant = call->tenant;
    Result *result = &call->result;
    directory_set_learner(tenant, learner);
    free(tenant->unfit);
    tenant->unfit = NULL;
    tenant->shortage = (Shortage){0};
    result->changed = true;
    /* What has waited since the clock went back does not start again. */
    result->deadline = learner_waiting(learner) ? (Deadline){0, result->deadline.behind_since}
                                                : (Deadline){.due = NEVER};
    result->events.budget = NULL; /* a learner that fits must not be refused for its own copy */
    truncate_history(call, 0, INT64_MAX);
    if (parts_are_needed(tenant)) {
        start_in_parts(call);
    } else {
        start_whole(call, checkpoint);
    }
}
