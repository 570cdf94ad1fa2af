/* Everything that can be asked of the database. Each statement concerns one learner, and takes the
 * arguments listed beside it; a read gives the columns after the arrow. */
#ifndef COPPICE_STORE_STATEMENTS_H
#define COPPICE_STORE_STATEMENTS_H

#include <stdint.h>

#include "base/slice.h"

typedef enum {
    READ_LEARNERS,    /* (all) -> id, name, task, algorithm, frozen, due, checkpoints, seq, step */
    READ_JOURNAL,     /* after seq -> seq, entries, checksum, body */
    READ_JOURNAL_END, /* (all) -> the position of the mark, and of the last row */
    READ_BASE,        /* before id -> id: the newest automatic checkpoint */
    READ_CHECKPOINT,  /* id -> kind, seq, checksum, state */
    READ_CHECKPOINTS, /* id, or 0 for all -> id, kind, label, step, time, bytes */
    READ_PENDING,     /* id -> body */
    READ_ALL_PENDING, /* after ordinal -> id, time, body, ordinal */
    READ_PENDING_COUNT,
    READ_REPLY,         /* key, not before time -> fingerprint, status, lines, body */
    READ_REPLIES,       /* -> key, time, fingerprint, status, lines, body */
    READ_TRACES,        /* checkpoint, from step, to step -> ordinal, step, time, features */
    READ_HISTORY,       /* checkpoint, from step, to step -> ordinal, step, time, count, six sums */
    READ_HISTORY_TOTAL, /* up to ordinal -> last ordinal, count, six sums */

    WRITE_LEARNER,        /* name, task, algorithm, frozen, due */
    WRITE_LEARNER_STATUS, /* frozen, due */
    WRITE_JOURNAL,        /* position, seq, entries, step, checksum, body */
    WRITE_CHECKPOINT,     /* id, kind, label, step, time, seq, checksum, state */
    WRITE_UNREADABLE,     /* checkpoint id */
    WRITE_PENDING,        /* id, time, body */
    WRITE_REPLY,          /* key, time, fingerprint, status, lines, body */
    WRITE_TRACE,          /* ordinal, step, time, features */
    WRITE_HISTORY,        /* ordinal, step, time, count, six sums */
    WRITE_PROBE,          /* position: a journal row, to see whether the disk takes it */
    DELETE_LEARNER,
    DELETE_JOURNAL,        /* up to seq */
    DELETE_JOURNAL_INDEX,  /* up to seq; it must follow DELETE_JOURNAL */
    DELETE_CHECKPOINT,     /* id */
    DELETE_BASES,          /* all automatic checkpoints but this id */
    DELETE_OLD_UNDOS,      /* how many to keep */
    DELETE_PENDING,        /* id */
    DELETE_EXCESS_REPLIES, /* bytes to keep */
    DELETE_OLD_REPLIES,    /* (all) before time */
    DELETE_TRACES,         /* after ordinal */
    DELETE_HISTORY,        /* after ordinal */
    RESTORE_TRACES,        /* checkpoint */
    RESTORE_HISTORY,       /* checkpoint */
    /* after ordinal, up to ordinal, stride: only multiples of the stride stay. FOLD_HISTORY first
     * adds the sums of the rows that will go to the next one that stays. */
    FOLD_HISTORY,
    THIN_HISTORY,
    THIN_TRACES,
    MARK_JOURNAL, /* (all) position */

    /* These take no learner. */
    BEGIN_TRANSACTION,
    COMMIT_TRANSACTION,
    ROLL_BACK,
    INDEX_JOURNAL,
    HOLD_READ_LOCK,
    STATEMENT_COUNT
} Statement;

extern const char *const statement_sql[STATEMENT_COUNT];

typedef enum { ARG_END, ARG_INTEGER, ARG_REAL, ARG_TEXT, ARG_BLOB, ARG_KIND_COUNT } ArgKind;

typedef struct {
    ArgKind kind;
    union {
        uint64_t integer;
        double real;
        Slice bytes;
    };
} Arg;

enum { ARGS_MAX = 11 };

#define INTEGER(value) ((Arg){ARG_INTEGER, .integer = (uint64_t)(value)})
#define REAL(value) ((Arg){ARG_REAL, .real = (value)})
#define TEXT(slice) ((Arg){ARG_TEXT, .bytes = (slice)})
#define BLOB(slice) ((Arg){ARG_BLOB, .bytes = (slice)})
#define ARGS(...) ((const Arg[]){__VA_ARGS__, {.kind = ARG_END}})
#define NO_ARGS ((const Arg[]){{.kind = ARG_END}})

#endif
