/* The listening socket and the serving threads. */
#ifndef COPPICE_HTTP_SERVER_H
#define COPPICE_HTTP_SERVER_H

#include "http/access.h"
#include "http/listener.h"
#include "runtime/service.h"

typedef struct {
    unsigned threads, max_connections;
    size_t max_body;
    double timeout;                 /* seconds that a client may stay silent */
    const char *tls_cert, *tls_key; /* PEM text, or NULL; they must outlive the server */
    Access access;
} ServerOptions;

typedef struct Server Server;

/* It takes the listener over, even if it fails. */
Status server_start(const ServerOptions *options, Listener listener, Service *service,
                    Server **server, Error *error);

/* Refuses new requests, answers those under way, and frees the server. */
void server_stop(Server *server);

#endif
