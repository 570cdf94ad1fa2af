/* One HTTP exchange with one daemon, over libcurl. */
#ifndef COPPICE_LIB_TRANSPORT_H
#define COPPICE_LIB_TRANSPORT_H

#include <time.h>

#include "lib/urls.h"

typedef struct Transport Transport;

typedef struct {
    coppice_status status;
    bool unanswered;       /* a sending went out, and no answer to it came */
    bool broken_handshake; /* as when a daemon restarts; a bad certificate is not this */
    bool silent;           /* abandoned, because the daemon did not answer /readyz either */
    bool passed_on;        /* the answer is that of another node, the learner's owner */
    double retry_after;    /* seconds, or 0 */
} Attempt;

/* NULL if memory ran out. */
Transport *coppice_transport_new(void);
void coppice_transport_free(Transport *transport);

void coppice_transport_timeout(Transport *transport, double seconds);

/* A PEM file, or NULL for the system's. False if libcurl refuses it. */
bool coppice_transport_trust(Transport *transport, const char *path);

/* Sets what the next attempts send. The two headers are whole lines, or empty. `call` must outlast
 * the attempts. False if memory ran out. */
bool coppice_transport_prepare(Transport *transport, const Call *call, const char *authorization,
                               const char *key);

/* Unless `probe_seconds` is 0, a daemon that is slow to answer is asked for /readyz meanwhile, and
 * is abandoned if it does not answer that within so long. */
Attempt coppice_transport_attempt(Transport *transport, const Url *url, double probe_seconds,
                                  coppice_reply *reply);

static inline double monotonic_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#endif
