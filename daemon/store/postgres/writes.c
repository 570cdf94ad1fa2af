/* The statements that each write stands for. In all of them, $1 is the learner. */
#include "store/postgres/internal.h"
#include "store/transaction.h"

enum { NO_MEMORY = 1, UNSOUND };

#define SEND(sql, ...) link_send(link, sql, ARGS(INTEGER(learner), __VA_ARGS__))

#define LIVE " WHERE learner = $1 AND checkpoint = 0"
#define LAST_POSITION                                                                              \
    "coalesce((SELECT max(position) FROM replies WHERE learner = $1 AND position > 0), 0)"
#define LAST_REPLACED "coalesce((SELECT max(ordinal) FROM turnover" LIVE "), 0)"
#define THINNED LIVE " AND ordinal > $2 AND ordinal <= $3 AND ordinal % $4 != 0"
#define TOTAL(column) "greatest(-1e300, least(sum(" column " ORDER BY ordinal), 1e300))"
#define TOTALS(prefix) TOTAL(prefix "score") ", " TOTAL(prefix "loss")

static void look_for_purges(Postgres *postgres) {
    postgres->purging = postgres->backend.untidy = true;
}

static void add_learner(Link *link, uint64_t learner, const LearnerRow *row) {
    SEND("INSERT INTO learners VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 0, $10)",
         TEXT(row->name), TEXT(row->task), TEXT(row->algorithm), INTEGER(row->revision),
         INTEGER(row->frozen), REAL(row->due), REAL(row->behind_since), REAL(row->upkeep),
         INTEGER(slot_of(row->name)));
}

static void delete_learner(Link *link, uint64_t learner) {
    SEND("WITH gone AS (DELETE FROM learners WHERE id = $1 RETURNING id)"
         " INSERT INTO purges SELECT id, $2 FROM gone ON CONFLICT DO NOTHING",
         INTEGER(0));
    SEND("SELECT coppice_purge($1, 0, $2)", INTEGER(PURGED_ROWS));
}

static void copy_samples(Link *link, uint64_t learner, uint64_t source, uint64_t target) {
    SEND("SELECT coppice_copy_samples($1, $2, $3)", INTEGER(source), INTEGER(target));
}

static void add_checkpoint(Link *link, uint64_t learner, const CheckpointRow *row) {
    SEND("DELETE FROM parts WHERE learner = $1 AND checkpoint = $2 AND ordinal >= $3",
         INTEGER(row->id), INTEGER(row->parts));
    SEND("INSERT INTO checkpoints VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)", INTEGER(row->id),
         TEXT(slice_of(checkpoint_kind_names[row->kind])), BLOB(row->label), INTEGER(row->step),
         REAL(row->time), INTEGER(row->seq), INTEGER(row->checksum), BLOB(row->state));
    SEND("UPDATE learners SET checkpoints = $2 WHERE id = $1", INTEGER(row->id));
    if (row->kind != CHECKPOINT_AUTO) {
        copy_samples(link, learner, 0, row->id);
    }
}

static void truncate_history(Link *link, uint64_t learner, const Write *write) {
    if (write->truncation.unreadable) {
        SEND("INSERT INTO unreadable VALUES ($1, $2) ON CONFLICT DO NOTHING",
             INTEGER(write->truncation.unreadable));
    }
    SEND("DELETE FROM checkpoints WHERE learner = $1 AND kind = 'auto' AND id != $2"
         " AND id NOT IN (SELECT checkpoint FROM unreadable WHERE learner = $1)",
         INTEGER(write->truncation.kept));
    SEND("INSERT INTO kept_journal SELECT learner, seq, entries, checksum, body FROM journal"
         " WHERE learner = $1 AND seq <= $2 AND seq > (SELECT coppice_history_start($1))"
         " ON CONFLICT (learner, seq) DO UPDATE SET (entries, checksum, body) ="
         " (excluded.entries, excluded.checksum, excluded.body)",
         BOUND(write->truncation.seq));
    SEND("DELETE FROM journal WHERE learner = $1 AND seq <= $2", BOUND(write->truncation.seq));
}

