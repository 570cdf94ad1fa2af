/* The commands that add, delete and promote challengers, and promotion by `auto_promote`. */
#ifndef COPPICE_ENGINE_CONTEST_H
#define COPPICE_ENGINE_CONTEST_H

#include "engine/challenge.h"
#include "engine/work.h"

/* Unpacks a request, and checks its name and that there is a place. *exists if it is a repeat. */
Status contest_admit(const Learner *learner, Slice packed, Challenge *challenge, bool *exists,
                     Error *error);

/* Refuses a new challenger that would bring its learner to `bytes`. */
Status contest_check_room(size_t bytes, size_t room, Error *error);

Status contest_challenge(const Work *work, Error *error);
Status contest_dismiss(const Work *work, Error *error);
Status contest_promote(const Work *work, Error *error);

/* Promotes the best of those that have earned it, if any. It must end its command, since every
 * pointer into the learner goes stale. */
Status contest_settle(const Work *work, Error *error);

/* Finds a challenger, or says which there are. */
Status contest_find(const Learner *learner, Slice name, Challenger **challenger, Error *error);

#endif
