#include "store/change.h"

void change_finish(Change *change) {
    buffer_finish(&change->writes);
    change->entry = (Slice){0};
}

void change_reset(Change *change) {
    buffer_reset(&change->writes);
    change->entry = (Slice){0};
    change->heavy = change->frees = false;
    change->marks[0] = change->marks[1] = 0;
}

static void status_codec(LearnerRow *row, Codec *codec) {
    codec_bool(codec, &row->frozen);
    codec_bytes(codec, &row->due, sizeof row->due); /* which may be infinite */
    codec_double(codec, &row->behind_since);
    codec_double(codec, &row->upkeep);
}

/* These bytes never leave the process. */
static void write_codec(Write *write, Codec *codec) {
    CODEC_ENUM(codec, write->kind, WRITE_KIND_COUNT);
    switch (write->kind) {
    case WRITE_LEARNER:
        codec_slice(codec, &write->learner.name);
        codec_slice(codec, &write->learner.task);
        codec_slice(codec, &write->learner.algorithm);
        codec_u32(codec, &write->learner.revision, UINT32_MAX);
        status_codec(&write->learner, codec);
        break;
    case WRITE_STATUS:
        status_codec(&write->learner, codec);
        break;
    case WRITE_ALGORITHM:
        codec_slice(codec, &write->learner.algorithm);
        codec_u32(codec, &write->learner.revision, UINT32_MAX);
        break;
    case WRITE_CHECKPOINT:
        checkpoint_row_codec(&write->checkpoint, codec);
        codec_u64(codec, &write->checkpoint.parts);
        break;
    case WRITE_PART:
        codec_u64(codec, &write->part.checkpoint);
        codec_u64(codec, &write->part.ordinal);
        codec_slice(codec, &write->part.bytes);
        codec_bool(codec, &write->part.twice);
        break;
    case WRITE_DROP_PARTS:
    case WRITE_DROP_CHECKPOINT:
    case WRITE_REWIND_SAMPLES:
    case WRITE_TRIM_REPLACEMENTS:
    case WRITE_REWIND_REPLACEMENTS:
    case WRITE_RESTORE_SAMPLES:
        codec_u64(codec, &write->number);
        break;
    case WRITE_TRIM_CHECKPOINTS:
        CODEC_ENUM(codec, write->trimming.kind, CHECKPOINT_KIND_COUNT);
        codec_u64(codec, &write->trimming.kept);
        break;
    case WRITE_EDIT_KEPT:
        codec_u64(codec, &write->edit.seq);
        codec_u32(codec, &write->edit.checksum, UINT32_MAX);
        codec_slice(codec, &write->edit.edits);
        break;
    case WRITE_DROP_REPLY:
        codec_slice(codec, &write->reply.key);
        codec_u64(codec, &write->reply.place);
        break;
    case WRITE_TRUNCATE:
        codec_u64(codec, &write->truncation.kept);
        codec_u64(codec, &write->truncation.seq);
        codec_u64(codec, &write->truncation.unreadable);
        break;
    case WRITE_PENDING:
    case WRITE_LABEL_PENDING:
        pending_row_codec(&write->pending, codec);
        codec_bool(codec, &write->pending.labelled);
        break;
    case WRITE_DROP_PENDING:
        codec_slice(codec, &write->pending.id);
        break;
    case WRITE_REPLY:
    case WRITE_LASTING_REPLY:
        reply_row_codec(&write->reply, codec);
        codec_u64(codec, &write->reply.seq);
        codec_u64(codec, &write->reply.place);
        break;
    case WRITE_DROP_REPLIES:
        codec_u64(codec, &write->span.after);
        codec_u64(codec, &write->span.up_to);
        break;
    case WRITE_RESTORE:
        codec_u64(codec, &write->restore.seq);
        codec_u64(codec, &write->restore.to_seq);
        codec_double(codec, &write->restore.time);
        break;
    case WRITE_TRACE:
        trace_row_codec(&write->trace, codec);
        break;
    case WRITE_HISTORY:
        history_row_whole_codec(&write->history, codec);
        break;
    case WRITE_NOTICE:
    case WRITE_LASTING_NOTICE:
    case WRITE_EDIT_NOTICE:
        notice_row_listing_codec(&write->notice, codec);
        break;
    case WRITE_REPLACEMENT:
        replacement_row_codec(&write->replacement, codec);
        break;
    case WRITE_THIN_SAMPLES:
        codec_u64(codec, &write->thinning.after);
        codec_u64(codec, &write->thinning.up_to);
        codec_u64(codec, &write->thinning.stride);
        codec_require(codec, write->thinning.stride > 0);
        break;
    case WRITE_DELETE_LEARNER:
    case WRITE_SCRUB:
    case WRITE_KIND_COUNT:
        break;
    }
}

void change_add(Change *change, const Write *write) {
    Write copy = *write;
    Codec codec = codec_writer(&change->writes);
    write_codec(&copy, &codec);
}

Codec change_start(const Change *change) {
    return codec_reader(buffer_slice(&change->writes));
}

bool change_next(Codec *at, Write *write) {
    if (codec_left(at) == 0) {
        return false;
    }
    memset(write, 0, sizeof *write);
    write_codec(write, at);
    return codec_ok(at);
}

void change_mark(Change *change, uint64_t mark) {
    size_t slot = change->marks[0] != 0;
    change->marks[slot] = change->marks[slot] ? MARK_ALL : mark | 1; /* 0 means none */
}

bool change_has_mark(const Change *change, uint64_t mark) {
    return mark == MARK_ALL || change->marks[0] == MARK_ALL || change->marks[1] == MARK_ALL ||
           change->marks[0] == (mark | 1) || change->marks[1] == (mark | 1);
}
