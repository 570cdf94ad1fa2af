/* Copies a database that is in use, through connections of its own. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "store/sqlite/database.h"
#include "store/sqlite/sqlite.h"

/* Left for the writer, whose log cannot start over while the copy is read. */
enum { SPARE_BYTES = 32 << 20 };

static Status no_room(Error *error) {
    return error_set(error, STATUS_FULL, "disk_full",
                     "the database's disk has no room for the copy that a backup is sent from; "
                     "free as much as the database takes, and 32 MiB, and retry");
}

static Status check_room(Database *source, const char *path, Error *error) {
    uint64_t pages = 0, page_bytes = 0; /* with those that are only in the log so far */
    struct statvfs disk;
    bool known = !database_ask(source, COUNT_PAGES, &pages) &&
                 !database_ask(source, MEASURE_PAGE, &page_bytes) && statvfs(path, &disk) == 0 &&
                 disk.f_blocks;
    return known && disk.f_bavail * disk.f_frsize < pages * page_bytes + SPARE_BYTES
               ? no_room(error)
               : STATUS_OK;
}

/* One step is one read transaction, so the copy never starts over, and the writer never waits. */
static int copy_pages(Database *source, Database *copy) {
    int code = database_execute(
        copy, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -256");
    sqlite3_backup *backup =
        code ? NULL : sqlite3_backup_init(copy->sqlite, "main", source->sqlite, "main");
    if (!backup) {
        return code ? code : sqlite3_errcode(copy->sqlite);
    }
    code = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    return code == SQLITE_DONE ? SQLITE_OK : code;
}

/* The file loses its name while it is still empty, so that not even a crash leaves a copy. */
static Status copy_beside(Database *source, int *file, Error *error) {
    char name[PATH_MAX + 16];
    snprintf(name, sizeof name, "%s.copy-XXXXXX", sqlite3_db_filename(source->sqlite, "main"));
    *file = mkostemp(name, O_CLOEXEC);
    if (*file < 0) {
        return errno == ENOSPC || errno == EDQUOT
                   ? no_room(error)
                   : error_set(error, STATUS_UNAVAILABLE, "storage_failed",
                               "cannot make a file beside the database: %s", strerror(errno));
    }
    Database copy = {0};
    int code = sqlite3_open_v2(name, &copy.sqlite, SQLITE_OPEN_READWRITE, NULL);
    unlink(name);
    code = code ? code : copy_pages(source, &copy);
    Status status = code == SQLITE_OK               ? STATUS_OK
                    : database_is_full(&copy, code) ? no_room(error)
                                                    : database_error(&copy, code, error);
    sqlite3_close(copy.sqlite);
    if (status != STATUS_OK) {
        close(*file);
        *file = -1;
    }
    return status;
}

Status store_back_up_sqlite(const char *path, int *file, Error *error) {
    Database *source;
    TRY(database_open_reader(path, &source, error));
    Status status = check_room(source, path, error);
    status = status ? status : copy_beside(source, file, error);
    database_close(source);
    return status;
}
