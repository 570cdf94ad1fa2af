#include "client/mock.h"

#include <arpa/inet.h>
#include <check.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { REQUEST_LIMIT = 16, REQUEST_SIZE = 1 << 16, TLS_HANDSHAKE = 22 };

static struct {
    int listener;
    pthread_t thread;
    const MockAnswer *script;
    atomic_size_t connections, count;
    char url[64], requests[REQUEST_LIMIT][REQUEST_SIZE];
} mock;

static bool read_request(int peer, char *request) {
    for (size_t size = 0;;) {
        ssize_t got = read(peer, request + size, REQUEST_SIZE - 1 - size);
        if (got <= 0 || *request == TLS_HANDSHAKE) {
            return false;
        }
        request[size += got] = '\0';
        const char *end = strstr(request, "\r\n\r\n"), *length = strstr(request, "Content-Length:");
        if (end &&
            size >= (size_t)(end + 4 - request) + (length ? strtoul(length + 15, NULL, 10) : 0)) {
            return true;
        }
    }
}

static void *serve(void *unused) {
    for (int peer; (peer = accept(mock.listener, NULL, NULL)) >= 0; close(peer)) {
        mock.connections++;
        while (mock.script[mock.count].status && read_request(peer, mock.requests[mock.count])) {
            const MockAnswer *answer = &mock.script[mock.count++];
            if (answer->status == MOCK_HANG_UP) {
                break;
            }
            if (answer->status != MOCK_STALL) {
                dprintf(peer, "HTTP/1.1 %d X\r\n%sContent-Length: %zu\r\n\r\n%s", answer->status,
                        answer->headers ? answer->headers : "", strlen(answer->body), answer->body);
            }
        }
    }
    return unused;
}

const char *mock_start(const MockAnswer *script) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    mock.script = script;
    mock.connections = mock.count = 0;
    mock.listener = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_eq(bind(mock.listener, (struct sockaddr *)&address, size), 0);
    ck_assert_int_eq(listen(mock.listener, 8), 0);
    ck_assert_int_eq(getsockname(mock.listener, (struct sockaddr *)&address, &size), 0);
    ck_assert_int_eq(pthread_create(&mock.thread, NULL, serve, NULL), 0);
    snprintf(mock.url, sizeof mock.url, "http://127.0.0.1:%d", ntohs(address.sin_port));
    return mock.url;
}

void mock_stop(void) {
    shutdown(mock.listener, SHUT_RDWR);
    pthread_join(mock.thread, NULL);
    close(mock.listener);
}

size_t mock_connections(void) {
    return mock.connections;
}

size_t mock_requests(void) {
    return mock.count;
}

const char *mock_request(size_t index) {
    ck_assert_uint_lt(index, mock.count);
    return mock.requests[index];
}

const char *mock_body(size_t index) {
    return strstr(mock_request(index), "\r\n\r\n") + 4;
}
