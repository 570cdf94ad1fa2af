/* Who may do what: bearer tokens, and without them, a defence against other sites' pages. */
#ifndef COPPICE_HTTP_ACCESS_H
#define COPPICE_HTTP_ACCESS_H

#include "api/role.h"
#include "base/slice.h"

enum { TOKEN_BYTES = 512 };

/* A zeroed Access has no tokens. It does not change once the server runs. */
typedef struct {
    char tokens[ROLE_COUNT][TOKEN_BYTES + 1]; /* padded with zeros */
    bool has_tokens;
    bool loopback; /* the daemon listens on loopback only */
} Access;

/* Headers that were not sent are NULL. */
typedef struct {
    const char *authorization, *origin, *host;
} Credentials;

Status access_load_token(Access *access, Role role, const char *path, Error *error);

/* Finds the caller's role, and refuses one below `needed`. */
Status access_check(const Access *access, const Credentials *credentials, Role needed, Role *role,
                    Error *error);

#endif
