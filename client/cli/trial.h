/* A daemon of the command's own, on which a file can be tried before any has been set up. */
#ifndef COPPICE_CLI_TRIAL_H
#define COPPICE_CLI_TRIAL_H

#include <sys/types.h>

#include "cli/session.h"

typedef struct {
    pid_t keeper; /* the process that starts the daemon and clears it away; 0 if there is none */
    int lifeline; /* it does so when this pipe closes, however the command ends */
} Trial;

/* Whether the output is for a person, who names no daemon and has none at the default URL. */
bool trial_is_needed(Session *session);

/* Turns the session to the new daemon. `reason` begins the message if that cannot be started. Call
 * trial_finish even after a failure. */
Exit trial_start(Trial *trial, Session *session, const char *reason);

/* Returns once the daemon and its files are gone. */
void trial_finish(Trial *trial);

#endif
