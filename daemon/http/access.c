#include "http/access.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>

static Status bad_file(const char *path, const char *reason, Error *error) {
    return error_invalid(error, "invalid_option", "token file %s: %s", path, reason);
}

/* Editors add a byte order mark and line ends, which are no part of the token. */
static Slice trim(Slice text) {
    if (text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0) {
        text = (Slice){text.data + 3, text.size - 3};
    }
    while (text.size && isspace((unsigned char)text.data[0])) {
        text = (Slice){text.data + 1, text.size - 1};
    }
    while (text.size && isspace((unsigned char)text.data[text.size - 1])) {
        text.size--;
    }
    return text;
}

Status access_load_token(Access *access, Role role, const char *path, Error *error) {
    char contents[2 * TOKEN_BYTES];
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return bad_file(path, strerror(errno), error);
    }
    Slice token = trim((Slice){contents, fread(contents, 1, sizeof contents, file)});
    fclose(file);
    bool printable = token.size >= 1 && token.size <= TOKEN_BYTES;
    for (size_t i = 0; i < token.size; i++) {
        printable &= token.data[i] > ' ' && token.data[i] < 0x7f;
    }
    if (!printable) {
        return bad_file(
            path, "it must hold one token of 1 to 512 printable ASCII characters, without spaces",
            error);
    }
    for (Role other = ROLE_READ; other < ROLE_COUNT; other++) {
        if (slice_is(token, access->tokens[other])) {
            return bad_file(path, "it holds the same token as another token file", error);
        }
    }
    memcpy(access->tokens[role], token.data, token.size);
    access->has_tokens = true;
    return STATUS_OK;
}

/* Every byte of every token is compared, so the time taken says nothing about them. */
static Role role_of(const Access *access, const char *authorization) {
    if (!authorization || strncasecmp(authorization, "Bearer ", 7) != 0) {
        return ROLE_NONE;
    }
    Slice token = trim(slice_of(authorization + 7));
    if (token.size == 0 || token.size > TOKEN_BYTES) {
        return ROLE_NONE;
    }
    char padded[TOKEN_BYTES] = {0};
    memcpy(padded, token.data, token.size);
    unsigned found = ROLE_NONE;
    for (unsigned role = ROLE_READ; role < ROLE_COUNT; role++) {
        unsigned char difference = 0;
        for (size_t i = 0; i < TOKEN_BYTES; i++) {
            difference |= (unsigned char)(padded[i] ^ access->tokens[role][i]);
        }
        found |= role & ((unsigned)difference - 1) >> 8;
    }
    return found;
}

/* A page can point its own host name at 127.0.0.1, and so become "same origin". Such a request
 * still carries that name. */
static bool is_loopback_host(const char *host) {
    if (strncmp(host, "127.0.0.1:", 10) == 0) {
        return true;
    }
    char name[64];
    bool bracketed = host[0] == '[';
    size_t size = strcspn(host + bracketed, bracketed ? "]" : ":");
    if (size >= sizeof name) {
        return false;
    }
    memcpy(name, host + bracketed, size);
    name[size] = '\0';
    struct in_addr four;
    struct in6_addr six;
    if (bracketed) {
        return inet_pton(AF_INET6, name, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six);
    }
    return inet_pton(AF_INET, name, &four) == 1 ? ntohl(four.s_addr) >> 24 == 127
                                                : strcasecmp(name, "localhost") == 0;
}

static Status check_site(const Access *access, const Credentials *credentials, Error *error) {
    const char *host = credentials->host, *origin = credentials->origin;
    if (access->loopback && host && !is_loopback_host(host)) {
        return error_set(error, STATUS_FORBIDDEN, "foreign_host",
                         "without a token, the Host must be localhost or a loopback address; give "
                         "the daemon a --token-file to serve other names");
    }
    const char *site = origin ? strstr(origin, "://") : NULL;
    if (origin && !(site && host && strcasecmp(site + 3, host) == 0)) {
        return error_set(error, STATUS_FORBIDDEN, "foreign_origin",
                         "without a token, pages from another origin are refused");
    }
    return STATUS_OK;
}

Status access_check(const Access *access, const Credentials *credentials, Role needed, Role *role,
                    Error *error) {
    *role = access->has_tokens ? role_of(access, credentials->authorization) : ROLE_FULL;
    if (!access->has_tokens && needed != ROLE_NONE) {
        return check_site(access, credentials, error);
    }
    return role_require(*role, needed, error);
}
