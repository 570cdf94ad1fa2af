/* What a route is, and the exchange that it is given: one request and its reply, apart from the
 * connection that carries them. */
#ifndef COPPICE_API_ROUTE_H
#define COPPICE_API_ROUTE_H

#include <stdatomic.h>

#include "api/decode.h"
#include "api/role.h"
#include "runtime/runtime.h"

typedef struct {
    Status (*copy)(const char *path, int *file, Error *error); /* NULL if there can be none */
    const char *path;
    atomic_uint holds;
    int file;
} Backup;

/* What all the serving threads share. */
typedef struct {
    Runtime *runtime;
    struct Telemetry *telemetry;
    const char *url; /* the daemon's own */
    Backup backup;
} Site;

/* What the carrier of an exchange notes about it. Running the exchange leaves it alone. */
typedef struct {
    bool cross_origin,
        preflight; /* it came from the allowed origin; and only asks what it may do */
    bool holds_backup;
    const char *token; /* the caller's, for passing the call on; may be NULL */
    bool named;        /* the rest is set, for the log */
    char learner[NAME_BYTES + 1];
    uint64_t id;
} Visit;

typedef struct Exchange Exchange;

enum {
    QUERY_ON_ERROR = 1,
    QUERY_AFTER = 2,
    QUERY_LIMIT = 4,
    QUERY_STEPS = 8,
    QUERY_FEATURE = 16,
    QUERY_DROP_KEYS = 32,
    QUERY_TERMS = 64,
    QUERY_HELD = 1 << 10,
    QUERY_CLASS = 1 << 12,
    QUERY_SPAN = 1 << 13,
    QUERY_AFTER_ID = 1 << 14,
    QUERY_CLONE = 1 << 15,
    QUERY_ANY = 128
};

/* Writes what an operation found as the reply. */
typedef Status Presenter(Exchange *exchange, const Findings *findings, Error *error);

typedef struct {
    const char *method;
    const char *path; /* with {name}, {id} and the like for the parts that vary */
    Role role;
    /* Fills in the call's arguments, or, for a route with no operation, the reply. May be NULL. */
    Status (*handle)(Exchange *exchange, Error *error);
    const Operation *operation;
    Presenter *present;
    unsigned queries;
    bool light;   /* quick enough for a serving thread, given a small body */
    bool text_id; /* its {id} is an example's, and goes to `input` */
} Route;

struct Exchange {
    Site *site;
    const Route *route; /* NULL if none matched */
    Role role;          /* the caller's */
    Visit visit;
    Call call;
    Buffer body;
    bool lines;                                 /* the body is NDJSON */
    char key[KEY_BYTES + 1];                    /* backs call.args.key */
    char word[NAME_BYTES + 1];                  /* a {file}, or the query's `after` */
    char allow[48];                             /* after a 405, the methods that the path has */
    const char *content_type;                   /* of the reply, if not the call's own */
    char input[LIMIT_NAME_BYTES + 1];           /* an {input}, the query's `name`, or a text {id} */
    char output[LIMIT_NAME_BYTES + 1];          /* the query's `class` or `output`, */
    bool has_output;                            /* if it has one */
    int span;                                   /* the query's, as a Reach; -1 if it has none */
    char challenger[CHALLENGER_NAME_BYTES + 1]; /* a {challenger}, or empty */
    Decoder decoder;
    bool pinned; /* `slot` stays on this node meanwhile */
    uint32_t slot;
};

static inline Buffer *exchange_out(Exchange *exchange) {
    return &exchange->call.reply.body;
}

#endif
