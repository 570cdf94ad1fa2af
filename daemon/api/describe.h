/* The replies that describe learners. */
#ifndef COPPICE_API_DESCRIBE_H
#define COPPICE_API_DESCRIBE_H

#include "api/route.h"

Presenter present_learner;

/* Writes the page of learners that starts after the name `after`. */
Status describe_listing(Runtime *runtime, Slice after, uint64_t limit, Buffer *out, Error *error);

#endif
