/* The price of an empty HTTP request: libmicrohttpd reading a body and returning a constant, driven
 * as coppiced drives it. Usage: floor THREADS. It prints its loopback port, and serves until
 * killed. */
#include <microhttpd.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static enum MHD_Result handle(void *response, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *data,
                              size_t *size, void **context) {
    (void)url, (void)method, (void)version, (void)data;
    if (!*context || *size) {
        *context = response;
        *size = 0;
        return MHD_YES;
    }
    return MHD_queue_response(connection, MHD_HTTP_OK, response);
}

static void *serve(void *daemon) {
    struct pollfd source = {MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN,
                            0};
    while (MHD_run(daemon) == MHD_YES) {
        MHD_UNSIGNED_LONG_LONG timeout;
        if (MHD_get_timeout(daemon, &timeout) != MHD_YES || timeout > 0) {
            poll(&source, 1, -1);
        }
    }
    return NULL;
}

/* Each thread has a socket of its own on the one port, and the kernel shares connections out. */
static struct MHD_Daemon *start(struct sockaddr_in *address) {
    static char body[] = "{\"step\":1,\"prediction\":0.5}";
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), on = 1;
    socklen_t size = sizeof *address;
    setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (bind(fd, (struct sockaddr *)address, size) || listen(fd, 1024) ||
        getsockname(fd, (struct sockaddr *)address, &size)) {
        return NULL;
    }
    struct MHD_Response *response =
        MHD_create_response_from_buffer(sizeof body - 1, body, MHD_RESPMEM_PERSISTENT);
    MHD_add_response_header(response, "Content-Type", "application/json");
    return MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, handle, response,
                            MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
                            (size_t)8192, MHD_OPTION_END);
}

int main(int argc, char **argv) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    for (long threads = argc > 1 ? strtol(argv[1], NULL, 10) : 1; threads > 0; threads--) {
        struct MHD_Daemon *daemon = start(&address);
        pthread_t thread;
        if (!daemon || pthread_create(&thread, NULL, serve, daemon) != 0) {
            perror("floor");
            return EXIT_FAILURE;
        }
    }
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    pthread_exit(NULL);
}
