#include "store/sqlite/statements.h"

#include <assert.h>

#include "store/rows.h"

#define LIVE "learner = ?1 AND checkpoint = 0"
#define DOOMED LIVE " AND ordinal > ?2 AND ordinal <= ?3 AND ordinal % ?4 != 0"
#define STEPS                                                                                      \
    "learner = ?1 AND checkpoint = ?2 AND step BETWEEN ?3 AND ?4 AND (?2 = 0 OR NOT EXISTS"        \
    " (SELECT 1 FROM purges WHERE learner = ?1 AND checkpoint = ?2)) ORDER BY ordinal"
#define BASES                                                                                      \
    "learner = ?1 AND id NOT IN (SELECT checkpoint FROM unreadable WHERE learner = ?1) AND kind "  \
    "= 'auto'"
#define NEWEST(column)                                                                             \
    "coalesce(tail." column ", (SELECT " column " FROM journal_index WHERE learner = id"           \
    " ORDER BY position DESC LIMIT 1))"
#define JOURNAL_ROWS(range)                                                                        \
    "journal WHERE position IN (SELECT position FROM journal_rows WHERE learner = ?1 AND " range ")"
#define BOUNDED(column) "max(-1e300, min(total(" column "), 1e300))"
#define TOTALS                                                                                                         \
    BOUNDED("count")                                                                                                   \
    ", " BOUNDED("score") ", " BOUNDED("loss") ", " BOUNDED("prior_score") ", " BOUNDED(                               \
        "prior_"                                                                                                       \
        "loss") ", " BOUNDED("last_score") ", " BOUNDED("last_loss") ", " BOUNDED("extra_score") ", " BOUNDED("extra_" \
                                                                                                              "loss")
#define LEARNER_COLUMNS                                                                            \
    "id, name, task, algorithm, revision, frozen, due, behind_since, upkeep, checkpoints"
#define LEARNERS(tail)                                                                             \
    "SELECT " LEARNER_COLUMNS ", " NEWEST("seq") ", " NEWEST(                                      \
        "step") " FROM learners LEFT JOIN"                                                         \
                " (SELECT learner, max(seq) AS seq, step FROM journal_tail" tail                   \
                " GROUP BY learner) AS tail"                                                       \
                " ON tail.learner = id"
#define CHECKPOINT_COLUMNS                                                                         \
    "id, kind, label, step, time, seq, length(state) + (SELECT coalesce(sum(length(bytes)), 0)"    \
    " FROM parts WHERE learner = ?1 AND checkpoint = id)"
#define PENDING(index)                                                                             \
    "SELECT id, time, body, labelled, ordinal FROM pending INDEXED BY " index " WHERE learner = "  \
    "?1"
#define REPLIES                                                                                    \
    "SELECT key, time, fingerprint, status, lines, body, seq, position FROM replies WHERE "
#define OWN_REPLY "SELECT rowid FROM replies WHERE learner = ?1 AND ?1 != 0 AND key = ?2"
/* Each is tried only if those before it find nothing. The last reads all of the learner's keys. */
#define BY_KEY                                                                                     \
    "rowid = coalesce((SELECT rowid FROM replies INDEXED BY lasting_replies WHERE learner = 0 "    \
    "AND ?1 = 0 AND key = ?2),"                                                                    \
    " (" OWN_REPLY " AND position BETWEEN ?3 & ~511 AND ?3 | 511),"                                \
    " (" OWN_REPLY " ORDER BY position DESC))"
static_assert(LEAST_REPLY_BYTES == 512, "BY_KEY looks through one block");
#define NEXT(columns, table)                                                                       \
    "(SELECT " columns " FROM " table " WHERE learner = ?1 LIMIT 1 OFFSET ?2)"
#define KEPT "learner = ?1 AND checkpoint = ?3"
#define NEXT_KEPT(column, table)                                                                   \
    "(SELECT " column " FROM " table " WHERE " KEPT " LIMIT 1 OFFSET ?2)"
