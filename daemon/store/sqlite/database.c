#include "store/sqlite/database.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/embedded.h"

extern const Embedded embedded_migrations[];

enum { APPLICATION_ID = 0x436f7070 /* "Copp" */ };

/* sqlite3_system_errno is not set by a commit that fails, but the log file keeps its own. */
static int last_errno(sqlite3 *sqlite) {
    sqlite3_file *log = NULL;
    int cause = 0, code = sqlite3_extended_errcode(sqlite);
    if (code == SQLITE_IOERR_WRITE || code == SQLITE_IOERR_FSYNC) {
        sqlite3_file_control(sqlite, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    }
    if (log && log->pMethods) {
        log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &cause);
    }
    return cause ? cause : sqlite3_system_errno(sqlite);
}

bool database_is_full(const Database *database, int code) {
    code &= 0xff;
    int cause = code == SQLITE_IOERR && database ? last_errno(database->sqlite) : 0;
    return code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
}

Status database_error(const Database *database, int code, Error *error) {
    code &= 0xff;
    if (code == SQLITE_NOMEM) {
        return error_no_memory(error);
    }
    if (database_is_full(database, code)) {
        return error_set(error, STATUS_FULL, "disk_full",
                         "the disk is full, so nothing was changed; free some space and retry");
    }
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
        return error_set(error, STATUS_DAMAGED, "storage_damaged",
                         "the database is damaged (%s); restore it from a backup",
                         sqlite3_errstr(code));
    }
    return error_set(error, STATUS_UNAVAILABLE, "storage_failed",
                     "the database failed (%s), so nothing was changed; retry later",
                     sqlite3_errstr(code));
}

void database_close(Database *database) {
    if (!database) {
        return;
    }
    for (size_t i = 0; i < STATEMENT_COUNT; i++) {
        sqlite3_finalize(database->statements[i]);
    }
    sqlite3_close(database->sqlite);
    free(database);
}

/* Sets *database even on failure, unless memory ran out. */
static int connect_to(const char *path, int flags, Database **database) {
    *database = calloc(1, sizeof **database);
    if (!*database) {
        return SQLITE_NOMEM;
    }
    int code = sqlite3_open_v2(path, &(*database)->sqlite, flags | SQLITE_OPEN_NOMUTEX, NULL);
    /* Or a statement on a table with a partial index is compiled again for every value bound. */
    code =
        code ? code : sqlite3_db_config((*database)->sqlite, SQLITE_DBCONFIG_ENABLE_QPSG, 1, NULL);
    return code ? code : sqlite3_busy_timeout((*database)->sqlite, BUSY_MILLISECONDS);
}

int database_execute(Database *database, const char *sql) {
    return sqlite3_exec(database->sqlite, sql, NULL, NULL, NULL);
}

Status database_open_reader(const char *path, Database **database, Error *error) {
    int code = connect_to(path, SQLITE_OPEN_READONLY, database);
    code =
        code ? code
             : database_execute(*database, "PRAGMA cache_size = -256; PRAGMA temp_store = MEMORY");
    if (code == SQLITE_OK) {
        return STATUS_OK;
    }
    Status status = database_error(*database, code, error);
    database_close(*database);
    *database = NULL;
    return status;
}

typedef struct {
    int application, version, tables;
} Identity;

static int identify(Database *database, Identity *identity) {
    sqlite3_stmt *query = NULL;
    int code = sqlite3_prepare_v2(database->sqlite,
                                  "SELECT *, (SELECT count(*) FROM sqlite_master)"
                                  " FROM pragma_application_id, pragma_user_version",
                                  -1, &query, NULL);
    if (code == SQLITE_OK && sqlite3_step(query) == SQLITE_ROW) {
        *identity = (Identity){sqlite3_column_int(query, 0), sqlite3_column_int(query, 1),
                               sqlite3_column_int(query, 2)};
    }
    return code ? code : sqlite3_finalize(query);
}

static int latest_version(void) {
    int count = 0;
    while (embedded_migrations[count].name) {
        count++;
    }
    return count;
}

static Status refuse(const char *path, const char *reason, Error *error) {
    return error_set(error, STATUS_UNAVAILABLE, "storage_failed", "cannot use %s: %s", path,
                     reason);
}

