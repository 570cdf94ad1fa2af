#include "runtime/pending.h"

#include "base/hash.h"

static const size_t ENDED = SIZE_MAX;

void pending_init(Pending *pending, Call *call, Log *log) {
    Budget *budget = &call->service->budget;
    *pending = (Pending){.call = call,
                         .log = log,
                         .ledger = call->learner->state->ledger,
                         .heap.budget = budget,
                         .added.budget = budget,
                         .found.budget = budget};
}

void pending_finish(Pending *pending) {
    heap_finish(&pending->heap);
    buffer_finish(&pending->added);
    buffer_finish(&pending->found);
}

static double setting(const Pending *pending, size_t which) {
    return pending->call->learner->state->model->params.common[which];
}

static Status note(Pending *pending, Slice id, size_t place, Error *error) {
    uint32_t index = dictionary_add(&pending->ids, &pending->heap, id);
    if (index == NONE || !HEAP_RESERVE(&pending->heap, pending->places, index + 1)) {
        return error_no_memory(error);
    }
    pending->places[index] = place;
    if (pending->log) {
        change_mark(pending->log->change, hash_bytes(1, id));
    }
    return STATUS_OK;
}

/* Copies the id and body at `place` in `added` to `found`, and returns where the next one is. */
static size_t find_added(Pending *pending, size_t place) {
    Codec codec = codec_reader((Slice){pending->added.data + place, pending->added.size - place});
    Slice id, body;
    codec_slice(&codec, &id);
    codec_slice(&codec, &body);
    size_t next = pending->added.size - codec_left(&codec);
    buffer_add(&pending->found, pending->added.data + place, next - place);
    return next;
}

static void keep_found(Pending *pending, Slice id, Slice body) {
    Codec codec = codec_writer(&pending->found);
    codec_slice(&codec, &id);
    codec_slice(&codec, &body);
}

/* Unpacks `found`. A body that is damaged gives its id alone. */
static Status read_found(Pending *pending, Example *held, Error *error) {
    *held = (Example){0};
    if (pending->found.failed) {
        return error_no_memory(error);
    }
    Codec codec = codec_reader(buffer_slice(&pending->found));
    Slice id, body;
    codec_slice(&codec, &id);
    codec_slice(&codec, &body);
    codec = codec_reader(body);
    fields_codec(&held->x, &codec);
    codec_slice(&codec, &held->forecast);
    *held = (Example){.x = codec_ok(&codec) ? held->x : (Fields){0},
                      .weight = 1,
                      .id = id,
                      .forecast = held->forecast};
    return STATUS_OK;
}

Status pending_find(Pending *pending, Slice id, Example *held, Error *error) {
    Learner *learner = pending->call->learner;
    pending->found.size = 0;
    uint32_t index = dictionary_find(&pending->ids, id);
    if (index == NONE) {
        store_settle(learner->service->store, &learner->channel, hash_bytes(1, id));
        Cursor row = learner_read(learner, READ_PENDING, ARGS(TEXT(id)));
        if (cursor_next(&row)) {
            keep_found(pending, id, cursor_bytes(&row, 0));
        }
        TRY(cursor_close(&row, error));
    } else if (pending->places[index] != ENDED) {
        find_added(pending, pending->places[index]);
    }
    return read_found(pending, held, error);
}

Status pending_take(Pending *pending, Slice id, Error *error) {
    pending->ledger.pending -= pending->ledger.pending > 0;
    if (pending->log) {
        call_write(pending->call, DELETE_PENDING, ARGS(TEXT(id)));
    }
    return note(pending, id, ENDED, error);
}

