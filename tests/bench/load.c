/* Sends a fixed number of requests to a loopback port, each connection waiting for its reply.
 * Usage: load [--keyed] [--put] [--among COUNT] PORT CONNECTIONS REQUESTS FILE [PATH]...
 * Each line of FILE is the body of a POST to the next PATH in turn; with no PATH, lines are sent as
 * they are and the reply is a line. /healthz gets a GET. Prints the seconds taken, then the median
 * and 99th percentile of latency. With --keyed, each request has an Idempotency-Key of its own.
 * ######## in a path stands for the request's number, or with --among, for a random one below
 * COUNT; either is scrambled, so that names do not come in order. */
#include <getopt.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/hash.h"

enum { MOST_LINES = 4096, MOST_CONNECTIONS = 256, PATIENCE_MILLISECONDS = 60000, KEY_SIZE = 32 };
enum { NAME_SIZE = 8 };

typedef struct {
    int fd;
    double sent_at;
    size_t size;
    char reply[4096];
} Connection;

static Buffer requests[MOST_LINES];
static size_t key_ends[MOST_LINES];
static size_t request_count;
static Connection connections[MOST_CONNECTIONS];
static bool keyed;
static const char *method = "POST";
static uint64_t among;
static char *names[MOST_LINES]; /* where each request has a number to fill in, or NULL */
static uint64_t run;            /* keeps this run's keys apart from earlier ones */

/* The key is filled in as each request is sent. */
static const char key_header[] = "Idempotency-Key: 0123456789abcdef0123456789abcdef\r\n";

_Noreturn static void fail(const char *why, const char *detail) {
    fprintf(stderr, "load: %s %s\n", why, detail);
    exit(EXIT_FAILURE);
}

static void read_requests(const char *name, char **paths, size_t path_count) {
    FILE *file = fopen(name, "r");
    char *line = NULL;
    size_t room = 0;
    for (ssize_t size;
         file && request_count < MOST_LINES && (size = getline(&line, &room, file)) > 0;) {
        Buffer *request = &requests[request_count++];
        if (path_count && strcmp(paths[0], "/healthz") == 0) {
            buffer_printf(request, "GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n");
            break;
        }
        if (path_count) {
            buffer_printf(request,
                          "%s %s HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: "
                          "application/json\r\nContent-Length: %zd\r\n%s\r\n",
                          method, paths[request_count % path_count], size, keyed ? key_header : "");
            key_ends[request_count - 1] = request->size - strlen("\r\n\r\n");
        }
        buffer_add(request, line, (size_t)size);
        names[request_count - 1] = memmem(request->data, request->size, "########", NAME_SIZE);
    }
    free(line);
    if (request_count == 0) {
        fail("no lines in", name);
    }
    fclose(file);
}

/* Keys are scattered, as UUIDs are, so that an index gains nothing from their order. */
static void renew_key(size_t line, size_t number) {
    char key[KEY_SIZE + 1];
    snprintf(key, sizeof key, "%016" PRIx64 "%016" PRIx64, hash_mix(run + number), run);
    memcpy(requests[line].data + key_ends[line] - KEY_SIZE, key, KEY_SIZE);
}

/* An odd factor gives each number a name of its own. */
static void renew_name(char *place, size_t number) {
    char name[NAME_SIZE + 1];
    uint64_t which = among ? hash_mix(run + number) % among : number;
    snprintf(name, sizeof name, "%08" PRIx32, (uint32_t)which * 0x9e3779b1u);
    memcpy(place, name, NAME_SIZE);
}

static void send_next(Connection *connection, size_t number) {
    const Buffer *request = &requests[number % request_count];
    if (keyed) {
        renew_key(number % request_count, number);
    }
    if (names[number % request_count]) {
        renew_name(names[number % request_count], number);
    }
    connection->size = 0;
    connection->sent_at = clock_steady();
    if (write(connection->fd, request->data, request->size) != (ssize_t)request->size) {
        fail("cannot send", "a request");
    }
}

/* Returns whether the reply is now complete. */
static bool receive(Connection *connection, bool http) {
    char *reply = connection->reply;
    ssize_t size = read(connection->fd, reply + connection->size,
                        sizeof connection->reply - 1 - connection->size);
    if (size <= 0) {
        fail("the server closed", "a connection");
    }
    connection->size += (size_t)size;
    reply[connection->size] = '\0';
    if (!http) {
        return reply[connection->size - 1] == '\n';
    }
    const char *body = strstr(reply, "\r\n\r\n"), *length = strstr(reply, "Content-Length: ");
    if (!body || !length || strlen(body + 4) < strtoul(length + 16, NULL, 10)) {
        return false;
    }
    if (strncmp(reply, "HTTP/1.1 20", 11) != 0) {
        fail("refused:", reply);
    }
    return true;
}

static void connect_to(Connection *connection, long port, int epoll_fd) {
    struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}, {0}};
    connection->fd = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(connection->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connect(connection->fd, (struct sockaddr *)&address, sizeof address) != 0) {
        fail("cannot connect", "to the port");
    }
    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, connection->fd,
              &(struct epoll_event){EPOLLIN, {connection}});
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
    static const struct option OPTIONS[] = {{"keyed", no_argument, NULL, 'k'},
                                            {"put", no_argument, NULL, 'p'},
                                            {"among", required_argument, NULL, 'a'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, "", OPTIONS, NULL)) != -1;) {
        if (option == '?') {
            return EXIT_FAILURE;
        }
        keyed |= option == 'k';
        method = option == 'p' ? "PUT" : method;
        among = option == 'a' ? strtoull(optarg, NULL, 10) : among;
    }
    argc -= optind - 1;
    argv += optind - 1;
    run = (uint64_t)(clock_steady() * 1e9);
    size_t count = argc > 4 ? strtoul(argv[2], NULL, 10) : 0,
           total = argc > 4 ? strtoul(argv[3], NULL, 10) : 0;
    double *latencies = calloc(total + 1, sizeof *latencies);
    if (count == 0 || count > MOST_CONNECTIONS || total < count || !latencies ||
        (keyed && argc < 6)) {
        fail("usage:", "load [OPTION]... PORT CONNECTIONS REQUESTS FILE [PATH]...");
    }
    read_requests(argv[4], argv + 5, (size_t)argc - 5);
    int epoll_fd = epoll_create1(0);
    size_t sent = 0;
    double start = clock_steady();
    for (; sent < count; sent++) {
        connect_to(&connections[sent], strtol(argv[1], NULL, 10), epoll_fd);
        send_next(&connections[sent], sent);
    }
    for (size_t answered = 0; answered < total;) {
        struct epoll_event events[MOST_CONNECTIONS];
        int ready = epoll_wait(epoll_fd, events, MOST_CONNECTIONS, PATIENCE_MILLISECONDS);
        if (ready <= 0) {
            fail("no reply", "in time");
        }
        for (int i = 0; i < ready; i++) {
            Connection *connection = events[i].data.ptr;
            if (receive(connection, argv[5])) {
                latencies[answered++] = clock_steady() - connection->sent_at;
                if (sent < total) {
                    send_next(connection, sent++);
                }
            }
        }
    }
    double seconds = clock_steady() - start;
    qsort(latencies, total, sizeof *latencies, ascending);
    printf("%g %g %g\n", seconds, latencies[total / 2], latencies[total * 99 / 100]);
    free(latencies);
    return EXIT_SUCCESS;
}
