/* One serving thread with its own libmicrohttpd daemon and connections.
 *
 * The thread drives the daemon itself, because libmicrohttpd's own epoll thread stalls when exactly
 * 128 or 256 sockets are ready, and so that it can commit once for a whole round of requests. */
#ifndef COPPICE_HTTP_LOOP_H
#define COPPICE_HTTP_LOOP_H

#include "http/connection.h"

bool loop_start(Loop *loop, Site *site, const ServerOptions *options);
/* Tells the loop to stop; loop_join then waits for it, and frees what it holds. */
void loop_stop(Loop *loop);
void loop_join(Loop *loop);

/* From any thread. False if the loop has too many waiting already. */
bool loop_adopt(Loop *loop, int socket);

#endif
