/* The store that a cluster shares. No message of its own or of libpq's holds a password. */
#ifndef COPPICE_STORE_POSTGRES_POSTGRES_H
#define COPPICE_STORE_POSTGRES_POSTGRES_H

#include "store/membership.h"
#include "store/transfer.h"

static inline bool postgres_is_uri(const char *text) {
    return strncmp(text, "postgresql://", 13) == 0 || strncmp(text, "postgres://", 11) == 0;
}

enum { SHOWN_URI_BYTES = 200 };

/* Checks a URI, and gives its user, hosts, ports and database alone. */
Status postgres_show(const char *uri, char shown[SHOWN_URI_BYTES], Error *error);

/* The strings must outlive the store. */
typedef struct {
    const char *uri;
    const char *url; /* at which other nodes reach this one */
    double lease;
} PostgresOptions;

/* Migrates the database. The store reads and writes only while its Membership holds a lease. */
Status store_open_postgres(const PostgresOptions *options, Store **store, Error *error);

/* Either end refuses a database that has a live node; a destination, one that holds anything. */
Status endpoint_open_postgres(const char *uri, bool destination, Endpoint **endpoint, Error *error);

#endif
