/* A PostgreSQL database as one end of a copy, in one transaction. */
#include <stdio.h>
#include <stdlib.h>

#include "store/postgres/cursor.h"
#include "store/postgres/migrations.h"
#include "store/postgres/postgres.h"

typedef struct {
    Endpoint endpoint;
    Link link;
} End;

static Status visit_page(const PGresult *page, const Table *table, CellVisitor *visit,
                         void *context, Error *error) {
    for (Cells at = {page, 0}; at.row < PQntuples(page); at.row++) {
        Arg cells[MOST_COLUMNS + 1] = {0};
        for (int i = 0; table->types[i]; i++) {
            char type = table->types[i];
            cells[i] = type == 'i'   ? INTEGER(cell_integer(at, i))
                       : type == 'r' ? REAL(cell_real(at, i))
                       : type == 'b' ? BLOB(cell_bytes(at, i))
                                     : TEXT(cell_bytes(at, i));
        }
        TRY(visit(cells, context, error));
    }
    return STATUS_OK;
}

static Status read_table(Endpoint *source, const Table *table, const char *sql, CellVisitor *visit,
                         void *context, Error *error) {
    Link *link = &((End *)source)->link;
    Cursor cursor = cursor_declare(link, sql, NO_ARGS, 1);
    Status status = STATUS_OK;
    while (status == STATUS_OK && cursor.more) {
        status = cursor_fetch(&cursor, error);
        status = status ? status : visit_page(cursor.page, table, visit, context, error);
    }
    PQclear(cursor.page);
    TRY(status);
    link_send_once(link, "CLOSE pages", NO_ARGS);
    return STATUS_OK;
}

static Status write_row(Endpoint *destination, const Table *table, const Arg *cells, Error *error) {
    Link *link = &((End *)destination)->link;
    bool learners = strcmp(table->name, "learners") == 0;
    Arg args[MOST_COLUMNS + 2] = {0};
    size_t count = 0;
    for (; cells[count].kind != ARG_END; count++) {
        args[count] = table->types[count] == 'u' ? BLOB(cells[count].bytes) : cells[count];
    }
    if (learners) {
        args[count++] = INTEGER(slot_of(cells[1].bytes));
    }
    char sql[512];
    int size = snprintf(sql, sizeof sql, "INSERT INTO %s (%s%s) VALUES (", table->name,
                        table->columns, learners ? ", slot" : "");
    for (size_t i = 1; i <= count; i++) {
        size += snprintf(sql + size, sizeof sql - (size_t)size, "$%zu%c", i, i < count ? ',' : ')');
    }
    link_send_once(link, sql, args);
    return link->error.status ? link_run(link, NULL, error) : STATUS_OK;
}

/* A node numbers its learners from its own id, so no node may get one that is in use there. */
static Status finish(Endpoint *destination, uint64_t last_notice, Error *error) {
    Link *link = &((End *)destination)->link;
    link_send_once(link, "UPDATE last_notice SET id = $1", ARGS(INTEGER(last_notice)));
    link_send_once(link,
                   "SELECT setval('pending_ordinal_seq', (SELECT max(ordinal) FROM pending)),"
                   " setval('nodes_id_seq', greatest(nextval('nodes_id_seq'),"
                   " (SELECT max(id) >> 32 FROM learners))), coppice_enter(0)",
                   NO_ARGS);
    link_send_once(link, "COMMIT", NO_ARGS);
    CommitOutcome outcome = link_commit(link, NULL, error);
    if (outcome == COMMIT_UNKNOWN) {
        return error_set(error, STATUS_UNAVAILABLE, "storage_failed",
                         "the database failed as it committed, and holds all of the copy or none; "
                         "run this again, which refuses if it holds all");
    }
    return outcome == COMMIT_DONE ? STATUS_OK : error->status;
}

static void close_end(Endpoint *endpoint) {
    link_close(&((End *)endpoint)->link);
    free(endpoint);
}

/* The lock on `nodes` keeps any from joining meanwhile, so nothing else writes. */
static Status begin(End *end, const char *uri, bool destination, Error *error) {
    Link *link = &end->link;
    TRY(link_open(link, uri, 10, error));
    TRY(migrations_begin(link, destination, error));
    uint64_t found[3];
    link_send_once(link, "SET LOCAL idle_in_transaction_session_timeout = '1h'", NO_ARGS);
    link_send_once(link, "SET LOCAL enable_seqscan = on", NO_ARGS);
    link_send_once(link, "LOCK nodes", NO_ARGS);
    link_send_once(link,
                   "SELECT (SELECT count(*) FROM nodes WHERE lease_end > clock_timestamp()),"
                   " EXISTS (SELECT FROM learners) OR id > 0, id FROM last_notice",
                   NO_ARGS);
    TRY(link_ask(link, found, 3, error));
    if (found[0]) {
        return error_set(error, STATUS_CONFLICT, "storage_failed",
                         "a coppiced is using it; stop every node, and wait for the lease of any "
                         "that was killed");
    }
    if (destination && found[1]) {
        return error_set(error, STATUS_CONFLICT, "storage_failed",
                         "it holds learners, or their events; copy into an empty database");
    }
    end->endpoint.last_notice = found[2];
    return STATUS_OK;
}

Status endpoint_open_postgres(const char *uri, bool destination, Endpoint **endpoint,
                              Error *error) {
    End *end = calloc(1, sizeof *end);
    if (!end) {
        return error_no_memory(error);
    }
    end->endpoint = (Endpoint){read_table, write_row, finish, .close = close_end};
    Status status = begin(end, uri, destination, error);
    if (status != STATUS_OK) {
        close_end(&end->endpoint);
        return status;
    }
    *endpoint = &end->endpoint;
    return STATUS_OK;
}
