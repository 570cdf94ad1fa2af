#include "store/statements.h"

#define SUMS "count, score, loss, prior_score, prior_loss, last_score, last_loss"
#define LIVE "learner = ?1 AND checkpoint = 0"
#define DOOMED LIVE " AND ordinal > ?2 AND ordinal <= ?3 AND ordinal % ?4 != 0"
#define STEPS "learner = ?1 AND checkpoint = ?2 AND step BETWEEN ?3 AND ?4 ORDER BY ordinal"
#define BASES                                                                                      \
    "learner = ?1 AND id NOT IN (SELECT checkpoint FROM unreadable WHERE learner = ?1) AND kind "  \
    "= 'auto'"
#define NEWEST(column)                                                                             \
    "coalesce(tail." column ", (SELECT " column " FROM journal_index WHERE learner = id"           \
    " ORDER BY position DESC LIMIT 1))"
#define JOURNAL_ROWS(range)                                                                        \
    "journal WHERE position IN (SELECT position FROM journal_rows WHERE learner = ?1 AND " range ")"
#define LAST_POSITION "coalesce((SELECT max(position) FROM replies WHERE learner = ?1), 0)"
#define BOUNDED(column) "max(-1e300, min(total(" column "), 1e300))"
#define TOTALS                                                                                     \
    BOUNDED("count")                                                                               \
    ", " BOUNDED("score") ", " BOUNDED("loss") ", " BOUNDED("prior_score") ", " BOUNDED(           \
        "prior_loss") ", " BOUNDED("last_score") ", " BOUNDED("last_loss")

/* ?1 is the learner. Rows that a snapshot can bring use OR REPLACE, so that a forged duplicate
 * cannot fail a transaction that other learners share. */
