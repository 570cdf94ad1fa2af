/* Shared by the files of store/sqlite/. */
#ifndef COPPICE_STORE_SQLITE_INTERNAL_H
#define COPPICE_STORE_SQLITE_INTERNAL_H

#include <pthread.h>

#include "store/backend.h"
#include "store/sqlite/database.h"
#include "store/sqlite/gather.h"
#include "store/sqlite/reserve.h"

/* The write-ahead log, and the room on the disk. */
typedef struct {
    Reserve reserve; /* in the lock file */
    uint64_t page_bytes;
    uint64_t base; /* what the reserve holds beyond the needs of the log's next copy */
    uint64_t lent; /* of that, what the log may use, since the database has free pages */
    int pages;     /* the log's length */
    int checked;   /* its length when the reserve was last seen to */
    int threshold; /* the length at which it is copied */
    bool cramped;  /* the reserve could not be filled */
} Space;

/* How far the removal of the rows of one deleted learner or checkpoint has come. */
typedef struct {
    uint64_t learner, checkpoint; /* which is 0 for the whole learner */
    size_t table;
    uint64_t passed; /* rows of this table that could not be deleted */
    bool damaged;    /* some rows of any table could not */
} Purge;

/* How far the search for old replies and restores has come. */
typedef struct {
    bool active;
    double before;
    size_t table;
    uint64_t rowid;
    uint64_t leap; /* the rowids passed over at the last damaged page */
} Forgetting;

/* How far the wiping of the files has come. */
typedef struct {
    uint64_t ticket;      /* the scrubs that had been asked for when it began; 0 between two */
    uint64_t next, pages; /* the first page that is left, and the last */
    uint64_t failed;      /* the ticket of one that could not be done, and is not tried again */
} Scrub;

/* The replies that are being added. */
typedef struct {
    uint64_t learner;
    uint64_t start; /* the place of the one before them */
    uint64_t place; /* of the last; 0 between two runs */
    bool unsure;    /* some may have the key of an older one */
} ReplyRun;

typedef struct {
    Backend backend;
    int lock_fd;

    /* For the thread whose turn it is. */
    Database *writer;
    Gatherer gatherer;
    Buffer scratch;
    uint64_t position;   /* the last one given to a journal row */
    uint64_t tail_bytes; /* what the rows that are not indexed cost to scan */
    bool index_failing;
    unsigned dropped_ids; /* by the changes being committed */
    bool wrote_part;      /* likewise */
    bool defer_purges;    /* a deletion is to leave all of the learner's other rows for later */
    bool littering;       /* freed pages are not being zeroed */
    ReplyRun replying;
    Space space;
    bool purging; /* a deleted learner or checkpoint may have rows left */
    Purge purge;
    Forgetting forgetting;
    Scrub scrub;
    unsigned caution; /* a step of either is halved this many times */

    pthread_mutex_t lock; /* guards the rest */
    Database *readers;    /* the idle ones */
    char path[];
} Sqlite;

/* Functions that return an int give SQLite's result code. */

/* reads.c */
Status sqlite_read(Backend *backend, const Query *query, Error *error);

/* writes.c */
int sqlite_write(void *sqlite, uint64_t learner, const Write *write);

/* replies.c */
int replies_add(Sqlite *sqlite, uint64_t learner, const ReplyRow *row);
/* Runs a statement that deletes replies, or their learner. */
int replies_drop(Sqlite *sqlite, uint64_t learner, Statement statement, const Arg *args);
/* Must come before the commit. */
int replies_end_run(Sqlite *sqlite);

/* commit.c */
typedef struct {
    int (*write)(Sqlite *sqlite, void *context); /* it may be run more than once */
    void *context;
    bool lone;  /* it is one statement, and so a transaction by itself */
    bool large; /* it may add more to the database than the reserve allows for */
    bool frees; /* it may spend the reserve */
} Transaction;

CommitOutcome commit_transaction(Sqlite *sqlite, const Transaction *transaction, Error *error);
CommitOutcome commit_changes(Backend *backend, const Change *changes, Error *error);
Status commit_probe(Backend *backend, Error *error);
/* Adds the journal's tail to its index, if it can. */
void commit_index(Sqlite *sqlite);
int commit_open(Sqlite *sqlite);

/* tidy.c */
/* Has the next step look for rows to purge. */
void tidy_look(Sqlite *sqlite);
/* The first step of a purge, inside the transaction that deletes the learner. */
int tidy_deleted(Sqlite *sqlite, uint64_t learner);
void tidy_forget(Backend *backend, double before);
bool tidy_step(Backend *backend);

/* scrub.c */
int scrub_open(Sqlite *sqlite);
bool scrub_is_wanted(const Sqlite *sqlite);
/* False if it is held up. */
bool scrub_step(Sqlite *sqlite);

/* space.c */
int space_open(Sqlite *sqlite);
/* Whether the reserve is, or can be made, enough to copy the log with the open transaction in it.
 */
bool space_covers(Sqlite *sqlite);
/* Follows each commit, and sets `needs_upkeep` when the log should be copied. */
void space_account(Sqlite *sqlite);
/* Follows a commit that deleted many rows, or wrote a part. With those pages in it, a log of the
 * usual length would keep every commit waiting too long for its copy. */
void space_copy_early(Sqlite *sqlite);
void space_copy_log(Backend *backend);
/* Copies all of the log, and cuts its file to nothing. False if a reader is in the way. */
bool space_empty_log(Sqlite *sqlite);
/* On a full disk: copies the log, and leaves it as much room as can be spared. */
void space_make_room(Sqlite *sqlite);

#endif
