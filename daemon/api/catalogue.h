/* The reply of /v1/algorithms: each algorithm's tasks, revisions and parameters. */
#ifndef COPPICE_API_CATALOGUE_H
#define COPPICE_API_CATALOGUE_H

#include "base/buffer.h"

void catalogue_write(Buffer *out);

#endif
