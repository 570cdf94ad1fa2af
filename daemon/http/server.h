/* The listening socket and the serving threads. */
#ifndef COPPICE_HTTP_SERVER_H
#define COPPICE_HTTP_SERVER_H

#include "api/site.h"
#include "http/listener.h"
#include "http/settings.h"

typedef struct Server Server;

/* It takes the listener over, even if it fails. */
Status server_start(const ServerOptions *options, Listener listener, Site *site, Server **server,
                    Error *error);

/* Refuses new requests, answers those under way, and frees the server. */
void server_stop(Server *server);

#endif
