/* The query behind each read, and the rows that it gives. */
#include "base/text.h"
#include "store/postgres/cursor.h"
#include "store/postgres/internal.h"

static bool visit_learner(const Query *query, Cells at) {
    LearnerRow row = {cell_integer(at, 0),
                      cell_bytes(at, 1),
                      cell_bytes(at, 2),
                      cell_bytes(at, 3),
                      (uint32_t)cell_integer(at, 4),
                      cell_integer(at, 5) != 0,
                      cell_real(at, 6),
                      cell_real(at, 7),
                      cell_real(at, 8),
                      cell_integer(at, 9),
                      cell_integer(at, 10),
                      cell_integer(at, 11)};
    return query->each_learner(&row, query->context);
}

static bool visit_journal_row(const Query *query, Cells at) {
    JournalRow row = {cell_integer(at, 0), cell_integer(at, 1), (uint32_t)cell_integer(at, 2),
                      cell_bytes(at, 3)};
    return query->each_journal_row(&row, query->context);
}

static bool visit_checkpoint(const Query *query, Cells at) {
    int kind = text_find(checkpoint_kind_names, cell_bytes(at, 1));
    CheckpointRow row = {cell_integer(at, 0),
                         kind < 0 ? CHECKPOINT_USER : (CheckpointKind)kind,
                         cell_bytes(at, 2),
                         cell_integer(at, 3),
                         cell_real(at, 4),
                         cell_integer(at, 5),
                         (uint32_t)cell_integer(at, 7),
                         cell_bytes(at, 8),
                         .bytes = cell_integer(at, 6)};
    return query->each_checkpoint(&row, query->context);
}

static bool visit_part(const Query *query, Cells at) {
    PartRow row = {cell_integer(at, 0), cell_integer(at, 1), .bytes = cell_bytes(at, 2)};
    return query->each_part(&row, query->context);
}

static bool visit_pending(const Query *query, Cells at) {
    PendingRow row = {cell_bytes(at, 0), cell_real(at, 1), cell_bytes(at, 2),
                      cell_integer(at, 3) != 0, cell_integer(at, 4)};
    return query->each_pending(&row, query->context);
}

static bool visit_reply(const Query *query, Cells at) {
    ReplyRow row = {cell_bytes(at, 0),        cell_real(at, 1),
                    cell_integer(at, 2),      (uint32_t)cell_integer(at, 3),
                    cell_integer(at, 4) != 0, cell_bytes(at, 5),
                    cell_integer(at, 6),      cell_integer(at, 7)};
    return query->each_reply(&row, query->context);
}

static bool visit_reply_key(const Query *query, Cells at) {
    ReplyRow row = {cell_bytes(at, 0), .place = cell_integer(at, 1)};
    return query->each_reply(&row, query->context);
}

static bool visit_restore(const Query *query, Cells at) {
    RestoreRow row = {cell_integer(at, 0), cell_integer(at, 1), cell_real(at, 2)};
    return query->each_restore(&row, query->context);
}

static bool visit_trace(const Query *query, Cells at) {
    TraceRow row = {cell_integer(at, 0), cell_integer(at, 1), cell_real(at, 2), cell_bytes(at, 3)};
    return query->each_trace(&row, query->context);
}

static bool visit_history(const Query *query, Cells at) {
    HistoryRow row = {cell_integer(at, 0), cell_integer(at, 1), .time = cell_real(at, 2)};
    for (int i = 0; i < HISTORY_SUMS; i++) {
        row.sums[i] = cell_real(at, 3 + i);
    }
    return query->each_history(&row, query->context);
}

static bool visit_notice(const Query *query, Cells at) {
    NoticeRow row = {cell_integer(at, 0), cell_bytes(at, 1), cell_real(at, 2), cell_integer(at, 3),
                     cell_bytes(at, 4),   cell_bytes(at, 5), cell_bytes(at, 6)};
    return query->each_notice(&row, query->context);
}

static bool visit_replacement(const Query *query, Cells at) {
    ReplacementRow row = {cell_integer(at, 0), cell_bytes(at, 1),   cell_integer(at, 2),
                          cell_integer(at, 3), cell_integer(at, 4), cell_real(at, 5),
                          cell_integer(at, 6)};
    return query->each_replacement(&row, query->context);
}

static bool take_answer(const Query *query, Cells at) {
    *query->answer = cell_integer(at, 0);
    return false;
}

/* The first page: for one row or a bounded few, which need no cursor; for rows that may be huge;
 * and for others. */
enum { ONE = 0, FEW = 4, MANY = 32 };

/* Every query is given $1, the learner; $2, the number; $3, the key; and $4 to $6, the range. */
typedef struct {
    bool (*visit)(const Query *query, Cells at);
    int first_page;
    const char *sql;
    const char *by_key; /* if it takes one, which finds one row */
} Read;

