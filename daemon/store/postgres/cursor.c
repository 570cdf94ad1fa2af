#include "store/postgres/cursor.h"

#include <math.h>
#include <stdio.h>

#include "base/maths.h"

enum { PAGE_BYTES = 4 << 20, PAGE_ROWS = 4096, GROWTH = 8 };

Cursor cursor_declare(Link *link, const char *sql, const Arg *args, int first_page) {
    char declaration[1024];
    snprintf(declaration, sizeof declaration, "DECLARE pages NO SCROLL CURSOR FOR %s", sql);
    link_send_once(link, declaration, args);
    return (Cursor){link, first_page, .more = true};
}

Status cursor_fetch(Cursor *cursor, Error *error) {
    char fetch[32];
    snprintf(fetch, sizeof fetch, "FETCH %d FROM pages", cursor->wanted);
    PQclear(cursor->page);
    cursor->page = NULL;
    link_send_once(cursor->link, fetch, NO_ARGS);
    TRY(link_run(cursor->link, &cursor->page, error));
    cursor->more = PQntuples(cursor->page) == cursor->wanted;
    double growth = fmin(PAGE_BYTES / (double)PQresultMemorySize(cursor->page), GROWTH);
    cursor->wanted = (int)maths_clamp(growth * cursor->wanted, 1, PAGE_ROWS);
    return STATUS_OK;
}
