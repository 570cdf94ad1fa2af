#ifndef COPPICE_HTTP_LISTENER_H
#define COPPICE_HTTP_LISTENER_H

#include <stdbool.h>

#include "base/error.h"

typedef struct {
    int fd;
    bool loopback;
    char address[96]; /* HOST:PORT, with the port that was picked for 0 */
} Listener;

/* Binds HOST:PORT, where an IPv6 host is in brackets. Nobody can connect until the server starts.
 */
Status listener_bind(const char *address, Listener *listener, Error *error);

#endif