#define LEARNERS                                                                                   \
    "SELECT id, name, task, algorithm, revision, frozen, due, behind_since, upkeep, checkpoints,"  \
    " seq, step FROM learners LEFT JOIN LATERAL (SELECT seq, step FROM journal WHERE learner = id" \
    " ORDER BY seq DESC LIMIT 1) AS newest ON true"
#define KEY_TEXT "convert_from($3, 'UTF8')"
#define CHECKPOINT                                                                                 \
    "SELECT id, kind, label, step, time, seq, length(state) + (SELECT "                            \
    "coalesce(sum(length(bytes)), 0)"                                                              \
    " FROM parts WHERE learner = $1 AND checkpoint = id)"
#define PENDING "SELECT id, time, body, labelled, ordinal FROM pending WHERE learner = $1"
#define REPLIES                                                                                    \
    "SELECT key, time, fingerprint, status, lines, body, seq, position FROM replies"               \
    " WHERE learner = $1"
#define STEPS " WHERE learner = $1 AND checkpoint = $4 AND step BETWEEN $5 AND $6 ORDER BY ordinal"
#define NOTICES "SELECT id, name, time, step, kind, subject, detail FROM notices WHERE id > $2 AND "

/* clang-format off */
static const Read READS[] = {
    [QUERY_LEARNERS] = {visit_learner, MANY, LEARNERS " ORDER BY name",
        .by_key = LEARNERS " WHERE name = " KEY_TEXT},
    [QUERY_LAST_LEARNER_ID] = {take_answer, ONE, .sql =
        "SELECT greatest((SELECT max(id) FROM learners), (SELECT max(learner) FROM purges))"},
    [QUERY_JOURNAL] = {visit_journal_row, FEW, .sql =
        "SELECT seq, entries, checksum, body FROM journal WHERE learner = $1 AND seq > $2"
        " ORDER BY seq"},
    [QUERY_KEPT] = {visit_journal_row, FEW, .sql =
        "SELECT seq, entries, checksum, body FROM kept_journal WHERE learner = $1 AND seq > $2"
        " AND seq > (SELECT coppice_history_start($1)) ORDER BY seq"},
    [QUERY_BASE] = {take_answer, ONE, .sql =
        "SELECT max(id) FROM checkpoints WHERE learner = $1 AND kind = 'auto' AND id < $2"
        " AND id NOT IN (SELECT checkpoint FROM unreadable WHERE learner = $1)"},
    [QUERY_CHECKPOINT] = {visit_checkpoint, ONE, .sql =
        CHECKPOINT ", checksum, state FROM checkpoints WHERE learner = $1 AND id = $2"},
    [QUERY_CHECKPOINTS] = {visit_checkpoint, MANY, .sql =
        CHECKPOINT ", 0, ''::bytea FROM checkpoints WHERE learner = $1 ORDER BY id"},
    [QUERY_PARTS] = {visit_part, FEW, .sql =
        "SELECT checkpoint, ordinal, bytes FROM parts WHERE learner = $1 AND checkpoint = $2"
        " ORDER BY ordinal"},
    [QUERY_PENDING] = {visit_pending, MANY, PENDING " AND ordinal > 0 ORDER BY ordinal",
        .by_key = PENDING " AND id = $3"},
    [QUERY_PENDING_AFTER] = {visit_pending, MANY, .sql =
        PENDING " AND ordinal > 0 AND ordinal > $2 ORDER BY ordinal"},
    [QUERY_LABELLED_AFTER] = {visit_pending, MANY, .sql =
        PENDING " AND labelled = 1 AND ordinal > $2 ORDER BY ordinal"},
    [QUERY_PENDING_COUNT] = {take_answer, ONE, .sql =
        "SELECT count(*) FROM pending WHERE learner = $1"},
    [QUERY_REPLIES] = {visit_reply, MANY, REPLIES " AND position > 0 ORDER BY position",
        .by_key = REPLIES " AND key = $3"},
    [QUERY_REPLY_KEYS] = {visit_reply_key, MANY, .sql =
        "SELECT key, position FROM replies WHERE learner = $1 AND position > 0 ORDER BY position"},
    [QUERY_RESTORES] = {visit_restore, MANY, .sql =
        "SELECT seq, to_seq, time FROM restores WHERE learner = $1 ORDER BY seq DESC"},
    [QUERY_TRACES] = {visit_trace, MANY, .sql =
        "SELECT ordinal, step, time, features FROM traces" STEPS},
    [QUERY_HISTORY] = {visit_history, MANY, .sql =
        "SELECT ordinal, step, time, " HISTORY_COLUMNS " FROM history" STEPS},
    [QUERY_NOTICES] = {visit_notice, MANY, .sql = NOTICES "learner = $1 ORDER BY id"},
    [QUERY_ALL_NOTICES] = {visit_notice, MANY, .sql =
        NOTICES "(learner = 0 OR (SELECT true FROM learners WHERE id = learner)) ORDER BY id"},
    [QUERY_REPLACEMENTS] = {visit_replacement, MANY, .sql =
        "SELECT step, network, slot, removed, added, utility, age FROM turnover" STEPS},
};
/* clang-format on */

