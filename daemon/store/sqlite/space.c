/* Copies the write-ahead log into the database, and keeps room on the disk for doing so.
 *
 * Even a deletion is written to the log first, and the log starts over only once it has been
 * copied. So the reserve holds what the next copy will add to the database's file, and a base for
 * deletions and for starting up. Ordinary writes get only what the disk has besides. */
#include <sys/stat.h>

#include "store/sqlite/internal.h"

enum {
    LOG_PAGES = 4096, /* the log is copied at about this length */
    EARLY_PAGES = 512,
    CHECK_PAGES = 64, /* the reserve is seen to whenever the log has grown by this much */
    BASE_BYTES = 4 << 20,
    BASE_SHARE = 4,           /* of a disk with little room, the base takes one part in this many */
    READER_MILLISECONDS = 20, /* how long cutting the log waits for those who read it */
};

static uint64_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t count_bytes(Sqlite *sqlite, Statement counter) {
    uint64_t pages = 0;
    database_ask(sqlite->writer, counter, &pages);
    return pages * sqlite->space.page_bytes;
}

/* What copying the log would add to the database's file. */
static uint64_t growth(Sqlite *sqlite) {
    uint64_t bytes = count_bytes(sqlite, COUNT_PAGES);
    struct stat about;
    return stat(sqlite->path, &about) == 0 ? bytes - least(bytes, (uint64_t)about.st_size) : 0;
}

static uint64_t wanted(Sqlite *sqlite) {
    Space *space = &sqlite->space;
    if (space->lent) {
        space->lent = least(space->lent, count_bytes(sqlite, COUNT_FREE_PAGES));
    }
    return space->base - space->lent + growth(sqlite);
}

bool space_covers(Sqlite *sqlite) {
    return reserve_grow(&sqlite->space.reserve, wanted(sqlite));
}

/* The base never falls, or a disk that fills slowly would leave none. */
static bool refit_reserve(Sqlite *sqlite) {
    Space *space = &sqlite->space;
    uint64_t share = least(BASE_BYTES, reserve_reach(&space->reserve) / BASE_SHARE);
    space->base = share > space->base ? share : space->base;
    uint64_t bytes = wanted(sqlite);
    reserve_shrink(&space->reserve, bytes);
    return reserve_grow(&space->reserve, bytes);
}

/* Replaces SQLite's automatic checkpoint, which would flush the disk on a serving thread. */
static int note_length(void *space, sqlite3 *connection, const char *name, int pages) {
    (void)connection, (void)name;
    ((Space *)space)->pages = pages;
    return SQLITE_OK;
}

int space_open(Sqlite *sqlite) {
    Space *space = &sqlite->space;
    space->base = least(space->base, BASE_BYTES);
    space->threshold = LOG_PAGES;
    sqlite3_wal_hook(sqlite->writer->sqlite, note_length, space);
    int code = database_ask(sqlite->writer, MEASURE_PAGE, &space->page_bytes);
    sqlite->backend.needs_upkeep = space->cramped = !refit_reserve(sqlite);
    return code;
}

void space_account(Sqlite *sqlite) {
    Space *space = &sqlite->space;
    if (space->pages >= space->checked + CHECK_PAGES || space->pages < space->checked) {
        space->checked = space->pages;
        space->cramped = !space_covers(sqlite);
    }
    sqlite->backend.needs_upkeep |= space->cramped || space->pages >= space->threshold;
}

void space_copy_early(Sqlite *sqlite) {
    /* A raised threshold says that a reader is in the way. */
    if (sqlite->space.pages >= EARLY_PAGES && sqlite->space.threshold == LOG_PAGES) {
        sqlite->backend.needs_upkeep = true;
    }
}

/* Returns whether all of it was copied. */
static bool copy_log(Sqlite *sqlite, int mode) {
    Space *space = &sqlite->space;
    sqlite3 *connection = sqlite->writer->sqlite;
    int length = 0, copied = 0;
    database_let_go(sqlite->writer);
    sqlite3_busy_timeout(connection, READER_MILLISECONDS);
    int code = sqlite3_wal_checkpoint_v2(connection, NULL, mode, &length, &copied);
    /* Half a copy would use the reserve up and free nothing. */
    if (database_is_full(sqlite->writer, code) && growth(sqlite) <= space->reserve.held) {
        reserve_shrink(&space->reserve, 0);
        code = sqlite3_wal_checkpoint_v2(connection, NULL, mode, &length, &copied);
    }
    sqlite3_busy_timeout(connection, BUSY_MILLISECONDS);
    /* A reader can hold part of the log back. Trying again at every commit would not help. */
    bool whole = code == SQLITE_OK && copied == length;
    space->threshold = whole ? LOG_PAGES : space->pages + LOG_PAGES / 16 + 1;
    space->checked = space->pages = whole ? 0 : space->pages;
    sqlite->backend.needs_upkeep = space->cramped = false;
    return whole;
}

bool space_empty_log(Sqlite *sqlite) {
    bool emptied = copy_log(sqlite, SQLITE_CHECKPOINT_TRUNCATE);
    sqlite->backend.needs_upkeep = sqlite->space.cramped = !refit_reserve(sqlite);
    return emptied;
}

void space_make_room(Sqlite *sqlite) {
    Space *space = &sqlite->space;
    copy_log(sqlite, SQLITE_CHECKPOINT_PASSIVE);
    /* A log that is no longer than the free pages cannot make the database grow. */
    space->lent = space->base / 2;
    /* The log's file keeps its size if it can, since other programs would take what it gave up. */
    if (!refit_reserve(sqlite)) {
        copy_log(sqlite, SQLITE_CHECKPOINT_TRUNCATE);
        refit_reserve(sqlite);
    }
}

void space_copy_log(Backend *backend) {
    Sqlite *sqlite = (Sqlite *)backend;
    if (!sqlite->space.cramped) {
        copy_log(sqlite, SQLITE_CHECKPOINT_PASSIVE);
        sqlite->space.lent = 0;
        if (refit_reserve(sqlite)) {
            return;
        }
    }
    space_make_room(sqlite);
}
