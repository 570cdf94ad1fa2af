/* Rows as text, so that a test states what it expects in a line. */
#include <check.h>
#include <inttypes.h>

#include "base/hash.h"
#include "store/fixture.h"

static void put_integer(Buffer *out, uint64_t value) {
    buffer_printf(out, "%" PRIu64 " ", value);
}

static void put_real(Buffer *out, double value) {
    buffer_printf(out, "%.17g ", value);
}

/* Long ones are given by their size and hash. */
static void put_bytes(Buffer *out, Slice bytes) {
    if (bytes.size > 24) {
        buffer_printf(out, "%zu#%" PRIx64 " ", bytes.size, hash_bytes(0, bytes));
    } else {
        buffer_printf(out, "%.*s ", SLICE_ARGS(bytes));
    }
}

static bool end_row(Buffer *out) {
    out->data[out->size - 1] = ';';
    return true;
}

static bool put_learner(const LearnerRow *row, void *out) {
    put_integer(out, row->id);
    put_bytes(out, row->name);
    put_bytes(out, row->task);
    put_bytes(out, row->algorithm);
    put_integer(out, row->revision);
    put_integer(out, row->frozen);
    put_real(out, row->due);
    put_real(out, row->behind_since);
    put_integer(out, row->last_checkpoint);
    put_integer(out, row->seq);
    put_integer(out, row->step);
    return end_row(out);
}

static bool put_journal_row(const JournalRow *row, void *out) {
    put_integer(out, row->seq);
    put_integer(out, row->entries);
    put_bytes(out, row->checksum == row_checksum(row->seq, row->body) ? row->body : slice_of("?"));
    return end_row(out);
}

static bool put_listed(const CheckpointRow *row, void *out) {
    put_integer(out, row->id);
    put_bytes(out, slice_of(checkpoint_kind_names[row->kind]));
    put_integer(out, row->bytes);
    return end_row(out);
}

static bool put_checkpoint(const CheckpointRow *row, void *out) {
    put_bytes(out, row->label);
    put_integer(out, row->step);
    put_real(out, row->time);
    put_integer(out, row->seq);
    put_integer(out, row->checksum);
    put_bytes(out, row->state);
    return put_listed(row, out);
}

static bool put_pending(const PendingRow *row, void *out) {
    put_bytes(out, row->id);
    put_real(out, row->time);
    put_bytes(out, row->body);
    if (row->labelled) {
        put_bytes(out, slice_of("labelled"));
    }
    return end_row(out);
}

static bool put_reply(const ReplyRow *row, void *out) {
    put_bytes(out, row->key);
    put_real(out, row->time);
    put_integer(out, ~row->fingerprint);
    put_integer(out, row->status);
    put_integer(out, row->lines);
    put_bytes(out, row->body);
    put_integer(out, row->seq);
    return end_row(out);
}

static bool put_restore(const RestoreRow *row, void *out) {
    put_integer(out, row->seq);
    put_integer(out, row->to_seq);
    put_real(out, row->time);
    return end_row(out);
}

static bool put_trace(const TraceRow *row, void *out) {
    put_integer(out, row->ordinal);
    put_integer(out, row->step);
    put_real(out, row->time);
    put_bytes(out, row->features);
    return end_row(out);
}

/* A sum is left out if it equals the one before. */
static bool put_history(const HistoryRow *row, void *out) {
    put_integer(out, row->ordinal);
    put_integer(out, row->step);
    put_real(out, row->time);
    for (size_t i = 0; i < HISTORY_SUMS; i++) {
        if (i == 0 || row->sums[i] != row->sums[i - 1]) {
            put_real(out, row->sums[i]);
        }
    }
    return end_row(out);
}

static bool put_notice(const NoticeRow *row, void *out) {
    put_integer(out, row->id);
    put_bytes(out, row->name);
    put_real(out, row->time);
    put_integer(out, row->step);
    put_bytes(out, row->kind);
    put_bytes(out, row->subject);
    put_bytes(out, row->detail);
    return end_row(out);
}

static bool put_replacement(const ReplacementRow *row, void *out) {
    put_integer(out, row->step);
    put_bytes(out, row->network);
    put_integer(out, row->slot);
    put_integer(out, row->removed);
    put_integer(out, row->added);
    put_real(out, row->utility);
    put_integer(out, row->age);
    return end_row(out);
}

static Error error;

static void must(Status status) {
    if (status != STATUS_OK) { /* an assertion that holds costs a system call */
        ck_abort_msg("%s", error.detail);
    }
}

