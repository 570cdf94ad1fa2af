#include "http/loop.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "api/telemetry.h"
#include "base/clock.h"
#include "base/hash.h"
#include "http/passage.h"
#include "http/relay.h"
#include "http/request.h"
#include "http/secrets.h"

enum { GROUP_CALLS = 64 };

static const double SWEEP_EVERY = 0.25, GRACE = 2;

/* While uploads crowd the budget, a client that has fallen this many seconds behind is cut. */
static const double STALLED = 5;

static _Thread_local Loop *this_loop;

static void wake(Loop *loop) {
    eventfd_write(loop->wake_fd, 1);
}

static void destroy(Connection *connection) {
    exchange_finish(&connection->exchange);
    passage_destroy(connection->passage);
    free(connection);
}

static void take_result(Connection *connection) {
    Loop *loop = connection->loop;
    loop->running--;
    connection->phase = PHASE_FINISHED;
    if (!connection->mhd) {
        destroy(connection);
    } else if (connection->suspended) {
        connection->suspended = false;
        MHD_resume_connection(connection->mhd);
        loop->again = true;
    }
}

static void on_finished(Call *call) {
    Connection *connection = CONTAINER_OF(call, Connection, exchange.call);
    Loop *loop = connection->loop;
    if (loop->relay && relay_resumes(loop->relay, connection)) {
        return;
    }
    if (loop == this_loop) {
        take_result(connection);
        return;
    }
    /* The wake-up is inside the lock: once this is taken, a stopping loop may close its eventfd. */
    pthread_mutex_lock(&loop->lock);
    connection->next_finished = loop->finished;
    loop->finished = connection;
    if (loop->sleeping) {
        loop->sleeping = false;
        wake(loop);
    }
    pthread_mutex_unlock(&loop->lock);
}

/* libmicrohttpd then sees the end of the stream, and closes the connection in its own way. */
static void cut(Connection *connection) {
    shutdown(connection->fd, SHUT_RDWR);
    connection->cut = true;
    connection->loop->open--;
}

static bool can_be_cut(const Connection *connection) {
    return !connection->cut && connection->phase != PHASE_RUNNING &&
           connection->phase != PHASE_FINISHED;
}

/* At the cap, the connection that has been silent longest makes way. Refusing the new one instead
 * would let idle clients lock everybody out. */
static void make_way(Loop *loop) {
    Connection *stalest = NULL;
    for (Connection *each = LIST_FIRST(&loop->connections); each; each = LIST_NEXT(each, all)) {
        if (can_be_cut(each) && (!stalest || each->deadline <= stalest->deadline)) {
            stalest = each;
        }
    }
    if (stalest) {
        cut(stalest);
    }
}

static Connection *open_connection(Loop *loop, struct MHD_Connection *mhd) {
    Connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        return NULL;
    }
    if (loop->open * loop->options->threads >= loop->options->max_connections) {
        make_way(loop);
    }
    connection->loop = loop;
    connection->mhd = mhd;
    connection->fd = MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    /* Not loop->now: sockets arrive between rounds, and the last round may be long past. */
    connection->deadline = clock_steady() + loop->options->timeout;
    epoll_ctl(loop->hangup_fd, EPOLL_CTL_ADD, connection->fd,
              &(struct epoll_event){.events = EPOLLRDHUP, .data.ptr = connection});
    exchange_init(&connection->exchange, loop->site, on_finished);
    LIST_INSERT_HEAD(&loop->connections, connection, all);
    loop->open++;
    loop->load++;
    telemetry_count_connections(loop->site->telemetry, 1);
    return connection;
}

static void on_connection(void *argument, struct MHD_Connection *mhd, void **context,
                          enum MHD_ConnectionNotificationCode event) {
    Loop *loop = argument;
    Connection *connection = *context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *context = open_connection(loop, mhd);
    } else if (connection) {
        LIST_REMOVE(connection, all);
        loop->open -= !connection->cut;
        loop->load--;
        telemetry_count_connections(loop->site->telemetry, -1);
        connection->mhd = NULL;
        if (connection->phase != PHASE_RUNNING) {
            destroy(connection);
        }
    }
}

static void add_socket(Loop *loop, int socket) {
    /* The address is never used, and libmicrohttpd closes the socket if it fails. */
    struct sockaddr_in nowhere = {.sin_family = AF_INET};
    MHD_add_connection(loop->daemon, socket, (struct sockaddr *)&nowhere, sizeof nowhere);
    loop->load--;
    loop->again = true;
}

