#include "databases.h"

#include <inttypes.h>

#include "base/log.h"
#include "store/postgres/postgres.h"
#include "store/sqlite/sqlite.h"

static Status name_it(const Location *location, Status status, Error *error) {
    if (status != STATUS_OK && strncmp(error->detail, "cannot use ", 11) != 0) {
        error_prefix(error, "cannot use %.110s: ", location_shown(location));
    }
    return status;
}

Status databases_open(const Options *options, const char *url, Store **store, Error *error) {
    const Location *db = &options->db;
    if (!db->uri) {
        return store_open_sqlite(db->path, options->flush_commits, store, error);
    }
    PostgresOptions postgres = {db->uri, url, options->lease};
    return name_it(db, store_open_postgres(&postgres, store, error), error);
}

static Status open_end(const Location *location, bool destination, Endpoint **end, Error *error) {
    return name_it(location,
                   location->uri ? endpoint_open_postgres(location->uri, destination, end, error)
                                 : endpoint_open_sqlite(location->path, destination, end, error),
                   error);
}

Status databases_copy(const Options *options, Error *error) {
    Endpoint *source, *destination;
    Transferred counts;
    TRY(open_end(&options->db, false, &source, error));
    Status status = open_end(&options->copy_to, true, &destination, error);
    if (status == STATUS_OK) {
        status = transfer_all(source, destination, &counts, error);
        destination->close(destination);
    }
    source->close(source);
    TRY(status);
    log_info("copied %" PRIu64 " learner%s, in %" PRIu64 " rows, to %s; %s is as it was",
             counts.learners, counts.learners == 1 ? "" : "s", counts.rows,
             location_shown(&options->copy_to), location_shown(&options->db));
    return STATUS_OK;
}
