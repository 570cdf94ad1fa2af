#include "engine/event_time.h"

#include "engine/expiry.h"
#include "engine/notices.h"

static const double DAY = 86400, WEEK = 7 * 86400, LEAST_USUAL_LEAP = 90 * 86400;
static const double CLOCK_SKEW = 900;

/* If so many ids came within one wait, chance all but never leaves another without any. */
enum { MANY_IDS = 20 };

/* By default it lets a quiet spell outlast everything that waits, but not a wrong year. */
static double longest_leap(const Learner *learner) {
    double chosen = learner_setting(learner, COMMON_MAX_LEAP);
    return isnan(chosen) ? fmax(LEAST_USUAL_LEAP, 2 * expiry_lifetime(learner)) : chosen;
}

/* A day covers every time zone that a caller may have mistaken for UTC. */
static Status check_past(const Work *work, double time, Error *error) {
    double ahead = time - work->circumstances->now;
    if (ahead > DAY) {
        return error_invalid(error, "time_in_future",
                             "time %.15g is %.0f days ahead of the daemon's clock; send when the "
                             "event happened, in Unix seconds or RFC 3339",
                             time, ahead / DAY);
    }
    return STATUS_OK;
}

Status event_time_check(const Work *work, const Lateness *clock, const Example *example,
                        Error *error) {
    if (!example->timed) {
        return learner_has_event_clock(work->learner)
                   ? error_invalid(error, "missing_field",
                                   "time is required, since this learner has \"clock\": \"event\"; "
                                   "send when the event happened, in Unix seconds or RFC 3339")
                   : STATUS_OK;
    }
    TRY(check_past(work, example->time, error));
    if (clock && clock->timed && example->time > clock->time + longest_leap(work->learner)) {
        return error_invalid(
            error, "time_leap",
            "time %.15g is %.7g days after the learner's clock, %.15g, and would "
            "age every waiting id by as much; correct it or, if it is right, first "
            "PATCH {\"time\": %.15g} or raise params.max_leap",
            example->time, (example->time - clock->time) / DAY, clock->time, example->time);
    }
    return STATUS_OK;
}

/* Any stream may rest for a night. One that is live may rest for some days, and must not then need
 * an operator. But no rest has ended in the future. */
static double longest_rest(const Work *work, double end) {
    double ago = work->circumstances->now - end;
    return ago < -CLOCK_SKEW ? 0 : ago <= DAY ? WEEK : DAY;
}

bool event_time_is_sweeping(const Work *work, const Lateness *clock, const Example *example) {
    return clock->timed && example->timed &&
           example->time >= clock->time + expiry_wait(work->learner, false) &&
           example->time > clock->time + longest_rest(work, example->time) &&
           isnan(learner_setting(work->learner, COMMON_MAX_LEAP));
}

Status event_time_check_sweep(const Lateness *clock, const Example *example, uint64_t waiting,
                              Error *error) {
    if (waiting < MANY_IDS) {
        return STATUS_OK;
    }
    return error_invalid(error, "time_leap",
                         "time %.15g is %.7g days after the learner's clock, %.15g, and would end "
                         "every id that waits; correct it or, if it is right, first PATCH "
                         "{\"time\": %.15g} or set params.max_leap",
                         example->time, (example->time - clock->time) / DAY, clock->time,
                         example->time);
}

Status event_time_check_setting(const Work *work, double time, Error *error) {
    const Learner *learner = work->learner;
    if (!learner_has_event_clock(learner)) {
        return error_invalid(error, "invalid_time",
                             "this learner lives by the wall clock, which cannot be set; create "
                             "one with \"clock\": \"event\"");
    }
    if (learner->ledger.pending && learner->lateness.timed && time < learner->lateness.time) {
        return error_invalid(error, "invalid_time",
                             "the clock cannot go back from %.15g while ids wait; DELETE them "
                             "under .../pending, or clone the learner, which leaves them and the "
                             "clock behind",
                             learner->lateness.time);
    }
    return check_past(work, time, error);
}

/* A program may set the clock every minute while it has no examples, and that is no news. */
void event_time_describe_setting(const Learner *learner, double time, Buffer *list) {
    const Lateness *clock = &learner->lateness;
    double leap = time - clock->time;
    bool ticks = clock->timed && leap >= 0 && leap <= fmin(DAY, longest_leap(learner)) &&
                 (learner->ledger.pending == 0 || leap < expiry_wait(learner, false));
    if (!ticks) {
        notices_describe_value(slice_of("time"),
                               clock->timed ? value_number(clock->time) : (Value){0},
                               value_number(time), list);
    }
}

/* A wrong time that was believed leaves the clock standing until the true times catch up. */
bool event_time_is_stale(const Learner *learner, const Example *example) {
    double slack = fmin(longest_leap(learner), fmax(expiry_wait(learner, false), DAY));
    return learner->lateness.timed && example->time < learner->lateness.time - slack;
}

Status event_time_set(const Work *work, double time, Error *error) {
    return work_emit(work, &(Event){EVENT_TIME, .lateness.time = time}, &(Consequence){0}, error);
}
