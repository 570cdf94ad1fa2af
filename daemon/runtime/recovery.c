#include "runtime/recovery.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"

/* A checkpoint is due when a replay would take this long, or read this much. Both grow with the
 * state, so that checkpoints never take over from learning. */
static const double REPLAY_SECONDS = 0.4, SECONDS_PER_STATE_BYTE = 5e-8;
enum { REPLAY_BYTES = 16 << 20 };

/* A learner that comes and goes under a tight budget should not pay for a long replay each time. */
static const double RELOAD_SECONDS = 0.02;

static const double UNSOUND_PAUSE = 600;

static Status damaged(Error *error, const char *what) {
    return error_set(error, STATUS_DAMAGED, "learner_damaged", "%s", what);
}

Status recovery_read_checkpoint(Service *service, Cursor *row, State **state, Error *error) {
    Slice saved = cursor_bytes(row, 3);
    if (change_checksum(cursor_integer(row, 1), saved) != cursor_integer(row, 2)) {
        return damaged(error, "the checkpoint's checksum does not match");
    }
    return state_load(&service->budget, saved, state, error);
}

static Status replay(Learner *learner, uint64_t seq, State **state, Error *error) {
    Status status = STATUS_OK;
    double start = clock_read(CLOCK_THREAD_CPUTIME_ID);
    learner->replay_bytes = 0;
    Cursor rows = learner_read(learner, READ_JOURNAL, ARGS(INTEGER(seq)));
    while (status == STATUS_OK && cursor_next(&rows)) {
        Slice body = cursor_bytes(&rows, 3);
        bool follows = !*state || cursor_integer(&rows, 0) == seq + cursor_integer(&rows, 1);
        seq = cursor_integer(&rows, 0);
        status = follows && change_checksum(seq, body) == cursor_integer(&rows, 2)
                     ? state_replay(&learner->service->budget, body, state, error)
                     : damaged(error, "a journal row is missing or fails its checksum");
        learner->replay_bytes += body.size;
    }
    TRY(cursor_close(&rows, error));
    TRY(status);
    if (!*state) {
        return damaged(error, "it has no sound checkpoint and no journal");
    }
    if (seq < learner->current.seq) {
        return damaged(error, "the end of its journal is missing");
    }
    state_forget_names(*state); /* a newer checkpoint, unread this time, may stand at this point */
    learner->current.seq = seq;
    learner->replay_seconds = clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
    return STATUS_OK;
}

static Status try_base(Learner *learner, uint64_t id, State **state, Error *error) {
    Cursor row = learner_read(learner, READ_CHECKPOINT, ARGS(INTEGER(id)));
    Status status = cursor_next(&row)
                        ? recovery_read_checkpoint(learner->service, &row, state, error)
                        : damaged(error, "its row is missing");
    if (status == STATUS_OK) {
        learner->base_id = id;
        learner->base_seq = cursor_integer(&row, 1);
    }
    Status closed = cursor_close(&row, error);
    if (closed == STATUS_DAMAGED) {
        learner->unreadable_id = id;
        return damaged(error, "a page of the file cannot be read");
    }
    return closed ? closed : status;
}

/* Leaves *state NULL if no automatic checkpoint is sound: the journal may reach back far enough. */
static Status load_base(Learner *learner, State **state, bool *repair, Error *error) {
    learner->base_id = learner->base_seq = 0;
    for (uint64_t id = INT64_MAX;;) {
        Cursor row = learner_read(learner, READ_BASE, ARGS(INTEGER(id)));
        id = cursor_next(&row) ? cursor_integer(&row, 0) : 0;
        TRY(cursor_close(&row, error));
        Status status = id ? try_base(learner, id, state, error) : STATUS_OK;
        if (status != STATUS_DAMAGED) {
            return status;
        }
        log_error("learner %s: checkpoint %" PRIu64 " is damaged (%s); rebuilding from what "
                  "came before it",
                  learner->name, id, error->detail);
        learner->service->damaged_checkpoints++;
        *repair = true;
    }
}

static Status refuse_damaged(const Learner *learner, Error *error) {
    return error_set(error, STATUS_DAMAGED, "learner_damaged",
                     "learner \"%s\" is damaged on disk, and its rows are kept; restore one of its "
                     "checkpoints or a backup, or delete it",
                     learner->name);
}

