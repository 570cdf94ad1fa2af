/* Commits a queue of changes together, and keeps one learner's failure from its neighbours. */
#include "base/log.h"
#include "store/internal.h"
#include "store/transaction.h"

static void set_failing(Store *store, const Error *error) {
    if (store->failing == (error != NULL)) {
        return;
    }
    store->failing = error != NULL;
    if (!store->backend->quiet) {
        log_line(error ? "error" : "info", "%s",
                 error ? error->detail : "the database takes writes again");
    }
}

Status group_probe(Store *store, Error *error) {
    Status status = store->backend->operations->probe(store->backend, error);
    set_failing(store, status ? error : NULL);
    return status;
}

static CommitOutcome attempt(Store *store, const Change *changes, StoreCounts *counts,
                             Error *error) {
    CommitOutcome outcome = store->backend->operations->commit(store->backend, changes, error);
    if (outcome != COMMIT_DONE) {
        counts->failures++;
        return outcome;
    }
    counts->commits++;
    for (const Change *change = changes; change; change = change->next) {
        counts->changes++;
    }
    /* A full disk takes a deletion, and may take nothing else. */
    if (!transaction_frees(changes)) {
        set_failing(store, NULL);
    }
    return outcome;
}

static void fail(Store *store, Change *changes, CommitOutcome outcome, const Error *error) {
    /* The failure of the whole store is logged once, and a lack of room is the caller's to see. */
    if (!store->failing && error->status != STATUS_FULL && !store->backend->quiet) {
        log_error("a change could not be stored: %s",
                  outcome == COMMIT_REFUSED ? error->detail : "its outcome is unknown");
    }
    store->failures[error->status] = *error;
    for (Change *change = changes; change; change = change->next) {
        change->outcome = outcome;
        change->channel->cause = error->status;
        change->channel->failed = true;
    }
}

/* Moves the changes of the first one's channel out of *changes, into a list of their own. */
static Change *take_channel(Change **changes) {
    const Channel *channel = (*changes)->channel;
    Change *taken = NULL, **end = &taken;
    for (Change **at = changes; *at;) {
        if ((*at)->channel == channel) {
            Change *change = *end = *at;
            *at = change->next;
            end = &change->next;
        } else {
            at = &(*at)->next;
        }
    }
    *end = NULL;
    return taken;
}

static void commit_apart(Store *store, Change *changes, const Error *refusal, StoreCounts *counts) {
    for (bool first = true; changes; first = false) {
        Change *own = take_channel(&changes);
        bool was_alone = first && !changes;
        /* Where each try fails, perhaps after a long wait, one for each learner would not help. */
        bool hopeful =
            !store->failing || (refusal->status == STATUS_FULL && transaction_frees(own));
        Error error = *refusal;
        CommitOutcome outcome =
            hopeful && !was_alone ? attempt(store, own, counts, &error) : COMMIT_REFUSED;
        if (outcome != COMMIT_DONE) {
            fail(store, own, outcome, &error);
        }
    }
}

StoreCounts group_commit(Store *store, Change *queue) {
    Change *changes = NULL, **end = &changes;
    for (Change *change = queue; change; change = change->behind) {
        change->outcome = change->channel->failed ? COMMIT_REFUSED : COMMIT_DONE;
        if (change->outcome == COMMIT_DONE && !change_is_empty(change)) {
            *end = change;
            end = &change->next;
        }
    }
    *end = NULL;
    StoreCounts counts = {0};
    Error error, probed;
    CommitOutcome outcome = changes ? attempt(store, changes, &counts, &error) : COMMIT_DONE;
    if (outcome == COMMIT_DONE) {
        return counts;
    }
    group_probe(store, &probed);
    if (outcome == COMMIT_REFUSED) {
        commit_apart(store, changes, &error, &counts);
    } else {
        fail(store, changes, outcome, &error);
    }
    for (Change *change = queue; change; change = change->behind) {
        if (change_is_empty(change) && change->channel->failed) {
            change->outcome = COMMIT_REFUSED;
        }
    }
    return counts;
}

void group_report(Store *store, Change *queue) {
    for (Change *change = queue, *behind; change; change = behind) {
        behind = change->behind;
        const Error *error =
            change->outcome == COMMIT_DONE ? NULL : &store->failures[change->channel->cause];
        Error doubt;
        if (change->outcome == COMMIT_UNKNOWN) {
            error_fill(&doubt, error->status, error->code,
                       "the database failed as it committed, so the change may or may not have "
                       "been made; resend it with the same Idempotency-Key");
            error = &doubt;
        }
        change->finished(change, change->outcome, error);
    }
}
