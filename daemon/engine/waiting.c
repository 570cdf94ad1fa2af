#include "engine/waiting.h"

#include <stdlib.h>

#include "engine/batch.h"
#include "engine/decisions.h"
#include "engine/effects.h"
#include "engine/event_time.h"
#include "engine/expiry.h"
#include "engine/notices.h"
#include "engine/pending.h"
#include "engine/unread.h"

/* So much that has fallen due is ended within a call, besides an allowance for each of its
 * examples. The rest follows in the steps of COMMAND_EXPIRE. */
enum { MOST_DUE = 10000, MOST_DUE_BYTES = 8 << 20, DUE_BYTES_PER_BYTE = 4 };

typedef struct WaitingEntry {
    HeldId held;
    bool ended;
} Entry;

/* Each new id beyond the cap ends one old one. */
static uint64_t evictions(const Learner *learner, const Command *command) {
    uint64_t added =
        command->kind == COMMAND_PREDICT || command->kind == COMMAND_CHOOSE ? command->ids : 0;
    uint64_t total = learner->ledger.pending + added,
             most = (uint64_t)learner_setting(learner, COMMON_PENDING_MAX);
    return total <= most ? 0 : total - most < added ? total - most : added;
}

/* A prediction without an id changes nothing, the clock included. */
static bool moves_clock(const Learner *learner, const Command *command) {
    return command->timed && learner_has_event_clock(learner) &&
           (command->ids || (command->kind != COMMAND_PREDICT && learner->ledger.pending));
}

static bool keeps_order(const Learner *learner) {
    return expiry_keeps_order(learner, &learner->ledger);
}

/* Each decision that ends may free the rewarded ones behind it. If the command ends any in silence,
 * rewards start to keep their order within it. */
static void need_front(const Learner *learner, const Command *command, Need *need) {
    bool names_ends = command->kind == COMMAND_REWARD || command->kind == COMMAND_DROP;
    if (need->count ? expiry_keeps_order(learner, &(Ledger){.expired = 1})
                    : names_ends && keeps_order(learner)) {
        need->count += 1 + (names_ends ? (uint64_t)command->ids : 0);
        need->passes_labelled = true;
    }
}

Needs waiting_needs(const Learner *learner, const Command *command) {
    const Lateness *lateness = &learner->lateness;
    Need need = {.count = evictions(learner, command), .until = -NEVER};
    bool sweeps = command->kind == COMMAND_EXPIRE || moves_clock(learner, command);
    if (command->kind == COMMAND_EXPIRE) {
        need.count = command->count + (uint64_t)1; /* and the one that sets the next deadline */
    } else if (sweeps) {
        need.count++;
        need.until = lateness->timed ? fmax(lateness->time, command->latest) : command->latest;
    }
    Needs needs = {need, need, MOST_DUE + (uint64_t)command->count,
                   MOST_DUE_BYTES + DUE_BYTES_PER_BYTE * (uint64_t)command->packed.size};
    if (command->kind != COMMAND_EXPIRE) {
        need_front(learner, command, &needs.oldest);
    }
    needs.oldest.wait = expiry_wait(learner, false);
    needs.labelled.wait = expiry_wait(learner, true);
    bool labels =
        lateness->labels.held ||
        ((command->kind == COMMAND_UPDATE || command->kind == COMMAND_REWARD) && command->ids);
    if (!sweeps || !labels || needs.labelled.wait == needs.oldest.wait) {
        needs.labelled.count = 0;
    }
    return needs;
}

/* It may overwrite an entry at or beyond `count`, as add_fetched relies on. */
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

static int by_place(const void *left, const void *right) {
    uint64_t a = ((const Entry *)left)->held.place, b = ((const Entry *)right)->held.place;
    return (a > b) - (a < b);
}

static Status add_fetched(Waiting *waiting, Slice rows, Error *error) {
    size_t count = 0;
    for (Codec codec = codec_reader(rows); codec_ok(&codec) && codec_left(&codec); count++) {
        if (!HEAP_RESERVE(&waiting->heap, waiting->entries, count + 1)) {
            return error_no_memory(error);
        }
        HeldId *held = &waiting->entries[count].held;
        held_id_codec(held, &codec);
        held->since = fmin(held->since, NEVER / 2);
    }
    if (count > 1) {
        qsort(waiting->entries, count, sizeof(Entry), by_place);
    }
    for (size_t i = 0; i < count; i++) {
        if (dictionary_find(&waiting->ids, waiting->entries[i].held.id) == NONE) {
            TRY(add(waiting, waiting->entries[i].held, error));
        }
    }
    return STATUS_OK;
}