static Status judge(const char *path, Identity identity, Error *error) {
    bool blank = identity.application == 0 && identity.version == 0 && identity.tables == 0;
    if (!blank && (identity.application != APPLICATION_ID || identity.version < 1)) {
        return refuse(path, "it is another program's database; choose another --db", error);
    }
    if (identity.version > latest_version()) {
        return refuse(path, "a newer version of Coppice wrote it; upgrade coppiced", error);
    }
    return STATUS_OK;
}

/* Looks without write access, since even closing a writable connection can change a file. */
static Status inspect(const char *path, Error *error) {
    struct stat about;
    if (stat(path, &about) != 0 || (S_ISREG(about.st_mode) && about.st_size == 0)) {
        return STATUS_OK;
    }
    Database *database;
    Identity identity = {0};
    int code = connect_to(path, SQLITE_OPEN_READONLY, &database);
    code = code ? code : identify(database, &identity);
    database_close(database);
    /* SQLite takes a file of one byte for an empty one, and would write over it. */
    if (code == SQLITE_NOTADB || about.st_size == 1) {
        return refuse(path, "it is not a SQLite database; choose another --db", error);
    }
    /* Other failures, such as a first start that was cut short, are left to the writer. */
    return code ? STATUS_OK : judge(path, identity, error);
}

/* The lock is on a side file: closing a descriptor of the database would drop SQLite's own. */
static Status lock(const char *path, int *lock_fd, Error *error) {
    char real[PATH_MAX], name[PATH_MAX + 8];
    snprintf(name, sizeof name, "%s.lock", realpath(path, real) ? real : path);
    *lock_fd = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (*lock_fd < 0) {
        return refuse(path, strerror(errno), error);
    }
    if (flock(*lock_fd, LOCK_EX | LOCK_NB) != 0) {
        return refuse(path, errno == EWOULDBLOCK ? "another coppiced is using it" : strerror(errno),
                      error);
    }
    return STATUS_OK;
}

static int migrate(Database *database, int version) {
    int code = SQLITE_OK;
    for (; code == SQLITE_OK && version < latest_version(); version++) {
        char finish[128];
        snprintf(finish, sizeof finish,
                 "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT", APPLICATION_ID,
                 version + 1);
        code = database_execute(database, "BEGIN IMMEDIATE");
        code = code ? code : database_execute(database, embedded_migrations[version].bytes.data);
        code = code ? code : database_execute(database, finish);
    }
    return code;
}

/* It holds raw examples, and a copy brought back from a backup is often readable by all. */
static void make_private(const char *path) {
    static const char *const SUFFIXES[] = {"", "-wal", "-shm"};
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++) {
        char name[PATH_MAX + 8];
        snprintf(name, sizeof name, "%s%s", path, SUFFIXES[i]);
        chmod(name, 0600);
    }
}

Status database_open_writer(const char *path, bool flush_commits, Database **database,
                            Error *error) {
    Identity identity = {0};
    int code = connect_to(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, database);
    code = code ? code : identify(*database, &identity);
    if (code == SQLITE_OK) {
        TRY(judge(path, identity, error));
        if (sqlite3_db_readonly((*database)->sqlite, "main")) {
            return refuse(path, "it is read-only for this user", error);
        }
        make_private(sqlite3_db_filename((*database)->sqlite, "main"));
        /* Freed pages are zeroed, which leaves little for scrub.c to do. */
        code = database_execute(*database,
                                "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 33554432;"
                                "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY");
    }
    code = code ? code
                : database_execute(*database, flush_commits ? "PRAGMA synchronous = FULL"
                                                            : "PRAGMA synchronous = NORMAL");
    code = code ? code : migrate(*database, identity.version);
    return code ? refuse(path, sqlite3_errstr(code), error) : STATUS_OK;
}

static int copy_and_migrate(Database *original, int version, Database **copy) {
    int code = connect_to("", SQLITE_OPEN_READWRITE, copy);
    sqlite3_backup *backup =
        code ? NULL : sqlite3_backup_init((*copy)->sqlite, "main", original->sqlite, "main");
    if (!backup) {
        return code ? code : sqlite3_errcode((*copy)->sqlite);
    }
    code = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    return code == SQLITE_DONE ? migrate(*copy, version) : code;
}

