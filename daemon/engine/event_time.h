/* The times that examples bring, and the clock of a learner that lives by them. */
#ifndef COPPICE_ENGINE_EVENT_TIME_H
#define COPPICE_ENGINE_EVENT_TIME_H

#include "engine/work.h"

/* Checks an example's time, or that it may go without. `clock` is the learner's as the examples
 * before will have left it; it is NULL for an example that moves no clock. */
Status event_time_check(const Work *work, const Lateness *clock, const Example *example,
                        Error *error);

/* Whether a checked time would end every id that waits, after a longer silence than is usual. A
 * max_leap that has been set says what is usual instead. */
bool event_time_is_sweeping(const Work *work, const Lateness *clock, const Example *example);
/* Refuses such a time, unless few are `waiting`. */
Status event_time_check_sweep(const Lateness *clock, const Example *example, uint64_t waiting,
                              Error *error);

/* Checks the time that a patch sets the clock to. */
Status event_time_check_setting(const Work *work, double time, Error *error);
/* Adds it to a notice's list of changes, if it is worth telling. */
void event_time_describe_setting(const Learner *learner, double time, Buffer *list);

/* Whether an example is so far behind the clock that one of the two is probably wrong. */
bool event_time_is_stale(const Learner *learner, const Example *example);

Status event_time_set(const Work *work, double time, Error *error);

#endif