Status waiting_start(Waiting *waiting, const Work *work, bool rehearsal, Error *error) {
    Slice fetched = work->circumstances->fetched.ids;
    *waiting = (Waiting){.work = work,
                         .rehearsal = rehearsal,
                         .ledger = work->learner->ledger,
                         .lateness = work->learner->lateness,
                         .heap.budget = work->learner->heap.budget};
    return fetched.size ? add_fetched(waiting, fetched, error) : STATUS_OK;
}

void waiting_finish(Waiting *waiting) {
    if (waiting->heap.blocks) {
        heap_finish(&waiting->heap);
    }
}

Status waiting_emit_counts(const Waiting *waiting, Error *error) {
    const Work *work = waiting->work;
    TRY(work_emit_ledger(work, waiting->ledger, error));
    if (work->circumstances->fetched.cut && keeps_order(work->learner)) {
        work->result->deadline.due = 0;
    }
    if (waiting->lateness.draws != work->learner->lateness.draws) {
        TRY(work_emit(work, &(Event){EVENT_DRAWS, .lateness = waiting->lateness}, &(Consequence){0},
                      error));
    }
    if (memcmp(&work->learner->lateness.labels, &waiting->lateness.labels, sizeof(LabelCounts)) ==
        0) {
        return STATUS_OK;
    }
    return work_emit(work, &(Event){EVENT_LABEL_COUNTS, .lateness = waiting->lateness},
                     &(Consequence){0}, error);
}

/* NULL unless it is waiting. */
static Entry *entry_of(const Waiting *waiting, Slice id) {
    uint32_t index = waiting->latest ? dictionary_find(&waiting->ids, id) : NONE;
    Entry *entry = index == NONE ? NULL : &waiting->entries[waiting->latest[index]];
    return entry && !entry->ended ? entry : NULL;
}

Example waiting_find(const Waiting *waiting, const Example *example) {
    const Learner *learner = waiting->work->learner;
    const Entry *entry = entry_of(waiting, example->id);
    bool gone = !entry || (waiting->lateness.timed && example->timed &&
                           entry->held.since + expiry_wait(learner, entry->held.labelled) <=
                               fmax(waiting->lateness.time, example->time));
    return gone ? (Example){0} : pending_unpack(entry->held.body);
}

/* A rehearsal ends no ids, so there it leaves out those that its times would have ended. */
static uint64_t count_left(const Waiting *waiting) {
    const Learner *learner = waiting->work->learner;
    double wait = expiry_wait(learner, false), now = waiting->lateness.time;
    uint64_t left = waiting->ledger.pending;
    if (waiting->rehearsal && learner->lateness.time + wait <= now) {
        return 0;
    }
    for (uint32_t i = 0; waiting->rehearsal && i < waiting->count; i++) {
        const Entry *entry = &waiting->entries[i];
        left -= left > 0 && !entry->ended &&
                entry->held.since + expiry_wait(learner, entry->held.labelled) <= now;
    }
    return left;
}

Status waiting_check_time(const Waiting *waiting, const Example *example, Error *error) {
    const Work *work = waiting->work;
    const Lateness *clock = &waiting->lateness;
    TRY(event_time_check(work, clock, example, error));
    return event_time_is_sweeping(work, clock, example)
               ? event_time_check_sweep(clock, example, count_left(waiting), error)
               : STATUS_OK;
}

static void release(Waiting *waiting, Entry *entry) {
    LabelCounts *labels = &waiting->lateness.labels;
    entry->ended = true;
    waiting->ledger.pending -= waiting->ledger.pending > 0;
    labels->held -= entry->held.labelled && labels->held > 0;
    if (!waiting->rehearsal) {
        effects_add(&waiting->work->result->effects,
                    &(Effect){EFFECT_RELEASE, .held.id = entry->held.id});
    }
}

