#include "runtime/kept.h"

#include "runtime/recovery.h"

/* Rows are copied out so many bytes at a time, since a long read would hold the store's log up. */
enum { CHUNK_BYTES = 256 << 10 };

static Status damaged(Error *error) {
    return error_set(error, STATUS_DAMAGED, "history_damaged",
                     "the kept history is damaged on disk; PATCH params.keep_history to 0 to drop "
                     "it, after which a value can be forgotten, though not exactly");
}

static bool take_oldest(const CheckpointRow *row, void *context) {
    CheckpointRow *oldest = context;
    if (row->kind == CHECKPOINT_HISTORY) {
        *oldest = *row;
        oldest->label = oldest->state = slice_of("");
    }
    return row->kind != CHECKPOINT_HISTORY;
}

Status kept_find_oldest(Runtime *runtime, uint64_t owner, CheckpointRow *oldest, Error *error) {
    *oldest = (CheckpointRow){0};
    return store_list_checkpoints(runtime->store, owner, take_oldest, oldest, error);
}

Status kept_load(Runtime *runtime, uint64_t owner, uint64_t id, Learner **learner, Error *error) {
    Status status =
        recovery_read_checkpoint(runtime, owner, id, learner, &(CheckpointRow){0}, error);
    return status == STATUS_NOT_FOUND || status == STATUS_DAMAGED ? damaged(error) : status;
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
Status kept_read(Runtime *runtime, uint64_t owner, uint64_t seq, Buffer *rows, Error *error) {
    Store *store = runtime->store;
    Chunk chunk = {rows, seq, false};
    Status status = STATUS_OK;
    buffer_reset(rows);
    for (int i = 0; i < 3 && status == STATUS_OK && rows->size == 0; i++) {
        status = (i == 1 ? store_read_journal : store_read_kept)(store, owner, seq, add_row, &chunk,
                                                                 error);
    }
    if (rows->failed) {
        return error_no_memory(error);
    }
    return status == STATUS_DAMAGED || (!status && !rows->size) ? damaged(error) : status;
}

bool kept_next(Buffer *rows, Codec *at, KeptRow *row) {
    if (!codec_left(at)) {
        return false;
    }
    Slice copy = {0};
    *row = (KeptRow){0};
    codec_u64(at, &row->seq);
    codec_slice(at, &row->body);
    codec_slice(at, &copy);
    row->copy = rows->data + (copy.data - rows->data);
    return true;
}
