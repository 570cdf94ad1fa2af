#include "lib/retry.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    SLICE_MS = 100,
    PROBE_SECONDS = 2,
    PROBE_LIMIT_SECONDS = 64,
    TAKEOVER_SECONDS = 15, /* three of the daemon's default leases */
};

/* What the attempts at one call have shown so far. */
typedef struct {
    RetryPlan *plan;
    Transport *transport;
    coppice_reply *reply;
    Attempt last;
    bool maybe_done;       /* an attempt may have been carried out */
    bool told_unknown;     /* and a daemon said so */
    double takeover_until; /* 0 until a node speaks of one */
    double probe_seconds;
    char failures[URL_LIMIT][32]; /* for each URL, the code with which it was last left, or "" */
} Effort;

static bool has_code(const coppice_reply *reply, const char *const *codes) {
    while (*codes && strcmp(reply->code, *codes) != 0) {
        codes++;
    }
    return *codes;
}

#define HAS_CODE(reply, ...) has_code(reply, (const char *const[]){__VA_ARGS__, NULL})

/* Of the daemon's 503s, those listed here wait for a person. */
static bool is_busy(const coppice_reply *reply) {
    return (reply->http_status == 503 || reply->http_status == 429) &&
           !HAS_CODE(reply, "newer_release", "learner_damaged", "checkpoint_damaged",
                     "history_damaged", "storage_damaged");
}

static bool may_pass(const Effort *effort) {
    coppice_status status = effort->last.status;
    return status == COPPICE_UNREACHABLE || status == COPPICE_TIMEOUT ||
           effort->last.broken_handshake || is_busy(effort->reply);
}

/* Whether another node may do better. None can where the trouble lies with the learner or its
 * owner, though another may well reach an owner that this one cannot. */
static bool is_nodes_fault(const Effort *effort) {
    const Attempt *last = &effort->last;
    if (last->status == COPPICE_TLS || last->status == COPPICE_BAD_REPLY ||
        HAS_CODE(effort->reply, "owner_unreachable")) {
        return true;
    }
    bool from_owner = last->passed_on && effort->reply->http_status;
    return may_pass(effort) && !from_owner && !HAS_CODE(effort->reply, "frozen", "not_owner");
}

static void attempt(Effort *effort) {
    const RetryPlan *plan = effort->plan;
    coppice_reply *reply = effort->reply;
    effort->last =
        coppice_transport_attempt(effort->transport, &plan->urls.items[plan->current],
                                  plan->urls.count > 1 ? effort->probe_seconds : 0, reply);
    if (effort->last.status == COPPICE_OK) {
        return;
    }
    effort->maybe_done |= effort->last.unanswered;
    effort->told_unknown |= coppice_reply_is_unsure(reply);
    if (effort->takeover_until == 0 &&
        HAS_CODE(reply, "cut_off", "starting", "not_owner", "owner_unreachable")) {
        effort->takeover_until = monotonic_seconds() + TAKEOVER_SECONDS;
    }
}

static bool gives_up(const RetryPlan *plan) {
    return plan->give_up && plan->give_up(plan->context);
}

/* Tries the nodes in turn, each at most once. Returns whether a later round may do better. */
static bool go_round(Effort *effort) {
    RetryPlan *plan = effort->plan;
    bool hopeful = false, all_silent = true;
    for (size_t tried = 0; tried < plan->urls.count; tried++) {
        if (tried && gives_up(plan)) {
            return false;
        }
        attempt(effort);
        if (!is_nodes_fault(effort)) {
            return may_pass(effort);
        }
        hopeful |= may_pass(effort);
        all_silent &= effort->last.silent;
        snprintf(effort->failures[plan->current], sizeof *effort->failures, "%.31s",
                 effort->reply->code);
        plan->current = (plan->current + 1) % plan->urls.count;
    }
    /* Then the network may only be slow, and the probe must not fail a call that would succeed. */
    if (all_silent) {
        effort->probe_seconds = fmin(2 * effort->probe_seconds, PROBE_LIMIT_SECONDS);
    }
    return hopeful;
}

