/* The learners by name. */
#ifndef COPPICE_RUNTIME_DIRECTORY_H
#define COPPICE_RUNTIME_DIRECTORY_H

#include "runtime/learner.h"

/* Lists the stored learners. None is loaded until it is used. */
Status directory_open(Service *service, Error *error);
void directory_close(Service *service);

/* Each success needs a directory_release. With `make`, an absent name gets an empty entry. */
Status directory_acquire(Service *service, const char *name, bool make, Learner **learner,
                         Error *error);
/* Adds a use of a learner that the caller is already using. */
void directory_retain(Learner *learner);
void directory_release(Learner *learner);

/* Acquires the first learner whose name is after `after` and whose `due` is no later than `now`. */
Learner *directory_acquire_due(Service *service, const char *after, double now);

/* Unloads an idle learner, one not used lately if it can. It serves as a Budget's `reclaim`. */
bool directory_unload_one(void *service);

Status directory_not_found(const char *name, Error *error);

#endif