#define PURGE(table) "DELETE FROM " table " WHERE rowid = " NEXT("rowid", table)
#define NOTICES "SELECT id, name, time, step, kind, subject, detail FROM notices WHERE id > ?2 AND "
#define REPLACED "step, network, slot, removed, added, utility, age"
#define LAST_REPLACED "coalesce((SELECT max(ordinal) FROM turnover WHERE " LIVE "), 0)"
#define HISTORY_START "(SELECT min(seq) FROM checkpoints WHERE learner = ?1 AND kind = 'history')"
#define SCAN(table) "SELECT rowid, time FROM " table " WHERE rowid > ?2 ORDER BY rowid"

/* ?1 is the learner. Rows that a snapshot can bring use OR REPLACE, so that a forged duplicate
 * cannot fail a transaction. */
/* clang-format off */
const char *const statement_sql[STATEMENT_COUNT] = {
    [SELECT_LEARNERS] = LEARNERS("") " ORDER BY name",
    [SCAN_LEARNERS] = LEARNERS("") " ORDER BY id",
    [SELECT_LEARNER] =
        LEARNERS(" WHERE learner = (SELECT id FROM learners WHERE name = ?2)") " WHERE name = ?2",
    [SELECT_LAST_LEARNER_ID] =
        "SELECT max(coalesce((SELECT max(id) FROM learners), 0),"
        " coalesce((SELECT max(learner) FROM purges), 0))",
    [SELECT_JOURNAL] =
        "SELECT seq, entries, checksum, body FROM " JOURNAL_ROWS("seq > ?2") " ORDER BY position",
    [SELECT_KEPT] =
        "SELECT seq, entries, checksum, body FROM kept_journal WHERE learner = ?1"
        " AND seq > max(?2, " HISTORY_START ") ORDER BY seq",
    [SELECT_JOURNAL_END] =
        "SELECT position, coalesce((SELECT max(position) FROM journal), 0) FROM journal_mark",
    [SELECT_BASE] =
        "SELECT id FROM checkpoints WHERE " BASES " AND id < ?2 ORDER BY id DESC LIMIT 1",
    [SELECT_CHECKPOINT] =
        "SELECT " CHECKPOINT_COLUMNS ", checksum, state FROM checkpoints WHERE learner = ?1"
        " AND id = ?2",
    [SELECT_CHECKPOINTS] =
        "SELECT " CHECKPOINT_COLUMNS ", 0, '' FROM checkpoints WHERE learner = ?1 ORDER BY id",
    [SELECT_PARTS] =
        "SELECT checkpoint, ordinal, bytes FROM parts WHERE learner = ?1 AND checkpoint = ?2"
        " ORDER BY ordinal",
    [SELECT_PENDING] = PENDING("pending_by_id") " AND id = ?2",
    [SELECT_ALL_PENDING] = PENDING("pending_order") " ORDER BY ordinal",
    [SELECT_PENDING_AFTER] = PENDING("pending_order") " AND ordinal > ?2 ORDER BY ordinal",
    [SELECT_LABELLED_AFTER] =
        PENDING("pending_labelled") " AND labelled AND ordinal > ?2 ORDER BY ordinal",
    [SELECT_PENDING_COUNT] = "SELECT count(*) FROM pending WHERE learner = ?1",
    [SELECT_REPLY] = REPLIES BY_KEY,
    [SELECT_REPLIES] = REPLIES "learner = ?1 ORDER BY position",
    [SELECT_REPLY_KEYS] = "SELECT key, position FROM replies WHERE learner = ?1 ORDER BY position",
    [SELECT_LAST_REPLY] = "SELECT max(position) FROM replies WHERE learner = ?1",
    [SELECT_RESTORES] = "SELECT seq, to_seq, time FROM restores WHERE learner = ?1 ORDER BY seq DESC",
    [SELECT_TRACES] = "SELECT ordinal, step, time, features FROM traces WHERE " STEPS,
    [SELECT_HISTORY] = "SELECT ordinal, step, time, " HISTORY_COLUMNS " FROM history WHERE " STEPS,
    [SELECT_REPLACEMENTS] = "SELECT " REPLACED " FROM turnover WHERE " STEPS,
    [SELECT_NOTICES] = NOTICES "learner = ?1 ORDER BY id",
    [SELECT_ALL_NOTICES] =
        NOTICES "(+learner = 0 OR EXISTS (SELECT 1 FROM learners WHERE id = learner)) ORDER BY id",
    [SELECT_LAST_NOTICE] = "SELECT seq FROM sqlite_sequence WHERE name = 'notices'",

    [INSERT_LEARNER] = "INSERT INTO learners VALUES (?1, ?2, ?3, ?4, ?5, ?6, 0, ?7, ?8, ?9)",
    [UPDATE_LEARNER] =
        "UPDATE learners SET frozen = ?2, due = ?3, behind_since = ?4, upkeep = ?5 WHERE id = ?1",
    [UPDATE_ALGORITHM] = "UPDATE learners SET algorithm = ?2, revision = ?3 WHERE id = ?1",
    [INSERT_JOURNAL] = "INSERT INTO journal VALUES (?2, ?1, ?3, ?4, ?5, ?6, ?7)",
    [INSERT_CHECKPOINT] = "INSERT INTO checkpoints VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
    [INSERT_PART] = "INSERT OR REPLACE INTO parts VALUES (?1, ?2, ?3, ?4)",
    [DELETE_SPARE_PARTS] = "DELETE FROM parts WHERE learner = ?1 AND checkpoint = ?2 AND ordinal >= ?3",
    [DELETE_LATER_PARTS] = "DELETE FROM parts WHERE learner = ?1 AND checkpoint > ?2",
    [BEGIN_PURGE] = "INSERT OR IGNORE INTO purges VALUES (?1, ?2, 0)",
    [INSERT_UNREADABLE] = "INSERT OR IGNORE INTO unreadable VALUES (?1, ?2)",
    [INSERT_PENDING] = "INSERT OR REPLACE INTO pending VALUES (NULL, ?1, ?2, ?3, ?4, ?5)",
    [LABEL_PENDING] = "UPDATE pending SET body = ?3, labelled = ?4 WHERE learner = ?1 AND id = ?2",
    [INSERT_REPLY] = "INSERT OR REPLACE INTO replies VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
    [INSERT_RESTORE] = "INSERT OR REPLACE INTO restores VALUES (?1, ?2, ?3, ?4)",
    [INSERT_TRACE] = "INSERT OR REPLACE INTO traces VALUES (?1, 0, ?2, ?3, ?4, ?5)",
    [INSERT_HISTORY] =
        "INSERT OR REPLACE INTO history VALUES (?1, 0, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11,"
        " ?12, ?13)",
    [DELETE_LEARNER] = "DELETE FROM learners WHERE id = ?1",
    [KEEP_JOURNAL] =
        "INSERT OR REPLACE INTO kept_journal SELECT learner, seq, entries, checksum, body FROM "
        JOURNAL_ROWS("seq <= ?2 AND seq > " HISTORY_START) " ORDER BY position",
    [SELECT_KEPT_BODY] = "SELECT body FROM kept_journal WHERE learner = ?1 AND seq = ?2",
    [EDIT_KEPT] = "UPDATE kept_journal SET checksum = ?3, body = ?4 WHERE learner = ?1 AND seq = ?2",
    [EDIT_NOTICE] = "UPDATE notices SET subject = ?3, detail = ?4 WHERE learner = ?1 AND id = ?2",
    [DELETE_REPLY] = "DELETE FROM replies WHERE " BY_KEY,
    [DELETE_JOURNAL] = "DELETE FROM " JOURNAL_ROWS("seq <= ?2"),
    [DELETE_JOURNAL_INDEX] = "DELETE FROM journal_index WHERE learner = ?1 AND seq <= ?2",
    [DELETE_CHECKPOINT] = "DELETE FROM checkpoints WHERE learner = ?1 AND id = ?2",
    [DELETE_BASES] = "DELETE FROM checkpoints WHERE " BASES " AND id != ?2",
    [TRIM_CHECKPOINTS] =
        "DELETE FROM checkpoints WHERE learner = ?1 AND id IN (SELECT id FROM checkpoints"
        " WHERE learner = ?1 AND kind = ?3 ORDER BY id DESC LIMIT -1 OFFSET ?2)",
    [DELETE_PENDING] = "DELETE FROM pending WHERE learner = ?1 AND id = ?2",
    [DELETE_EXCESS_REPLIES] = "DELETE FROM replies WHERE learner = ?1 AND position <= ?2",
    [DELETE_OUTDATED_REPLIES] =
        "DELETE FROM replies WHERE learner = ?1 AND position NOT IN"
        " (SELECT max(position) FROM replies WHERE learner = ?1 GROUP BY key)",
    [DELETE_UNDONE_REPLIES] = "DELETE FROM replies WHERE learner = ?1 AND seq > ?2 AND seq <= ?3",
    [DELETE_TRACES] = "DELETE FROM traces WHERE " LIVE " AND ordinal > ?2",
    [DELETE_HISTORY] = "DELETE FROM history WHERE " LIVE " AND ordinal > ?2",
    [RESTORE_TRACES] =
        "INSERT OR REPLACE INTO traces SELECT learner, 0, ordinal, step, time, features"
        " FROM traces WHERE learner = ?1 AND checkpoint = ?2",
    [RESTORE_HISTORY] =
        "INSERT OR REPLACE INTO history SELECT learner, 0, ordinal, step, time, " HISTORY_COLUMNS ""
        " FROM history WHERE learner = ?1 AND checkpoint = ?2",
    [FOLD_HISTORY] =
        "UPDATE history AS kept SET (" HISTORY_COLUMNS ") = (SELECT " TOTALS
        " FROM history WHERE " LIVE " AND ordinal > max(?2, (kept.ordinal - 1) / ?4 * ?4)"
        " AND ordinal <= kept.ordinal)"
        " WHERE " LIVE " AND ordinal > ?2 AND ordinal <= ?3 + 1"
        " AND (ordinal % ?4 = 0 OR ordinal = ?3 + 1)",
    [THIN_HISTORY] = "DELETE FROM history WHERE " DOOMED,
    [THIN_TRACES] = "DELETE FROM traces WHERE " DOOMED,
    [INSERT_NOTICE] = "INSERT INTO notices VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7)",
    [TRIM_NOTICES] =
        "DELETE FROM notices WHERE learner = ?1 AND id <="
        " (SELECT id FROM notices WHERE learner = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
    [INSERT_REPLACEMENT] =
        "INSERT INTO turnover VALUES (?1, 0, " LAST_REPLACED " + 1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
    [TRIM_REPLACEMENTS] = "DELETE FROM turnover WHERE " LIVE " AND ordinal <= " LAST_REPLACED " - ?2",
    [DELETE_REPLACEMENTS] = "DELETE FROM turnover WHERE " LIVE " AND step > ?2",
    [RESTORE_REPLACEMENTS] =
        "INSERT OR REPLACE INTO turnover SELECT learner, 0, ordinal, " REPLACED ""
        " FROM turnover WHERE learner = ?1 AND checkpoint = ?2",

    [INDEX_JOURNAL] = "INSERT INTO journal_index SELECT * FROM journal_tail",
    [MARK_JOURNAL] = "UPDATE journal_mark SET position = ?2",
    [SHIFT_MARK] = "UPDATE journal_mark SET position = position + ?2",
    [INSERT_PROBE] = "INSERT INTO journal VALUES (?2, ?1, 0, 0, 0, 0, zeroblob(32768))",
    [DELETE_PROBE] = "DELETE FROM journal WHERE position = ?2",

    [SELECT_PURGE] = "SELECT learner, checkpoint FROM purges WHERE NOT damaged LIMIT 1",
    [PURGE_JOURNAL_TAIL] = "DELETE FROM journal WHERE position = " NEXT("position", "journal_tail"),
    [PURGE_JOURNAL] = "DELETE FROM journal WHERE position = " NEXT("position", "journal_index"),
    [PURGE_JOURNAL_INDEX] =
        "DELETE FROM journal_index WHERE learner = ?1 AND position = "
        NEXT("position", "journal_index"),
    [PURGE_KEPT_JOURNAL] = PURGE("kept_journal"),
    [PURGE_PENDING] =
        "DELETE FROM pending WHERE rowid = " NEXT("rowid", "pending INDEXED BY pending_order"),
    [PURGE_REPLIES] =
        "DELETE FROM replies WHERE rowid = " NEXT("rowid", "replies INDEXED BY replies_order"),
    [PURGE_RESTORES] = PURGE("restores"),
    [PURGE_TRACES] = PURGE("traces"),
    [PURGE_HISTORY] =
        "DELETE FROM history WHERE learner = ?1 AND (checkpoint, ordinal) = "
        NEXT("checkpoint, ordinal", "history"),
    [PURGE_NOTICES] = PURGE("notices"),
    [PURGE_REPLACEMENTS] =
        "DELETE FROM turnover WHERE learner = ?1 AND (checkpoint, ordinal) = "
        NEXT("checkpoint, ordinal", "turnover"),
    [PURGE_PARTS] = PURGE("parts"),
    [PURGE_CHECKPOINTS] = PURGE("checkpoints"),
    [PURGE_UNREADABLE] =
        "DELETE FROM unreadable WHERE learner = ?1 AND checkpoint = "
        NEXT("checkpoint", "unreadable"),
    [PURGE_KEPT_TRACES] = "DELETE FROM traces WHERE rowid = " NEXT_KEPT("rowid", "traces"),
    [PURGE_KEPT_PARTS] = "DELETE FROM parts WHERE rowid = " NEXT_KEPT("rowid", "parts"),
    [PURGE_KEPT_HISTORY] =
        "DELETE FROM history WHERE " KEPT " AND ordinal = " NEXT_KEPT("ordinal", "history"),
    [PURGE_OLD_JOURNAL] =
        "DELETE FROM kept_journal WHERE ?3 AND rowid = (SELECT rowid FROM kept_journal"
        " WHERE learner = ?1 AND seq <= coalesce(" HISTORY_START ", 1 << 62) LIMIT 1 OFFSET ?2)",
    [END_PURGE] = "DELETE FROM purges WHERE learner = ?1 AND checkpoint = ?2",
    [END_DAMAGED_PURGE] = "UPDATE purges SET damaged = 1 WHERE learner = ?1 AND checkpoint = ?2",
    [SCAN_REPLIES] = SCAN("replies"),
    [SCAN_RESTORES] = SCAN("restores"),
    [FORGET_REPLY] = "DELETE FROM replies WHERE rowid = ?2",
    [FORGET_RESTORE] = "DELETE FROM restores WHERE rowid = ?2",

    [SELECT_SCRUBBING] =
        "SELECT wanted, littered, auto_vacuum FROM scrubbing, pragma_auto_vacuum",
    [WANT_SCRUB] = "UPDATE scrubbing SET wanted = ?2",
    [NOTE_LITTER] = "UPDATE scrubbing SET littered = ?2",

    [BEGIN_TRANSACTION] = "BEGIN IMMEDIATE",
    [COMMIT_TRANSACTION] = "COMMIT",
    [ROLL_BACK] = "ROLLBACK",
    [HOLD_READ_LOCK] = "SELECT 1 FROM sqlite_master",
    [COUNT_PAGES] = "PRAGMA page_count",
    [COUNT_FREE_PAGES] = "PRAGMA freelist_count",
    [MEASURE_PAGE] = "PRAGMA page_size",
};
/* clang-format on */
