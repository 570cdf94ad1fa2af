/* One connection to PostgreSQL, in pipeline mode and with a deadline of its own. Private to
 * store/postgres/. */
#ifndef COPPICE_STORE_POSTGRES_LINK_H
#define COPPICE_STORE_POSTGRES_LINK_H

#include <libpq-fe.h>

#include "store/args.h"
#include "store/membership.h"

enum { MOST_PREPARED = 96, MOST_ARGS = 16 };

/* One thread uses it at a time. A zeroed Link is closed, and any failure closes it. */
typedef struct Link {
    PGconn *connection;
    uint64_t server;              /* when the server started, which tells it from every other */
    double patience;              /* how long the server may stay silent */
    const Membership *membership; /* if not NULL, no wait outlasts its `stop_at` */
    const char *prepared[MOST_PREPARED];
    size_t prepared_count;
    size_t most_bytes; /* that libpq's buffers have had to hold */

    /* The round trip under way. */
    size_t bytes, unflushed;
    bool lost, warned, ended;
    Error error;
    PGresult *rows;

    /* For its owner. */
    uint64_t generation;
    struct Link *next;
} Link;

Status link_open(Link *link, const char *uri, double patience, Error *error);
void link_close(Link *link);

/* Whether it is open, and the server has not said goodbye meanwhile. */
bool link_is_sound(Link *link);

/* Adds a statement to the round trip. link_send prepares it once, and knows it by its address. */
void link_send(Link *link, const char *sql, const Arg *args);
void link_send_once(Link *link, const char *sql, const Arg *args);
/* Has the round trip refused, with this error unless it has failed already. */
void link_abort(Link *link, const Error *error);

/* Ends the round trip, which is one transaction unless a BEGIN has been sent. If it is done, *rows
 * is what its last query gave, for the caller to PQclear. `rows` may be NULL. */
CommitOutcome link_commit(Link *link, PGresult **rows, Error *error);

static inline Status link_run(Link *link, PGresult **rows, Error *error) {
    return link_commit(link, rows, error) == COMMIT_DONE ? STATUS_OK : error->status;
}

/* The same, for a query that gives one row of `count` integers. */
Status link_ask(Link *link, uint64_t *answers, int count, Error *error);

/* One row of a result. A NULL reads as zero, or as empty. */
typedef struct {
    const PGresult *rows;
    int row;
} Cells;

uint64_t cell_integer(Cells cells, int column);
double cell_real(Cells cells, int column);
Slice cell_bytes(Cells cells, int column);

/* Adds a number to the text of an array, which starts empty, and which ARRAY ends. */
void array_add(Buffer *array, uint64_t number);
Slice array_end(Buffer *array);
#define ARRAY(buffer) TEXT(array_end(buffer))

#endif