/* This and the next give NULL if there is none, or if it was not fetched. */
static Entry *oldest(Waiting *waiting) {
    while (waiting->front < waiting->count && waiting->entries[waiting->front].ended) {
        waiting->front++;
    }
    uint64_t end = waiting->work->circumstances->fetched.oldest_end;
    return waiting->front < waiting->count && waiting->entries[waiting->front].held.place <= end
               ? &waiting->entries[waiting->front]
               : NULL;
}

static Entry *oldest_labelled(Waiting *waiting) {
    const Work *work = waiting->work;
    for (; waiting->labelled_front < waiting->count; waiting->labelled_front++) {
        Entry *entry = &waiting->entries[waiting->labelled_front];
        if (entry->held.place > work->circumstances->fetched.labelled_end) {
            return NULL;
        }
        if (!entry->ended && entry->held.labelled) {
            return entry;
        }
        /* A later example may bring its label, and none behind it is ripe before it is. */
        if (!entry->ended && waiting->lateness.timed && !expiry_is_ripe(work, entry->held.since)) {
            return NULL;
        }
    }
    return NULL;
}

/* Its sender was told that it is held. Many may go for one cause, so it tells of ever fewer. */
static void reject_label(Waiting *waiting, const Error *cause) {
    const Work *work = waiting->work;
    uint64_t count = ++waiting->lateness.labels.rejected;
    if ((count & (count - 1)) == 0) {
        notices_add(&work->result->effects, NOTICE_CHANGED, work->learner->model->step,
                    slice_of(""),
                    "a held label fell due and was not learned, as the learner now refuses its "
                    "example with %s; that makes %llu rejected",
                    cause->code, (unsigned long long)count);
    }
}

static Status end_decision(Waiting *waiting, const Entry *entry, Event *event, Error *error) {
    const Work *work = waiting->work;
    Backing backing = {0};
    event->example.id = entry->held.id;
    Status status = decisions_finish(work->learner, &event->example, &backing)
                        ? STATUS_OK
                        : error_no_memory(error);
    if (status == STATUS_OK && event->example.y.shape != SHAPE_NONE) {
        status = decisions_check(work->learner->model, &event->example, NULL, error);
        status = status ? status : work_emit(work, event, &(Consequence){0}, error);
    }
    backing_finish(&backing);
    if (status == STATUS_INVALID && entry->held.labelled) {
        reject_label(waiting, error);
    }
    TRY(status == STATUS_INVALID ? STATUS_OK : status);
    if (keeps_order(work->learner) || !expiry_keeps_order(work->learner, &waiting->ledger)) {
        return STATUS_OK;
    }
    notices_add(&work->result->effects, NOTICE_CHANGED, work->learner->model->step, slice_of(""),
                "a decision ended without its reward, so rewards now wait for the decisions before "
                "theirs");
    return work_emit_ledger(work, waiting->ledger, error);
}

/* An id whose inputs or label the learner no longer takes, say after retyping, ends without
 * teaching it. */
static Status end(Waiting *waiting, Entry *entry, Error *error) {
    Model *model = waiting->work->learner->model;
    Event event = {EVENT_UPDATE, .example = pending_unpack(entry->held.body)};
    release(waiting, entry);
    if (model->task->chooses) {
        return end_decision(waiting, entry, &event, error);
    }
    event.example.timed = false;
    event.example.y = entry->held.labelled ? event.example.y : model->default_y;
    if (event.example.y.shape == SHAPE_NONE && !entry->held.labelled) {
        return STATUS_OK;
    }
    Status status = learner_check_class(waiting->work->learner, &event.example.y, error);
    status = status ? status : model_check_update(model, &event.example, NULL, error);
    if (status == STATUS_INVALID && entry->held.labelled) {
        reject_label(waiting, error);
    }
    if (status != STATUS_OK) {
        return status == STATUS_INVALID ? STATUS_OK : status;
    }
    Buffer values = {0}; /* an input may have come to be ignored while the id waited */
    status = unread_blank(waiting->work->learner, &event.example.x, &values)
                 ? work_emit(waiting->work, &event, &(Consequence){0}, error)
                 : error_no_memory(error);
    buffer_finish(&values);
    return status;
}

