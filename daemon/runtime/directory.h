/* The tenants: by name, by when they are due, and by which of them has a learner in memory. No work
 * here grows with the number of idle ones, but for a listing. */
#ifndef COPPICE_RUNTIME_DIRECTORY_H
#define COPPICE_RUNTIME_DIRECTORY_H

#include "runtime/tenant.h"

/* Lists the stored learners. None is loaded until it is used. */
Status directory_open(Runtime *runtime, Error *error);
void directory_close(Runtime *runtime);

/* In a cluster it starts empty. This adds the learners of slots that have just been claimed, and
 * has those served. */
Status directory_add_slots(Runtime *runtime, const Epochs *slots, Error *error);
/* Makes absent those of the slots in which no tenant is in use, leaves just them in *slots, and
 * counts them. Their tenants are then the caller's, listed by `next_taken`. */
uint32_t directory_take_slots(Runtime *runtime, Epochs *slots, Tenant **tenants);
void directory_destroy_taken(Tenant *tenants);

/* For a new learner of this tenant. No other has had it, on any node. */
uint64_t directory_new_id(const Tenant *tenant);

/* Each success needs a directory_release. With `make`, an absent name gets an empty tenant. */
Status directory_acquire(Runtime *runtime, const char *name, bool make, Tenant **tenant,
                         Error *error);
/* Adds a use of a tenant that the caller is already using. */
void directory_retain(Tenant *tenant);
void directory_release(Tenant *tenant);

Status directory_not_found(const char *name, Error *error);

Summary directory_summarise(const LearnerRow *row);
/* Notes what the store now holds. */
void directory_set_durable(Tenant *tenant, const Summary *summary);
/* Asks the store for that. The tenant must be settled. */
Status directory_read_durable(Tenant *tenant, Error *error);

/* As runtime_visit. */
bool directory_visit(Runtime *runtime, Slice after, uint64_t limit,
                     void (*visit)(const char *name, const Summary *summary, void *context),
                     void *context);

void directory_set_due(Tenant *tenant, double due);
/* Gives a tenant that has a `due` its timer back, for no sooner than `earliest`. */
void directory_rearm(Tenant *tenant, double earliest);
/* Acquires a tenant that is due, and takes its timer away. NULL if there is none. */
Tenant *directory_take_due(Runtime *runtime, double now);
/* The clock has gone back to `now`: makes due at once those whose timers were set after that. */
void directory_wake_early(Runtime *runtime, double now);

/* For the holder. Destroys the learner in memory, and puts `learner` there, which may be NULL. */
void directory_set_learner(Tenant *tenant, Learner *learner);

/* Acquires an idle tenant whose learner is in memory, one not used lately if it can, and makes it
 * HELD_LONG. It no longer counts as loaded. NULL if there is none. */
Tenant *directory_take_idle(Runtime *runtime);

#endif
