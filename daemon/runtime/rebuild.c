#include "runtime/rebuild.h"

#include "engine/erasing.h"
#include "runtime/kept.h"
#include "runtime/rows.h"
#include "runtime/tutoring.h"

static bool add_base(const CheckpointRow *row, void *bases) {
    if (row->kind == CHECKPOINT_HISTORY) {
        CheckpointRow copy = *row;
        copy.label = copy.state = slice_of("");
        buffer_add(bases, &copy, sizeof copy);
    }
    return true;
}

static void go_to_base(Rebuild *rebuild, size_t index) {
    rebuild->seq = rebuild_base(rebuild, index)->seq;
    rebuild->next_base = index + 1;
    sieve_start(&rebuild->sieve, rebuild_base(rebuild, index)->step);
}

/* Its move is the first of the row in hand, since the tenant was settled before it. */
static Status tutor_again(void *context, const Challenge *challenge, Move *move, Buffer *packed,
                          Error *error) {
    Rebuild *rebuild = context;
    Model *champion = rebuild->relearning.learner->model;
    Tutoring tutoring = {rebuild->runtime, .owner = rebuild->owner};
    Status status = tutoring_start(&tutoring, challenge, champion, &rebuild->sieve, error);
    for (bool level = false; status == STATUS_OK && !level;) {
        status = tutoring_advance(&tutoring, rebuild->seq - 1, &level, error);
    }
    if (status == STATUS_OK && tutoring.oldest.id) {
        status = tutor_hand_over(&tutoring.tutor, champion, move, packed, error);
    }
    tutoring_finish(&tutoring);
    return status;
}

Status rebuild_start(Rebuild *rebuild, Tenant *tenant, const Criterion *criterion, Error *error) {
    Runtime *runtime = tenant->runtime;
    Budget *budget = &runtime->overdraft;
    *rebuild = (Rebuild){runtime,
                         tenant->current.id,
                         criterion,
                         .sieve = {criterion, .heap.budget = budget},
                         .relearning = {.sieve = &rebuild->sieve,
                                        .tutor = tutor_again,
                                        .context = rebuild,
                                        .effects.budget = budget,
                                        .samples.budget = budget},
                         .rows.budget = budget,
                         .edits.budget = budget,
                         .change.writes.budget = budget};
    TRY(store_list_checkpoints(runtime->store, rebuild->owner, add_base, &rebuild->bases, error));
    if (rebuild->bases.failed) {
        return error_no_memory(error);
    }
    if (rebuild->bases.size) {
        rebuild->sieve.start_seq = rebuild_base(rebuild, 0)->seq;
        go_to_base(rebuild, 0);
    }
    return STATUS_OK;
}

void rebuild_finish(Rebuild *rebuild) {
    learner_destroy(rebuild->relearning.learner);
    relearning_finish(&rebuild->relearning);
    heap_finish(&rebuild->sieve.heap);
    change_finish(&rebuild->change);
    Buffer *buffers[] = {&rebuild->bases, &rebuild->times, &rebuild->rows, &rebuild->edits};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        buffer_finish(buffers[i]);
    }
}

void rebuild_flush(Rebuild *rebuild) {
    Buffer *effects = &rebuild->relearning.effects;
    relearning_flush(&rebuild->relearning);
    Effect effect;
    for (Codec at = codec_reader(buffer_slice(effects)); effects_next(&at, &effect);) {
        rows_write_sampled(&effect, &rebuild->change);
    }
    rebuild->change.writes.failed |= effects->failed;
    buffer_reset(effects);
}

/* Later forgettings, and the passing of time, need the history's checkpoints where they were. */
static void remake_base(Rebuild *rebuild, size_t index) {
    Learner *learner = rebuild->relearning.learner;
    CheckpointRow row = *rebuild_base(rebuild, index);
    Buffer saved = {0};
    rebuild_flush(rebuild);
    learner_save(learner, &saved);
    row.step = learner->model->step;
    row.state = buffer_slice(&saved);
    row.bytes = saved.size;
    row.checksum = row_checksum(row.seq, row.state);
    change_add(&rebuild->change, &(Write){WRITE_CHECKPOINT, .checkpoint = row});
    rebuild->change.writes.failed |= saved.failed;
    buffer_finish(&saved);
}

static Status relearn_row(Rebuild *rebuild, uint64_t seq, Slice old, Slice sifted, Error *error) {
    if (!slice_equal(old, sifted)) {
        buffer_reset(&rebuild->edits);
        row_find_edits(old, sifted, &rebuild->edits);
        change_add(&rebuild->change,
                   &(Write){WRITE_EDIT_KEPT, .edit = {seq, row_checksum(seq, sifted),
                                                      buffer_slice(&rebuild->edits)}});
        rebuild->change.writes.failed |= rebuild->edits.failed;
    }
    TRY(relearning_row(&rebuild->relearning, seq, sifted, error));
    for (; rebuild->next_base < rebuild_base_count(rebuild) &&
           rebuild_base(rebuild, rebuild->next_base)->seq <= seq;
         rebuild->next_base++) {
        remake_base(rebuild, rebuild->next_base);
    }
    return rebuild->change.writes.failed ? error_no_memory(error) : STATUS_OK;
}

