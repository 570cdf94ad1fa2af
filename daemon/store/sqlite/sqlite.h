/* The store that needs no server: one SQLite database in WAL mode. */
#ifndef COPPICE_STORE_SQLITE_SQLITE_H
#define COPPICE_STORE_SQLITE_SQLITE_H

#include "store/store.h"
#include "store/transfer.h"

/* With `flush_commits`, a change is done only once it has reached the disk itself. */
Status store_open_sqlite(const char *path, bool flush_commits, Store **store, Error *error);

/* Copies all that has been committed to a database in use into a file with no name, on the same
 * disk. The caller closes `file`, which is set only on success. */
Status store_back_up_sqlite(const char *path, int *file, Error *error);

/* Either end refuses a file that a daemon is using; a destination, one that exists. */
Status endpoint_open_sqlite(const char *path, bool destination, Endpoint **endpoint, Error *error);

#endif
