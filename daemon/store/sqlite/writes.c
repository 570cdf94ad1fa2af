/* The statements that each write stands for. */
#include "store/sqlite/internal.h"

/* Runs those that share their arguments. The list ends with STATEMENT_COUNT. */
static int run_each(Database *writer, uint64_t learner, const Arg *args,
                    const Statement *statements) {
    int code = SQLITE_OK;
    for (; code == SQLITE_OK && *statements != STATEMENT_COUNT; statements++) {
        code = database_run(writer, *statements, learner, args);
    }
    return code;
}

#define RUN(args, ...)                                                                             \
    run_each(writer, learner, args, (const Statement[]){__VA_ARGS__, STATEMENT_COUNT})

static int add_checkpoint(Database *writer, uint64_t learner, const CheckpointRow *row) {
    int code = RUN(ARGS(INTEGER(row->id), INTEGER(row->parts)), DELETE_SPARE_PARTS);
    return code ? code
                : RUN(ARGS(INTEGER(row->id), TEXT(slice_of(checkpoint_kind_names[row->kind])),
                           TEXT(row->label), INTEGER(row->step), REAL(row->time), INTEGER(row->seq),
                           INTEGER(row->checksum), BLOB(row->state)),
                      INSERT_CHECKPOINT);
}

static int truncate_history(Database *writer, uint64_t learner, const Write *write) {
    uint64_t unreadable = write->truncation.unreadable;
    int code =
        unreadable ? RUN(ARGS(INTEGER(unreadable)), INSERT_UNREADABLE, BEGIN_PURGE) : SQLITE_OK;
    code = code ? code : RUN(ARGS(INTEGER(write->truncation.kept)), DELETE_BASES);
    return code ? code
                : RUN(ARGS(BOUND(write->truncation.seq)), KEEP_JOURNAL, DELETE_JOURNAL,
                      DELETE_JOURNAL_INDEX);
}

/* A row that keeps its length is overwritten where it is, and only on the pages that differ. */
static int edit_kept(Database *writer, uint64_t learner, const Write *write) {
    sqlite3_stmt *query;
    int code =
        database_bind(writer, SELECT_KEPT_BODY, learner, ARGS(INTEGER(write->edit.seq)), &query);
    if (code != SQLITE_OK || sqlite3_step(query) != SQLITE_ROW) {
        return code ? code : sqlite3_reset(query);
    }
    Buffer body = {0};
    const void *old = sqlite3_column_blob(query, 0);
    buffer_add(&body, old, (size_t)sqlite3_column_bytes(query, 0));
    code = sqlite3_reset(query);
    if (code == SQLITE_OK) {
        code = !old || body.failed ? SQLITE_NOMEM
               : row_apply_edits(write->edit.edits, body.data, body.size)
                   ? RUN(ARGS(INTEGER(write->edit.seq), INTEGER(write->edit.checksum),
                              BLOB(buffer_slice(&body))),
                         EDIT_KEPT)
                   : SQLITE_MISUSE;
    }
    buffer_finish(&body);
    return code;
}

static int add_history(Database *writer, uint64_t learner, const HistoryRow *row) {
    Arg args[3 + HISTORY_SUMS + 1] = {INTEGER(row->ordinal), INTEGER(row->step), REAL(row->time)};
    for (size_t i = 0; i < HISTORY_SUMS; i++) {
        args[3 + i] = REAL(row->sums[i]);
    }
    return RUN(args, INSERT_HISTORY);
}

static int add_notice(Database *writer, uint64_t learner, const NoticeRow *row) {
    int code = RUN(ARGS(TEXT(row->name), REAL(row->time), INTEGER(row->step), TEXT(row->kind),
                        TEXT(row->subject), TEXT(row->detail)),
                   INSERT_NOTICE);
    return code ? code : RUN(ARGS(INTEGER(KEPT_NOTICES)), TRIM_NOTICES);
}

static int add_replacement(Database *writer, uint64_t learner, const ReplacementRow *row) {
    return RUN(ARGS(INTEGER(row->step), TEXT(row->network), INTEGER(row->slot),
                    INTEGER(row->removed), INTEGER(row->added), REAL(row->utility),
                    INTEGER(row->age)),
               INSERT_REPLACEMENT);
}

static int restore_samples(Database *writer, uint64_t learner, uint64_t checkpoint) {
    int code = RUN(ARGS(INTEGER(-1)), DELETE_TRACES, DELETE_HISTORY, DELETE_REPLACEMENTS);
    return code ? code
                : RUN(ARGS(INTEGER(checkpoint)), RESTORE_TRACES, RESTORE_HISTORY,
                      RESTORE_REPLACEMENTS);
}

static int delete_learner(Sqlite *sqlite, uint64_t learner) {
    int code = replies_drop(sqlite, learner, DELETE_LEARNER, NO_ARGS);
    return code ? code : tidy_deleted(sqlite, learner);
}

