/* Teaching a learner from a log of decisions: what learn and evaluate share. */
#ifndef COPPICE_CLI_LOGGED_H
#define COPPICE_CLI_LOGGED_H

#include "cli/feed.h"

/* Takes a feed whose intake has opened a log. Checks the log, creates the learner if need be, and
 * sends. The session's reply is then the learner's metrics, even after EXIT_INTERRUPTED. */
Exit logged_send(Feed *feed);

/* For people: how many decisions were taken, and how many were not. */
void logged_print_counts(const Feed *feed, const char *verb);

/* The whole of coppice learn, for a log. */
Exit logged_learn(Feed *feed);

#endif
