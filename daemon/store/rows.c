#include "store/rows.h"

#include "base/hash.h"

const char *const checkpoint_kind_names[] = {"auto", "user", "undo", "history", "scheduled", NULL};

void history_row_codec(HistoryRow *row, Codec *codec) {
    codec_u64(codec, &row->ordinal);
    codec_u64(codec, &row->step);
    codec_double(codec, &row->time);
    codec_doubles(codec, row->sums, USUAL_HISTORY_SUMS);
}

void history_row_whole_codec(HistoryRow *row, Codec *codec) {
    history_row_codec(row, codec);
    codec_doubles(codec, row->sums + USUAL_HISTORY_SUMS, HISTORY_SUMS - USUAL_HISTORY_SUMS);
}

void trace_row_codec(TraceRow *row, Codec *codec) {
    codec_u64(codec, &row->ordinal);
    codec_u64(codec, &row->step);
    codec_double(codec, &row->time);
    codec_slice(codec, &row->features);
}

void pending_row_codec(PendingRow *row, Codec *codec) {
    codec_slice(codec, &row->id);
    codec_double(codec, &row->time);
    codec_slice(codec, &row->body);
}

void reply_row_codec(ReplyRow *row, Codec *codec) {
    codec_slice(codec, &row->key);
    codec_double(codec, &row->time);
    codec_u64(codec, &row->fingerprint);
    codec_u32(codec, &row->status, UINT32_MAX);
    codec_bool(codec, &row->lines);
    codec_slice(codec, &row->body);
}

void checkpoint_row_codec(CheckpointRow *row, Codec *codec) {
    codec_u64(codec, &row->id);
    CODEC_ENUM(codec, row->kind, CHECKPOINT_KIND_COUNT);
    codec_slice(codec, &row->label);
    codec_u64(codec, &row->step);
    codec_double(codec, &row->time);
    codec_u64(codec, &row->seq);
    codec_u32(codec, &row->checksum, UINT32_MAX);
    codec_u64(codec, &row->bytes);
    codec_slice(codec, &row->state);
}

void replacement_row_codec(ReplacementRow *row, Codec *codec) {
    codec_u64(codec, &row->step);
    codec_slice(codec, &row->network);
    codec_u64(codec, &row->slot);
    codec_u64(codec, &row->removed);
    codec_u64(codec, &row->added);
    codec_double(codec, &row->utility);
    codec_u64(codec, &row->age);
}

void notice_row_codec(NoticeRow *row, Codec *codec) {
    codec_double(codec, &row->time);
    codec_u64(codec, &row->step);
    codec_slice(codec, &row->kind);
    codec_slice(codec, &row->subject);
    codec_slice(codec, &row->detail);
}

void notice_row_listing_codec(NoticeRow *row, Codec *codec) {
    codec_u64(codec, &row->id);
    codec_slice(codec, &row->name);
    notice_row_codec(row, codec);
}

uint32_t row_checksum(uint64_t seq, Slice bytes) {
    return hash_checksum(hash_checksum(0, (Slice){(const char *)&seq, sizeof seq}), bytes);
}

/* Each edit is an offset, a length, and the byte to fill that with. */
void row_find_edits(Slice before, Slice after, Buffer *edits) {
    for (size_t start = 0; start < after.size; start++) {
        if (before.data[start] == after.data[start]) {
            continue;
        }
        size_t end = start + 1;
        while (end < after.size && after.data[end] == after.data[start]) {
            end++;
        }
        buffer_add_varint(edits, start);
        buffer_add_varint(edits, end - start);
        buffer_add_varint(edits, (unsigned char)after.data[start]);
        start = end - 1;
    }
}

bool row_next_edit(Codec *at, RowEdit *edit) {
    if (codec_left(at) == 0) {
        return false;
    }
    *edit = (RowEdit){0};
    codec_u64(at, &edit->start);
    codec_u64(at, &edit->length);
    codec_u64(at, &edit->byte);
    edit->byte &= 0xff;
    return codec_ok(at);
}

bool row_apply_edits(Slice edits, char *bytes, size_t size) {
    Codec at = codec_reader(edits);
    for (RowEdit edit; row_next_edit(&at, &edit);) {
        if (edit.start > size || edit.length > size - edit.start) {
            return false;
        }
        memset(bytes + edit.start, (int)edit.byte, edit.length);
    }
    return codec_ok(&at);
}
