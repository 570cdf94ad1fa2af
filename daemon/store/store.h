/* The database. One connection commits queued changes in order, many to a transaction; reads have
 * connections of their own. Every function is safe from any thread. */
#ifndef COPPICE_STORE_STORE_H
#define COPPICE_STORE_STORE_H

#include "store/change.h"

typedef struct Store Store;

/* With `flush_commits`, a change is done only once it has reached the disk itself. */
Status store_open(const char *path, bool flush_commits, Store **store, Error *error);
/* Nothing may be queued. */
void store_close(Store *store);

/* Queues a change; an empty one just waits its turn. Follow it with store_flush. */
void store_submit(Store *store, Change *change);

/* Sees to it that everything queued gets committed. The caller does that itself when it is quick,
 * which saves waking another thread, and with `may_block` whenever no flush is needed. */
void store_flush(Store *store, bool may_block);

/* Waits until the channel has no queued change with this mark, so that a read will see it. */
void store_settle(Store *store, const Channel *channel, uint64_t mark);

/* Call it now and then. It drops the lock that the writer keeps between commits, for which another
 * program's `PRAGMA wal_checkpoint` would wait. */
void store_rest(Store *store);

/* Whether the last write failed. */
bool store_failing(const Store *store);

/* While failing, tries a small write, and reports how that went. It blocks. */
Status store_probe(Store *store, Error *error);

typedef struct {
    uint64_t commits, changes, failures;
} StoreCounts;

StoreCounts store_counts(Store *store);

/* Cursor cursor = store_read(...); while (cursor_next(&cursor)) { ... } TRY(cursor_close(...)); */
typedef struct {
    Store *store;
    struct Database *database;
    struct sqlite3_stmt *statement;
    bool ended;
    Error error;
} Cursor;

/* The bytes of the arguments must outlive the cursor. */
Cursor store_read(Store *store, Statement statement, uint64_t learner, const Arg *args);
bool cursor_next(Cursor *cursor);
uint64_t cursor_integer(const Cursor *cursor, int column);
double cursor_real(const Cursor *cursor, int column);
/* Valid until the cursor moves. If memory runs out it is empty, and closing reports that. */
Slice cursor_bytes(Cursor *cursor, int column);
Status cursor_close(Cursor *cursor, Error *error);

#endif
