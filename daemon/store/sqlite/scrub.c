/* Leaves no byte of a deleted row in the files.
 *
 * `secure_delete` zeroes deleted cells and freed pages. Two places remain: the write-ahead log, and
 * the unallocated middle of a b-tree page, where SQLite leaves copies of the cells that it moves
 * (https://sqlite.org/fileformat2.html#b_tree_pages). Only VACUUM would clear the second, and it
 * stops every writer for as long as it takes to copy the database. So those bytes, which nothing
 * reads, are zeroed in the file itself, a few pages at a time. */
#include <stdlib.h>

#include "base/log.h"
#include "store/sqlite/internal.h"

enum {
    STEP_BYTES = 4 << 20,
    /* Other pages start with a page number, whose first byte is 0 or 1 while there are fewer. */
    MOST_PAGES = 1 << 25,
    FIRST_PAGE = 2, /* the one before has only the schema */
    INTERIOR_INDEX = 2,
    INTERIOR_TABLE = 5,
    LEAF_INDEX = 10,
    LEAF_TABLE = 13,
};

enum { WANTED, LITTERED, AUTO_VACUUM, FLAG_COUNT };

int scrub_open(Sqlite *sqlite) {
    uint64_t flags[FLAG_COUNT] = {0};
    int code = database_ask(sqlite->writer, SELECT_SCRUBBING, flags);
    sqlite->backend.scrubs_asked = flags[WANTED] != 0;
    return code == SQLITE_CORRUPT ? SQLITE_OK : code; /* that page must not stop every learner */
}

bool scrub_is_wanted(const Sqlite *sqlite) {
    uint64_t asked = sqlite->backend.scrubs_asked;
    return asked > sqlite->backend.scrubs_done && asked > sqlite->scrub.failed;
}

static size_t number_at(const unsigned char *bytes) {
    return (size_t)bytes[0] << 8 | bytes[1];
}

/* Zeroes a b-tree page's unallocated bytes, and returns whether that changed any. A page whose
 * header does not agree with its cells is left for whoever repairs it. */
static bool wipe_page(unsigned char *page, size_t size) {
    bool leaf = page[0] == LEAF_INDEX || page[0] == LEAF_TABLE;
    if (!leaf && page[0] != INTERIOR_INDEX && page[0] != INTERIOR_TABLE) {
        return false;
    }
    size_t header = leaf ? 8 : 12, start = header + 2 * number_at(page + 3);
    size_t end = number_at(page + 5) ? number_at(page + 5) : 65536;
    if (start >= end || end > size) {
        return false;
    }
    if (page[start] == 0 && memcmp(page + start, page + start + 1, end - start - 1) == 0) {
        return false;
    }
    for (size_t pointer = header; pointer < start; pointer += 2) {
        if (number_at(page + pointer) < end) {
            return false;
        }
    }
    memset(page + start, 0, end - start);
    return true;
}

/* SQLite's own handles: closing another descriptor of the database would drop its locks. */
static sqlite3_file *file_of(const Sqlite *sqlite, int which) {
    sqlite3_file *file = NULL;
    sqlite3_file_control(sqlite->writer->sqlite, "main", which, &file);
    return file;
}

/* Reads a run of pages into `room`, and sets *stained if any needs wiping. It changes the file only
 * if told to `write`. */
static int sweep(Sqlite *sqlite, uint64_t count, unsigned char *room, bool write, bool *stained) {
    sqlite3_file *file = file_of(sqlite, SQLITE_FCNTL_FILE_POINTER);
    size_t size = sqlite->space.page_bytes;
    for (uint64_t i = 0; i < count && (write || !*stained); i++) {
        sqlite3_int64 offset = (sqlite3_int64)(sqlite->scrub.next - 1 + i) * (sqlite3_int64)size;
        int code = file->pMethods->xRead(file, room, (int)size, offset);
        if (code == SQLITE_OK && wipe_page(room, size)) {
            *stained = true;
            code = write ? file->pMethods->xWrite(file, room, (int)size, offset) : SQLITE_OK;
        }
        if (code != SQLITE_OK && code != SQLITE_IOERR_SHORT_READ) {
            return code;
        }
    }
    return SQLITE_OK;
}

/* With the log empty and the write lock held, the file is the whole database, and no program can
 * change it. The cached pages go too, or a later write would bring their old bytes back. */
