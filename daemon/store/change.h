/* All that one call writes, gathered in memory and then committed whole or not at all. */
#ifndef COPPICE_STORE_CHANGE_H
#define COPPICE_STORE_CHANGE_H

#include "base/error.h"
#include "store/rows.h"

/* Each is listed with the member of Write that it reads. */
typedef enum {
    WRITE_LEARNER,   /* learner */
    WRITE_STATUS,    /* learner: `frozen`, `due`, `behind_since` and `upkeep` */
    WRITE_ALGORITHM, /* learner: `algorithm` and `revision` */
    /* Its name is free at once. Its rows go in bounded steps: the first now, the rest in
     * store_tidy. */
    WRITE_DELETE_LEARNER,
    /* checkpoint. One that is not automatic keeps a copy of the live samples. */
    WRITE_CHECKPOINT,
    WRITE_DROP_CHECKPOINT,  /* number: its id. Its samples go with it. */
    WRITE_TRIM_CHECKPOINTS, /* trimming: only the newest of a kind stay */
    WRITE_TRUNCATE,         /* truncation */
    WRITE_PENDING,          /* pending. It becomes the newest, and replaces one of the same id. */
    WRITE_LABEL_PENDING,    /* pending: `id`, `body` and `labelled`. It keeps its time and place. */
    WRITE_DROP_PENDING,     /* pending: `id` */
    /* reply. It replaces one of the same key, and the oldest go beyond KEPT_REPLY_BYTES. */
    WRITE_REPLY,
    WRITE_LASTING_REPLY, /* the same, kept under NO_LEARNER so that it outlives a learner */
    WRITE_DROP_REPLIES,  /* span: those whose `seq` is in it */
    WRITE_RESTORE,       /* restore */
    WRITE_TRACE,         /* trace, among the live samples. It replaces one of the same ordinal. */
    WRITE_HISTORY,       /* history, likewise */
    /* thinning. The sums of a history row that goes join the next row that stays. */
    WRITE_THIN_SAMPLES,
    WRITE_REWIND_SAMPLES,  /* number: the live samples after this ordinal go */
    WRITE_RESTORE_SAMPLES, /* number: this checkpoint's samples replace the live ones */
    WRITE_NOTICE,          /* notice. The oldest go beyond KEPT_NOTICES. */
    WRITE_LASTING_NOTICE,  /* the same, kept under NO_LEARNER */
    /* replacement. It becomes the newest. Checkpoints keep and restore these with the samples. */
    WRITE_REPLACEMENT,
    WRITE_TRIM_REPLACEMENTS,   /* number: how many of the newest stay */
    WRITE_REWIND_REPLACEMENTS, /* number: those after this step go */
    WRITE_EDIT_KEPT,           /* edit: of a journal row that a truncation has kept */
    WRITE_EDIT_NOTICE,         /* notice: the `subject` and `detail` of the one with this `id` */
    WRITE_DROP_REPLY,          /* reply: `key`, and `place` or 0 */
    WRITE_SCRUB, /* asks for what store_scrub does, which then goes on even after a crash */
    WRITE_PART,  /* part, of a checkpoint that is yet to be written. It replaces one of its ordinal.
                  */
    WRITE_DROP_PARTS, /* number: those of checkpoints with higher ids, which were cut short */
    WRITE_KIND_COUNT
} WriteKind;

enum { NO_LEARNER = 0, KEPT_NOTICES = 1000 };

typedef struct {
    WriteKind kind;
    union {
        uint64_t number;
        LearnerRow learner;
        CheckpointRow checkpoint;
        PartRow part;
        PendingRow pending;
        ReplyRow reply;
        RestoreRow restore;
        TraceRow trace;
        HistoryRow history;
        NoticeRow notice;
        ReplacementRow replacement;
        struct {
            uint64_t after, up_to;
        } span;
        struct {
            CheckpointKind kind;
            uint64_t kept;
        } trimming;
        struct {
            uint64_t seq;
            uint32_t checksum;
            Slice edits; /* see row_find_edits */
        } edit;
        /* Drops every automatic checkpoint but `kept`, and the journal up to `seq`. Its rows after
         * the oldest history checkpoint are kept apart. */
        struct {
            uint64_t kept, seq;
            uint64_t unreadable; /* an automatic checkpoint to pass over for good, or 0 */
        } truncation;
        /* Of the live samples with ordinals in (after, up_to], only multiples of `stride` stay. */
        struct {
            uint64_t after, up_to, stride;
        } thinning;
    };
} Write;

/* One name's changes commit in order. After one that is not done, the store sets `failed` and
 * refuses the rest, until the owner has waited for them and cleared it. */
typedef struct {
    atomic_uint queued; /* the owner counts up before store_submit, and down in `finished` */
    atomic_bool failed;
    Status cause; /* the store's own */
} Channel;

typedef enum {
    COMMIT_DONE,    /* all of it is durable */
    COMMIT_REFUSED, /* none of it is, or ever will be */
    COMMIT_UNKNOWN, /* all or none of it is; only reading again can tell */
} CommitOutcome;

/* Stands for every mark. */
#define MARK_ALL UINT64_MAX

typedef struct Change Change;

/* A zeroed Change is empty. From store_submit until `finished`, it belongs to the store. */
struct Change {
    Channel *channel;
    uint64_t learner;   /* whose rows it writes */
    Buffer writes;      /* applied in order, before the entry is added */
    Slice entry;        /* for the journal; may be empty. The owner keeps its bytes alive. */
    uint64_t seq, step; /* of the entry */
    bool heavy;         /* may take long, whatever its size */
    bool frees;         /* it makes room, so it may spend what a store keeps back for a full disk */
    uint32_t slot;      /* a shared store refuses it unless this slot is still the node's, */
    uint64_t epoch;     /* at this epoch */
    uint64_t marks[2];  /* hashes of the keys and ids that it writes, for store_settle */
    /* Called on any thread, in the order of submission. `error` is NULL if it is done. An empty
     * change is done unless its channel has failed. */
    void (*finished)(Change *change, CommitOutcome outcome, const Error *error);
    /* The store's own. */
    Change *next;   /* in its transaction */
    Change *behind; /* in the queue */
    CommitOutcome outcome;
};

void change_finish(Change *change);
void change_reset(Change *change);

/* Copies the write's bytes. If memory runs out it sets writes.failed. */
void change_add(Change *change, const Write *write);

/* for (Codec at = change_start(change); change_next(&at, &write);) */
Codec change_start(const Change *change);
bool change_next(Codec *at, Write *write);

void change_mark(Change *change, uint64_t mark);
bool change_has_mark(const Change *change, uint64_t mark);

static inline bool change_is_empty(const Change *change) {
    return change->writes.size == 0 && change->entry.size == 0;
}

#endif
