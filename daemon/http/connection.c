#include "http/connection.h"

static const double SLOWEST_BYTES_PER_SECOND = 1024;

/* Unfinished bodies may hold this share of the budget, so that they cannot keep learners out of
 * memory. */
static const double UPLOAD_SHARE = 0.25;

void connection_credit(Connection *connection, uint64_t bytes) {
    const Loop *loop = connection->loop;
    connection->deadline = fmin(loop->now + loop->options->timeout,
                                connection->deadline + (double)bytes / SLOWEST_BYTES_PER_SECOND);
}

bool connections_are_crowded(const Loop *loop, const Connection *except) {
    size_t held = 0;
    for (Connection *each = LIST_FIRST(&loop->connections); each; each = LIST_NEXT(each, all)) {
        held += each != except && connection_is_uploading(each) ? each->exchange.body.capacity : 0;
    }
    return (double)held * loop->options->threads >
           UPLOAD_SHARE * (double)site_memory_limit(loop->site);
}