static Entry *oldest_if_rewarded(Waiting *waiting) {
    Entry *entry = keeps_order(waiting->work->learner) ? oldest(waiting) : NULL;
    return entry && entry->held.labelled ? entry : NULL;
}

/* The next id to end, which it counts; or NULL. With `evicting`, the cap ends ids too. */
static Entry *next_due(Waiting *waiting, bool evicting) {
    const Work *work = waiting->work;
    Ledger counts = waiting->ledger;
    Entry *entry = oldest(waiting);
    if (oldest_if_rewarded(waiting)) {
        return entry;
    }
    if (entry && expiry_claims(work, entry->held.since, evicting ? counts.pending : 0, &counts)) {
        if (!entry->held.labelled || !expiry_is_ripe(work, entry->held.since)) {
            waiting->ledger = counts;
        }
        return entry;
    }
    entry = oldest_labelled(waiting);
    return entry && expiry_is_ripe(work, entry->held.since) ? entry : NULL;
}

static Status end_due(Waiting *waiting, uint32_t most, bool evicting, Error *error) {
    const atomic_bool *abandon = waiting->work->circumstances->abandon;
    for (Entry *entry; most > 0 && (entry = next_due(waiting, evicting)); most--) {
        TRY(abandon && *abandon ? error_stopping(error) : end(waiting, entry, error));
    }
    return STATUS_OK;
}

Status waiting_end_rewarded(Waiting *waiting, Error *error) {
    for (Entry *entry; (entry = oldest_if_rewarded(waiting));) {
        if (waiting->rehearsal) {
            release(waiting, entry);
        } else {
            TRY(end(waiting, entry, error));
        }
    }
    return STATUS_OK;
}

Status waiting_advance(Waiting *waiting, const Example *example, bool *taught, Error *error) {
    const Work *work = waiting->work;
    Lateness *clock = &waiting->lateness;
    *taught = false;
    if (!learner_has_event_clock(work->learner)) {
        return STATUS_OK;
    }
    if (!clock->timed || example->time > clock->time) {
        clock->timed = true;
        clock->time = example->time;
        TRY(waiting->rehearsal ? STATUS_OK : event_time_set(work, clock->time, error));
    }
    if (waiting->rehearsal) {
        return STATUS_OK; /* waiting_find already tells which ids would have gone */
    }
    uint64_t before = waiting->ledger.pending;
    TRY(end_due(waiting, UINT32_MAX, false, error));
    *taught = waiting->ledger.pending != before;
    if (work->circumstances->fetched.cut) {
        work->result->deadline.due = 0;
    }
    return STATUS_OK;
}

/* Gives the id and its body a place that stays put for the rest of the command. */
static bool pack(Waiting *waiting, Example example, HeldId *held) {
    Buffer packed = {0};
    buffer_add_slice(&packed, example.id);
    pending_pack(example, &packed);
    char *copy = packed.failed ? NULL : heap_alloc(&waiting->heap, packed.size, 1);
    if (copy) {
        memcpy(copy, packed.data, packed.size);
        held->id = (Slice){copy, example.id.size};
        held->body = (Slice){copy + example.id.size, packed.size - example.id.size};
    }
    buffer_finish(&packed);
    return copy;
}

/* An id ages from the learner's time, not from its own, so that ids fall due in the order in which
 * they came, and one whose time is too early does not end before its label can come. */
Status waiting_hold(Waiting *waiting, const Example *example, Error *error) {
    const Work *work = waiting->work;
    Effect effect = {EFFECT_HOLD, .held = {.since = work_now(work), .place = EVERY_PLACE}};
    Entry *former = entry_of(waiting, example->id); /* damaged, or overdue */
    TRY(former ? end(waiting, former, error) : STATUS_OK);
    Example kept = *example;
    kept.y = (Fields){0};
    TRY(pack(waiting, kept, &effect.held) ? add(waiting, effect.held, error)
                                          : error_no_memory(error));
    effects_add(&work->result->effects, &effect);
    expiry_begin_wait(work);
    bool excess =
        (double)++waiting->ledger.pending > learner_setting(work->learner, COMMON_PENDING_MAX);
    TRY(excess ? end_due(waiting, 1, true, error) : STATUS_OK);
    return excess ? waiting_end_rewarded(waiting, error) : STATUS_OK;
}