static Buffer *fresh(Fixture *fixture) {
    buffer_reset(&fixture->text);
    return &fixture->text;
}

static const char *shown(Fixture *fixture, Status status) {
    must(status);
    buffer_add_byte(&fixture->text, '\0');
    return fixture->text.data;
}

#define SHOW(read, ...) shown(fixture, read(fixture->store, __VA_ARGS__, fresh(fixture), &error))

const char *show_learners(Fixture *fixture, const char *name) {
    return SHOW(store_read_learners, slice_of(name), put_learner);
}

const char *show_journal(Fixture *fixture, uint64_t learner, uint64_t seq) {
    return SHOW(store_read_journal, learner, seq, put_journal_row);
}

const char *show_kept(Fixture *fixture, uint64_t learner, uint64_t seq) {
    return SHOW(store_read_kept, learner, seq, put_journal_row);
}

const char *show_checkpoint(Fixture *fixture, uint64_t learner, uint64_t id) {
    return SHOW(store_read_checkpoint, learner, id, put_checkpoint);
}

const char *show_checkpoints(Fixture *fixture, uint64_t learner) {
    return SHOW(store_list_checkpoints, learner, put_listed);
}

const char *show_pending(Fixture *fixture, uint64_t learner, const char *id) {
    return SHOW(store_read_pending, learner, slice_of(id), put_pending);
}

const char *show_pending_in(Fixture *fixture, uint64_t learner, PendingRange range) {
    return SHOW(store_scan_pending, learner, range, put_pending);
}

const char *show_replies(Fixture *fixture, uint64_t learner, const char *key) {
    return SHOW(store_read_replies, learner, slice_of(key), put_reply);
}

const char *show_restores(Fixture *fixture, uint64_t learner) {
    return SHOW(store_read_restores, learner, put_restore);
}

const char *show_traces(Fixture *fixture, uint64_t learner, SampleRange range) {
    return SHOW(store_read_traces, learner, range, put_trace);
}

const char *show_history(Fixture *fixture, uint64_t learner, SampleRange range) {
    return SHOW(store_read_history, learner, range, put_history);
}

const char *show_replacements(Fixture *fixture, uint64_t learner, SampleRange range) {
    return SHOW(store_read_replacements, learner, range, put_replacement);
}

const char *show_notices(Fixture *fixture, uint64_t after) {
    return SHOW(store_read_all_notices, after, put_notice);
}

typedef struct {
    Fixture *fixture;
    uint64_t learner;
} Whose;

static void put_samples(const Whose *whose, uint64_t checkpoint) {
    Store *store = whose->fixture->store;
    Buffer *out = &whose->fixture->text;
    must(store_read_replacements(store, whose->learner, SAMPLES_OF(checkpoint), put_replacement,
                                 out, &error));
    must(store_read_traces(store, whose->learner, SAMPLES_OF(checkpoint), put_trace, out, &error));
    must(store_read_history(store, whose->learner, SAMPLES_OF(checkpoint), put_history, out,
                            &error));
}

static bool put_checkpoint_and_samples(const CheckpointRow *row, void *context) {
    const Whose *whose = context;
    put_checkpoint(row, &whose->fixture->text);
    put_samples(whose, row->id);
    return true;
}

const char *show_rows(Fixture *fixture, uint64_t learner) {
    Store *store = fixture->store;
    Buffer *out = fresh(fixture);
    Whose whose = {fixture, learner};
    must(store_read_journal(store, learner, 0, put_journal_row, out, &error));
    must(store_list_checkpoints(store, learner, put_checkpoint_and_samples, &whose, &error));
    must(store_read_pending(store, learner, (Slice){0}, put_pending, out, &error));
    must(store_read_replies(store, learner, (Slice){0}, put_reply, out, &error));
    must(store_read_notices(store, learner, 0, put_notice, out, &error));
    put_samples(&whose, 0);
    return shown(fixture, store_read_restores(store, learner, put_restore, out, &error));
}

uint64_t last_learner_id(Fixture *fixture) {
    uint64_t id;
    must(store_last_learner_id(fixture->store, &id, &error));
    return id;
}

uint64_t base_before(Fixture *fixture, uint64_t learner, uint64_t before) {
    uint64_t id;
    must(store_find_base(fixture->store, learner, before, &id, &error));
    return id;
}

uint64_t pending_count(Fixture *fixture, uint64_t learner) {
    uint64_t count;
    must(store_count_pending(fixture->store, learner, &count, &error));
    return count;
}
