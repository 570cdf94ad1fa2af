/* Stands in for the rest of this folder in a build without libpq. */
#include "store/postgres/postgres.h"

static Status refuse(Error *error) {
    return error_invalid(error, "invalid_option",
                         "this coppiced was built without libpq, so it cannot use PostgreSQL; "
                         "install libpq-dev, and build it again in a new folder");
}

Status postgres_show(const char *uri, char shown[SHOWN_URI_BYTES], Error *error) {
    (void)uri, (void)shown;
    return refuse(error);
}

Status store_open_postgres(const PostgresOptions *options, Store **store, Error *error) {
    (void)options, (void)store;
    return refuse(error);
}

Status endpoint_open_postgres(const char *uri, bool destination, Endpoint **endpoint,
                              Error *error) {
    (void)uri, (void)destination, (void)endpoint;
    return refuse(error);
}