static Status take_chunk(Rebuild *rebuild, Error *error) {
    TRY(kept_read(rebuild->runtime, rebuild->owner, rebuild->seq, &rebuild->rows, error));
    KeptRow row;
    for (Codec at = codec_reader(buffer_slice(&rebuild->rows));
         kept_next(&rebuild->rows, &at, &row);) {
        Slice sifted = {row.copy, row.body.size};
        rebuild->seq = row.seq;
        TRY(rebuild->runtime->abandon
                ? error_stopping(error)
                : sieve_row(&rebuild->sieve, row.seq, row.copy, sifted.size, error));
        TRY(rebuild->relearning.learner ? relearn_row(rebuild, row.seq, row.body, sifted, error)
                                        : STATUS_OK);
    }
    return STATUS_OK;
}

static Status load_base(Rebuild *rebuild, size_t index, Error *error) {
    Learner **learner = &rebuild->relearning.learner;
    learner_destroy(*learner);
    *learner = NULL;
    return kept_load(rebuild->runtime, rebuild->owner, rebuild_base(rebuild, index)->id, learner,
                     error);
}

/* Leaves it loaded, with what it held of the values erased. */
static Status examine_oldest(Rebuild *rebuild, Error *error) {
    TRY(load_base(rebuild, 0, error));
    Learner *learner = rebuild->relearning.learner;
    TRY(erasing_apply(learner, rebuild->criterion, &rebuild->known_rows, error));
    rebuild->clean = rebuild->known_rows == 0 && erasing_is_needless(learner, rebuild->criterion);
    rebuild->sieve.blind |= erasing_is_blind(learner, rebuild->criterion);
    rebuild->sieve.elsewhere |= erasing_leaves_value(learner, rebuild->criterion);
    return STATUS_OK;
}

static bool add_time(const HistoryRow *row, void *times) {
    buffer_add(times, &(SampleTime){row->step, row->time}, sizeof(SampleTime));
    return true;
}

static Status read_times(Rebuild *rebuild, Error *error) {
    TRY(store_read_history(rebuild->runtime->store, rebuild->owner, (SampleRange){.to = INT64_MAX},
                           add_time, &rebuild->times, error));
    add_time(&(HistoryRow){.step = UINT64_MAX, .time = runtime_wall(rebuild->runtime)},
             &rebuild->times);
    rebuild->relearning.times = buffer_slice(&rebuild->times);
    return rebuild->times.failed ? error_no_memory(error) : STATUS_OK;
}

static size_t last_untouched_base(const Rebuild *rebuild) {
    uint64_t first = rebuild->sieve.first_seq;
    size_t index = rebuild_base_count(rebuild) - 1;
    while (index > 0 && first && rebuild_base(rebuild, index)->seq >= first) {
        index--;
    }
    return index;
}

static Status end_survey(Rebuild *rebuild, Error *error) {
    rebuild->surveyed = rebuild->clean = true;
    TRY(criterion_by_value(rebuild->criterion) ? examine_oldest(rebuild, error) : STATUS_OK);
    size_t start = rebuild->clean ? last_untouched_base(rebuild) : 0;
    rebuild->shortened = rebuild->sieve.shortened_seq > rebuild_base(rebuild, start)->seq;
    if (rebuild->criterion->dry_run) {
        learner_destroy(rebuild->relearning.learner);
        rebuild->relearning.learner = NULL;
        return STATUS_OK;
    }
    TRY(rebuild->clean ? load_base(rebuild, start, error) : STATUS_OK);
    TRY(read_times(rebuild, error));
    go_to_base(rebuild, start);
    change_add(&rebuild->change,
               &(Write){WRITE_RESTORE_SAMPLES, .number = rebuild_base(rebuild, start)->id});
    rebuild->first_replaced = rebuild->clean ? start + 1 : 0;
    if (!rebuild->clean) {
        remake_base(rebuild, 0);
    }
    return STATUS_OK;
}

Status rebuild_advance(Rebuild *rebuild, uint64_t seq, bool *level, Error *error) {
    bool behind = rebuild->bases.size && rebuild->seq < seq;
    *level = !behind && (rebuild->surveyed || !rebuild->bases.size);
    return behind ? take_chunk(rebuild, error) : *level ? STATUS_OK : end_survey(rebuild, error);
}

void rebuild_write(Rebuild *rebuild, Call *call) {
    Write write;
    for (Codec at = change_start(&rebuild->change); change_next(&at, &write);) {
        if (write.kind == WRITE_CHECKPOINT) {
            write.checkpoint.id = ++call->tenant->current.last_checkpoint;
        }
        change_add(&call->change, &write);
    }
    for (size_t i = rebuild->first_replaced; i < rebuild_base_count(rebuild); i++) {
        change_add(&call->change,
                   &(Write){WRITE_DROP_CHECKPOINT, .number = rebuild_base(rebuild, i)->id});
    }
    call->change.writes.failed |= rebuild->change.writes.failed;
}
