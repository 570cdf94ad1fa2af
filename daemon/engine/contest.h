/* The commands that add, delete and promote challengers, and promotion by `auto_promote`. */
#ifndef COPPICE_ENGINE_CONTEST_H
#define COPPICE_ENGINE_CONTEST_H

#include "engine/work.h"

Status contest_challenge(const Work *work, Error *error);
Status contest_dismiss(const Work *work, Error *error);
Status contest_promote(const Work *work, Error *error);

/* Promotes the best of those that have earned it, if any. It must end its command, since every
 * pointer into the learner goes stale. */
Status contest_settle(const Work *work, Error *error);

/* Finds a challenger, or says which there are. */
Status contest_find(const Learner *learner, Slice name, Challenger **challenger, Error *error);

#endif
