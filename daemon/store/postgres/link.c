#include "store/postgres/link.h"

#include <endian.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

#include "base/log.h"

enum { TYPE_BYTEA = 17, TYPE_INT8 = 20, TYPE_TEXT = 25, TYPE_FLOAT8 = 701, BINARY = 1 };

enum {
    LARGEST_VALUE = 1000 * 1000 * 1000,
    FLUSHED_BYTES = 1 << 20, /* libpq moves all that it holds after each partial write */
    KEPT_BYTES = 16 << 20,   /* and never shrinks a buffer */
    STATEMENT_BYTES = 64,
    POLL_MILLISECONDS = 250,
};

/* What a server must manage, in bytes a second, to write and replicate what it was sent. */
static const double SLOWEST_RATE = 5e6;

/* Every statement has an index, and its plan is kept; one made for a table that was still small
 * must not scan it or sort it. A cursor may stay open while its rows are replayed. */
static const char SETTINGS[] =
    "SELECT (extract(epoch FROM pg_postmaster_start_time()) * 1e6)::bigint,"
    " pg_is_in_recovery()::int::bigint, set_config('enable_seqscan', 'off', false),"
    " set_config('enable_bitmapscan', 'off', false), set_config('enable_sort', 'off', false),"
    " set_config('jit', 'off', false), set_config('plan_cache_mode', 'force_generic_plan', false),"
    " set_config('default_transaction_isolation', 'read committed', false),"
    " set_config('idle_in_transaction_session_timeout', '10min', false),"
    " set_config('lock_timeout', $1::text, false), set_config('tcp_keepalives_idle', '60', false)";

static void fail(Link *link, const char *cause) {
    if (link->error.status == STATUS_OK) {
        error_fill(&link->error, STATUS_UNAVAILABLE, "storage_failed",
                   "the database failed (%.*s), so nothing was changed; retry later",
                   (int)strcspn(cause, "\n"), cause);
    }
}

static void lose(Link *link, const char *cause) {
    fail(link, cause);
    link->lost = true;
}

/* Only the first line of the server's message is taken, for its detail can quote a row. */
static void note_refusal(Link *link, const PGresult *result) {
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE),
               *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!state || !message) {
        lose(link, PQresultErrorMessage(result));
    } else if (link->error.status != STATUS_OK) {
        return;
    } else if (strcmp(state, "CP001") == 0) {
        (void)error_not_owner(&link->error);
    } else if (strcmp(state, "53100") == 0) {
        error_fill(
            &link->error, STATUS_FULL, "disk_full",
            "the database's disk is full, so nothing was changed; free some space and retry");
    } else if (strcmp(state, "XX001") == 0 || strcmp(state, "XX002") == 0) {
        error_fill(&link->error, STATUS_DAMAGED, "storage_damaged",
                   "the database is damaged (%.200s); restore it from a backup", message);
    } else {
        fail(link, message);
    }
}

/* A wait for the standby that is cancelled ends in success, with only a warning to tell. */
static void on_notice(void *context, const PGresult *notice) {
    Link *link = context;
    const char *severity = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
    if (severity && strcmp(severity, "WARNING") == 0) {
        link->warned = true;
        log_warning("the database warns: %s", PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY));
    } else if (severity && strcmp(severity, "FATAL") == 0) {
        link->lost = true;
    }
}

/* A NULL ends each statement's results, and two in a row mean that no statement is left. */
static void take_results(Link *link) {
    for (int nulls = 0; nulls < 2 && !link->ended && !PQisBusy(link->connection);) {
        PGresult *result = PQgetResult(link->connection);
        nulls = result ? 0 : nulls + 1;
        ExecStatusType status = result ? PQresultStatus(result) : PGRES_COMMAND_OK;
        link->ended = status == PGRES_PIPELINE_SYNC;
        if (status == PGRES_FATAL_ERROR) {
            note_refusal(link, result);
        }
        if (status == PGRES_TUPLES_OK) {
            PQclear(link->rows);
            link->rows = result;
        } else {
            PQclear(result);
        }
    }
}

static bool is_stopped(const Link *link) {
    return link->membership && membership_is_stopped(link->membership);
}

/* As poll. */
static int await_socket(const Link *link, struct pollfd *socket, int milliseconds) {
    int ready = 0;
    for (; ready == 0 && milliseconds > 0 && !is_stopped(link); milliseconds -= POLL_MILLISECONDS) {
        ready = poll(socket, 1, POLL_MILLISECONDS);
    }
    return ready;
}

/* Until all is sent, or with `to_end`, answered. The server's own statement_timeout would not end
 * a wait for its standby, nor help when it is out of reach. */