static bool visit_page(const Read *read, const Query *query, const PGresult *page) {
    bool onward = true;
    for (int row = 0; onward && row < PQntuples(page); row++) {
        onward = read->visit(query, (Cells){page, row});
    }
    return onward;
}

/* Visits every page but the last, which it leaves in *last, unless the visitor has had enough. */
static Status walk(Link *link, const Read *read, const Query *query, const Arg *args,
                   PGresult **last, Error *error) {
    link_send(link, "BEGIN", NO_ARGS);
    Cursor cursor = cursor_declare(link, read->sql, args, read->first_page);
    do {
        TRY(cursor_fetch(&cursor, error));
    } while (cursor.more && visit_page(read, query, cursor.page));
    if (cursor.more) {
        PQclear(cursor.page);
    } else {
        *last = cursor.page;
    }
    /* The rows are sound even if this fails. */
    link_send(link, "ROLLBACK", NO_ARGS);
    link_run(link, NULL, &(Error){0});
    return STATUS_OK;
}

/* Visiting can take long, as a replay does, so the link goes back before the last page. */
static Status run(Postgres *postgres, const Read *read, const Query *query, Error *error) {
    const Arg *args =
        ARGS(INTEGER(query->learner), BOUND(query->number), BLOB(query->key),
             BOUND(query->range.checkpoint), BOUND(query->range.from), BOUND(query->range.to));
    const char *single = read->by_key && query->key.size ? read->by_key
                         : read->first_page == ONE       ? read->sql
                                                         : NULL;
    Link *link;
    PGresult *last = NULL;
    TRY(links_borrow(postgres, &link, error));
    if (single) {
        link_send(link, single, args);
    }
    Status status =
        single ? link_run(link, &last, error) : walk(link, read, query, args, &last, error);
    links_return(postgres, link);
    visit_page(read, query, last);
    PQclear(last);
    return status;
}

Status postgres_read(Backend *backend, const Query *query, Error *error) {
    return run((Postgres *)backend, &READS[query->kind], query, error);
}

static bool visit_named(const Query *query, Cells at) {
    visit_pending(query, at);
    return true;
}

Status postgres_read_named(Backend *backend, const Query *query, const Slice *ids, size_t count,
                           Error *error) {
    /* OFFSET keeps it a lookup for each id. The ids come in hexadecimal, between commas. */
    static const Read READ = {visit_named, ONE,
                              .sql =
                                  "SELECT found.* FROM unnest(string_to_array(" KEY_TEXT ", ','))"
                                  " WITH ORDINALITY AS named (hex, place), LATERAL (" PENDING
                                  " AND id = decode(hex, 'hex') OFFSET 0) AS found ORDER BY place"};
    Buffer list = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(&list, i ? "," : "");
        for (size_t at = 0; at < ids[i].size; at++) {
            buffer_printf(&list, "%02x", (unsigned char)ids[i].data[at]);
        }
    }
    Query listed = *query;
    listed.key = buffer_slice(&list);
    Status status =
        list.failed ? error_no_memory(error) : run((Postgres *)backend, &READ, &listed, error);
    buffer_finish(&list);
    return status;
}

Status postgres_read_slots(Membership *membership, const Epochs *epochs, LearnerVisitor *visit,
                           void *context, Error *error) {
    /* The sort is of these slots' learners alone; the index of names would pass over all. */
    static const Read READ = {visit_learner, SLOT_COUNT,
                              .sql = LEARNERS " WHERE slot = ANY ((SELECT " KEY_TEXT
                                              "::bigint[])::bigint[]) ORDER BY name || ''"};
    SlotArrays arrays = slot_arrays(epochs);
    Query query = {.key = array_end(&arrays.slots), .each_learner = visit, .context = context};
    Status status = run(postgres_of(membership), &READ, &query, error);
    slot_arrays_finish(&arrays);
    return status;
}

Status postgres_read_after(Membership *membership, Slice name, LearnerVisitor *visit, void *context,
                           Error *error) {
    static const Read READ = {visit_learner, 4 * MANY,
                              .sql = LEARNERS " WHERE name > " KEY_TEXT " ORDER BY name"};
    /* Names are ASCII, so all bytes beyond it compare alike, and need not be valid text. */
    char ascii[256];
    size_t size = name.size < sizeof ascii ? name.size : sizeof ascii;
    for (size_t i = 0; i < size; i++) {
        ascii[i] = (char)((unsigned char)name.data[i] < 0x7f ? name.data[i] : 0x7f);
    }
    Query query = {.key = {ascii, size}, .each_learner = visit, .context = context};
    return run(postgres_of(membership), &READ, &query, error);
}
