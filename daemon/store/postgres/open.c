/* Opens and closes the store. */
#include <stdlib.h>
#include <sys/random.h>

#include "base/log.h"
#include "base/maths.h"
#include "store/postgres/internal.h"
#include "store/postgres/migrations.h"

static const double LEAST_PATIENCE = 4, MOST_PATIENCE = 60;

static void close_postgres(Backend *backend) {
    Postgres *postgres = (Postgres *)backend;
    for (Link *link = postgres->idle, *next; link; link = next) {
        next = link->next;
        link_close(link);
        free(link);
    }
    link_close(&postgres->writer);
    link_close(&postgres->lease);
    buffer_finish(&postgres->scratch);
    free(postgres);
}

static Status prepare_database(Link *link, const char *uri, Error *error) {
    TRY(link_open(link, uri, LEAST_PATIENCE, error));
    TRY(migrations_begin(link, true, error));
    uint64_t unsafe[2];
    link_send_once(link, "COMMIT", NO_ARGS);
    link_send_once(link,
                   "SELECT current_setting('fsync') = 'off',"
                   " current_setting('synchronous_standby_names') = ''"
                   " OR current_setting('synchronous_commit') = 'local'",
                   NO_ARGS);
    TRY(link_ask(link, unsafe, 2, error));
    if (unsafe[0]) {
        log_warning("the database has fsync off, so a power cut there can lose any update");
    }
    if (unsafe[1]) {
        log_info("the database waits for no standby; unless its storage is replicated, the loss "
                 "of its machine can lose acknowledged updates");
    }
    return STATUS_OK;
}

Status store_open_postgres(const PostgresOptions *options, Store **store, Error *error) {
    static const BackendOperations OPERATIONS = {.read = postgres_read,
                                                 .read_named = postgres_read_named,
                                                 .commit = postgres_commit,
                                                 .probe = postgres_probe,
                                                 .forget = postgres_forget,
                                                 .tidy = postgres_tidy,
                                                 .close = close_postgres};
    Link link = {0};
    Status status = prepare_database(&link, options->uri, error);
    link_close(&link);
    TRY(status);
    Postgres *postgres = calloc(1, sizeof *postgres);
    if (!postgres || getrandom(&postgres->membership.token, sizeof(uint64_t), 0) < 0) {
        free(postgres);
        return error_no_memory(error);
    }
    postgres->backend = (Backend){&OPERATIONS, &postgres->membership, .slow_commits = true};
    postgres->purging = postgres->backend.untidy = true;
    postgres->options = *options;
    postgres->patience = maths_clamp(2 * options->lease, LEAST_PATIENCE, MOST_PATIENCE);
    postgres->membership.lease = options->lease;
    ownership_offer(&postgres->membership);
    pthread_mutex_init(&postgres->lock, NULL);
    pthread_cond_init(&postgres->returned, NULL);
    return store_start(&postgres->backend, store, error);
}
