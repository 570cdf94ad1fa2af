#include "store/fixture.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/shared.h"
#include "store/sqlite/sqlite.h"

void fixture_prepare(Fixture *fixture, StoreKind kind) {
    *fixture = (Fixture){.kind = kind, .folder = "/tmp/coppice-store-XXXXXX"};
    if (kind == KIND_MEMORY) {
        fixture->disk = memory_disk_create();
        ck_assert_ptr_nonnull(fixture->disk);
    } else if (kind == KIND_POSTGRES) {
        shared_prepare(fixture);
    } else {
        ck_assert_ptr_nonnull(mkdtemp(fixture->folder));
        snprintf(fixture->path, sizeof fixture->path, "%s/db", fixture->folder);
    }
}

void fixture_close(Fixture *fixture) {
    if (fixture->store && fixture->kind == KIND_POSTGRES) {
        shared_leave(fixture);
    }
    if (fixture->store) {
        store_close(fixture->store);
        fixture->store = NULL;
    }
}

void fixture_reopen(Fixture *fixture) {
    fixture_close(fixture);
    Error error;
    Status status =
        fixture->kind == KIND_POSTGRES ? shared_open(fixture, &error)
        : fixture->kind == KIND_MEMORY
            ? store_open_memory(fixture->disk, fixture->faults, &fixture->store, &error)
            : store_open_sqlite(fixture->path, fixture->flush_commits, &fixture->store, &error);
    ck_assert_msg(status == STATUS_OK, "%s", error.detail);
}

void fixture_open(Fixture *fixture, StoreKind kind) {
    fixture_prepare(fixture, kind);
    fixture_reopen(fixture);
}

void fixture_finish(Fixture *fixture) {
    static const char *const SUFFIXES[] = {"", "-wal", "-shm", ".lock"};
    fixture_close(fixture);
    memory_disk_destroy(fixture->disk);
    buffer_finish(&fixture->text);
    if (fixture->kind == KIND_SQLITE) {
        for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++) {
            char name[sizeof fixture->path + 16];
            snprintf(name, sizeof name, "%s%s", fixture->path, SUFFIXES[i]);
            unlink(name);
        }
        rmdir(fixture->folder);
    }
}

static void note_outcome(Change *change, CommitOutcome outcome, const Error *error) {
    static atomic_uint turns;
    Sent *sent = (Sent *)change;
    sent->turn = ++turns;
    sent->outcome = outcome;
    sent->error = error ? *error : (Error){0};
    change_finish(change);
    change->channel->queued--;
}

Change *fixture_begin(Fixture *fixture, Sent *sent, uint64_t learner, const char *entry) {
    *sent = (Sent){.change = {&fixture->channels[learner], learner, .epoch = fixture->epoch,
                              .finished = note_outcome}};
    if (entry) {
        sent->change.entry = slice_of(entry);
        sent->change.seq = ++fixture->seqs[learner];
        sent->change.step = 10 * sent->change.seq;
    }
    return &sent->change;
}

void fixture_submit(Fixture *fixture, Sent *sent) {
    sent->change.channel->queued++;
    store_submit(fixture->store, &sent->change);
}

void fixture_settle(Fixture *fixture) {
    for (size_t i = 0; i < FIXTURE_LEARNERS; i++) {
        store_settle(fixture->store, &fixture->channels[i], MARK_ALL);
    }
}

CommitOutcome fixture_commit(Fixture *fixture, Sent *sent) {
    fixture_submit(fixture, sent);
    store_settle(fixture->store, sent->change.channel, MARK_ALL);
    sent->change.channel->failed = false;
    return sent->outcome;
}

static void must_commit(Fixture *fixture, Sent *sent) {
    ck_assert_msg(fixture_commit(fixture, sent) == COMMIT_DONE, "%s", sent->error.detail);
}

void fixture_write(Fixture *fixture, uint64_t learner, Write write) {
    Sent sent;
    change_add(fixture_begin(fixture, &sent, learner, NULL), &write);
    sent.change.frees = write.kind == WRITE_DELETE_LEARNER || write.kind == WRITE_DROP_CHECKPOINT;
    must_commit(fixture, &sent);
}

void fixture_append(Fixture *fixture, uint64_t learner, const char *entry) {
    Sent sent;
    fixture_begin(fixture, &sent, learner, entry);
    must_commit(fixture, &sent);
}

void fixture_delete(Fixture *fixture, uint64_t learner) {
    fixture_write(fixture, learner, (Write){.kind = WRITE_DELETE_LEARNER});
}

void fixture_fill(Fixture *fixture, uint64_t learner, unsigned count, size_t bytes) {
    Sent sent;
    Change *change = fixture_begin(fixture, &sent, learner, "fill");
    for (unsigned i = 1; i <= count; i++) {
        char name[16];
        snprintf(name, sizeof name, "n%u", i);
        Write pending = pending_of(name, filler(bytes)),
              reply = reply_of(name, i, 0, filler(bytes));
        change_add(change, &pending);
        change_add(change, &reply);
        add_sample(change, i, filler(bytes));
    }
    must_commit(fixture, &sent);
}

unsigned fixture_tidy(Fixture *fixture, double now, double forget_before) {
    unsigned steps = 1;
    while (store_tidy(fixture->store, now, forget_before) && steps < 100000) {
        steps++;
    }
    ck_assert_uint_lt(steps, 100000);
    return steps;
}

Write learner_named(const char *name) {
    return (Write){WRITE_LEARNER, .learner = {.name = slice_of(name),
                                              .task = slice_of("regression"),
                                              .algorithm = slice_of("rules"),
                                              .revision = 2,
                                              .due = 5}};
}

Write checkpoint_of(uint64_t id, CheckpointKind kind, Slice state) {
    return (Write){WRITE_CHECKPOINT,
                   .checkpoint = {id, kind, slice_of("label"), 7, 1.5, 3, 99, .state = state}};
}

Write pending_of(const char *id, Slice body) {
    return (Write){WRITE_PENDING, .pending = {slice_of(id), 2.5, .body = body}};
}

Write reply_of(const char *key, double time, uint64_t seq, Slice body) {
    return (Write){WRITE_REPLY,
                   .reply = {slice_of(key), time, UINT64_MAX, 201, true, body, seq, 0}};
}

void add_sample(Change *change, uint64_t ordinal, Slice features) {
    Write history = {WRITE_HISTORY, .history = {ordinal, 10 * ordinal, .time = 1}};
    for (size_t i = 0; i < HISTORY_SUMS; i++) {
        history.history.sums[i] = (double)ordinal;
    }
    change_add(change, &history);
    change_add(change, &(Write){WRITE_TRACE, .trace = {ordinal, 10 * ordinal, 1, features}});
}

Slice filler(size_t bytes) {
    static char letters[32 << 20];
    static size_t filled;
    for (; filled < bytes; filled++) {
        letters[filled] = (char)('a' + filled % 26);
    }
    return (Slice){letters, bytes};
}