/* Finds the oldest id without passing it. *since is NEVER if there is none. */
static Status find_oldest(Pending *pending, Example *held, double *since, Error *error) {
    Learner *learner = pending->call->learner;
    pending->found.size = 0;
    *since = NEVER;
    if (!pending->stored_are_gone) {
        learner_settle(learner);
        Cursor rows = learner_read(learner, READ_ALL_PENDING, ARGS(INTEGER(pending->next_stored)));
        while (*since == NEVER && cursor_next(&rows)) {
            Slice id = cursor_bytes(&rows, 0);
            if (dictionary_find(&pending->ids, id) == NONE) {
                keep_found(pending, id, cursor_bytes(&rows, 2));
                *since = fmin(cursor_real(&rows, 1), NEVER / 2);
            } else {
                pending->next_stored = cursor_integer(&rows, 3);
            }
        }
        TRY(cursor_close(&rows, error));
        pending->stored_are_gone = *since == NEVER;
    }
    while (*since == NEVER && pending->next_added < pending->added.size) {
        pending->found.size = 0;
        size_t next = find_added(pending, pending->next_added);
        TRY(read_found(pending, held, error));
        if (pending->places[dictionary_find(&pending->ids, held->id)] == pending->next_added) {
            *since = pending->log->now;
        } else {
            pending->next_added = next;
        }
    }
    return read_found(pending, held, error);
}

/* An id whose inputs the learner no longer takes, say after retyping, ends without teaching it. */
static Status end(Pending *pending, Example *held, Error *error) {
    Learner *learner = pending->call->learner;
    State *state = learner->state;
    TRY(pending_take(pending, held->id, error));
    held->y = state->model->default_y;
    if (held->y.shape == SHAPE_NONE) {
        return STATUS_OK;
    }
    Status status = model_check_update(state->model, held, NULL, error);
    if (status != STATUS_OK) {
        return status == STATUS_INVALID ? STATUS_OK : status;
    }
    double loss;
    learner->touched = true;
    return state_update(state, held, pending->log, &(Prediction){0}, &loss, error);
}

Status pending_sweep(Pending *pending, uint64_t most, double *oldest, Error *error) {
    for (uint64_t ended = 0;; ended++) {
        Example held;
        TRY(find_oldest(pending, &held, oldest, error));
        bool expired = *oldest + setting(pending, COMMON_PENDING_TTL) <= pending->log->now;
        bool excess = (double)pending->ledger.pending > setting(pending, COMMON_PENDING_MAX);
        if (*oldest == NEVER) {
            pending->ledger.pending = 0;
        }
        if (*oldest == NEVER || ended == most || !(expired || excess)) {
            return STATUS_OK;
        }
        ++*(expired ? &pending->ledger.expired : &pending->ledger.evicted);
        TRY(end(pending, &held, error));
    }
}

Status pending_hold(Pending *pending, const Example *example, Error *error) {
    Example copy = *example;
    Buffer body = {0};
    Codec codec = codec_writer(&body);
    fields_codec(&copy.x, &codec);
    codec_slice(&codec, &copy.forecast);
    Slice packed = buffer_slice(&body);
    call_write(pending->call, WRITE_PENDING,
               ARGS(TEXT(copy.id), REAL(pending->log->now), BLOB(packed)));
    size_t place = pending->added.size;
    codec = codec_writer(&pending->added);
    codec_slice(&codec, &copy.id);
    codec_slice(&codec, &packed);
    bool failed = body.failed || pending->added.failed;
    buffer_finish(&body);
    TRY(failed ? error_no_memory(error) : note(pending, copy.id, place, error));

    Summary *summary = &pending->call->learner->current;
    summary->due = fmin(summary->due, pending->log->now + setting(pending, COMMON_PENDING_TTL));
    if ((double)++pending->ledger.pending <= setting(pending, COMMON_PENDING_MAX)) {
        return STATUS_OK;
    }
    double oldest;
    return pending_sweep(pending, 1, &oldest, error);
}

void pending_record(Pending *pending) {
    Learner *learner = pending->call->learner;
    if (memcmp(&learner->state->ledger, &pending->ledger, sizeof pending->ledger) != 0) {
        learner->touched = true;
        learner->state->ledger = pending->ledger;
        state_log_ledger(learner->state, pending->log);
    }
}