/* Returns whether the loop may sleep, in which case the next delivery wakes it. */
static bool read_inbox(Loop *loop, bool idle) {
    int sockets[INBOX_SOCKETS];
    pthread_mutex_lock(&loop->lock);
    Connection *finished = loop->finished;
    size_t count = loop->socket_count;
    memcpy(sockets, loop->sockets, count * sizeof *sockets);
    loop->finished = NULL;
    loop->socket_count = 0;
    bool sleeping = loop->sleeping = idle && !finished && count == 0;
    pthread_mutex_unlock(&loop->lock);
    for (Connection *next; finished; finished = next) {
        next = finished->next_finished;
        take_result(finished);
    }
    for (size_t i = 0; i < count; i++) {
        add_socket(loop, sockets[i]);
    }
    return sleeping;
}

static void sleep_until_needed(Loop *loop) {
    int epoll_fd = MHD_get_daemon_info(loop->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    struct pollfd sources[] = {{.fd = epoll_fd, .events = POLLIN},
                               {.fd = loop->wake_fd, .events = POLLIN}};
    poll(sources, COUNT_OF(sources), loop->open || loop->stopping ? (int)(1000 * SWEEP_EVERY) : -1);
    if (sources[1].revents) {
        eventfd_read(loop->wake_fd, &(eventfd_t){0});
    }
}

/* libmicrohttpd does not say how much of a reply has gone, but the kernel does. */
static void credit_reply(Connection *connection) {
    struct tcp_info info = {0};
    if (getsockopt(connection->fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0) {
        connection_credit(connection, info.tcpi_bytes_acked - connection->delivered);
        connection->delivered = info.tcpi_bytes_acked;
    }
}

/* libmicrohttpd misses the end of a stream that arrives together with the last bytes. The short
 * wait is for a request that it has read whole, but not yet run. */
static void hurry_vanished(Loop *loop) {
    struct epoll_event events[256];
    int count = epoll_wait(loop->hangup_fd, events, COUNT_OF(events), 0);
    for (int i = 0; i < count; i++) {
        Connection *each = events[i].data.ptr;
        if (each->phase <= PHASE_RECEIVING &&
            recv(each->fd, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) <= 0) {
            each->deadline = fmin(each->deadline, loop->now + SWEEP_EVERY);
        }
    }
}

/* libmicrohttpd's own timeout counts only silence, so a client that trickles would never meet it.
 */
static void cut_overdue(Loop *loop) {
    double sooner =
        connections_are_crowded(loop, NULL) ? fmax(loop->options->timeout - STALLED, 0) : 0;
    hurry_vanished(loop);
    for (Connection *each = LIST_FIRST(&loop->connections); each; each = LIST_NEXT(each, all)) {
        if (each->phase == PHASE_REPLYING) {
            credit_reply(each);
        }
        if (each->deadline - (connection_is_uploading(each) ? sooner : 0) < loop->now &&
            can_be_cut(each)) {
            cut(each);
        }
    }
}

/* Two loops that each have a run of calls for one learner take turns at it. Otherwise they would
 * wait for each other at every call, which is too short a wait to sleep through. */
static pthread_mutex_t *turn_for(const Connection *ready) {
    static pthread_mutex_t turns[] = {[0 ... 255] = PTHREAD_MUTEX_INITIALIZER};
    unsigned count = 0;
    for (const Connection *each = ready; each; each = each->next_ready, count++) {
        if (strcmp(each->exchange.call.name, ready->exchange.call.name) != 0) {
            return NULL;
        }
    }
    return count > 1 ? &turns[hash_bytes(0, slice_of(ready->exchange.call.name)) % COUNT_OF(turns)]
                     : NULL;
}

/* Serves the sockets that are ready, and returns how many changing calls that brought. Those run
 * together: between two sockets' system calls the weights would fall out of the cache, and two
 * loops would pull them from core to core at every step. */
static unsigned serve_sockets(Loop *loop) {
    unsigned count = 0;
    loop->ready_end = &loop->ready;
    MHD_run(loop->daemon);
    *loop->ready_end = NULL;
    pthread_mutex_t *turn = turn_for(loop->ready);
    if (turn) {
        pthread_mutex_lock(turn);
    }
    for (Connection *each = loop->ready, *next; each; each = next, count++) {
        next = each->next_ready;
        exchange_run(&each->exchange, false);
    }
    if (turn) {
        pthread_mutex_unlock(turn);
    }
    return count;
}

static void serve_round(Loop *loop) {
    loop->now = clock_steady();
    loop->round++;
    loop->again = false;
    /* A commit costs as much as several steps, so calls that arrived meanwhile join this one. */
    for (unsigned calls = 0, more = 1; more && calls < GROUP_CALLS;) {
        more = serve_sockets(loop);
        calls += more;
        more = loop->running < loop->open ? more : 0;
    }
    if (loop->submitted) {
        loop->submitted = false;
        site_flush(loop->site);
    }
}

static void *run(void *argument) {
    Loop *loop = this_loop = argument;
    double next_sweep = 0, last_work = INFINITY;
    for (;;) {
        serve_round(loop);
        if (loop->now >= next_sweep) {
            cut_overdue(loop);
            next_sweep = loop->now + SWEEP_EVERY;
        }
        /* A stop waits for every running call, but only briefly for clients to read replies. */
        bool stopping = loop->stopping;
        if (stopping && (loop->running || last_work == INFINITY)) {
            last_work = loop->now;
        }
        if (stopping && !loop->running && !loop->again &&
            (!loop->active || loop->now > last_work + GRACE)) {
            return NULL;
        }
        MHD_UNSIGNED_LONG_LONG timeout;
        bool ready = MHD_get_timeout(loop->daemon, &timeout) == MHD_YES && timeout == 0;
        if (read_inbox(loop, !ready && !loop->again)) {
            sleep_until_needed(loop);
            read_inbox(loop, false);
        }
    }
}

/* Left to itself, libmicrohttpd would cut a path at %00, and read %2F as a slash. */
static size_t keep_escapes(void *unused, struct MHD_Connection *mhd, char *text) {
    (void)unused, (void)mhd;
    return strlen(text);
}

static struct MHD_Daemon *start_daemon(Loop *loop) {
    const ServerOptions *options = loop->options;
    struct MHD_OptionItem tls[] = {
        {options->tls_cert ? MHD_OPTION_HTTPS_CERT_CALLBACK : MHD_OPTION_END, 0,
         (void *)secrets_give_certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL}};
    unsigned flags = MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME |
                     (options->tls_cert ? MHD_USE_TLS : 0);
    /* clang-format off */
    return MHD_start_daemon(flags, 0, NULL, NULL, request_handle, loop,
                            MHD_OPTION_NOTIFY_COMPLETED, request_complete, loop,
                            MHD_OPTION_NOTIFY_CONNECTION, on_connection, loop,
                            MHD_OPTION_UNESCAPE_CALLBACK, keep_escapes, NULL,
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
                            MHD_OPTION_CONNECTION_LIMIT, options->max_connections + INBOX_SOCKETS,
                            MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
                            MHD_OPTION_ARRAY, tls, MHD_OPTION_END);
    /* clang-format on */
}

bool loop_start(Loop *loop, Site *site, const ServerOptions *options) {
    loop->site = site;
    loop->options = options;
    pthread_mutex_init(&loop->lock, NULL);
    loop->wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    loop->hangup_fd = epoll_create1(EPOLL_CLOEXEC);
    loop->daemon = loop->wake_fd >= 0 && loop->hangup_fd >= 0 ? start_daemon(loop) : NULL;
    if (loop->daemon && pthread_create(&loop->thread, NULL, run, loop) == 0) {
        return true;
    }
    if (loop->daemon) {
        MHD_stop_daemon(loop->daemon);
    }
    close(loop->wake_fd);
    close(loop->hangup_fd);
    return false;
}

void loop_stop(Loop *loop) {
    loop->stopping = true;
    wake(loop);
}

void loop_join(Loop *loop) {
    pthread_join(loop->thread, NULL);
    for (size_t i = 0; i < loop->socket_count; i++) {
        close(loop->sockets[i]);
    }
    MHD_stop_daemon(loop->daemon);
    close(loop->wake_fd);
    close(loop->hangup_fd);
}

bool loop_adopt(Loop *loop, int socket) {
    pthread_mutex_lock(&loop->lock);
    bool room = loop->socket_count < INBOX_SOCKETS;
    if (room) {
        loop->sockets[loop->socket_count++] = socket;
        loop->load++;
        wake(loop);
    }
    pthread_mutex_unlock(&loop->lock);
    return room;
}
