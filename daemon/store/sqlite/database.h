/* One SQLite connection with its prepared statements. Private to store/sqlite/. */
#ifndef COPPICE_STORE_SQLITE_DATABASE_H
#define COPPICE_STORE_SQLITE_DATABASE_H

#include <sqlite3.h>

#include "base/error.h"
#include "store/sqlite/statements.h"

enum { BUSY_MILLISECONDS = 2000 /* how long to wait for another program's lock */ };

/* One thread uses it at a time. */
typedef struct Database {
    sqlite3 *sqlite;
    sqlite3_stmt *statements[STATEMENT_COUNT];
    struct Database *next;
} Database;

/* Checks that `path` is absent or Coppice's own, and locks it through `lock_fd`. */
Status database_claim(const char *path, int *lock_fd, Error *error);
/* Opens a file that has been claimed, and migrates it. */
Status database_open_writer(const char *path, bool flush_commits, Database **database,
                            Error *error);
Status database_open_reader(const char *path, Database **database, Error *error);
/* Opens a file that has been claimed, for reading. An older one is migrated in a temporary copy. */
Status database_open_unchanged(const char *path, Database **database, Error *error);
void database_close(Database *database);

/* These return SQLite's result code. The arguments must outlive the use of the statement. */
int database_execute(Database *database, const char *sql);
int database_bind(Database *database, Statement statement, uint64_t learner, const Arg *args,
                  sqlite3_stmt **bound);
int database_bind_from(sqlite3_stmt *statement, int first, const Arg *args);
int database_run(Database *database, Statement statement, uint64_t learner, const Arg *args);
/* Gives each column of the first row, or leaves them as they were if there is none. */
int database_ask(Database *database, Statement statement, uint64_t *columns);

/* Taking and dropping the read lock is four of a commit's six locking calls, so the writer keeps it
 * between commits, by leaving a query unfinished. It must let go before the log is copied, and
 * after any failure, from which SQLite recovers only once nothing is open. */
int database_hold(Database *database);
void database_let_go(Database *database);

/* Whether a result code stands for a lack of room on the disk. */
bool database_is_full(const Database *database, int code);

/* Says what a result code means for the caller. `database` may be NULL. */
Status database_error(const Database *database, int code, Error *error);

#endif
