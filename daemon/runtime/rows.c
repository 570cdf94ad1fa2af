#include "runtime/rows.h"

#include "algorithms/replacements.h"
#include "base/hash.h"
#include "base/log.h"
#include "engine/batch.h"
#include "engine/effects.h"
#include "engine/engine.h"
#include "engine/pending.h"
#include "runtime/history.h"

static uint64_t mark_of(Slice id) {
    return hash_bytes(1, id);
}

void rows_add_id(Call *call, const PendingRow *row) {
    Buffer room = {0};
    Slice body = pending_renumber(row->body, &call->tenant->learner->gaps, gaps_close, &room);
    held_id_codec(&(HeldId){row->id, row->time, body, row->labelled, row->place},
                  &(Codec){.out = &call->rows});
    call->rows.failed |= room.failed;
    buffer_finish(&room);
}

static bool gather_named(const PendingRow *row, void *call) {
    rows_add_id(call, row);
    return false;
}

/* One queue on its way. Its counts go down. */
typedef struct {
    Call *call;
    Need need;
    uint64_t most_due;
    size_t most_size; /* of the call's rows */
    uint64_t end;     /* the last place that was read, if there may be more */
    bool cut;
} Gathering;

static bool gather(const PendingRow *row, void *context) {
    Gathering *gathering = context;
    Need *need = &gathering->need;
    const Buffer *out = &gathering->call->rows;
    rows_add_id(gathering->call, row);
    bool waited = row->time + need->wait <= need->until || (need->passes_labelled && row->labelled);
    if (!gathering->cut && waited) {
        gathering->cut = --gathering->most_due == 0 || out->size > gathering->most_size;
    } else {
        need->count--;
    }
    bool onward = need->count > 0 && !out->failed;
    gathering->end = onward ? EVERY_PLACE : row->place;
    return onward;
}

static Status fetch_queue(Call *call, const Needs *needs, bool labelled, Fetched *fetched,
                          Error *error) {
    Gathering gathering = {call, labelled ? needs->labelled : needs->oldest, needs->most_due,
                           call->rows.size + needs->most_bytes, .end = EVERY_PLACE};
    if (gathering.need.count == 0) {
        return STATUS_OK;
    }
    tenant_settle(call->tenant);
    TRY(store_scan_pending(call->runtime->store, call->tenant->current.id,
                           (PendingRange){.labelled = labelled}, gather, &gathering, error));
    *(labelled ? &fetched->labelled_end : &fetched->oldest_end) = gathering.end;
    fetched->cut |= gathering.cut;
    return STATUS_OK;
}

static Status fetch_named(Call *call, const Command *command, Error *error) {
    Store *store = call->runtime->store;
    BatchReader reader = batch_start(command->packed);
    bool names_ids = engine_names_ids(call->tenant->learner, command);
    Slice ids[MOST_NAMED_IDS];
    size_t count = 0;
    for (uint32_t i = 0; names_ids && i < command->count; i++) {
        Example example;
        if (batch_read(&reader, &example, error) == STATUS_OK && example.id.size) {
            store_settle(store, &call->tenant->channel, mark_of(example.id));
            ids[count++] = example.id;
        }
        if (count == MOST_NAMED_IDS || (count && i + 1 == command->count)) {
            TRY(call->runtime->abandon ? error_stopping(error) : STATUS_OK);
            TRY(store_read_named(store, call->tenant->current.id, ids, count, gather_named, call,
                                 error));
            count = 0;
        }
    }
    return STATUS_OK;
}

Status rows_fetch(Call *call, const Command *command, Fetched *fetched, Error *error) {
    Needs needs = engine_needs(call->tenant->learner, command);
    TRY(fetch_queue(call, &needs, false, fetched, error));
    TRY(fetch_queue(call, &needs, true, fetched, error));
    TRY(fetch_named(call, command, error));
    fetched->ids = buffer_slice(&call->rows);
    return call->rows.failed ? error_no_memory(error) : STATUS_OK;
}

