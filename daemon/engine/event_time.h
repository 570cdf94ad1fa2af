/* The times that examples bring, and the clock of a learner that lives by them. */
#ifndef COPPICE_ENGINE_EVENT_TIME_H
#define COPPICE_ENGINE_EVENT_TIME_H

#include "engine/work.h"

/* Checks an example's time, or that it may go without. `clock` is the learner's as the examples
 * before will have left it; it is NULL for an example that moves no clock. */
Status event_time_check(const Work *work, const Lateness *clock, const Example *example,
                        Error *error);

/* Checks the time that a patch sets the clock to. */
Status event_time_check_setting(const Work *work, double time, Error *error);

/* Whether an example is so far behind the clock that one of the two is probably wrong. */
bool event_time_is_stale(const Learner *learner, const Example *example);

Status event_time_set(const Work *work, double time, Error *error);

#endif