static int wipe_run(Sqlite *sqlite, uint64_t count, unsigned char *room) {
    Database *writer = sqlite->writer;
    if (!space_empty_log(sqlite)) {
        return SQLITE_BUSY;
    }
    int code = database_run(writer, BEGIN_TRANSACTION, NO_LEARNER, NO_ARGS);
    if (code != SQLITE_OK) {
        return code;
    }
    sqlite3_file *log = file_of(sqlite, SQLITE_FCNTL_JOURNAL_POINTER);
    sqlite3_int64 logged = 0;
    code = log->pMethods->xFileSize(log, &logged);
    code = code ? code : logged ? SQLITE_BUSY : sweep(sqlite, count, room, true, &(bool){false});
    int ended = database_run(writer, ROLL_BACK, NO_LEARNER, NO_ARGS);
    sqlite3_db_release_memory(writer->sqlite);
    return code ? code : ended;
}

/* The log was emptied after the rows went. So if a page is clean in the file, no newer version of
 * it has their bytes either. */
static int sweep_on(Sqlite *sqlite) {
    Scrub *scrub = &sqlite->scrub;
    uint64_t left = scrub->pages + 1 - scrub->next, most = STEP_BYTES / sqlite->space.page_bytes;
    uint64_t count = left < most ? left : most;
    unsigned char *room = malloc(sqlite->space.page_bytes);
    bool stained = false;
    int code = room ? sweep(sqlite, count, room, false, &stained) : SQLITE_NOMEM;
    code = code || !stained ? code : wipe_run(sqlite, count, room);
    scrub->next += code == SQLITE_OK ? count : 0;
    free(room);
    return code;
}

static int vacuum(Sqlite *sqlite) {
    Database *writer = sqlite->writer;
    log_line("info", "rewriting the database to wipe its free pages; changes wait meanwhile");
    database_let_go(writer);
    int code = database_execute(writer, "PRAGMA temp_store = FILE; VACUUM");
    database_execute(writer, "PRAGMA temp_store = MEMORY");
    return code ? code : database_run(writer, NOTE_LITTER, NO_LEARNER, ARGS(INTEGER(false)));
}

static int begin(Sqlite *sqlite) {
    uint64_t flags[FLAG_COUNT] = {0}, pages = 0;
    if (!space_empty_log(sqlite)) {
        return SQLITE_BUSY;
    }
    int code = database_ask(sqlite->writer, SELECT_SCRUBBING, flags);
    code = code ? code : database_ask(sqlite->writer, COUNT_PAGES, &pages);
    if (code == SQLITE_OK && (flags[LITTERED] || flags[AUTO_VACUUM] || pages >= MOST_PAGES)) {
        code = vacuum(sqlite);
        pages = 0;
    }
    if (code == SQLITE_OK) {
        sqlite->scrub = (Scrub){sqlite->backend.scrubs_asked, FIRST_PAGE, pages, 0};
    }
    return code;
}

static int write_done(Sqlite *sqlite, void *unused) {
    (void)unused;
    return database_run(sqlite->writer, WANT_SCRUB, NO_LEARNER,
                        ARGS(INTEGER(sqlite->backend.scrubs_asked > sqlite->scrub.ticket)));
}

static int end(Sqlite *sqlite) {
    if (!space_empty_log(sqlite)) {
        return SQLITE_BUSY;
    }
    sqlite3_file *file = file_of(sqlite, SQLITE_FCNTL_FILE_POINTER);
    int code = file->pMethods->xSync(file, SQLITE_SYNC_NORMAL);
    if (code == SQLITE_OK) {
        /* If this fails, the next start only scrubs again. */
        commit_transaction(sqlite, &(Transaction){.write = write_done}, &(Error){0});
        sqlite->backend.scrubs_done = sqlite->scrub.ticket;
        sqlite->scrub.ticket = 0;
    }
    return code;
}

bool scrub_step(Sqlite *sqlite) {
    Scrub *scrub = &sqlite->scrub;
    int code = !scrub->ticket                ? begin(sqlite)
               : scrub->next <= scrub->pages ? sweep_on(sqlite)
                                             : end(sqlite);
    if (code != SQLITE_OK && code != SQLITE_BUSY) {
        log_error("cannot wipe forgotten values from the database's files (%s); the next forget or "
                  "start tries again",
                  sqlite3_errstr(code));
        *scrub = (Scrub){.failed = sqlite->backend.scrubs_asked};
    }
    return code == SQLITE_OK;
}
