/* Opens whichever kind of database an option names. */
#ifndef COPPICE_DATABASES_H
#define COPPICE_DATABASES_H

#include "options.h"
#include "store/store.h"

/* `url` is this daemon's own, and must outlive the store. */
Status databases_open(const Options *options, const char *url, Store **store, Error *error);

/* Does what --copy-to asks. */
Status databases_copy(const Options *options, Error *error);

#endif