static void pump(Link *link, bool to_end) {
    int milliseconds = (int)(1000 * (link->patience + (double)link->bytes / SLOWEST_RATE));
    link->unflushed = 0;
    while (!link->lost) {
        int unsent = PQflush(link->connection);
        take_results(link);
        if (link->ended || (!to_end && unsent == 0)) {
            return;
        }
        struct pollfd socket = {PQsocket(link->connection), unsent ? POLLIN | POLLOUT : POLLIN, 0};
        int ready = unsent < 0 || socket.fd < 0 ? -1 : await_socket(link, &socket, milliseconds);
        if (ready == 0) {
            lose(link, "it did not answer in time");
        } else if (unsent < 0 || !PQconsumeInput(link->connection)) {
            lose(link, PQerrorMessage(link->connection));
        }
    }
}

typedef struct {
    int count;
    Oid types[MOST_ARGS];
    const char *values[MOST_ARGS];
    int lengths[MOST_ARGS], formats[MOST_ARGS];
    uint64_t numbers[MOST_ARGS];
    size_t bytes;
} Parameters;

static void bind(const Arg *args, Parameters *out) {
    static const Oid TYPES[] = {[ARG_INTEGER] = TYPE_INT8,
                                [ARG_REAL] = TYPE_FLOAT8,
                                [ARG_TEXT] = TYPE_TEXT,
                                [ARG_BLOB] = TYPE_BYTEA};
    out->bytes = STATEMENT_BYTES;
    for (out->count = 0; args->kind != ARG_END; out->count++, args++) {
        int i = out->count;
        Slice value = args->bytes;
        if (args->kind == ARG_INTEGER || args->kind == ARG_REAL) {
            out->numbers[i] = htobe64(args->integer); /* a real's bits too */
            value = (Slice){(const char *)&out->numbers[i], sizeof out->numbers[i]};
        }
        out->types[i] = TYPES[args->kind];
        out->values[i] = value.data ? value.data : ""; /* NULL would bind SQL's NULL */
        out->lengths[i] = (int)value.size;
        out->formats[i] = BINARY;
        out->bytes += value.size;
    }
}

static bool send_prepared(Link *link, const char *sql, const Parameters *given) {
    size_t index = 0;
    while (index < link->prepared_count && link->prepared[index] != sql) {
        index++;
    }
    char name[] = {'c', (char)('a' + index / 26), (char)('a' + index % 26), '\0'};
    if (index == link->prepared_count) {
        link->prepared[link->prepared_count++] = sql;
        if (!PQsendPrepare(link->connection, name, sql, given->count, given->types)) {
            return false;
        }
    }
    return PQsendQueryPrepared(link->connection, name, given->count, given->values, given->lengths,
                               given->formats, BINARY);
}

static void add_statement(Link *link, const char *sql, const Arg *args, bool prepared) {
    Parameters given;
    bind(args, &given);
    if (given.bytes > LARGEST_VALUE && link->error.status == STATUS_OK) {
        Error error;
        error_fill(&error, STATUS_FULL, "disk_full",
                   "PostgreSQL holds no value over 1 GB, so nothing was changed");
        link_abort(link, &error);
    }
    if (link->error.status != STATUS_OK) {
        return;
    }
    bool sent = prepared && link->prepared_count < MOST_PREPARED
                    ? send_prepared(link, sql, &given)
                    : PQsendQueryParams(link->connection, sql, given.count, given.types,
                                        given.values, given.lengths, given.formats, BINARY);
    link->bytes += given.bytes;
    link->unflushed += given.bytes;
    link->most_bytes = given.bytes > link->most_bytes ? given.bytes : link->most_bytes;
    if (!sent) {
        lose(link, PQerrorMessage(link->connection));
    } else if (link->unflushed > FLUSHED_BYTES) {
        pump(link, false);
    }
}

void link_send(Link *link, const char *sql, const Arg *args) {
    add_statement(link, sql, args, true);
}

void link_send_once(Link *link, const char *sql, const Arg *args) {
    add_statement(link, sql, args, false);
}

void link_abort(Link *link, const Error *error) {
    if (link->error.status == STATUS_OK) {
        link->error = *error;
    }
}

/* Nothing is committed before the server has the message that ends the round trip. So one that has
 * failed by then is surely refused, and closing the connection rolls it back. */
