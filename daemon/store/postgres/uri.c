/* Shows a URI without its secrets. */
#include <libpq-fe.h>
#include <stdio.h>

#include "store/postgres/postgres.h"

static const char *value_of(const PQconninfoOption *options, const char *keyword) {
    while (options->keyword && strcmp(options->keyword, keyword) != 0) {
        options++;
    }
    return options->val ? options->val : "";
}

/* libpq's own complaints quote the URI. And a password with a bare @ or / spills over into the
 * host, port or database, which its later messages name. So does a misplaced password=. */
Status postgres_show(const char *uri, char shown[SHOWN_URI_BYTES], Error *error) {
    PQconninfoOption *options = PQconninfoParse(uri, NULL);
    bool sound = options;
    if (options) {
        const char *user = value_of(options, "user"), *host = value_of(options, "host"),
                   *port = value_of(options, "port"), *name = value_of(options, "dbname");
        sound = !strchr(host + (host[0] == '@'), '@') && !port[strspn(port, "0123456789,")] &&
                !strchr(name, '@') && !strchr(user, '=') && !strchr(host, '=') &&
                !strchr(name, '=');
        snprintf(shown, SHOWN_URI_BYTES, "postgresql://%s%s%s%s%s/%s", user, user[0] ? "@" : "",
                 host, port[0] ? ":" : "", port, name);
    }
    PQconninfoFree(options);
    return sound ? STATUS_OK
                 : error_invalid(error, "invalid_option",
                                 "the PostgreSQL URI is not valid; it should look like "
                                 "postgresql://USER@HOST:PORT/DATABASE?PARAMETER=VALUE, with any "
                                 "other @ / ? & %% or space percent-encoded");
}
