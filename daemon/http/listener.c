#include "http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Status refuse(const char *address, const char *reason, Error *error) {
    return error_invalid(error, "invalid_option", "cannot listen on %s: %s", address, reason);
}

static bool is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET) {
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == 127;
    }
    return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

static bool bind_to(const struct addrinfo *candidate, Listener *listener) {
    int fd = socket(candidate->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), on = 1;
    if (fd < 0) {
        return false;
    }
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on); /* connections inherit it */
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[64], port[8];
    if (bind(fd, candidate->ai_addr, candidate->ai_addrlen) != 0 ||
        getsockname(fd, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        int cause = errno;
        close(fd);
        errno = cause;
        return false;
    }
    *listener = (Listener){.fd = fd, .loopback = is_loopback(candidate->ai_addr)};
    bool six = candidate->ai_family == AF_INET6;
    snprintf(listener->address, sizeof listener->address, "%s%s%s:%s", six ? "[" : "", host,
             six ? "]" : "", port);
    return true;
}

Status listener_bind(const char *address, Listener *listener, Error *error) {
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : "";
    size_t digits = strspn(port, "0123456789");
    if (!colon || colon == address || digits == 0 || port[digits] ||
        strtol(port, NULL, 10) > 65535) {
        return refuse(address, "expected HOST:PORT, such as 127.0.0.1:8470 or [::1]:8470", error);
    }
    bool bracketed = address[0] == '[' && colon[-1] == ']';
    char host[256];
    snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * bracketed,
             address + bracketed);

    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *candidates;
    int code = getaddrinfo(host, port, &hints, &candidates);
    if (code != 0) {
        return refuse(address, gai_strerror(code), error);
    }
    const struct addrinfo *candidate = candidates;
    while (candidate && !bind_to(candidate, listener)) {
        candidate = candidate->ai_next;
    }
    Status status = candidate ? STATUS_OK : refuse(address, strerror(errno), error);
    freeaddrinfo(candidates);
    return status;
}
