#include "runtime/rebuild.h"

#include "engine/erasing.h"
#include "runtime/recovery.h"
#include "runtime/rows.h"

/* Rows are copied out so many bytes at a time, since a long read would hold the store's log up. */
enum { CHUNK_BYTES = 256 << 10 };

static Status damaged(Error *error) {
    return error_set(error, STATUS_DAMAGED, "history_damaged",
                     "the kept history is damaged on disk; PATCH params.keep_history to 0 to drop "
                     "it, after which a value can be forgotten, though not exactly");
}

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

Status rebuild_start(Rebuild *rebuild, Tenant *tenant, const Criterion *criterion, Error *error) {
    Runtime *runtime = tenant->runtime;
    Budget *budget = &runtime->overdraft;
    *rebuild = (Rebuild){runtime,
                         tenant->current.id,
                         criterion,
                         .sieve = {criterion, .heap.budget = budget},
                         .relearning = {.sieve = &rebuild->sieve,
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

typedef struct {
    Buffer *rows;
    uint64_t seq; /* of the last row taken */
    bool broken;
} Chunk;

/* Each row goes in as its seq, its body, and its body again for the sieve. */
static bool add_row(const JournalRow *row, void *context) {
    Chunk *chunk = context;
    chunk->broken =
        row->seq != chunk->seq + row->entries || row_checksum(row->seq, row->body) != row->checksum;
    if (!chunk->broken) {
        Slice body = row->body;
        chunk->seq = row->seq;
        buffer_add_varint(chunk->rows, row->seq);
        codec_slice(&(Codec){.out = chunk->rows}, &body);
        codec_slice(&(Codec){.out = chunk->rows}, &body);
    }
    return !chunk->broken && !chunk->rows->failed && chunk->rows->size < CHUNK_BYTES;
}

/* A checkpoint may move the rows from the journal to the kept ones between two reads. */
static Status read_chunk(Rebuild *rebuild, Error *error) {
    Store *store = rebuild->runtime->store;
    Chunk chunk = {&rebuild->rows, rebuild->seq, false};
    Status status = STATUS_OK;
    buffer_reset(&rebuild->rows);
    for (int i = 0; i < 3 && status == STATUS_OK && rebuild->rows.size == 0; i++) {
        status = (i == 1 ? store_read_journal : store_read_kept)(
            store, rebuild->owner, rebuild->seq, add_row, &chunk, error);
    }
    if (rebuild->rows.failed) {
        return error_no_memory(error);
    }
    return status == STATUS_DAMAGED || (!status && !rebuild->rows.size) ? damaged(error) : status;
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
    TRY(read_chunk(rebuild, error));
    for (Codec codec = codec_reader(buffer_slice(&rebuild->rows)); codec_left(&codec);) {
        Slice old = {0}, sifted = {0};
        codec_u64(&codec, &rebuild->seq);
        codec_slice(&codec, &old);
        codec_slice(&codec, &sifted);
        char *writable = rebuild->rows.data + (sifted.data - rebuild->rows.data);
        TRY(rebuild->runtime->abandon
                ? error_stopping(error)
                : sieve_row(&rebuild->sieve, rebuild->seq, writable, sifted.size, error));
        TRY(rebuild->relearning.learner ? relearn_row(rebuild, rebuild->seq, old, sifted, error)
                                        : STATUS_OK);
    }
    return STATUS_OK;
}

static Status load_base(Rebuild *rebuild, size_t index, Error *error) {
    Learner **learner = &rebuild->relearning.learner;
    learner_destroy(*learner);
    *learner = NULL;
    Status status =
        recovery_read_checkpoint(rebuild->runtime, rebuild->owner, rebuild_base(rebuild, index)->id,
                                 learner, &(CheckpointRow){0}, error);
    return status == STATUS_NOT_FOUND || status == STATUS_DAMAGED ? damaged(error) : status;
}

/* Leaves it loaded, with what it held of the values erased. */
static Status examine_oldest(Rebuild *rebuild, Error *error) {
    TRY(load_base(rebuild, 0, error));
    Learner *learner = rebuild->relearning.learner;
    TRY(erasing_apply(learner, rebuild->criterion, &rebuild->known_rows, error));
    rebuild->clean = rebuild->known_rows == 0 && erasing_is_needless(learner, rebuild->criterion);
    rebuild->sieve.blind |= erasing_is_blind(learner, rebuild->criterion);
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
    if (rebuild->criterion->dry_run) {
        learner_destroy(rebuild->relearning.learner);
        rebuild->relearning.learner = NULL;
        return STATUS_OK;
    }
    size_t start = rebuild->clean ? last_untouched_base(rebuild) : 0;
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
