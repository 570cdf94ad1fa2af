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

static bool is_token(Slice text) {
    bool printable = text.size <= TOKEN_BYTES;
    for (size_t i = 0; i < text.size; i++) {
        printable &= text.data[i] > ' ' && text.data[i] < 0x7f;
    }
    return printable;
}

static bool is_of_another_role(const Access *access, Role role, Slice token) {
    bool found = false;
    for (Role other = ROLE_READ; other < ROLE_COUNT; other++) {
        for (size_t i = 0; other != role && i < TOKENS_PER_ROLE; i++) {
            found |= slice_is(token, access->tokens[other][i]);
        }
    }
    return found;
}

/* The start of a token would be a token too, and one that is easier to guess. */
static bool seems_cut_short(const Access *former, Role role, Slice token) {
    bool shorter = true;
    for (size_t i = 0; i < TOKENS_PER_ROLE && former->tokens[role][i][0]; i++) {
        shorter &= token.size < strlen(former->tokens[role][i]);
    }
    return shorter;
}

const char *access_read_tokens(Access *access, Role role, Slice text, const Access *former) {
    static const char FORM[] = "it must hold one token on each of 1 to 4 lines, of 1 to 512 "
                               "printable ASCII characters, without spaces";
    size_t count = 0;
    for (size_t at = 0, size; at < text.size; at += size + 1) {
        const char *end = memchr(text.data + at, '\n', text.size - at);
        size = end ? (size_t)(end - text.data) - at : text.size - at;
        Slice token = trim((Slice){text.data + at, size});
        if (token.size == 0) {
            continue;
        }
        if (!is_token(token) || count == TOKENS_PER_ROLE) {
            return FORM;
        }
        if (is_of_another_role(access, role, token)) {
            return "it holds the same token as another token file";
        }
        if (!end && former && seems_cut_short(former, role, token)) {
            return "it seems half-written; end its last line, or use a token as long as the old";
        }
        memcpy(access->tokens[role][count++], token.data, token.size);
    }
    return count ? NULL : FORM;
}

Status access_load_tokens(Access *access, Role role, const char *path, const Access *former,
                          Error *error) {
    char contents[2 * TOKENS_PER_ROLE * TOKEN_BYTES];
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return bad_file(path, strerror(errno), error);
    }
    Slice text = {contents, fread(contents, 1, sizeof contents, file)};
    fclose(file);
    const char *fault = text.size == sizeof contents
                            ? "it must hold one token a line, in under 4 KiB"
                            : access_read_tokens(access, role, text, former);
    access->has_tokens = true;
    return fault ? bad_file(path, fault, error) : STATUS_OK;
}

/* Every byte of every token is compared, so the time taken says nothing about them. */
const char *access_find_token(const Access *access, const char *authorization, Role *role) {
    *role = ROLE_NONE;
    if (!authorization || strncasecmp(authorization, "Bearer ", 7) != 0) {
        return NULL;
    }
    Slice token = trim(slice_of(authorization + 7));
    if (token.size == 0 || token.size > TOKEN_BYTES) {
        return NULL;
    }
    char padded[TOKEN_BYTES] = {0};
    memcpy(padded, token.data, token.size);
    unsigned found = ROLE_NONE, found_slot = 0;
    for (unsigned each = ROLE_READ; each < ROLE_COUNT; each++) {
        for (unsigned slot = 0; slot < TOKENS_PER_ROLE && access->tokens[each][slot][0]; slot++) {
            unsigned char difference = 0;
            for (size_t i = 0; i < TOKEN_BYTES; i++) {
                difference |= (unsigned char)(padded[i] ^ access->tokens[each][slot][i]);
            }
            unsigned same = ((unsigned)difference - 1) >> 8;
            found |= each & same;
            found_slot = (found_slot & ~same) | (slot & same);
        }
    }
    *role = found;
    return found ? access->tokens[found][found_slot] : NULL;
}

bool access_allows_origin(const Access *access, const char *origin) {
    return access->origin && origin && strcasecmp(origin, access->origin) == 0;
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
    if (origin && !access_allows_origin(access, origin) &&
        !(site && host && strcasecmp(site + 3, host) == 0)) {
        return error_set(error, STATUS_FORBIDDEN, "foreign_origin",
                         "without a token, pages from another origin are refused");
    }
    return STATUS_OK;
}

Status access_check(const Access *access, const Credentials *credentials, Role needed, Role *role,
                    Error *error) {
    *role = ROLE_FULL;
    if (access->has_tokens) {
        access_find_token(access, credentials->authorization, role);
    }
    if (!access->has_tokens && needed != ROLE_NONE) {
        return check_site(access, credentials, error);
    }
    return role_require(*role, needed, error);
}
