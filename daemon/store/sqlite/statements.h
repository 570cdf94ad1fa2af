/* Everything that is asked of the database. A statement takes a learner, unless it is marked (all),
 * and then the arguments listed beside it; a read gives the columns after the arrow. */
#ifndef COPPICE_STORE_SQLITE_STATEMENTS_H
#define COPPICE_STORE_SQLITE_STATEMENTS_H

#include "store/args.h"

typedef enum {
    SELECT_LEARNERS,        /* (all) -> the members of LearnerRow */
    SCAN_LEARNERS,          /* (all) -> likewise */
    SELECT_LEARNER,         /* (all) name -> likewise */
    SELECT_LAST_LEARNER_ID, /* (all) */
    SELECT_JOURNAL,         /* after seq -> seq, entries, checksum, body */
    SELECT_KEPT,            /* likewise */
    SELECT_JOURNAL_END,     /* (all) -> the position of the mark, and of the last row */
    SELECT_BASE,            /* before id -> id */
    SELECT_CHECKPOINT,      /* id -> id, kind, label, step, time, seq, bytes, checksum, state */
    SELECT_CHECKPOINTS,     /* -> likewise, with the last two empty */
    SELECT_PARTS,           /* checkpoint -> the members of PartRow */
    SELECT_PENDING,         /* id -> id, time, body, labelled, ordinal */
    SELECT_ALL_PENDING,
    SELECT_PENDING_AFTER,  /* ordinal */
    SELECT_LABELLED_AFTER, /* ordinal */
    SELECT_PENDING_COUNT,
    SELECT_REPLY, /* key, place or 0 -> the members of ReplyRow */
    SELECT_REPLIES,
    SELECT_REPLY_KEYS,   /* -> key, place */
    SELECT_LAST_REPLY,   /* -> place */
    SELECT_RESTORES,     /* -> seq, to_seq, time */
    SELECT_TRACES,       /* checkpoint, from step, to step -> ordinal, step, time, features */
    SELECT_HISTORY,      /* likewise -> ordinal, step, time, the sums */
    SELECT_REPLACEMENTS, /* likewise -> the members of ReplacementRow */
    SELECT_NOTICES,      /* after id -> the members of NoticeRow */
    SELECT_ALL_NOTICES,  /* (all) likewise */
    SELECT_LAST_NOTICE,  /* (all) -> the last id given out */

    INSERT_LEARNER,     /* name, task, algorithm, frozen, due, revision, behind_since, upkeep */
    UPDATE_LEARNER,     /* frozen, due, behind_since, upkeep */
    UPDATE_ALGORITHM,   /* algorithm, revision */
    INSERT_JOURNAL,     /* position, seq, entries, step, checksum, body */
    INSERT_CHECKPOINT,  /* id, kind, label, step, time, seq, checksum, state */
    INSERT_PART,        /* checkpoint, ordinal, bytes */
    DELETE_SPARE_PARTS, /* checkpoint, from ordinal */
    DELETE_LATER_PARTS, /* after checkpoint */
    BEGIN_PURGE,        /* checkpoint id */
    INSERT_UNREADABLE,  /* checkpoint id */
    INSERT_PENDING,     /* id, time, body, labelled */
    LABEL_PENDING,      /* id, body, labelled */
    INSERT_REPLY,       /* key, place, time, fingerprint, status, lines, body, seq */
    INSERT_RESTORE,     /* seq, to_seq, time */
    INSERT_TRACE,       /* ordinal, step, time, features */
    INSERT_HISTORY,     /* ordinal, step, time, the sums */
    DELETE_LEARNER,
    KEEP_JOURNAL,            /* up to seq; it must come before DELETE_JOURNAL */
    SELECT_KEPT_BODY,        /* seq -> body */
    EDIT_KEPT,               /* seq, checksum, body */
    EDIT_NOTICE,             /* id, subject, detail */
    DELETE_REPLY,            /* key, place or 0 */
    DELETE_JOURNAL,          /* up to seq */
    DELETE_JOURNAL_INDEX,    /* up to seq; it must follow DELETE_JOURNAL */
    DELETE_CHECKPOINT,       /* id */
    DELETE_BASES,            /* all automatic checkpoints but this id */
    TRIM_CHECKPOINTS,        /* how many to keep, kind */
    DELETE_PENDING,          /* id */
    DELETE_EXCESS_REPLIES,   /* up to place */
    DELETE_OUTDATED_REPLIES, /* all but the newest of each key */
    DELETE_UNDONE_REPLIES,   /* after seq, up to seq */
    DELETE_TRACES,           /* after ordinal */
    DELETE_HISTORY,          /* after ordinal */
    RESTORE_TRACES,          /* checkpoint */
    RESTORE_HISTORY,         /* checkpoint */
    /* after ordinal, up to ordinal, stride: only multiples of the stride stay. FOLD_HISTORY first
     * adds the sums of the rows that will go to the next one that stays. */
    FOLD_HISTORY,
    THIN_HISTORY,
    THIN_TRACES,
    INSERT_NOTICE,        /* name, time, step, kind, subject, detail */
    TRIM_NOTICES,         /* how many to keep */
    INSERT_REPLACEMENT,   /* the members of ReplacementRow */
    TRIM_REPLACEMENTS,    /* how many to keep */
    DELETE_REPLACEMENTS,  /* after step */
    RESTORE_REPLACEMENTS, /* checkpoint */

    INDEX_JOURNAL, /* (all) */
    MARK_JOURNAL,  /* (all) position */
    SHIFT_MARK,    /* (all) by how much */
    INSERT_PROBE,  /* (all) position: a journal row, to see whether the disk takes it */
    DELETE_PROBE,  /* (all) position */

    SELECT_PURGE, /* (all) -> learner, checkpoint */
    /* how many rows to pass over: each deletes the row after those. */
    PURGE_JOURNAL_TAIL,
    PURGE_JOURNAL,
    PURGE_JOURNAL_INDEX, /* it must follow PURGE_JOURNAL */
    PURGE_KEPT_JOURNAL,
    PURGE_PENDING,
    PURGE_REPLIES,
    PURGE_RESTORES,
    PURGE_TRACES,
    PURGE_HISTORY,
    PURGE_NOTICES,
    PURGE_REPLACEMENTS,
    PURGE_PARTS,
    PURGE_CHECKPOINTS,
    PURGE_UNREADABLE,
    PURGE_KEPT_TRACES, /* these four also take a checkpoint */
    PURGE_KEPT_PARTS,
    PURGE_KEPT_HISTORY,
    PURGE_OLD_JOURNAL,
    END_PURGE, /* checkpoint */
    END_DAMAGED_PURGE,
    SCAN_REPLIES, /* (all) after rowid -> rowid, time */
    SCAN_RESTORES,
    FORGET_REPLY, /* (all) rowid */
    FORGET_RESTORE,

    SELECT_SCRUBBING, /* (all) -> wanted, littered, whether pages move by themselves */
    WANT_SCRUB,       /* (all) whether */
    NOTE_LITTER,      /* (all) whether */

    /* (all) */
    BEGIN_TRANSACTION,
    COMMIT_TRANSACTION,
    ROLL_BACK,
    HOLD_READ_LOCK,
    COUNT_PAGES,
    COUNT_FREE_PAGES,
    MEASURE_PAGE,
    STATEMENT_COUNT
} Statement;

extern const char *const statement_sql[STATEMENT_COUNT];

#endif