/* clang-format off */
const char *const statement_sql[STATEMENT_COUNT] = {
    [READ_LEARNERS] =
        "SELECT id, name, task, algorithm, frozen, due, checkpoints, " NEWEST("seq") ", "
        NEWEST("step") " FROM learners LEFT JOIN (SELECT learner, max(seq) AS seq, step"
        " FROM journal_tail GROUP BY learner) AS tail ON tail.learner = id"
        " WHERE id > ?1 ORDER BY name",
    [READ_JOURNAL] =
        "SELECT seq, entries, checksum, body FROM " JOURNAL_ROWS("seq > ?2") " ORDER BY position",
    [READ_JOURNAL_END] =
        "SELECT position, coalesce((SELECT max(position) FROM journal), ?1) FROM journal_mark",
    [READ_BASE] = "SELECT id FROM checkpoints WHERE " BASES " AND id < ?2 ORDER BY id DESC LIMIT 1",
    [READ_CHECKPOINT] =
        "SELECT kind, seq, checksum, state FROM checkpoints WHERE learner = ?1 AND id = ?2",
    [READ_CHECKPOINTS] =
        "SELECT id, kind, label, step, time, length(state) FROM checkpoints WHERE learner = ?1"
        " AND ?2 IN (0, id) ORDER BY id",
    [READ_PENDING] = "SELECT body FROM pending WHERE learner = ?1 AND id = ?2",
    [READ_ALL_PENDING] =
        "SELECT id, time, body, ordinal FROM pending INDEXED BY pending_order WHERE learner = ?1"
        " AND ordinal > ?2 ORDER BY ordinal",
    [READ_PENDING_COUNT] = "SELECT count(*) FROM pending WHERE learner = ?1",
    [READ_REPLY] =
        "SELECT fingerprint, status, lines, body FROM replies WHERE learner = ?1 AND key = ?2"
        " AND time >= ?3",
    [READ_REPLIES] =
        "SELECT key, time, fingerprint, status, lines, body FROM replies WHERE learner = ?1"
        " ORDER BY position",
    [READ_TRACES] = "SELECT ordinal, step, time, features FROM traces WHERE " STEPS,
    [READ_HISTORY] = "SELECT ordinal, step, time, " SUMS " FROM history WHERE " STEPS,
    [READ_HISTORY_TOTAL] =
        "SELECT max(ordinal), " TOTALS " FROM history WHERE " LIVE " AND ordinal <= ?2",

    [WRITE_LEARNER] = "INSERT INTO learners VALUES (?1, ?2, ?3, ?4, ?5, ?6, 0)",
    [WRITE_LEARNER_STATUS] = "UPDATE learners SET frozen = ?2, due = ?3 WHERE id = ?1",
    [WRITE_JOURNAL] = "INSERT INTO journal VALUES (?2, ?1, ?3, ?4, ?5, ?6, ?7)",
    [WRITE_CHECKPOINT] = "INSERT INTO checkpoints VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
    [WRITE_UNREADABLE] = "INSERT OR IGNORE INTO unreadable VALUES (?1, ?2)",
    [WRITE_PENDING] = "INSERT OR REPLACE INTO pending VALUES (NULL, ?1, ?2, ?3, ?4)",
    /* A reply counts as at least 512 bytes, so one bound limits both their number and size. */
    [WRITE_REPLY] =
        "INSERT OR REPLACE INTO replies VALUES (?1, ?2, " LAST_POSITION " + max(512, length(?7)),"
        " ?3, ?4, ?5, ?6, ?7)",
    [WRITE_TRACE] = "INSERT OR REPLACE INTO traces VALUES (?1, 0, ?2, ?3, ?4, ?5)",
    [WRITE_HISTORY] =
        "INSERT OR REPLACE INTO history VALUES (?1, 0, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
    [WRITE_PROBE] = "INSERT INTO journal VALUES (?2, ?1, 0, 0, 0, 0, zeroblob(32768))",
    [DELETE_LEARNER] = "DELETE FROM learners WHERE id = ?1",
    [DELETE_JOURNAL] = "DELETE FROM " JOURNAL_ROWS("seq <= ?2"),
    [DELETE_JOURNAL_INDEX] = "DELETE FROM journal_index WHERE learner = ?1 AND seq <= ?2",
    [DELETE_CHECKPOINT] = "DELETE FROM checkpoints WHERE learner = ?1 AND id = ?2",
    [DELETE_BASES] = "DELETE FROM checkpoints WHERE " BASES " AND id != ?2",
    [DELETE_OLD_UNDOS] =
        "DELETE FROM checkpoints WHERE learner = ?1 AND id IN (SELECT id FROM checkpoints"
        " WHERE learner = ?1 AND kind = 'undo' ORDER BY id DESC LIMIT -1 OFFSET ?2)",
    [DELETE_PENDING] = "DELETE FROM pending WHERE learner = ?1 AND id = ?2",
    [DELETE_EXCESS_REPLIES] =
        "DELETE FROM replies WHERE learner = ?1 AND position <= " LAST_POSITION " - ?2",
    [DELETE_OLD_REPLIES] = "DELETE FROM replies WHERE learner >= ?1 AND time < ?2",
    [DELETE_TRACES] = "DELETE FROM traces WHERE " LIVE " AND ordinal > ?2",
    [DELETE_HISTORY] = "DELETE FROM history WHERE " LIVE " AND ordinal > ?2",
    [RESTORE_TRACES] =
        "INSERT OR REPLACE INTO traces SELECT learner, 0, ordinal, step, time, features"
        " FROM traces WHERE learner = ?1 AND checkpoint = ?2",
    [RESTORE_HISTORY] =
        "INSERT OR REPLACE INTO history SELECT learner, 0, ordinal, step, time, " SUMS ""
        " FROM history WHERE learner = ?1 AND checkpoint = ?2",
    [FOLD_HISTORY] =
        "UPDATE history AS kept SET (" SUMS ") = (SELECT " TOTALS
        " FROM history WHERE " LIVE " AND ordinal > max(?2, (kept.ordinal - 1) / ?4 * ?4)"
        " AND ordinal <= kept.ordinal)"
        " WHERE " LIVE " AND ordinal > ?2 AND ordinal <= ?3 + 1"
        " AND (ordinal % ?4 = 0 OR ordinal = ?3 + 1)",
    [THIN_HISTORY] = "DELETE FROM history WHERE " DOOMED,
    [THIN_TRACES] = "DELETE FROM traces WHERE " DOOMED,
    [MARK_JOURNAL] = "UPDATE journal_mark SET position = ?2",

    [BEGIN_TRANSACTION] = "BEGIN IMMEDIATE",
    [COMMIT_TRANSACTION] = "COMMIT",
    [ROLL_BACK] = "ROLLBACK",
    [INDEX_JOURNAL] = "INSERT INTO journal_index SELECT * FROM journal_tail",
    [HOLD_READ_LOCK] = "SELECT 1 FROM sqlite_master",
};
/* clang-format on */