static int edit_kept(Link *link, uint64_t learner, const Write *write) {
    Buffer starts = {0}, lengths = {0}, fills = {0};
    Codec at = codec_reader(write->edit.edits);
    for (RowEdit edit; row_next_edit(&at, &edit);) {
        array_add(&starts, edit.start);
        array_add(&lengths, edit.length);
        array_add(&fills, edit.byte);
    }
    SEND("UPDATE kept_journal SET checksum = $3,"
         " body = coppice_edited(body, $4::int[], $5::int[], $6::int[])"
         " WHERE learner = $1 AND seq = $2",
         INTEGER(write->edit.seq), INTEGER(write->edit.checksum), ARRAY(&starts), ARRAY(&lengths),
         ARRAY(&fills));
    bool failed = starts.failed || lengths.failed || fills.failed;
    buffer_finish(&starts);
    buffer_finish(&lengths);
    buffer_finish(&fills);
    return failed ? NO_MEMORY : codec_ok(&at) ? 0 : UNSOUND;
}

static void add_reply(Link *link, uint64_t learner, const ReplyRow *row) {
    if (learner == NO_LEARNER) { /* whose rows every node writes, so they take turns */
        link_send(link, "SELECT FROM last_notice FOR UPDATE", NO_ARGS);
    }
    SEND("INSERT INTO replies VALUES ($1, $2, " LAST_POSITION " + $9, $3, $4, $5, $6, $7, $8)"
         " ON CONFLICT (learner, key) DO UPDATE SET"
         " (position, time, fingerprint, status, lines, body, seq) ="
         " (excluded.position, $3, $4, $5, $6, $7, $8)",
         BLOB(row->key), REAL(row->time), INTEGER(row->fingerprint), INTEGER(row->status),
         INTEGER(row->lines), BLOB(row->body), INTEGER(row->seq), INTEGER(reply_row_weight(row)));
    SEND("DELETE FROM replies WHERE learner = $1 AND position > 0"
         " AND position <= " LAST_POSITION " - $2",
         INTEGER(KEPT_REPLY_BYTES));
}

static void add_history(Link *link, uint64_t learner, const HistoryRow *row) {
    Arg args[4 + HISTORY_SUMS + 1] = {INTEGER(learner), INTEGER(row->ordinal), INTEGER(row->step),
                                      REAL(row->time)};
    for (size_t i = 0; i < HISTORY_SUMS; i++) {
        args[4 + i] = REAL(row->sums[i]);
    }
    link_send(link,
              "INSERT INTO history VALUES ($1, 0, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12,"
              " $13) ON CONFLICT (learner, checkpoint, ordinal) DO UPDATE SET"
              " (step, time, " HISTORY_COLUMNS
              ") = ($3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)",
              args);
}

static void thin_samples(Link *link, uint64_t learner, const Write *write) {
    const uint64_t most = INT64_MAX - 1; /* one is added to it */
    const Arg *args = ARGS(INTEGER(learner), BOUND(write->thinning.after),
                           INTEGER(write->thinning.up_to < most ? write->thinning.up_to : most),
                           BOUND(write->thinning.stride));
    /* clang-format off */
    link_send(link,
              "UPDATE history AS kept SET (" HISTORY_COLUMNS ") = (SELECT " TOTAL("count") ", "
              TOTALS("") ", " TOTALS("prior_") ", " TOTALS("last_") ", " TOTALS("extra_")
              " FROM history" LIVE " AND ordinal > greatest($2, (kept.ordinal - 1) / $4 * $4)"
              " AND ordinal <= kept.ordinal)"
              LIVE " AND ordinal > $2 AND ordinal <= $3 + 1"
              " AND (ordinal % $4 = 0 OR ordinal = $3 + 1)",
              args);
    /* clang-format on */
    link_send(link, "DELETE FROM history" THINNED, args);
    link_send(link, "DELETE FROM traces" THINNED, args);
}

