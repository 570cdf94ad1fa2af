/* Where a database is: a SQLite file, or a PostgreSQL URI, which may hold a password. */
#ifndef COPPICE_LOCATION_H
#define COPPICE_LOCATION_H

#include "store/postgres/postgres.h"

/* One of the first two is set, unless it is zeroed. */
typedef struct {
    const char *path;
    char *uri;
    char shown_uri[SHOWN_URI_BYTES];
} Location;

/* `text` may be NULL. Call location_finish whatever it returns. */
Status location_read(Location *location, const char *flag, const char *text, Error *error);
void location_finish(Location *location);

/* Fit for a log. */
static inline const char *location_shown(const Location *location) {
    return location->uri ? location->shown_uri : location->path;
}

/* Overwrites whatever in a word of the command line could be a password, for all can read those. */
void location_hide_password(char *word);

#endif
