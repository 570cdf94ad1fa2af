#include "http/server.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/placement.h"
#include "http/loop.h"
#include "http/relay.h"
#include "http/secrets.h"

enum { BACKLOG = 4096, PAUSE_MILLISECONDS = 10 };

struct Server {
    ServerOptions options;
    Site *site;
    Relay *relay;
    int listen_fd;
    pthread_t acceptor;
    atomic_bool stopping;
    unsigned started;
    Loop loops[];
};

static Loop *least_loaded(Server *server) {
    Loop *least = server->loops;
    for (Loop *loop = least + 1; loop < server->loops + server->started; loop++) {
        least = loop->load < least->load ? loop : least;
    }
    return least;
}

/* One thread accepts for all the loops, so that connections are spread evenly among them. */
static void *accept_connections(void *argument) {
    Server *server = argument;
    while (!server->stopping) {
        int socket = accept4(server->listen_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket < 0) {
            /* With no descriptor left the listener stays readable, so pause instead. */
            bool drained = errno == EAGAIN;
            poll(&(struct pollfd){.fd = server->listen_fd, .events = POLLIN}, drained,
                 drained ? -1 : PAUSE_MILLISECONDS);
            continue;
        }
        while (!loop_adopt(least_loaded(server), socket)) {
            poll(NULL, 0, PAUSE_MILLISECONDS);
        }
    }
    return NULL;
}

static void destroy(Server *server) {
    close(server->listen_fd);
    for (unsigned i = 0; i < server->started; i++) {
        loop_stop(&server->loops[i]);
    }
    for (unsigned i = 0; i < server->started; i++) {
        loop_join(&server->loops[i]);
    }
    relay_stop(server->relay);
    secrets_finish();
    free(server);
}

static Status start(Server *server, Error *error) {
    TRY(secrets_set_access(&server->options.access, error));
    TRY(secrets_set_tls(&server->options, error));
    if (placement_is_needed(server->site) && !(server->relay = relay_start(server->site))) {
        return error_no_memory(error);
    }
    for (; server->started < server->options.threads; server->started++) {
        server->loops[server->started].relay = server->relay;
        if (!loop_start(&server->loops[server->started], server->site, &server->options)) {
            return error_set(error, STATUS_UNAVAILABLE, "start_failed",
                             "cannot start serving: out of memory, threads or descriptors");
        }
    }
    if (listen(server->listen_fd, BACKLOG) != 0) {
        return error_set(error, STATUS_UNAVAILABLE, "start_failed", "cannot listen: %s",
                         strerror(errno));
    }
    return pthread_create(&server->acceptor, NULL, accept_connections, server) == 0
               ? STATUS_OK
               : error_no_memory(error);
}

Status server_start(const ServerOptions *options, Listener listener, Site *site, Server **server,
                    Error *error) {
    Server *made = calloc(1, sizeof *made + options->threads * sizeof(Loop));
    if (!made) {
        close(listener.fd);
        return error_no_memory(error);
    }
    made->options = *options;
    made->site = site;
    made->options.access.loopback = listener.loopback;
    made->listen_fd = listener.fd;
    Status status = start(made, error);
    if (status != STATUS_OK) {
        destroy(made);
        return status;
    }
    *server = made;
    return STATUS_OK;
}

void server_stop(Server *server) {
    server->stopping = true;
    shutdown(server->listen_fd, SHUT_RDWR); /* which wakes the acceptor */
    pthread_join(server->acceptor, NULL);
    destroy(server);
}
