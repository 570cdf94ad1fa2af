/* One serving thread with its own libmicrohttpd daemon and connections. Private to http/.
 *
 * The thread drives the daemon itself, because libmicrohttpd's own epoll thread stalls when exactly
 * 128 or 256 sockets are ready, and so that it can commit once for a whole round of requests. */
#ifndef COPPICE_HTTP_LOOP_H
#define COPPICE_HTTP_LOOP_H

#include <microhttpd.h>
#include <pthread.h>
#include <sys/queue.h>

#include "api/exchange.h"
#include "http/server.h"

typedef struct Loop Loop;

typedef enum { PHASE_IDLE, PHASE_RECEIVING, PHASE_RUNNING, PHASE_FINISHED, PHASE_REPLYING } Phase;

/* Only its loop's thread touches it, but while it is running its exchange is the service's. */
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
    Exchange exchange;
} Connection;

enum { INBOX_SOCKETS = 1024, SMALL_BODY = 16 * 1024 /* which costs the budget nothing */ };

struct Loop {
    Site *site;
    const ServerOptions *options;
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

bool loop_start(Loop *loop, Site *site, const ServerOptions *options);
/* Tells the loop to stop; loop_join then waits for it, and frees what it holds. */
void loop_stop(Loop *loop);
void loop_join(Loop *loop);

/* From any thread. False if the loop has too many waiting already. */
bool loop_adopt(Loop *loop, int socket);

/* Moves the deadline back for bytes that have moved. A client must keep up a least rate, and can
 * never save up more than the timeout. */
void loop_credit(Connection *connection, uint64_t bytes);

/* Whether the bodies that the loop is receiving, that of `except` aside, hold more than its share
 * of the memory budget. `except` may be NULL. */
bool loop_is_crowded(const Loop *loop, const Connection *except);

/* request.c: libmicrohttpd's callbacks for one request. */
enum MHD_Result request_handle(void *loop, struct MHD_Connection *mhd, const char *url,
                               const char *method, const char *version, const char *data,
                               size_t *size, void **context);
void request_complete(void *loop, struct MHD_Connection *mhd, void **context,
                      enum MHD_RequestTerminationCode reason);

#endif
