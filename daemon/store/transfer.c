#include "store/transfer.h"

#include <stdio.h>

/* Rows that only wait to be purged stay behind. With IN, PostgreSQL would go through all the
 * learners for each row, once they were too many to hash. */
#define OWNED "(learner = 0 OR (SELECT true FROM learners WHERE learners.id = own.learner))"
#define SAMPLED                                                                                    \
    OWNED " AND (checkpoint = 0 OR (SELECT true FROM checkpoints"                                  \
          " WHERE checkpoints.learner = own.learner AND id = own.checkpoint))"
#define READABLE OWNED " AND (learner, id) NOT IN (SELECT learner, checkpoint FROM unreadable)"
#define KEPT                                                                                       \
    OWNED " AND seq > (SELECT min(seq) FROM checkpoints"                                           \
          " WHERE checkpoints.learner = own.learner AND kind = 'history')"

/* Checkpoints come first, while SQLite's triggers find nothing to act on. */
static const Table TABLES[] = {
    {"checkpoints", "learner, id, kind, label, step, time, seq, checksum, state", "iituiriib",
     READABLE},
    {"parts", "learner, checkpoint, ordinal, bytes", "iiib",
     SAMPLED " AND (learner, checkpoint) NOT IN (SELECT learner, checkpoint FROM unreadable)"},
    {"learners",
     "id, name, task, algorithm, revision, frozen, due, behind_since, upkeep, checkpoints",
     "itttiirrri", "true"},
    {"journal", "learner, seq, entries, step, checksum, body", "iiiiib",
     OWNED " ORDER BY learner, seq"},
    {"kept_journal", "learner, seq, entries, checksum, body", "iiiib", KEPT},
    {"pending", "ordinal, learner, id, time, body, labelled", "iiurbi", OWNED},
    {"replies", "learner, key, position, time, fingerprint, status, lines, body, seq", "iuiriiibi",
     OWNED},
    {"restores", "learner, seq, to_seq, time", "iiir", OWNED},
    {"traces", "learner, checkpoint, ordinal, step, time, features", "iiiiru", SAMPLED},
    {"history", "learner, checkpoint, ordinal, step, time, " HISTORY_COLUMNS, "iiiirrrrrrrrrr",
     SAMPLED},
    {"turnover", "learner, checkpoint, ordinal, step, network, slot, removed, added, utility, age",
     "iiiiuiiiri", SAMPLED},
    {"notices", "id, learner, name, time, step, kind, subject, detail", "iitriuuu", OWNED},
};

typedef struct {
    Endpoint *destination;
    const Table *table;
    uint64_t rows;
} Passage;

static Status pass_row(const Arg *cells, void *context, Error *error) {
    Passage *passage = context;
    passage->rows++;
    return passage->destination->write(passage->destination, passage->table, cells, error);
}

Status transfer_all(Endpoint *source, Endpoint *destination, Transferred *counts, Error *error) {
    *counts = (Transferred){0};
    for (const Table *table = TABLES; table < TABLES + COUNT_OF(TABLES); table++) {
        Passage passage = {destination, .table = table};
        char sql[768];
        snprintf(sql, sizeof sql, "SELECT %s FROM %s AS own WHERE %s", table->columns, table->name,
                 table->rows);
        TRY(source->read(source, table, sql, pass_row, &passage, error));
        counts->rows += passage.rows;
        counts->learners += strcmp(table->name, "learners") == 0 ? passage.rows : 0;
    }
    return destination->finish(destination, source->last_notice, error);
}
