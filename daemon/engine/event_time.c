#include "engine/event_time.h"

#include "engine/expiry.h"

static const double DAY = 86400, LEAST_USUAL_LEAP = 90 * 86400;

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

/* A wrong time that was believed leaves the clock standing until the true times catch up. */
bool event_time_is_stale(const Learner *learner, const Example *example) {
    double slack = fmin(longest_leap(learner), fmax(expiry_wait(learner, false), DAY));
    return learner->lateness.timed && example->time < learner->lateness.time - slack;
}

Status event_time_set(const Work *work, double time, Error *error) {
    return work_emit(work, &(Event){EVENT_TIME, .lateness.time = time}, &(Consequence){0}, error);
}
