/* What a kind of store must do. The queue, the grouping of commits and the taking of turns are
 * shared, and stand above this. Private to store/. */
#ifndef COPPICE_STORE_BACKEND_H
#define COPPICE_STORE_BACKEND_H

#include "store/membership.h"

enum { BRIEF_BYTES = 128 * 1024 /* a serving thread commits no more than this itself */ };

/* One for each read of store.h, with the members of Query that it uses besides `learner`. */
typedef enum {
    QUERY_LEARNERS,        /* key, number: 1 for any order, each_learner */
    QUERY_LAST_LEARNER_ID, /* answer */
    QUERY_JOURNAL,         /* number, each_journal_row */
    QUERY_KEPT,            /* likewise */
    QUERY_BASE,            /* number, answer */
    QUERY_CHECKPOINT,      /* number, each_checkpoint */
    QUERY_CHECKPOINTS,     /* each_checkpoint */
    QUERY_PARTS,           /* number, each_part */
    QUERY_PENDING,         /* key, each_pending */
    QUERY_PENDING_AFTER,   /* number, each_pending */
    QUERY_LABELLED_AFTER,  /* number, each_pending */
    QUERY_PENDING_COUNT,   /* answer */
    QUERY_REPLIES,         /* key, number: its place or 0, each_reply */
    QUERY_REPLY_KEYS,      /* each_reply */
    QUERY_RESTORES,        /* each_restore */
    QUERY_TRACES,          /* range, each_trace */
    QUERY_HISTORY,         /* range, each_history */
    QUERY_NOTICES,         /* number, each_notice */
    QUERY_ALL_NOTICES,     /* likewise */
    QUERY_REPLACEMENTS,    /* range, each_replacement */
} QueryKind;

typedef struct {
    QueryKind kind;
    uint64_t learner, number;
    Slice key;
    SampleRange range;
    union {
        uint64_t *answer; /* starts at 0 */
        LearnerVisitor *each_learner;
        JournalVisitor *each_journal_row;
        CheckpointVisitor *each_checkpoint;
        PartVisitor *each_part;
        PendingVisitor *each_pending;
        ReplyVisitor *each_reply;
        RestoreVisitor *each_restore;
        TraceVisitor *each_trace;
        HistoryVisitor *each_history;
        NoticeVisitor *each_notice;
        ReplacementVisitor *each_replacement;
    };
    void *context;
} Query;

typedef struct Backend Backend;

/* The reads are called from any thread at any time; the others from one thread at a time. */
typedef struct {
    Status (*read)(Backend *backend, const Query *query, Error *error);
    /* As QUERY_PENDING for each id, where one query is far cheaper than many. May be NULL. */
    Status (*read_named)(Backend *backend, const Query *query, const Slice *ids, size_t count,
                         Error *error);
    /* Writes a list of changes, none of them empty, as one transaction. Unless it is done, `error`
     * is worded as for a refusal. */
    CommitOutcome (*commit)(Backend *backend, const Change *changes, Error *error);
    /* Tries a small write that changes no row. */
    Status (*probe)(Backend *backend, Error *error);
    /* Has `tidy` start on the replies and restores from before this time. */
    void (*forget)(Backend *backend, double before);
    /* One bounded step, while `untidy`. It returns false if it failed, and should wait a while. */
    bool (*tidy)(Backend *backend);
    /* Slow work of its own, while `needs_upkeep`. May be NULL. */
    void (*upkeep)(Backend *backend);
    /* Lets go of what it holds between commits. It must be quick. May be NULL. */
    void (*rest)(Backend *backend);
    void (*close)(Backend *backend);
} BackendOperations;

/* The first member of a backend's own state. */
struct Backend {
    const BackendOperations *operations;
    Membership *membership; /* NULL unless several daemons share it */
    bool threadless;        /* whoever flushes commits, however long it takes */
    bool slow_commits; /* each waits for a device or a server, so only the store's thread commits */
    bool quiet;        /* its failures are staged by a test, and are not logged */
    bool leaves_traces; /* of deleted rows, until `tidy` has scrubbed it */
    /* Any operation but a read may change these. */
    bool untidy, needs_upkeep;
    uint64_t scrubs_asked, scrubs_done;
};

/* Takes the backend, and closes it on failure. */
Status store_start(Backend *backend, Store **store, Error *error);

#endif