int sqlite_write(void *sqlite, uint64_t learner, const Write *write) {
    Database *writer = ((Sqlite *)sqlite)->writer;
    const LearnerRow *own = &write->learner;
    switch (write->kind) {
    case WRITE_LEARNER:
        return RUN(ARGS(TEXT(own->name), TEXT(own->task), TEXT(own->algorithm),
                        INTEGER(own->frozen), REAL(own->due), INTEGER(own->revision),
                        REAL(own->behind_since), REAL(own->upkeep)),
                   INSERT_LEARNER);
    case WRITE_STATUS:
        return RUN(
            ARGS(INTEGER(own->frozen), REAL(own->due), REAL(own->behind_since), REAL(own->upkeep)),
            UPDATE_LEARNER);
    case WRITE_ALGORITHM:
        return RUN(ARGS(TEXT(own->algorithm), INTEGER(own->revision)), UPDATE_ALGORITHM);
    case WRITE_DELETE_LEARNER:
        return delete_learner(sqlite, learner);
    case WRITE_CHECKPOINT:
        return add_checkpoint(writer, learner, &write->checkpoint);
    case WRITE_DROP_CHECKPOINT:
        tidy_look(sqlite);
        return RUN(ARGS(INTEGER(write->number)), DELETE_CHECKPOINT);
    case WRITE_TRIM_CHECKPOINTS:
        tidy_look(sqlite);
        return RUN(ARGS(BOUND(write->trimming.kept),
                        TEXT(slice_of(checkpoint_kind_names[write->trimming.kind]))),
                   TRIM_CHECKPOINTS);
    case WRITE_EDIT_KEPT:
        return edit_kept(writer, learner, write);
    case WRITE_EDIT_NOTICE:
        return RUN(ARGS(INTEGER(write->notice.id), TEXT(write->notice.subject),
                        TEXT(write->notice.detail)),
                   EDIT_NOTICE);
    case WRITE_DROP_REPLY:
        return replies_drop(sqlite, learner, DELETE_REPLY,
                            ARGS(TEXT(write->reply.key), BOUND(write->reply.place)));
    case WRITE_SCRUB:
        ((Sqlite *)sqlite)->backend.scrubs_asked++;
        tidy_look(sqlite);
        return RUN(ARGS(INTEGER(true)), WANT_SCRUB);
    case WRITE_PART:
        ((Sqlite *)sqlite)->wrote_part = true;
        return RUN(ARGS(INTEGER(write->part.checkpoint), INTEGER(write->part.ordinal),
                        BLOB(write->part.bytes)),
                   INSERT_PART);
    case WRITE_DROP_PARTS:
        return RUN(ARGS(BOUND(write->number)), DELETE_LATER_PARTS);
    case WRITE_TRUNCATE:
        tidy_look(sqlite);
        return truncate_history(writer, learner, write);
    case WRITE_PENDING:
        return RUN(ARGS(TEXT(write->pending.id), REAL(write->pending.time),
                        BLOB(write->pending.body), INTEGER(write->pending.labelled)),
                   INSERT_PENDING);
    case WRITE_LABEL_PENDING:
        return RUN(ARGS(TEXT(write->pending.id), BLOB(write->pending.body),
                        INTEGER(write->pending.labelled)),
                   LABEL_PENDING);
    case WRITE_DROP_PENDING:
        ((Sqlite *)sqlite)->dropped_ids++;
        return RUN(ARGS(TEXT(write->pending.id)), DELETE_PENDING);
    case WRITE_REPLY:
        return replies_add(sqlite, learner, &write->reply);
    case WRITE_LASTING_REPLY:
        return replies_add(sqlite, NO_LEARNER, &write->reply);
    case WRITE_DROP_REPLIES:
        return replies_drop(sqlite, learner, DELETE_UNDONE_REPLIES,
                            ARGS(BOUND(write->span.after), BOUND(write->span.up_to)));
    case WRITE_RESTORE:
        return RUN(ARGS(INTEGER(write->restore.seq), INTEGER(write->restore.to_seq),
                        REAL(write->restore.time)),
                   INSERT_RESTORE);
    case WRITE_TRACE:
        return RUN(ARGS(INTEGER(write->trace.ordinal), INTEGER(write->trace.step),
                        REAL(write->trace.time), TEXT(write->trace.features)),
                   INSERT_TRACE);
    case WRITE_HISTORY:
        return add_history(writer, learner, &write->history);
    case WRITE_THIN_SAMPLES:
        return RUN(ARGS(BOUND(write->thinning.after), BOUND(write->thinning.up_to),
                        BOUND(write->thinning.stride)),
                   FOLD_HISTORY, THIN_HISTORY, THIN_TRACES);
    case WRITE_REWIND_SAMPLES:
        return RUN(ARGS(BOUND(write->number)), DELETE_TRACES, DELETE_HISTORY);
    case WRITE_RESTORE_SAMPLES:
        return write->number ? restore_samples(writer, learner, write->number) : SQLITE_OK;
    case WRITE_NOTICE:
        return add_notice(writer, learner, &write->notice);
    case WRITE_LASTING_NOTICE:
        return add_notice(writer, NO_LEARNER, &write->notice);
    case WRITE_REPLACEMENT:
        return add_replacement(writer, learner, &write->replacement);
    case WRITE_TRIM_REPLACEMENTS:
        return RUN(ARGS(BOUND(write->number)), TRIM_REPLACEMENTS);
    case WRITE_REWIND_REPLACEMENTS:
        return RUN(ARGS(BOUND(write->number)), DELETE_REPLACEMENTS);
    case WRITE_KIND_COUNT:
        break;
    }
    return SQLITE_MISUSE;
}
