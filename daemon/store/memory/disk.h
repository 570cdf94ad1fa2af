/* The rows of the memory store: sorted tables whose changes can be taken back. */
#ifndef COPPICE_STORE_MEMORY_DISK_H
#define COPPICE_STORE_MEMORY_DISK_H

#include <pthread.h>

#include "store/backend.h"
#include "store/memory/memory.h"

/* Each is listed with what its rows are ordered by, after their learner. */
typedef enum {
    TABLE_JOURNAL,      /* arrival */
    TABLE_KEPT,         /* seq */
    TABLE_PENDING,      /* arrival */
    TABLE_REPLIES,      /* a running total of bytes */
    TABLE_RESTORES,     /* seq */
    TABLE_TRACES,       /* checkpoint and ordinal */
    TABLE_HISTORY,      /* checkpoint and ordinal */
    TABLE_REPLACEMENTS, /* checkpoint and arrival */
    TABLE_NOTICES,      /* id */
    TABLE_PARTS,        /* checkpoint and ordinal */
    TABLE_CHECKPOINTS,  /* id */
    TABLE_UNREADABLE,   /* checkpoint id */
    TABLE_DELETED,      /* the learners that still have rows in the tables above */
    TABLE_LEARNERS,
    TABLE_COUNT
} Table;

typedef struct {
    uint64_t learner, checkpoint, order;
} RowKey;

/* A row in a table never changes, so a read needs no lock once it has picked its rows. */
typedef struct Row {
    RowKey key;
    union {
        LearnerRow learner;
        struct {
            JournalRow journal;
            uint64_t step;
        };
        CheckpointRow checkpoint;
        PartRow part;
        PendingRow pending;
        ReplyRow reply;
        RestoreRow restore;
        TraceRow trace;
        HistoryRow history;
        NoticeRow notice;
        ReplacementRow replacement;
    };
    struct Row *next_removed;
} Row;

struct MemoryDisk {
    pthread_mutex_t lock;       /* guards the rest */
    Buffer tables[TABLE_COUNT]; /* each an array of pointers to rows */
    Buffer undo;                /* what the open transaction has done */
    Row *removed;               /* kept until no read is under way */
    unsigned readers;
    uint64_t last_notice, last_kept_notice; /* ids: in the open transaction, and before it */
};

/* Places in a table, from `start` to before `end`. */
typedef struct {
    size_t start, end;
} Span;

enum { DISK_OK, DISK_NO_MEMORY, DISK_REFUSED };

Row *disk_row(const MemoryDisk *disk, Table table, size_t place);
Span disk_all(const MemoryDisk *disk, Table table);
/* The rows from key `low` to `high`, inclusive. */
Span disk_between(const MemoryDisk *disk, Table table, RowKey low, RowKey high);
/* A learner's rows; of its samples, those under this checkpoint. Elsewhere that is 0. */
Span disk_span(const MemoryDisk *disk, Table table, uint64_t learner, uint64_t checkpoint);
/* These give NULL if there is none. */
Row *disk_find(const MemoryDisk *disk, Table table, RowKey key);
Row *disk_last(const MemoryDisk *disk, Table table, uint64_t learner);
/* The name of a learner, the id of a pending row, or the key of a reply. */
Slice disk_name_of(Table table, const Row *row);
/* Whether a checkpoint is automatic, and not passed over. */
bool disk_is_base(const MemoryDisk *disk, const Row *checkpoint);

/* Copies the row and its bytes. It replaces one of the same key. */
int disk_put(MemoryDisk *disk, Table table, const Row *row);
int disk_remove(MemoryDisk *disk, Table table, size_t place);
/* Keeps or takes back all that was put and removed since the last call. */
void disk_conclude(MemoryDisk *disk, bool keep);

/* writes.c, with the lock held. */
int disk_write(void *disk, uint64_t learner, const Write *write);
int disk_append(void *disk, uint64_t learner, const JournalRow *row, uint64_t step);
/* Each does one bounded step. */
int disk_purge(MemoryDisk *disk, uint64_t learner);
int disk_forget(MemoryDisk *disk, double before, bool *more);

/* reads.c, without it. */
Status disk_read(MemoryDisk *disk, const Query *query, Error *error);

#endif
