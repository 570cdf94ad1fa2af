/* Reads a query's rows a page at a time, all as of one moment. Private to store/postgres/. */
#ifndef COPPICE_STORE_POSTGRES_CURSOR_H
#define COPPICE_STORE_POSTGRES_CURSOR_H

#include "store/postgres/link.h"

typedef struct {
    Link *link;
    int wanted; /* rows in the next page */
    bool more;
    PGresult *page; /* the caller clears the last */
} Cursor;

/* Within a transaction. It only adds to the link's round trip. */
Cursor cursor_declare(Link *link, const char *sql, const Arg *args, int first_page);

/* Replaces the page. Each is larger than the last, up to some megabytes. */
Status cursor_fetch(Cursor *cursor, Error *error);

#endif
