#include "store/sqlite/gather.h"

#include <string.h>

/* https://sqlite.org/fileformat2.html#wal_file_format */
enum { FRAME_HEADER_BYTES = 24, COMMIT_MARK_AT = 4, COMMIT_MARK_BYTES = 4 };

static Gatherer *gatherer_of(const sqlite3_file *log) {
    return (Gatherer *)log->pMethods;
}

static int drain(Gatherer *gatherer) {
    int size = gatherer->size;
    gatherer->size = 0;
    return size ? gatherer->own->xWrite(gatherer->log, gatherer->bytes, size, gatherer->offset)
                : SQLITE_OK;
}

int gather_end(Gatherer *gatherer, int code) {
    if (gatherer->log) {
        code = code ? code : drain(gatherer);
        gatherer->log->pMethods = gatherer->own;
        gatherer->log = NULL;
    }
    return code;
}

static bool ends_transaction(const char *bytes, int size) {
    static const char NO_MARK[COMMIT_MARK_BYTES];
    return size == FRAME_HEADER_BYTES &&
           memcmp(bytes + COMMIT_MARK_AT, NO_MARK, sizeof NO_MARK) != 0;
}

static int write_log(sqlite3_file *log, const void *bytes, int size, sqlite3_int64 offset) {
    Gatherer *gatherer = gatherer_of(log);
    bool joins =
        offset == gatherer->offset + gatherer->size && size <= GATHERED_BYTES - gatherer->size;
    int code = joins ? SQLITE_OK : drain(gatherer);
    if (code != SQLITE_OK) {
        return code;
    }
    gatherer->offset = offset - gatherer->size;
    memcpy(gatherer->bytes + gatherer->size, bytes, (size_t)size); /* a page is at most 64 KiB */
    gatherer->size += size;
    if (gatherer->committing) {
        return gather_end(gatherer, SQLITE_OK); /* whatever SQLite writes next must not wait */
    }
    gatherer->committing = ends_transaction(bytes, size);
    return SQLITE_OK;
}

static int read_log(sqlite3_file *log, void *bytes, int size, sqlite3_int64 offset) {
    Gatherer *gatherer = gatherer_of(log);
    int code = drain(gatherer);
    return code ? code : gatherer->own->xRead(log, bytes, size, offset);
}

static int sync_log(sqlite3_file *log, int flags) {
    Gatherer *gatherer = gatherer_of(log);
    int code = drain(gatherer);
    return code ? code : gatherer->own->xSync(log, flags);
}

void gather_begin(Gatherer *gatherer, sqlite3 *connection) {
    sqlite3_file *log = NULL;
    sqlite3_file_control(connection, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    if (!log || !log->pMethods) {
        return;
    }
    gatherer->own = log->pMethods;
    gatherer->methods = *gatherer->own;
    gatherer->methods.xWrite = write_log;
    gatherer->methods.xRead = read_log;
    gatherer->methods.xSync = sync_log;
    gatherer->log = log;
    gatherer->size = 0;
    gatherer->committing = false;
    log->pMethods = &gatherer->methods;
}
