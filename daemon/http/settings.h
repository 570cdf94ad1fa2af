/* How the daemon serves. */
#ifndef COPPICE_HTTP_SETTINGS_H
#define COPPICE_HTTP_SETTINGS_H

#include "http/access.h"

typedef struct {
    unsigned threads, max_connections;
    size_t max_body;
    double timeout;                 /* seconds that a client may stay silent */
    const char *tls_cert, *tls_key; /* PEM text, or NULL; they must outlive the server */
    const char *tls_ca;             /* likewise: what other nodes' certificates must stem from */
    Access access; /* at the start; http/secrets.h has the tokens and certificate in force */
    bool access_log;
} ServerOptions;

#endif
