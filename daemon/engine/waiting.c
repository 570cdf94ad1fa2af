#include "engine/waiting.h"

#include "engine/effects.h"
#include "engine/expiry.h"

typedef struct WaitingEntry {
    HeldId held;
    bool ended;
} Entry;

static Status add(Waiting *waiting, HeldId held, Error *error) {
    uint32_t index = dictionary_add(&waiting->ids, &waiting->heap, held.id);
    if (index == NONE || !HEAP_RESERVE(&waiting->heap, waiting->latest, index + 1) ||
        !HEAP_RESERVE(&waiting->heap, waiting->entries, waiting->count + 1)) {
        return error_no_memory(error);
    }
    waiting->latest[index] = waiting->count;
    waiting->entries[waiting->count++] = (Entry){.held = held};
    return STATUS_OK;
}

static Status add_fetched(Waiting *waiting, Slice rows, Error *error) {
    for (Codec codec = codec_reader(rows); codec_ok(&codec) && codec_left(&codec);) {
        HeldId held;
        held_id_codec(&held, &codec);
        held.since = fmin(held.since, NEVER / 2);
        if (dictionary_find(&waiting->ids, held.id) == NONE) {
            TRY(add(waiting, held, error));
        }
    }
    return STATUS_OK;
}

Status waiting_start(Waiting *waiting, const Work *work, bool rehearsal, Error *error) {
    const Fetched *fetched = &work->circumstances->fetched;
    *waiting = (Waiting){.work = work,
                         .rehearsal = rehearsal,
                         .ledger = work->learner->ledger,
                         .heap.budget = work->learner->heap.budget};
    TRY(add_fetched(waiting, fetched->oldest, error));
    waiting->oldest_count = waiting->count;
    TRY(add_fetched(waiting, fetched->named, error));
    waiting->fetched_count = waiting->count;
    return STATUS_OK;
}

void waiting_finish(Waiting *waiting) {
    if (waiting->heap.blocks) {
        heap_finish(&waiting->heap);
    }
}

static void body_codec(Example *example, Codec *codec) {
    fields_codec(&example->x, codec);
    codec_slice(codec, &example->forecast);
}

/* A body that is damaged has no `x`. */
static Example unpack(const Entry *entry) {
    Example example = {.weight = 1};
    Codec codec = codec_reader(entry->held.body);
    body_codec(&example, &codec);
    example.x = codec_ok(&codec) ? example.x : (Fields){0};
    return example;
}

static Entry *entry_of(const Waiting *waiting, Slice id) {
    uint32_t index = dictionary_find(&waiting->ids, id);
    return index == NONE ? NULL : &waiting->entries[waiting->latest[index]];
}

Example waiting_find(const Waiting *waiting, Slice id) {
    const Entry *entry = entry_of(waiting, id);
    return entry && !entry->ended ? unpack(entry) : (Example){0};
}

static void release(Waiting *waiting, Entry *entry) {
    entry->ended = true;
    waiting->ledger.pending -= waiting->ledger.pending > 0;
    if (!waiting->rehearsal) {
        effects_add(&waiting->work->result->effects,
                    &(Effect){EFFECT_RELEASE, .held.id = entry->held.id});
    }
}

void waiting_release(Waiting *waiting, Slice id) {
    Entry *entry = entry_of(waiting, id);
    if (entry) {
        release(waiting, entry);
    }
}

/* NULL if there is none, or if it was not fetched. */
static Entry *oldest(Waiting *waiting) {
    for (;; waiting->front++) {
        if (waiting->front == waiting->oldest_count) {
            if (!waiting->work->circumstances->fetched.all) {
                return NULL;
            }
            waiting->front = waiting->fetched_count;
        }
        if (waiting->front == waiting->count) {
            return NULL;
        }
        if (!waiting->entries[waiting->front].ended) {
            return &waiting->entries[waiting->front];
        }
    }
}

/* An id whose inputs the learner no longer takes, say after retyping, ends without teaching it. */
static Status end(Waiting *waiting, Entry *entry, Error *error) {
    Model *model = waiting->work->learner->model;
    Event event = {EVENT_UPDATE, .example = unpack(entry)};
    release(waiting, entry);
    event.example.y = model->default_y;
    if (event.example.y.shape == SHAPE_NONE) {
        return STATUS_OK;
    }
    Status status = model_check_update(model, &event.example, NULL, error);
    if (status != STATUS_OK) {
        return status == STATUS_INVALID ? STATUS_OK : status;
    }
    return work_emit(waiting->work, &event, &(Consequence){0}, error);
}

static Status end_overdue(Waiting *waiting, uint32_t most, Error *error) {
    Ledger *ledger = &waiting->ledger;
    for (Entry *entry; most > 0 && (entry = oldest(waiting)) &&
                       expiry_claims(waiting->work, entry->held.since, ledger->pending, ledger);
         most--) {
        TRY(end(waiting, entry, error));
    }
    return STATUS_OK;
}

/* Gives the id and its body a place that stays put for the rest of the command. */
static bool pack(Waiting *waiting, Example example, HeldId *held) {
    Buffer packed = {0};
    buffer_add_slice(&packed, example.id);
    body_codec(&example, &(Codec){.out = &packed});
    char *copy = packed.failed ? NULL : heap_alloc(&waiting->heap, packed.size, 1);
    if (copy) {
        memcpy(copy, packed.data, packed.size);
        held->id = (Slice){copy, example.id.size};
        held->body = (Slice){copy + example.id.size, packed.size - example.id.size};
    }
    buffer_finish(&packed);
    return copy;
}

Status waiting_hold(Waiting *waiting, const Example *example, Error *error) {
    const Work *work = waiting->work;
    Effect effect = {EFFECT_HOLD, .held.since = work->circumstances->now};
    Entry *damaged = entry_of(waiting, example->id);
    if (damaged && !damaged->ended) {
        release(waiting, damaged);
    }
    TRY(pack(waiting, *example, &effect.held) ? add(waiting, effect.held, error)
                                              : error_no_memory(error));
    effects_add(&work->result->effects, &effect);
    expiry_begin_wait(work);
    bool excess =
        (double)++waiting->ledger.pending > learner_setting(work->learner, COMMON_PENDING_MAX);
    return excess ? end_overdue(waiting, 1, error) : STATUS_OK;
}

static Status expire(Waiting *waiting, Error *error) {
    TRY(end_overdue(waiting, waiting->work->command->count, error));
    const Entry *left = oldest(waiting);
    if (!left && waiting->work->circumstances->fetched.all) {
        waiting->ledger.pending = 0; /* whatever a forged snapshot said */
    }
    expiry_set_deadline(waiting->work, left ? left->held.since : NEVER, waiting->ledger.pending);
    return work_emit_ledger(waiting->work, waiting->ledger, error);
}

Status waiting_expire(const Work *work, Error *error) {
    Waiting waiting;
    Status status = waiting_start(&waiting, work, false, error);
    status = status ? status : expire(&waiting, error);
    waiting_finish(&waiting);
    return status;
}