/* Follows Retry-After if that is longer, with a spread so that clients part ways. Returns false if
 * the caller gives up meanwhile. */
static bool pause_for(const Effort *effort, double seconds) {
    double spread = 1 + fmod(monotonic_seconds() * 1e6, 256) / 1024;
    seconds = spread * fmax(seconds, fmin(effort->last.retry_after, 30));
    for (long left = (long)(seconds * 1000); left > 0; left -= SLICE_MS) {
        if (gives_up(effort->plan)) {
            return false;
        }
        struct timespec slice = {.tv_nsec = (left < SLICE_MS ? left : SLICE_MS) * 1000000};
        while (nanosleep(&slice, &slice) != 0 && errno == EINTR) {
        }
    }
    return true;
}

/* Returns false if there is to be no such retry. */
static bool pause_before(const Effort *effort, unsigned retry) {
    if (retry < effort->plan->retries) {
        return pause_for(effort, fmin(0.1 * pow(2, retry), 5));
    }
    return effort->plan->awaits_takeovers && monotonic_seconds() < effort->takeover_until &&
           pause_for(effort, 0.5);
}

/* Adds to the reply's cause, and shows it if that is cut short. */
static void add_to_error(coppice_reply *reply, const char *more) {
    size_t used = strlen(reply->error), room = sizeof reply->error - used;
    if ((size_t)snprintf(reply->error + used, room, "%s", more) >= room) {
        memcpy(reply->error + sizeof reply->error - 4, "...", 4);
    }
}

static void name_nodes_tried(const Effort *effort) {
    const Urls *urls = &effort->plan->urls;
    Text list = {0};
    for (size_t i = 0; i < urls->count; i++) {
        if (*effort->failures[i]) {
            coppice_text_printf(&list, "%s%s (%s)", list.size ? ", " : "; tried ",
                                text_string(&urls->items[i].shown), effort->failures[i]);
        }
    }
    add_to_error(effort->reply, text_string(&list));
    coppice_text_finish(&list);
}

/* What the last attempt means, given that an earlier one may have been carried out. */
static coppice_status after_doubt(const Effort *effort, const Call *call) {
    coppice_reply *reply = effort->reply;
    coppice_status status = effort->last.status;
    int http = reply->http_status;
    if (status == COPPICE_REFUSED && http == 404 && !strcmp(call->method, "DELETE")) {
        coppice_reply_clear(reply);
        reply->http_status = 204;
        return COPPICE_OK;
    }
    if (status == COPPICE_REFUSED && http == 409 && call->sends == FORM_BYTES) {
        return coppice_reply_fail(reply, COPPICE_UNREACHABLE,
                                  "the answer to the import was lost, and a learner of that name "
                                  "now exists; it may be the imported one");
    }
    /* These come before the daemon looks at the call, so they say nothing of the earlier one. */
    if (status == COPPICE_TLS || http == 503 || http == 429) {
        return COPPICE_UNREACHABLE;
    }
    /* Nor do these, from a node whose tokens or limits are not those of the one that was lost. */
    bool by_settings =
        effort->plan->urls.count > 1 && (http == 401 || http == 403 || http == 413 || http == 507);
    bool reads = call->repeatable || !strcmp(call->method, "GET") || !strcmp(call->method, "HEAD");
    if (status == COPPICE_REFUSED && !reads && (effort->told_unknown || by_settings)) {
        add_to_error(reply, "; but an earlier attempt may have been carried out");
        return COPPICE_UNREACHABLE;
    }
    return status;
}

coppice_status coppice_retry(RetryPlan *plan, Transport *transport, const Call *call,
                             coppice_reply *reply) {
    Effort effort = {plan, transport, reply, .probe_seconds = PROBE_SECONDS};
    for (unsigned retry = 0; go_round(&effort) && pause_before(&effort, retry); retry++) {
    }
    if (plan->urls.count > 1 && is_nodes_fault(&effort)) {
        name_nodes_tried(&effort);
    }
    return effort.maybe_done ? after_doubt(&effort, call) : effort.last.status;
}
