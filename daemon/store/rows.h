/* What a store keeps, as typed rows. A row borrows its bytes. Times are Unix seconds. */
#ifndef COPPICE_STORE_ROWS_H
#define COPPICE_STORE_ROWS_H

#include "base/codec.h"

/* What is needed to list a learner, and to wake it in time, without loading it. */
typedef struct {
    uint64_t id; /* ties its other rows to it */
    Slice name, task, algorithm;
    uint32_t revision;
    bool frozen;
    double due;          /* no id or episode expires before this */
    double behind_since; /* when the clock was found behind its oldest id or episode; else 0 */
    double upkeep;       /* when it next needs a checkpoint taken or dropped by time; 0 for never */
    /* The store works these out. */
    uint64_t last_checkpoint; /* the last id given out */
    uint64_t seq, step;       /* of its last journal entry */
} LearnerRow;

/* A run of consecutive journal entries, end to end. */
typedef struct {
    uint64_t seq; /* of the last */
    uint64_t entries;
    uint32_t checksum; /* row_checksum(seq, body), as it was written */
    Slice body;
} JournalRow;

/* The journal is kept back to the oldest CHECKPOINT_HISTORY. */
typedef enum {
    CHECKPOINT_AUTO,
    CHECKPOINT_USER,
    CHECKPOINT_UNDO,
    CHECKPOINT_HISTORY,
    CHECKPOINT_SCHEDULED,
    CHECKPOINT_KIND_COUNT
} CheckpointKind;

/* The stored names, then NULL. */
extern const char *const checkpoint_kind_names[];

typedef struct {
    uint64_t id;
    CheckpointKind kind;
    Slice label;
    uint64_t step;
    double time;
    uint64_t seq; /* of the last journal entry that it reflects */
    uint32_t checksum;
    Slice state;
    uint64_t bytes; /* the store works it out: the size of its parts and `state` */
    uint64_t parts; /* in a write: how many come before `state` */
} CheckpointRow;

typedef struct {
    uint64_t checkpoint, ordinal; /* which counts from 0 */
    Slice bytes;
    bool twice; /* in a write: the checkpoint with the next id gets it too */
} PartRow;

/* An id that waits for its label. */
typedef struct {
    Slice id;
    double time;
    Slice body;
    bool labelled;  /* the body holds a label */
    uint64_t place; /* the store works it out: from 1, and higher for a newer id */
} PendingRow;

/* The ids beyond a place. */
typedef struct {
    uint64_t after;
    bool labelled; /* only those that are */
} PendingRange;

/* The reply to a call that had an Idempotency-Key. */
typedef struct {
    Slice key;
    double time;
    uint64_t fingerprint;
    uint32_t status;
    bool lines;
    Slice body;
    uint64_t seq; /* of the journal entry that a restore could undo; 0 if there is none */
    /* The store works it out: that of the learner's newest reply, plus this one's weight. A write
     * spares the store a search by giving that of the reply which it replaces, or NO_PLACE if there
     * is none; 0 says that it does not know. */
    uint64_t place;
} ReplyRow;

#define NO_PLACE UINT64_MAX

/* A reply weighs at least the second, so the first limits both their number and their size. */
enum { KEPT_REPLY_BYTES = 64 << 20, LEAST_REPLY_BYTES = 512 };

static inline uint64_t reply_row_weight(const ReplyRow *row) {
    return row->body.size > LEAST_REPLY_BYTES ? row->body.size : LEAST_REPLY_BYTES;
}

/* Journal entry `seq` took the learner back to what it was at entry `to_seq`. */
typedef struct {
    uint64_t seq, to_seq;
    double time;
} RestoreRow;

/* Samples are numbered from 1 by `ordinal`. Each has a row of both kinds. */
typedef struct {
    uint64_t ordinal, step;
    double time;
    Slice features; /* see store/trace_text.h */
} TraceRow;

enum { HISTORY_SUMS = 9, USUAL_HISTORY_SUMS = 7 };

typedef struct {
    uint64_t ordinal, step;
    double time;
    /* Over the interval since the row before: the count, then a score and a loss for the model, the
     * prior and the last label. Only a choice has the last two: see engine/earnings.h. */
    double sums[HISTORY_SUMS];
} HistoryRow;

/* What the API calls an event. */
typedef struct {
    uint64_t id; /* the store gives it; it rises in order of commit, over all learners */
    Slice name;  /* of the learner */
    double time;
    uint64_t step;
    Slice kind, subject, detail;
} NoticeRow;

/* A feature that gave up its slot. */
typedef struct {
    uint64_t step;
    Slice network;
    uint64_t slot, removed, added; /* `added` is 0 if the slot was left empty */
    double utility;
    uint64_t age;
} ReplacementRow;

/* The samples from step `from` to `to`, inclusive, that are kept under a checkpoint. */
typedef struct {
    uint64_t checkpoint; /* 0 for the live ones */
    uint64_t from, to;
} SampleRange;

/* Snapshots hold the first four, so their bytes are fixed: see docs/storage.md. A reply's `seq` and
 * `place` are left out, as are an id's `labelled` and `place`. A read checks types, not meaning. */
void history_row_codec(HistoryRow *row, Codec *codec);
void trace_row_codec(TraceRow *row, Codec *codec);
void pending_row_codec(PendingRow *row, Codec *codec);
void reply_row_codec(ReplyRow *row, Codec *codec);
void checkpoint_row_codec(CheckpointRow *row, Codec *codec);

/* history_row_codec has only the usual sums, and this has all. */
void history_row_whole_codec(HistoryRow *row, Codec *codec);

/* Snapshots hold these two as well, without a notice's `id` and `name`. The last has those too. */
void replacement_row_codec(ReplacementRow *row, Codec *codec);
void notice_row_codec(NoticeRow *row, Codec *codec);
void notice_row_listing_codec(NoticeRow *row, Codec *codec);

/* Ties the bytes of a journal row or checkpoint to their place in the learner's history. */
uint32_t row_checksum(uint64_t seq, Slice bytes);

/* Lists the runs of bytes in which `after` differs from `before`, which is as long. It is brief if
 * most of them have become zeros. */
void row_find_edits(Slice before, Slice after, Buffer *edits);

typedef struct {
    uint64_t start, length, byte;
} RowEdit;

/* for (Codec at = codec_reader(edits); row_next_edit(&at, &edit);) */
bool row_next_edit(Codec *at, RowEdit *edit);
/* False if they do not fit the row. */
bool row_apply_edits(Slice edits, char *bytes, size_t size);

#endif