static void add_notice(Link *link, uint64_t learner, const NoticeRow *row) {
    SEND("WITH counted AS (UPDATE last_notice SET id = id + 1 RETURNING id)"
         " INSERT INTO notices SELECT id, $1, $2, $3, $4, $5, $6, $7 FROM counted",
         TEXT(row->name), REAL(row->time), INTEGER(row->step), BLOB(row->kind), BLOB(row->subject),
         BLOB(row->detail));
    SEND("DELETE FROM notices WHERE learner = $1 AND id <="
         " (SELECT id FROM notices WHERE learner = $1 ORDER BY learner DESC, id DESC"
         " LIMIT 1 OFFSET $2)",
         INTEGER(KEPT_NOTICES));
}

static int send_write(void *postgres, uint64_t learner, const Write *write) {
    Link *link = &((Postgres *)postgres)->writer;
    const LearnerRow *own = &write->learner;
    const PendingRow *pending = &write->pending;
    const ReplacementRow *replaced = &write->replacement;
    switch (write->kind) {
    case WRITE_LEARNER:
        add_learner(link, learner, own);
        break;
    case WRITE_STATUS:
        SEND("UPDATE learners SET (frozen, due, behind_since, upkeep) = ($2, $3, $4, $5)"
             " WHERE id = $1",
             INTEGER(own->frozen), REAL(own->due), REAL(own->behind_since), REAL(own->upkeep));
        break;
    case WRITE_ALGORITHM:
        SEND("UPDATE learners SET (algorithm, revision) = ($2, $3) WHERE id = $1",
             TEXT(own->algorithm), INTEGER(own->revision));
        break;
    case WRITE_DELETE_LEARNER:
        look_for_purges(postgres);
        delete_learner(link, learner);
        break;
    case WRITE_CHECKPOINT:
        add_checkpoint(link, learner, &write->checkpoint);
        break;
    case WRITE_PART:
        SEND("INSERT INTO parts VALUES ($1, $2, $3, $4)"
             " ON CONFLICT (learner, checkpoint, ordinal) DO UPDATE SET bytes = excluded.bytes",
             INTEGER(write->part.checkpoint), INTEGER(write->part.ordinal),
             BLOB(write->part.bytes));
        break;
    case WRITE_DROP_PARTS:
        SEND("DELETE FROM parts WHERE learner = $1 AND checkpoint > $2", BOUND(write->number));
        break;
    case WRITE_DROP_CHECKPOINT:
        look_for_purges(postgres);
        SEND("SELECT coppice_drop_checkpoint($1, $2)", INTEGER(write->number));
        break;
    case WRITE_TRIM_CHECKPOINTS:
        look_for_purges(postgres);
        SEND("SELECT coppice_drop_checkpoint($1, id) FROM (SELECT id FROM checkpoints"
             " WHERE learner = $1 AND kind = $3 ORDER BY id DESC OFFSET $2) AS older",
             BOUND(write->trimming.kept),
             TEXT(slice_of(checkpoint_kind_names[write->trimming.kind])));
        break;
    case WRITE_TRUNCATE:
        truncate_history(link, learner, write);
        break;
    case WRITE_PENDING:
        SEND("INSERT INTO pending VALUES (DEFAULT, $1, $2, $3, $4, $5) ON CONFLICT (learner, id)"
             " DO UPDATE SET (ordinal, time, body, labelled) = (excluded.ordinal, $3, $4, $5)",
             BLOB(pending->id), REAL(pending->time), BLOB(pending->body),
             INTEGER(pending->labelled));
        break;
    case WRITE_LABEL_PENDING:
        SEND("UPDATE pending SET (body, labelled) = ($3, $4) WHERE learner = $1 AND id = $2",
             BLOB(pending->id), BLOB(pending->body), INTEGER(pending->labelled));
        break;
    case WRITE_DROP_PENDING:
        SEND("DELETE FROM pending WHERE learner = $1 AND id = $2", BLOB(pending->id));
        break;
    case WRITE_REPLY:
    case WRITE_LASTING_REPLY:
        add_reply(link, write->kind == WRITE_REPLY ? learner : NO_LEARNER, &write->reply);
        break;
    case WRITE_DROP_REPLIES:
        SEND("DELETE FROM replies WHERE learner = $1 AND seq > $2 AND seq <= $3",
             BOUND(write->span.after), BOUND(write->span.up_to));
        break;
    case WRITE_DROP_REPLY:
        SEND("DELETE FROM replies WHERE learner = $1 AND key = $2", BLOB(write->reply.key));
        break;
    case WRITE_RESTORE:
        SEND("INSERT INTO restores VALUES ($1, $2, $3, $4) ON CONFLICT (learner, seq)"
             " DO UPDATE SET (to_seq, time) = ($3, $4)",
             INTEGER(write->restore.seq), INTEGER(write->restore.to_seq),
             REAL(write->restore.time));
        break;
    case WRITE_TRACE:
        SEND("INSERT INTO traces VALUES ($1, 0, $2, $3, $4, $5)"
             " ON CONFLICT (learner, checkpoint, ordinal)"
             " DO UPDATE SET (step, time, features) = ($3, $4, $5)",
             INTEGER(write->trace.ordinal), INTEGER(write->trace.step), REAL(write->trace.time),
             BLOB(write->trace.features));
        break;
    case WRITE_HISTORY:
        add_history(link, learner, &write->history);
        break;
    case WRITE_THIN_SAMPLES:
        thin_samples(link, learner, write);
        break;
    case WRITE_REWIND_SAMPLES:
        SEND("DELETE FROM traces" LIVE " AND ordinal > $2", BOUND(write->number));
        SEND("DELETE FROM history" LIVE " AND ordinal > $2", BOUND(write->number));
        break;
    case WRITE_RESTORE_SAMPLES:
        if (write->number) {
            copy_samples(link, learner, write->number, 0);
        }
        break;
    case WRITE_NOTICE:
    case WRITE_LASTING_NOTICE:
        add_notice(link, write->kind == WRITE_NOTICE ? learner : NO_LEARNER, &write->notice);
        break;
    case WRITE_EDIT_NOTICE:
        SEND("UPDATE notices SET (subject, detail) = ($3, $4) WHERE learner = $1 AND id = $2",
             INTEGER(write->notice.id), BLOB(write->notice.subject), BLOB(write->notice.detail));
        break;
    case WRITE_REPLACEMENT:
        SEND("INSERT INTO turnover VALUES ($1, 0, " LAST_REPLACED
             " + 1, $2, $3, $4, $5, $6, $7, $8)",
             INTEGER(replaced->step), BLOB(replaced->network), INTEGER(replaced->slot),
             INTEGER(replaced->removed), INTEGER(replaced->added), REAL(replaced->utility),
             INTEGER(replaced->age));
        break;
    case WRITE_TRIM_REPLACEMENTS:
        SEND("DELETE FROM turnover" LIVE " AND ordinal <= " LAST_REPLACED " - $2",
             BOUND(write->number));
        break;
    case WRITE_REWIND_REPLACEMENTS:
        SEND("DELETE FROM turnover" LIVE " AND step > $2", BOUND(write->number));
        break;
    case WRITE_EDIT_KEPT:
        return edit_kept(link, learner, write);
    case WRITE_SCRUB: /* no client can reach the server's files */
        break;
    case WRITE_KIND_COUNT:
        return UNSOUND;
    }
    return 0;
}

static int append(void *postgres, uint64_t learner, const JournalRow *row, uint64_t step) {
    Link *link = &((Postgres *)postgres)->writer;
    SEND("INSERT INTO journal VALUES ($1, $2, $3, $4, $5, $6)", INTEGER(row->seq),
         INTEGER(row->entries), INTEGER(step), INTEGER(row->checksum), BLOB(row->body));
    return 0;
}

void writes_send(Postgres *postgres, const Change *changes) {
    static const RowWriter WRITER = {send_write, append, NO_MEMORY, UNSOUND};
    Error error;
    int code = transaction_write(changes, &WRITER, postgres, &postgres->scratch);
    if (code == NO_MEMORY) {
        (void)error_no_memory(&error);
    } else if (code == UNSOUND) {
        error_fill(&error, STATUS_UNAVAILABLE, "storage_failed",
                   "a write was not valid, so nothing was changed");
    }
    if (code) {
        link_abort(&postgres->writer, &error);
    }
}