static void write_sample(const Sample *sample, Change *change) {
    Buffer text = {0};
    buffer_room(&text, sample->features.size);
    trace_text_open(&text);
    Feature feature;
    for (size_t i = 0; sample_item(sample->features, i, &feature, sizeof feature); i++) {
        trace_text_add(&text, &(TracedFeature){feature.id, slice_of(feature.network), feature.slot,
                                               feature.utility, .expert = false});
    }
    ExpertShare expert;
    for (size_t i = 0; sample_item(sample->experts, i, &expert, sizeof expert); i++) {
        if (expert.awake) {
            trace_text_add(&text, &(TracedFeature){expert.id, slice_of(expert.name), i,
                                                   expert.share, .expert = true});
        }
    }
    trace_text_close(&text);
    TraceRow trace = {sample->ordinal, sample->step, sample->time, buffer_slice(&text)};
    HistoryRow history = history_row(sample->ordinal, sample->step, sample->time, sample->interval);
    change_add(change, &(Write){WRITE_TRACE, .trace = trace});
    change_add(change, &(Write){WRITE_HISTORY, .history = history});
    change->writes.failed |= text.failed;
    buffer_finish(&text);
}

/* An alarm says what happened, and then, after one of these, figures that can be an example's. */
static Slice without_figures(Slice detail) {
    static const char *const MARKS[] = {": ", " at "};
    for (size_t i = 0; i < COUNT_OF(MARKS); i++) {
        const char *mark = memmem(detail.data, detail.size, MARKS[i], strlen(MARKS[i]));
        detail.size = mark ? (size_t)(mark - detail.data) : detail.size;
    }
    return detail;
}

static void write_notice(Call *call, const Notice *notice) {
    Summary *summary = &call->tenant->current;
    /* A prediction is answered whatever becomes of its alarm, so the log has that in any case. */
    if (!(call->operation->flags & OP_CHANGES)) {
        Slice alarm = without_figures(notice->detail);
        log_warning("learner %s: %.*s", call->name, (int)alarm.size, alarm.data);
        if (call->retries || store_failing(call->runtime->store)) {
            return;
        }
    }
    NoticeRow row = {.name = slice_of(call->name),
                     .time = runtime_wall(call->runtime),
                     .step = notice->step,
                     .kind = slice_of(notice_kind_names[notice->kind]),
                     .subject = notice->subject,
                     .detail = notice->detail};
    change_add(&call->change,
               &(Write){summary->exists ? WRITE_NOTICE : WRITE_LASTING_NOTICE, .notice = row});
    call->notices[notice->kind]++;
    if ((int)notice->kind < ALARM_KIND_COUNT) {
        summary->alarms[notice->kind]++;
    }
}

static void write_replacements(Slice list, Change *change) {
    Replacement each;
    for (size_t i = 0; sample_item(list, i, &each, sizeof each); i++) {
        const Feature *old = &each.removed;
        ReplacementRow row = {each.step,  slice_of(old->network),
                              old->slot,  old->id,
                              each.added, isfinite(old->utility) ? number_shorten(old->utility) : 0,
                              old->age};
        change_add(change, &(Write){WRITE_REPLACEMENT, .replacement = row});
    }
    change_add(change, &(Write){WRITE_TRIM_REPLACEMENTS, .number = KEPT_REPLACEMENTS});
}

static void write_id(Call *call, const Effect *effect) {
    Buffer room = {0};
    PendingRow row = {
        effect->held.id, effect->held.since,
        .body = pending_renumber(effect->held.body, &call->tenant->learner->gaps, gaps_open, &room),
        .labelled = effect->held.labelled};
    WriteKind kind = effect->kind == EFFECT_HOLD    ? WRITE_PENDING
                     : effect->kind == EFFECT_LABEL ? WRITE_LABEL_PENDING
                                                    : WRITE_DROP_PENDING;
    change_add(&call->change, &(Write){kind, .pending = row});
    change_mark(&call->change, mark_of(row.id));
    call->change.writes.failed |= room.failed;
    buffer_finish(&room);
}

bool rows_write_sampled(const Effect *effect, Change *change) {
    if (effect->kind == EFFECT_SAMPLE) {
        write_sample(&effect->sample, change);
    } else if (effect->kind == EFFECT_REPLACEMENTS) {
        write_replacements(effect->replacements, change);
    } else if (effect->kind == EFFECT_THIN) {
        Thinning thin = effect->thinning;
        change_add(change,
                   &(Write){WRITE_THIN_SAMPLES, .thinning = {thin.after, thin.up_to, thin.stride}});
        change->heavy |= thin.after == 0;
    } else {
        return false;
    }
    return true;
}

void rows_write_effects(Call *call) {
    Effect effect;
    call->change.writes.failed |= call->result.effects.failed;
    for (Codec at = codec_reader(buffer_slice(&call->result.effects));
         effects_next(&at, &effect);) {
        if (effect.kind == EFFECT_NOTICE) {
            write_notice(call, &effect.notice);
        } else if (!rows_write_sampled(&effect, &call->change)) {
            write_id(call, &effect);
        }
    }
}