Status database_open_unchanged(const char *path, Database **database, Error *error) {
    Identity identity = {0};
    int code = connect_to(path, SQLITE_OPEN_READONLY, database);
    code = code ? code : identify(*database, &identity);
    if (code == SQLITE_OK && identity.version == 0) {
        return refuse(path, "Coppice has never used it", error);
    }
    if (code == SQLITE_OK && identity.version < latest_version()) {
        Database *original = *database;
        code = copy_and_migrate(original, identity.version, database);
        database_close(original);
    }
    return code ? refuse(path, sqlite3_errstr(code), error) : STATUS_OK;
}

Status database_claim(const char *path, int *lock_fd, Error *error) {
    /* The statistics take a global lock for every allocation. This fails, harmlessly, if SQLite is
     * already in use. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (path[0] == '\0' || strcmp(path, ":memory:") == 0 || strncmp(path, "file:", 5) == 0) {
        return refuse(path, "--db must be the path of a file", error);
    }
    TRY(inspect(path, error));
    return lock(path, lock_fd, error);
}

static int bind_one(sqlite3_stmt *statement, int index, const Arg *arg) {
    if (arg->kind == ARG_INTEGER) {
        return sqlite3_bind_int64(statement, index, (sqlite3_int64)arg->integer);
    }
    if (arg->kind == ARG_REAL) {
        return sqlite3_bind_double(statement, index, arg->real);
    }
    const char *data = arg->bytes.data ? arg->bytes.data : ""; /* NULL would bind SQL's NULL */
    return arg->kind == ARG_TEXT
               ? sqlite3_bind_text64(statement, index, data, arg->bytes.size, SQLITE_STATIC,
                                     SQLITE_UTF8)
               : sqlite3_bind_blob64(statement, index, data, arg->bytes.size, SQLITE_STATIC);
}

int database_bind_from(sqlite3_stmt *statement, int first, const Arg *args) {
    int code = SQLITE_OK;
    for (int i = 0; code == SQLITE_OK && args[i].kind != ARG_END; i++) {
        code = bind_one(statement, first + i, &args[i]);
    }
    return code;
}

int database_bind(Database *database, Statement statement, uint64_t learner, const Arg *args,
                  sqlite3_stmt **bound) {
    int code = SQLITE_OK;
    if (!database->statements[statement]) {
        code =
            sqlite3_prepare_v3(database->sqlite, statement_sql[statement], -1,
                               SQLITE_PREPARE_PERSISTENT, &database->statements[statement], NULL);
    }
    *bound = database->statements[statement];
    if (code == SQLITE_OK && sqlite3_bind_parameter_count(*bound) > 0) {
        code = sqlite3_bind_int64(*bound, 1, (sqlite3_int64)learner);
    }
    return code ? code : database_bind_from(*bound, 2, args);
}

int database_run(Database *database, Statement statement, uint64_t learner, const Arg *args) {
    sqlite3_stmt *bound;
    int code = database_bind(database, statement, learner, args, &bound);
    if (code != SQLITE_OK) {
        return code;
    }
    sqlite3_step(bound);
    return sqlite3_reset(bound);
}

int database_ask(Database *database, Statement statement, uint64_t *columns) {
    sqlite3_stmt *query;
    int code = database_bind(database, statement, 0, NO_ARGS, &query);
    if (code == SQLITE_OK && sqlite3_step(query) == SQLITE_ROW) {
        for (int i = 0; i < sqlite3_column_count(query); i++) {
            columns[i] = (uint64_t)sqlite3_column_int64(query, i);
        }
    }
    return code ? code : sqlite3_reset(query);
}

int database_hold(Database *database) {
    sqlite3_stmt *query;
    int code = database_bind(database, HOLD_READ_LOCK, 0, NO_ARGS, &query);
    if (code != SQLITE_OK || sqlite3_stmt_busy(query)) {
        return code;
    }
    return sqlite3_step(query) == SQLITE_ROW ? SQLITE_OK : sqlite3_reset(query);
}

void database_let_go(Database *database) {
    sqlite3_reset(database->statements[HOLD_READ_LOCK]);
}
