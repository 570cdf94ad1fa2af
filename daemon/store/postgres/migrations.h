/* Private to store/postgres/. */
#ifndef COPPICE_STORE_POSTGRES_MIGRATIONS_H
#define COPPICE_STORE_POSTGRES_MIGRATIONS_H

#include "store/postgres/link.h"

/* Begins a transaction, in which the schema is this release's and no other daemon migrates. Unless
 * `may_create`, it refuses a database that Coppice has never used. */
Status migrations_begin(Link *link, bool may_create, Error *error);

#endif