Status recovery_load(Learner *learner, Error *error) {
    if (learner->damaged) {
        return refuse_damaged(learner, error);
    }
    State *state = NULL;
    bool repair = false;
    Status status = load_base(learner, &state, &repair, error);
    status = status ? status : replay(learner, learner->base_seq, &state, error);
    if (status != STATUS_OK) {
        state_destroy(state);
        if (status != STATUS_DAMAGED) {
            return status;
        }
        log_error("learner %s is damaged and out of service: %s", learner->name, error->detail);
        learner->damaged = true;
        learner->service->damaged_learners++;
        return refuse_damaged(learner, error);
    }
    learner_set_state(learner, state);
    learner->service->loads++;
    learner->wants_checkpoint =
        repair || learner->replay_seconds >
                      RELOAD_SECONDS + (double)state->heap.bytes * SECONDS_PER_STATE_BYTE;
    return STATUS_OK;
}

uint64_t recovery_write_checkpoint(Call *call, const char *kind, Slice label, Slice saved,
                                   uint64_t seq) {
    Learner *learner = call->learner;
    uint64_t id = ++learner->last_checkpoint;
    call_write(call, WRITE_CHECKPOINT,
               ARGS(INTEGER(id), TEXT(slice_of(kind)), TEXT(label),
                    INTEGER(learner->state->model->step), REAL(clock_wall()), INTEGER(seq),
                    INTEGER(change_checksum(seq, saved)), BLOB(saved)));
    call->change.heavy = true;
    learner->service->checkpoints++;
    return id;
}

void recovery_account(Learner *learner, double seconds, size_t bytes) {
    size_t size = learner->state->heap.bytes;
    learner->replay_seconds += seconds;
    learner->replay_bytes += bytes;
    learner->wants_checkpoint |=
        learner->replay_seconds > REPLAY_SECONDS + (double)size * SECONDS_PER_STATE_BYTE ||
        learner->replay_bytes > REPLAY_BYTES + 2 * size;
}

static void set_base(Learner *learner, uint64_t id, uint64_t seq) {
    learner->base_id = id;
    learner->base_seq = seq;
    state_forget_names(learner->state);
    learner->replay_seconds = 0;
    learner->replay_bytes = 0;
    learner->wants_checkpoint = false;
}

/* Deletes the automatic checkpoints but one, and the journal up to `seq`. */
static void drop_history(Call *call, uint64_t kept, uint64_t seq) {
    if (call->learner->unreadable_id) {
        call_write(call, WRITE_UNREADABLE, ARGS(INTEGER(call->learner->unreadable_id)));
    }
    call_write(call, DELETE_BASES, ARGS(INTEGER(kept)));
    call_write(call, DELETE_JOURNAL, ARGS(INTEGER(seq)));
    call_write(call, DELETE_JOURNAL_INDEX, ARGS(INTEGER(seq)));
}

/* A checkpoint lets older history go. If a fault in an algorithm, such as a NaN, made one that
 * cannot be loaded, the next would lose the learner; so the journal is kept and grows instead. */
static bool is_loadable(Learner *learner, Slice saved) {
    State *copy = NULL;
    Status status = state_load(NULL, saved, &copy, &(Error){0});
    state_destroy(copy);
    if (status == STATUS_DAMAGED) {
        log_error("learner %s: its state would not load, so no checkpoint is taken; this is a "
                  "fault in Coppice",
                  learner->name);
        learner->checkpoint_after = clock_steady() + UNSOUND_PAUSE;
    }
    return status == STATUS_OK;
}

void recovery_checkpoint(Call *call) {
    Learner *learner = call->learner;
    learner->wants_checkpoint = false;
    if (learner->current.seq == learner->base_seq) {
        return;
    }
    Buffer saved = {0};
    state_save(learner->state, &saved);
    /* The call itself does not depend on this, so it goes ahead if memory is short. */
    if (!saved.failed && is_loadable(learner, buffer_slice(&saved)) &&
        buffer_room(&call->change.writes, saved.size + 256)) {
        drop_history(call, learner->base_id, learner->base_seq);
        uint64_t id = recovery_write_checkpoint(call, "auto", slice_of(""), buffer_slice(&saved),
                                                learner->current.seq);
        set_base(learner, id, learner->current.seq);
    }
    call->change.writes.failed = false;
    buffer_finish(&saved);
}

void recovery_start_from(Call *call, State *state, bool checkpoint) {
    Learner *learner = call->learner;
    learner_set_state(learner, state);
    learner->touched = true;
    Buffer saved = {0};
    state_save(state, &saved);
    drop_history(call, 0, INT64_MAX);
    state_log_whole(buffer_slice(&saved), &(Log){.change = &call->change});
    set_base(learner, 0, 0);
    if (checkpoint) {
        uint64_t seq = learner->current.seq + 1; /* that of the entry just written */
        set_base(learner,
                 recovery_write_checkpoint(call, "auto", slice_of(""), buffer_slice(&saved), seq),
                 seq);
    }
    call->change.entry.failed |= saved.failed;
    buffer_finish(&saved);
}
