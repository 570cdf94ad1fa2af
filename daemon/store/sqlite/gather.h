/* SQLite writes each page of a commit to its log with two system calls: a header, then the page.
 * This stands in for the log's methods during a transaction, and makes them one call in all. The
 * bytes are in the file before SQLite is told that the last of them is, so it commits as usual. */
#ifndef COPPICE_STORE_SQLITE_GATHER_H
#define COPPICE_STORE_SQLITE_GATHER_H

#include <sqlite3.h>
#include <stdbool.h>

enum { GATHERED_BYTES = 96 * 1024 /* SQLite's own methods write under 128 KiB at a time */ };

typedef struct {
    sqlite3_io_methods methods; /* first, so that the file leads here */
    const sqlite3_io_methods *own;
    sqlite3_file *log; /* NULL unless it is gathering */
    sqlite3_int64 offset;
    int size;
    bool committing; /* the last write was the header of the page that ends the transaction */
    char bytes[GATHERED_BYTES];
} Gatherer;

void gather_begin(Gatherer *gatherer, sqlite3 *connection);
/* Takes the result code of the transaction, and returns it. What a failed one left is dropped. */
int gather_end(Gatherer *gatherer, int code);

#endif
