/* A connection, and the state of the serving loop that it belongs to. Private to http/. */
#ifndef COPPICE_HTTP_CONNECTION_H
#define COPPICE_HTTP_CONNECTION_H

#include <microhttpd.h>
#include <pthread.h>
#include <sys/queue.h>

#include "api/exchange.h"
#include "api/site.h"
#include "http/settings.h"

typedef struct Loop Loop;

typedef enum { PHASE_IDLE, PHASE_RECEIVING, PHASE_RUNNING, PHASE_FINISHED, PHASE_REPLYING } Phase;

/* Only its loop's thread touches it, but while it is running its exchange is the runtime's. */
typedef struct Connection {
    Loop *loop;
    struct MHD_Connection *mhd; /* NULL once the client has gone */
    int fd;
    Phase phase;
    bool suspended, cut;
    uint64_t round;  /* in which it started running */
    double deadline; /* it is cut after this, unless it is running */
    double started;
    size_t received, most;
    uint64_t delivered; /* bytes that the client had acknowledged at the last look */
    LIST_ENTRY(Connection) all;
    struct Connection *next_ready, *next_finished;
    bool forwarded, declined; /* the request came from another node; and nothing was done with it */
    struct Passage *passage;  /* may be NULL */
    Exchange exchange;
} Connection;

enum { INBOX_SOCKETS = 1024, SMALL_BODY = 16 * 1024 /* which costs the budget nothing */ };

struct Loop {
    Site *site;
    const ServerOptions *options;
    struct Relay *relay; /* NULL without a cluster */
    pthread_t thread;
    int wake_fd;
    int hangup_fd;    /* an epoll set that reports only the clients that have stopped sending */
    atomic_uint load; /* connections, those in the inbox too */
    atomic_bool stopping;

    /* The thread's own. */
    struct MHD_Daemon *daemon;
    LIST_HEAD(, Connection) connections;
    unsigned open;   /* connections that have not been cut */
    unsigned active; /* requests that have begun to run, and are not yet answered */
    unsigned running;
    uint64_t round;
    double now;
    Connection *ready, **ready_end; /* changing calls, to run together at the end of the round */
    bool submitted;                 /* this round may have queued a change */
    bool again;                     /* libmicrohttpd has work that no socket will announce */

    pthread_mutex_t lock; /* guards the rest */
    bool sleeping;
    Connection *finished;
    int sockets[INBOX_SOCKETS];
    size_t socket_count;
};

/* Moves the deadline back for bytes that have moved. A client must keep up a least rate, and can
 * never save up more than the timeout. */
void connection_credit(Connection *connection, uint64_t bytes);

static inline bool connection_is_uploading(const Connection *connection) {
    return connection->phase == PHASE_RECEIVING && connection->exchange.body.capacity > SMALL_BODY;
}

/* Whether the bodies that the loop is receiving, that of `except` aside, hold more than its share
 * of the memory budget. `except` may be NULL. */
bool connections_are_crowded(const Loop *loop, const Connection *except);

#endif
