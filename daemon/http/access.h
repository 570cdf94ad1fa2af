/* Who may do what: bearer tokens, and without them, a defence against other sites' pages. */
#ifndef COPPICE_HTTP_ACCESS_H
#define COPPICE_HTTP_ACCESS_H

#include "api/role.h"
#include "base/slice.h"

enum { TOKEN_BYTES = 512, TOKENS_PER_ROLE = 4, ORIGIN_BYTES = 255 };

/* A zeroed Access has no tokens. */
typedef struct {
    char tokens[ROLE_COUNT][TOKENS_PER_ROLE][TOKEN_BYTES + 1]; /* padded with zeros */
    bool has_tokens;
    bool loopback;      /* the daemon listens on loopback only */
    const char *origin; /* the one other site whose pages may call; or NULL */
} Access;

/* Headers that were not sent are NULL. */
typedef struct {
    const char *authorization, *origin, *host;
} Credentials;

/* `former` is what a running daemon has, by which a half-written file is told; or NULL. */
Status access_load_tokens(Access *access, Role role, const char *path, const Access *former,
                          Error *error);
/* The same for a file's text. Returns what is wrong with it, or NULL. */
const char *access_read_tokens(Access *access, Role role, Slice text, const Access *former);

/* The token of `access` that a header holds, or NULL. */
const char *access_find_token(const Access *access, const char *authorization, Role *role);

bool access_allows_origin(const Access *access, const char *origin);

/* Finds the caller's role, and refuses one below `needed`. */
Status access_check(const Access *access, const Credentials *credentials, Role needed, Role *role,
                    Error *error);

#endif
