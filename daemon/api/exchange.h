/* One request and its reply, apart from the connection that carries them. */
#ifndef COPPICE_API_EXCHANGE_H
#define COPPICE_API_EXCHANGE_H

#include "api/decode.h"
#include "http/access.h"
#include "runtime/service.h"

/* What all the serving threads share. */
typedef struct {
    Service *service;
    Access access;
    struct Telemetry *telemetry;
} Site;

typedef struct Exchange Exchange;

enum {
    QUERY_ON_ERROR = 1,
    QUERY_AFTER = 2,
    QUERY_LIMIT = 4,
    QUERY_STEPS = 8,
    QUERY_FEATURE = 16,
    QUERY_ANY = 32
};

typedef struct {
    const char *method;
    const char *path; /* with {name}, {id} and {file} for the parts that vary */
    Role role;
    /* Fills in the call's arguments, or, for a route with no operation, the reply. May be NULL. */
    Status (*handle)(Exchange *exchange, Error *error);
    const Operation *operation;
    unsigned queries;
    bool light; /* quick enough for a serving thread, given a small body */
} Route;

struct Exchange {
    Site *site;
    const Route *route; /* NULL if none matched */
    Role role;
    Call call;
    Buffer body;
    bool lines;                /* the body is NDJSON */
    char key[KEY_BYTES + 1];   /* backs call.args.key */
    char word[NAME_BYTES + 1]; /* a {file}, or the query's `after` */
    char allow[48];            /* after a 405, the methods that the path has */
    const char *content_type;  /* of the reply, if not the call's own */
    Decoder decoder;
};

/* `finished` is called, on any thread, when exchange_run has a result. */
void exchange_init(Exchange *exchange, Site *site, void (*finished)(Call *call));
void exchange_reset(Exchange *exchange);
void exchange_finish(Exchange *exchange);

/* The next three leave a refusal in exchange->call.error. Paths and queries are still encoded. */
Status exchange_route(Exchange *exchange, const char *method, const char *path,
                      const Credentials *credentials);
Status exchange_query(Exchange *exchange, const char *key, const char *value);
Status exchange_key(Exchange *exchange, const char *key);

/* Runs a routed exchange whose body is complete. As with service_submit, a caller that may not
 * block must call service_flush. */
void exchange_run(Exchange *exchange, bool may_block);

/* Once it has finished: puts any error into the reply, and gives the HTTP status. */
int exchange_conclude(Exchange *exchange, const char **content_type);

#endif
