#include "runtime/rows.h"

#include "base/hash.h"
#include "engine/batch.h"
#include "engine/effects.h"
#include "engine/engine.h"
#include "runtime/history.h"

static uint64_t mark_of(Slice id) {
    return hash_bytes(1, id);
}

typedef struct {
    Buffer *out;
    uint64_t wanted;
} Gathering;

static bool gather(const PendingRow *row, void *context) {
    Gathering *gathering = context;
    held_id_codec(&(HeldId){row->id, row->time, row->body}, &(Codec){.out = gathering->out});
    return --gathering->wanted > 0 && !gathering->out->failed;
}

static Status fetch_named(Call *call, const Command *command, Error *error) {
    Store *store = call->runtime->store;
    BatchReader reader = batch_start(command->packed);
    for (uint32_t i = 0; command->ids && i < command->count; i++) {
        Example example;
        if (batch_read(&reader, &example, error) == STATUS_OK && example.id.size) {
            TRY(call->runtime->abandon ? error_stopping(error) : STATUS_OK);
            store_settle(store, &call->tenant->channel, mark_of(example.id));
            TRY(store_read_pending(store, call->tenant->current.id, example.id, gather,
                                   &(Gathering){&call->rows, 1}, error));
        }
    }
    return STATUS_OK;
}

Status rows_fetch(Call *call, const Command *command, Fetched *fetched, Error *error) {
    Tenant *tenant = call->tenant;
    Gathering oldest = {&call->rows, engine_oldest_needed(tenant->learner, command)};
    if (oldest.wanted) {
        tenant_settle(tenant);
        TRY(store_read_pending(call->runtime->store, tenant->current.id, slice_of(""), gather,
                               &oldest, error));
    }
    size_t split = call->rows.size;
    TRY(fetch_named(call, command, error));
    Slice rows = buffer_slice(&call->rows);
    *fetched = (Fetched){.oldest = {rows.data, split},
                         .named = {rows.data + split, rows.size - split},
                         .all = oldest.wanted > 0};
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

void rows_write_effects(Call *call) {
    Change *change = &call->change;
    Effect effect;
    for (Codec at = codec_reader(buffer_slice(&call->result.effects));
         effects_next(&at, &effect);) {
        if (effect.kind == EFFECT_SAMPLE) {
            write_sample(&effect.sample, change);
        } else if (effect.kind == EFFECT_THIN) {
            Thinning thin = effect.thinning;
            change_add(change, &(Write){WRITE_THIN_SAMPLES,
                                        .thinning = {thin.after, thin.up_to, thin.stride}});
            change->heavy |= thin.after == 0;
        } else {
            PendingRow row = {effect.held.id, effect.held.since, effect.held.body};
            change_add(change,
                       &(Write){effect.kind == EFFECT_HOLD ? WRITE_PENDING : WRITE_DROP_PENDING,
                                .pending = row});
            change_mark(change, mark_of(row.id));
        }
    }
}