/* On the wall clock, an id may be a moment overdue. It then keeps its turn among the others. */
static bool must_wait(Waiting *waiting, const Entry *entry) {
    const Learner *learner = waiting->work->learner;
    if (keeps_order(learner)) {
        return entry != oldest(waiting);
    }
    double delay = learner_setting(learner, COMMON_LABEL_DELAY);
    bool ripe = waiting->lateness.timed ? entry->held.since + delay <= waiting->lateness.time
                                        : expiry_is_ripe(waiting->work, entry->held.since);
    return !isnan(delay) && (!ripe || expiry_wait(learner, entry->held.labelled) == delay);
}

Status waiting_label(Waiting *waiting, const Example *example, bool *held, Error *error) {
    Entry *entry = entry_of(waiting, example->id);
    bool whole = pending_is_labelled(example);
    *held = entry && (!whole || must_wait(waiting, entry));
    if (!*held) {
        if (entry) {
            release(waiting, entry);
        }
        return STATUS_OK;
    }
    Example kept = pending_unpack(entry->held.body);
    kept.id = example->id;
    kept.x = example->x;
    kept.y = example->y;
    kept.weight = example->weight;
    if (!pack(waiting, kept, &entry->held)) {
        return error_no_memory(error);
    }
    waiting->lateness.labels.held += whole && !entry->held.labelled;
    entry->held.labelled = whole;
    if (!waiting->rehearsal) {
        effects_add(&waiting->work->result->effects, &(Effect){EFFECT_LABEL, .held = entry->held});
    }
    if (whole && !waiting->rehearsal) {
        expiry_await_label(waiting->work, entry->held.since);
    }
    return STATUS_OK;
}

Status waiting_not_found(const Learner *learner, Slice id, const char *mend, Error *error) {
    bool delays = !isnan(learner_setting(learner, COMMON_LABEL_DELAY));
    return error_set(error, STATUS_NOT_FOUND, "unknown_id",
                     "id \"%.*s\" is not waiting: it was never %s, %s, or has expired; %s",
                     SLICE_ARGS(id), learner->earnings ? "chosen" : "predicted",
                     delays              ? "was learned at label_delay"
                     : learner->earnings ? "has had its reward"
                                         : "has had its label",
                     mend);
}

static Status expire(Waiting *waiting, Error *error) {
    const Work *work = waiting->work;
    TRY(end_due(waiting, work->command->count, true, error));
    const Entry *left = oldest(waiting), *labelled = oldest_labelled(waiting);
    if (!left && work->circumstances->fetched.oldest_end == EVERY_PLACE) {
        waiting->ledger.pending = waiting->lateness.labels.held =
            0; /* whatever a forged snapshot said */
    }
    expiry_set_deadline(work, left ? left->held.since : NEVER, waiting->ledger.pending);
    if (labelled) {
        expiry_await_label(work, labelled->held.since);
    }
    if (oldest_if_rewarded(waiting)) {
        work->result->deadline.due = 0;
    }
    return STATUS_OK;
}

static Status drop(Waiting *waiting, Error *error) {
    BatchReader reader = batch_start(waiting->work->command->packed);
    Example example;
    TRY(batch_read(&reader, &example, error));
    Entry *entry = entry_of(waiting, example.id);
    if (!entry) {
        return waiting_not_found(waiting->work->learner, example.id,
                                 "GET .../pending lists those that are", error);
    }
    release(waiting, entry);
    return waiting_end_rewarded(waiting, error);
}

static Status catch_up(Waiting *waiting, Error *error) {
    return end_due(waiting, UINT32_MAX, false, error);
}

static Status run(const Work *work, Status (*act)(Waiting *, Error *), Error *error) {
    Waiting waiting;
    Status status = waiting_start(&waiting, work, false, error);
    status = status ? status : act(&waiting, error);
    status = status ? status : waiting_emit_counts(&waiting, error);
    waiting_finish(&waiting);
    return status;
}

Status waiting_expire(const Work *work, Error *error) {
    return run(work, expire, error);
}

Status waiting_drop(const Work *work, Error *error) {
    return run(work, drop, error);
}

Status waiting_catch_up(const Work *work, Error *error) {
    return run(work, catch_up, error);
}
