#include "engine/expiry.h"

/* A clock that is corrected by less than this only delays an expiry by as much. */
static const double CLOCK_SLACK = 2;

static double lifetime(const Learner *learner) {
    return learner_setting(learner, COMMON_PENDING_TTL);
}

static bool is_excess(const Learner *learner, uint64_t waiting) {
    return (double)waiting > learner_setting(learner, COMMON_PENDING_MAX);
}

/* A time in the future shows that the clock was wrong then, or is now. Either way, what bears it
 * has waited since that was first noticed. Its own time is kept, in case the clock proves it right.
 */
static double waited_since(const Work *work, double since) {
    Deadline *deadline = &work->result->deadline;
    double now = work->circumstances->now;
    if (since <= now + CLOCK_SLACK || since == NEVER) {
        deadline->behind_since = 0;
        return since;
    }
    if (deadline->behind_since == 0 || deadline->behind_since > now) {
        deadline->behind_since = now;
    }
    return deadline->behind_since;
}

double expiry_due(const Learner *learner, Deadline deadline, double now) {
    bool gone_back = deadline.due < NEVER && deadline.due > now + lifetime(learner) + CLOCK_SLACK;
    return gone_back ? 0 : deadline.due;
}

void expiry_begin_wait(const Work *work) {
    Deadline *deadline = &work->result->deadline;
    double now = work->circumstances->now;
    deadline->due = fmin(expiry_due(work->learner, *deadline, now), now + lifetime(work->learner));
}

bool expiry_claims(const Work *work, double since, uint64_t waiting, Ledger *ledger) {
    bool expired = waited_since(work, since) + lifetime(work->learner) <= work->circumstances->now;
    if (!expired && !is_excess(work->learner, waiting)) {
        return false;
    }
    ++*(expired ? &ledger->expired : &ledger->evicted);
    return true;
}

void expiry_set_deadline(const Work *work, double since, uint64_t waiting) {
    double due = fmin(waited_since(work, since) + lifetime(work->learner), NEVER);
    work->result->deadline.due = is_excess(work->learner, waiting) ? 0 : due;
}
