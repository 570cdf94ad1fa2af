/* A store of any kind that a test can write to, reopen, and read back as text. */
#ifndef COPPICE_TESTS_STORE_FIXTURE_H
#define COPPICE_TESTS_STORE_FIXTURE_H

#include "store/memory/memory.h"

typedef enum { KIND_SQLITE, KIND_MEMORY, KIND_POSTGRES, KIND_COUNT } StoreKind;

enum { FIXTURE_LEARNERS = 8 /* ids are below this */ };

typedef struct {
    StoreKind kind;
    Store *store;
    char folder[64], path[96];
    bool flush_commits;
    char uri[256];
    const char *url;
    uint64_t epoch;
    MemoryDisk *disk;
    MemoryFaults faults;
    Channel channels[FIXTURE_LEARNERS];
    uint64_t seqs[FIXTURE_LEARNERS];
    Buffer text;
} Fixture;

/* A change, and what became of it. */
typedef struct {
    Change change;
    unsigned turn; /* among all that have finished, from 1 */
    CommitOutcome outcome;
    Error error;
} Sent;

/* Makes a place for the store, and leaves it closed. */
void fixture_prepare(Fixture *fixture, StoreKind kind);
/* Closes the store if it is open, and opens it. */
void fixture_reopen(Fixture *fixture);
void fixture_open(Fixture *fixture, StoreKind kind);
void fixture_close(Fixture *fixture);
void fixture_finish(Fixture *fixture);

/* Starts an empty change. An entry, if given, is the learner's next; its step is ten times that. */
Change *fixture_begin(Fixture *fixture, Sent *sent, uint64_t learner, const char *entry);
void fixture_submit(Fixture *fixture, Sent *sent);
/* Waits for all that was submitted. */
void fixture_settle(Fixture *fixture);
/* Submits and waits, and clears the channel's failure. */
CommitOutcome fixture_commit(Fixture *fixture, Sent *sent);

/* Each must be done. */
void fixture_write(Fixture *fixture, uint64_t learner, Write write);
void fixture_append(Fixture *fixture, uint64_t learner, const char *entry);
void fixture_delete(Fixture *fixture, uint64_t learner);
/* Gives a learner so many ids, replies and samples, of this size each. */
void fixture_fill(Fixture *fixture, uint64_t learner, unsigned count, size_t bytes);
/* Tidies until nothing is left to do, and returns the number of steps. */
unsigned fixture_tidy(Fixture *fixture, double now, double forget_before);

Write learner_named(const char *name);
Write checkpoint_of(uint64_t id, CheckpointKind kind, Slice state);
Write pending_of(const char *id, Slice body);
Write reply_of(const char *key, double time, uint64_t seq, Slice body);
/* Adds a trace and a history row at step 10 * ordinal, whose sums are all `ordinal`. */
void add_sample(Change *change, uint64_t ordinal, Slice features);
/* Up to 32 MiB of filler. */
Slice filler(size_t bytes);

/* Each gives the rows of one read, with a semicolon after each, valid until the next call. */
const char *show_learners(Fixture *fixture, const char *name);
const char *show_journal(Fixture *fixture, uint64_t learner, uint64_t seq);
const char *show_kept(Fixture *fixture, uint64_t learner, uint64_t seq);
const char *show_checkpoint(Fixture *fixture, uint64_t learner, uint64_t id);
const char *show_checkpoints(Fixture *fixture, uint64_t learner);
const char *show_pending(Fixture *fixture, uint64_t learner, const char *id);
const char *show_pending_in(Fixture *fixture, uint64_t learner, PendingRange range);
const char *show_replies(Fixture *fixture, uint64_t learner, const char *key);
const char *show_restores(Fixture *fixture, uint64_t learner);
const char *show_traces(Fixture *fixture, uint64_t learner, SampleRange range);
const char *show_history(Fixture *fixture, uint64_t learner, SampleRange range);
const char *show_replacements(Fixture *fixture, uint64_t learner, SampleRange range);
/* Those of every learner. */
const char *show_notices(Fixture *fixture, uint64_t after);
/* All of a learner's rows but its own. */
const char *show_rows(Fixture *fixture, uint64_t learner);

uint64_t last_learner_id(Fixture *fixture);
uint64_t base_before(Fixture *fixture, uint64_t learner, uint64_t before);
uint64_t pending_count(Fixture *fixture, uint64_t learner);

#define SAMPLES_OF(checkpoint) ((SampleRange){checkpoint, 0, UINT64_MAX})

#endif