static CommitOutcome conclude(Link *link) {
    if (link->lost || link->error.status != STATUS_OK) {
        fail(link, "it closed the connection");
        return COMMIT_REFUSED;
    }
    if (PQpipelineSync(link->connection)) {
        pump(link, true);
    }
    if (!link->ended || link->warned) {
        fail(link, link->ended ? "it warned as it committed" : "it closed the connection");
        return COMMIT_UNKNOWN;
    }
    return link->error.status == STATUS_OK ? COMMIT_DONE : COMMIT_REFUSED;
}

CommitOutcome link_commit(Link *link, PGresult **rows, Error *error) {
    CommitOutcome outcome = conclude(link);
    size_t received = link->rows ? PQresultMemorySize(link->rows) : 0;
    link->most_bytes = received > link->most_bytes ? received : link->most_bytes;
    if (outcome == COMMIT_DONE && rows) {
        *rows = link->rows;
    } else {
        PQclear(link->rows);
    }
    link->rows = NULL;
    link->bytes = link->unflushed = 0;
    link->ended = false;
    if (outcome != COMMIT_DONE) {
        *error = link->error;
    }
    if (outcome != COMMIT_DONE ||
        (link->most_bytes > KEPT_BYTES && PQtransactionStatus(link->connection) == PQTRANS_IDLE)) {
        link_close(link);
    }
    return outcome;
}

Status link_ask(Link *link, uint64_t *answers, int count, Error *error) {
    PGresult *rows = NULL;
    TRY(link_run(link, &rows, error));
    for (int i = 0; i < count; i++) {
        answers[i] = PQntuples(rows) ? cell_integer((Cells){rows, 0}, i) : 0;
    }
    PQclear(rows);
    return STATUS_OK;
}

void link_close(Link *link) {
    PQclear(link->rows);
    PQfinish(link->connection);
    *link = (Link){0};
}

bool link_is_sound(Link *link) {
    struct pollfd socket = {PQsocket(link->connection), POLLIN, 0};
    while (socket.fd >= 0 && !link->lost && poll(&socket, 1, 0) > 0) {
        link->lost = !PQconsumeInput(link->connection);
        PQisBusy(link->connection); /* which parses what came */
    }
    link->warned = false;
    return socket.fd >= 0 && !link->lost;
}

static Status refuse_connection(Link *link, Error *error) {
    char cause[300];
    snprintf(cause, sizeof cause, "%s", PQerrorMessage(link->connection));
    size_t size = 0;
    for (const char *at = cause; *at; at++) {
        if (*at != '\t' && (*at != '\n' || at[1])) {
            cause[size++] = (char)(*at == '\n' ? ' ' : *at);
        }
    }
    link_close(link);
    return error_set(error, STATUS_UNAVAILABLE, "storage_failed",
                     "cannot connect to the database: %.*s", (int)size, cause);
}

Status link_open(Link *link, const char *uri, double patience, Error *error) {
    /* The URI overrides what comes before it. */
    static const char *const KEYS[] = {"connect_timeout",           "target_session_attrs",
                                       "fallback_application_name", "dbname",
                                       "client_encoding",           NULL};
    const char *values[] = {"2", "read-write", "coppiced", uri, "UTF8", NULL};
    *link = (Link){PQconnectdbParams(KEYS, values, true), .patience = patience};
    if (PQstatus(link->connection) != CONNECTION_OK || PQsetnonblocking(link->connection, true) ||
        !PQenterPipelineMode(link->connection)) {
        return refuse_connection(link, error);
    }
    PQsetNoticeReceiver(link->connection, on_notice, link);
    uint64_t answers[2];
    link_send_once(link, SETTINGS, ARGS(INTEGER(1000 * patience)));
    TRY(link_ask(link, answers, 2, error));
    link->server = answers[0];
    if (answers[1]) {
        link_close(link);
        return error_set(error, STATUS_UNAVAILABLE, "storage_failed",
                         "the database is a standby; name its primary in the URI");
    }
    return STATUS_OK;
}

Slice cell_bytes(Cells cells, int column) {
    return (Slice){PQgetvalue(cells.rows, cells.row, column),
                   (size_t)PQgetlength(cells.rows, cells.row, column)};
}

uint64_t cell_integer(Cells cells, int column) {
    Slice bytes = cell_bytes(cells, column);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        value = value << 8 | (unsigned char)bytes.data[i];
    }
    return value;
}

double cell_real(Cells cells, int column) {
    return (Arg){.integer = cell_integer(cells, column)}.real;
}

void array_add(Buffer *array, uint64_t number) {
    buffer_printf(array, "%c%" PRIu64, array->size ? ',' : '{', number);
}

Slice array_end(Buffer *array) {
    buffer_add_text(array, array->size ? "}" : "{}");
    return buffer_slice(array);
}
