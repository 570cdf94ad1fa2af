#include "engine/expiry.h"

/* A clock that is corrected by less than this only delays an expiry by as much. */
static const double CLOCK_SLACK = 2;

double expiry_lifetime(const Learner *learner) {
    return fmax(learner_setting(learner, COMMON_PENDING_TTL),
                learner_setting(learner, COMMON_LABEL_DELAY));
}

static bool learns_from_silence(const Learner *learner) {
    return learner->earnings ? !isnan(learner_setting(learner, COMMON_DEFAULT_REWARD))
                             : learner->model->default_y.shape != SHAPE_NONE;
}

bool expiry_keeps_order(const Learner *learner, const Ledger *ledger) {
    return learner->earnings && (ledger->expired || ledger->evicted) &&
           isnan(learner_setting(learner, COMMON_LABEL_DELAY)) && learns_from_silence(learner);
}

double expiry_wait(const Learner *learner, bool labelled) {
    double delay = learner_setting(learner, COMMON_LABEL_DELAY);
    if (isnan(delay)) {
        /* Out of order, a label is held only if label_delay has been taken away since it came. */
        return labelled && !expiry_keeps_order(learner, &learner->ledger)
                   ? 0
                   : expiry_lifetime(learner);
    }
    return labelled || learns_from_silence(learner) ? delay : expiry_lifetime(learner);
}

static bool is_excess(const Learner *learner, uint64_t waiting) {
    return (double)waiting > learner_setting(learner, COMMON_PENDING_MAX);
}

/* A time in the future shows that the clock was wrong then, or is now. Either way, what bears it
 * has waited since that was first noticed. Its own time is kept, in case the clock proves it right.
 */
static double waited_since(const Work *work, double since) {
    Deadline *deadline = &work->result->deadline;
    double now = work_now(work);
    if (since <= now + CLOCK_SLACK || since == NEVER || learner_has_event_clock(work->learner)) {
        deadline->behind_since = 0;
        return since;
    }
    if (deadline->behind_since == 0 || deadline->behind_since > now) {
        deadline->behind_since = now;
    }
    return deadline->behind_since;
}

/* The same for any id but the oldest, which alone may say whether the clock is behind. */
static double ripens_at(const Work *work, double since) {
    double behind_since = work->result->deadline.behind_since;
    bool ahead = behind_since != 0 && since > work_now(work) + CLOCK_SLACK;
    return (ahead ? behind_since : since) + expiry_wait(work->learner, true);
}

/* The wall clock never brings an event clock's deadline nearer, so that is now or never. */
static double on_wall(const Work *work, double due) {
    if (learner_has_event_clock(work->learner)) {
        return due <= work_now(work) ? 0 : NEVER;
    }
    return fmin(due, NEVER);
}

double expiry_due(const Learner *learner, Deadline deadline, double now) {
    bool gone_back =
        deadline.due < NEVER && deadline.due > now + expiry_lifetime(learner) + CLOCK_SLACK;
    return gone_back ? 0 : deadline.due;
}

static void wake_by(const Work *work, double due) {
    Deadline *deadline = &work->result->deadline;
    deadline->due =
        fmin(expiry_due(work->learner, *deadline, work->circumstances->now), on_wall(work, due));
}

bool expiry_is_ripe(const Work *work, double since) {
    return ripens_at(work, since) <= work_now(work);
}

void expiry_begin_wait(const Work *work) {
    wake_by(work, work_now(work) + expiry_wait(work->learner, false));
}

void expiry_await_label(const Work *work, double since) {
    wake_by(work, fmin(ripens_at(work, since), work_now(work) + expiry_wait(work->learner, true)));
}

bool expiry_claims(const Work *work, double since, uint64_t waiting, Ledger *ledger) {
    bool expired = waited_since(work, since) + expiry_wait(work->learner, false) <= work_now(work);
    if (!expired && !is_excess(work->learner, waiting)) {
        return false;
    }
    ++*(expired ? &ledger->expired : &ledger->evicted);
    return true;
}

void expiry_set_deadline(const Work *work, double since, uint64_t waiting) {
    double due = on_wall(work, waited_since(work, since) + expiry_wait(work->learner, false));
    work->result->deadline.due = is_excess(work->learner, waiting) ? 0 : due;
}
