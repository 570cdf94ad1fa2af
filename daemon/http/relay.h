/* A thread that sees to the calls whose learners are not on this node. It passes each to the owner,
 * and holds those that have none at the moment. Private to http/. */
#ifndef COPPICE_HTTP_RELAY_H
#define COPPICE_HTTP_RELAY_H

#include "http/connection.h"

typedef struct Relay Relay;

/* NULL if memory or threads have run out. */
Relay *relay_start(Site *site);
/* No call may be running. */
void relay_stop(Relay *relay);

/* For the loop, with a call that is about to run. Unless it gives false, the relay has the call,
 * which finishes as any other does. */
bool relay_takes(Relay *relay, Connection *connection, const char *path);

/* For a call that has finished, on any thread. If it gives true, the call goes on after all. */
bool relay_resumes(Relay *relay, Connection *connection);

#endif
