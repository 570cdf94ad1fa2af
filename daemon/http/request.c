#include "http/request.h"

#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "api/backup.h"
#include "api/telemetry.h"
#include "base/clock.h"
#include "http/audit.h"
#include "http/passage.h"
#include "http/relay.h"
#include "http/secrets.h"

/* A refused body is read and thrown away, since many clients would otherwise report a broken pipe
 * and never see the reason. One longer than this is not worth it. */
enum { DISCARDED_BYTES = 256 << 20 };

/* libmicrohttpd reads into one half of a connection's memory. The other holds a copy of the
 * cookies, an entry for each header, cookie and query parameter, and last the reply's headers.
 * Without room for those, a call would be learned and never answered. */
enum { LARGEST_HEAD = 14 * 1024, ENTRY_BYTES = 64, REPLY_HEAD_BYTES = 768 };
enum { CORS_HEAD_BYTES = 1024 };
enum { SMALL_HEAD = 400 /* fits even if every second byte starts an entry */ };

enum { AUTHORITY_BYTES = 263 };

typedef struct {
    Credentials credentials;
    const char *length, *encoding, *compression, *type, *key, *expect, *forwarded;
    bool repeated; /* a header that frames the body came twice */
} Headers;

static enum MHD_Result on_header(void *argument, enum MHD_ValueKind kind, const char *name,
                                 const char *value) {
    (void)kind;
    Headers *headers = argument;
    const struct {
        const char *name, **value;
    } wanted[] = {{"content-length", &headers->length},
                  {"content-type", &headers->type},
                  {"host", &headers->credentials.host},
                  {"authorization", &headers->credentials.authorization},
                  {"idempotency-key", &headers->key},
                  {"origin", &headers->credentials.origin},
                  {"transfer-encoding", &headers->encoding},
                  {"content-encoding", &headers->compression},
                  {"expect", &headers->expect},
                  {"coppice-forwarded", &headers->forwarded}};
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        if ((name[0] | 0x20) == wanted[i].name[0] && strcasecmp(name, wanted[i].name) == 0) {
            headers->repeated |= *wanted[i].value && (wanted[i].value == &headers->length ||
                                                      wanted[i].value == &headers->encoding);
            *wanted[i].value = value ? value : "";
            break;
        }
    }
    return MHD_YES;
}

static enum MHD_Result on_query(void *exchange, enum MHD_ValueKind kind, const char *key,
                                const char *value) {
    (void)kind;
    return !key[0] || exchange_query(exchange, key, value ? value : "") == STATUS_OK ? MHD_YES
                                                                                     : MHD_NO;
}

static void add_headers(struct MHD_Response *response, const Exchange *exchange) {
    const Call *call = &exchange->call;
    Status status = call->error.status;
    if (status == STATUS_WRONG_METHOD) {
        MHD_add_response_header(response, "Allow", exchange->allow);
    } else if (status == STATUS_UNAUTHORIZED) {
        MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    } else if (status == STATUS_UNAVAILABLE) {
        MHD_add_response_header(response, "Retry-After", "1");
    } else if (status == STATUS_OK && call->replayed) {
        MHD_add_response_header(response, "Idempotency-Replayed", "true");
        if (call->undone) {
            MHD_add_response_header(response, "Idempotency-Undone", "true");
        }
    } else if (status == STATUS_OK && exchange->content_type) {
        MHD_add_response_header(response, "Content-Security-Policy",
                                "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
                                "form-action 'none'; frame-ancestors 'none'");
        MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
        MHD_add_response_header(response, "Cache-Control", "no-cache");
    }
    const Route *route = exchange->route;
    if (route && !route->operation && route->role == ROLE_READ && status == STATUS_OK) {
        MHD_add_response_header(response, "Coppice-Role", role_name(exchange->role));
    }
}

static void add_cors_headers(struct MHD_Response *response, const Visit *visit,
                             const char *origin) {
    MHD_add_response_header(response, "Vary", "Origin");
    if (visit->cross_origin) {
        MHD_add_response_header(response, "Access-Control-Allow-Origin", origin);
    }
    if (visit->preflight) {
        MHD_add_response_header(response, "Access-Control-Allow-Methods",
                                "GET, HEAD, POST, PUT, PATCH, DELETE");
        MHD_add_response_header(response, "Access-Control-Allow-Headers",
                                "Authorization, Content-Type, Idempotency-Key");
        MHD_add_response_header(response, "Access-Control-Max-Age", "600");
    } else if (visit->cross_origin) {
        MHD_add_response_header(response, "Access-Control-Expose-Headers",
                                "Allow, Coppice-Owner, Coppice-Role, Idempotency-Replayed, "
                                "Idempotency-Undone, Retry-After, WWW-Authenticate");
    }
}

/* The response closes a descriptor of its own. */
static struct MHD_Response *respond_with_file(int file) {
    int own = fcntl(file, F_DUPFD_CLOEXEC, 0);
    if (own < 0) {
        return NULL;
    }
    struct MHD_Response *response =
        MHD_create_response_from_fd64((uint64_t)lseek(own, 0, SEEK_END), own);
    if (!response) {
        close(own);
        return NULL;
    }
    MHD_add_response_header(response, "Cache-Control", "no-store");
    return response;
}

static enum MHD_Result reply(Connection *connection) {
    Loop *loop = connection->loop;
    Exchange *exchange = &connection->exchange;
    const Passage *passage = connection->passage;
    bool relayed = passage && passage->status;
    const char *type = NULL;
    int status = relayed                     ? passage->status
                 : exchange->visit.preflight ? MHD_HTTP_NO_CONTENT
                                             : exchange_conclude(exchange, &type);
    Buffer *body = exchange_out(exchange);
    double now = clock_steady();
    telemetry_count(loop->site->telemetry, exchange->route, status, now - connection->started);
    connection->phase = PHASE_REPLYING;
    connection->deadline = now + loop->options->timeout;
    if (audit_is_wanted(connection)) {
        audit_write(connection, status);
    }

    struct MHD_Response *response =
        exchange->visit.holds_backup && status == MHD_HTTP_OK
            ? respond_with_file(loop->site->backup.file)
            : MHD_create_response_from_buffer(body->failed ? 0 : body->size, body->data,
                                              MHD_RESPMEM_PERSISTENT);
    if (!response) {
        return MHD_NO;
    }
    if (relayed) {
        passage_add_headers(passage, response);
    } else if (status != MHD_HTTP_NO_CONTENT) {
        MHD_add_response_header(response, "Content-Type", type);
    }
    if (connection->declined) {
        MHD_add_response_header(response, HEADER_DECLINED, "true");
    }
    if (!exchange->visit.preflight) {
        add_headers(response, exchange);
    }
    if (loop->options->access.origin) {
        add_cors_headers(response, &exchange->visit, loop->options->access.origin);
    }
    enum MHD_Result result = MHD_queue_response(connection->mhd, (unsigned)status, response);
    MHD_destroy_response(response);
    return result;
}

static void start_running(Connection *connection) {
    connection->started = clock_steady();
    connection->loop->active++;
}

static enum MHD_Result refuse(Connection *connection) {
    start_running(connection);
    return reply(connection);
}

static Status too_large(Connection *connection) {
    return error_set(
        &connection->exchange.call.error, STATUS_TOO_LARGE, "body_too_large",
        "the body is over the limit of %zu bytes; send smaller batches, or raise --max-body",
        connection->most);
}

static bool is_lines(const char *type) {
    static const char LINES[] = "application/x-ndjson";
    return type && strncasecmp(type, LINES, sizeof LINES - 1) == 0 &&
           strchr("; ", type[sizeof LINES - 1]);
}

typedef enum { HEAD_FITS, HEAD_TOO_LARGE, HEAD_LEAVES_NO_ROOM } HeadSize;

static HeadSize measure_head(const Connection *connection) {
    struct MHD_Connection *mhd = connection->mhd;
    size_t size =
        MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size;
    if (size <= SMALL_HEAD) {
        return HEAD_FITS;
    }
    const char *cookies = MHD_lookup_connection_value(mhd, MHD_HEADER_KIND, "Cookie");
    int entries = MHD_get_connection_values(
        mhd, MHD_HEADER_KIND | MHD_COOKIE_KIND | MHD_GET_ARGUMENT_KIND, NULL, NULL);
    size_t rest = (cookies ? strlen(cookies) : 0) + (size_t)entries * ENTRY_BYTES +
                  REPLY_HEAD_BYTES +
                  (connection->loop->options->access.origin ? CORS_HEAD_BYTES : 0);
    return size + rest > CONNECTION_MEMORY                       ? HEAD_LEAVES_NO_ROOM
           : size > LARGEST_HEAD || rest > CONNECTION_MEMORY / 2 ? HEAD_TOO_LARGE
                                                                 : HEAD_FITS;
}

static enum MHD_Result refuse_head(Connection *connection, HeadSize size) {
    static const char BARE[] = "HTTP/1.1 431 Request Header Fields Too Large\r\n"
                               "Content-Length: 0\r\nConnection: close\r\n\r\n";
    /* libmicrohttpd would close the connection without a word. Under TLS only it can speak. */
    if (size == HEAD_LEAVES_NO_ROOM && !connection->loop->options->tls_cert) {
        send(connection->fd, BARE, sizeof BARE - 1, MSG_DONTWAIT);
        return MHD_NO;
    }
    error_fill(&connection->exchange.call.error, STATUS_HEADERS_TOO_LARGE, "headers_too_large",
               "the request's headers are too large or too many; keep them within 12 KB, and to 50 "
               "with their cookies");
    return refuse(connection);
}

/* A proxy may send the whole URL, whose host then stands in for the Host header (RFC 9112, 3.2.2).
 * Returns the path. */
static const char *split_url(const char *url, char authority[AUTHORITY_BYTES + 1]) {
    size_t scheme = url[0] == '/'                          ? 0
                    : strncasecmp(url, "http://", 7) == 0  ? 7
                    : strncasecmp(url, "https://", 8) == 0 ? 8
                                                           : 0;
    size_t size = scheme ? strcspn(url + scheme, "/") : 0;
    if (size == 0 || size > AUTHORITY_BYTES) {
        authority[0] = '\0';
        return url;
    }
    *(char *)mempcpy(authority, url + scheme, size) = '\0';
    return url[scheme + size] ? url + scheme + size : "/";
}

static Status route(Connection *connection, const char *method, const char *url,
                    Credentials credentials) {
    Exchange *exchange = &connection->exchange;
    char authority[AUTHORITY_BYTES + 1];
    Status status = exchange_route(exchange, method, split_url(url, authority));
    credentials.host = authority[0] ? authority : credentials.host;
    if (status == STATUS_OK && audit_is_wanted(connection)) {
        audit_note_names(exchange);
    }
    const Access *access = secrets_access();
    if (connection->loop->relay) {
        exchange->visit.token =
            access_find_token(access, credentials.authorization, &exchange->role);
    }
    TRY(access_check(access, &credentials, exchange_role_needed(exchange), &exchange->role,
                     &exchange->call.error));
    return status;
}

static Status admit(Connection *connection, const char *method, const char *url,
                    const Headers *headers, size_t length) {
    Exchange *exchange = &connection->exchange;
    Error *error = &exchange->call.error;
    TRY(route(connection, method, url, headers->credentials));
    /* The node that it was meant for has gone, and this daemon has its address. */
    connection->forwarded = headers->forwarded;
    if (headers->forwarded && !placement_is_addressee(exchange->site, headers->forwarded)) {
        connection->declined = true;
        return error_not_owner(error);
    }
    MHD_get_connection_values(connection->mhd, MHD_GET_ARGUMENT_KIND, on_query, exchange);
    TRY(error->status);
    TRY(headers->key ? exchange_key(exchange, headers->key) : STATUS_OK);
    if (headers->compression && strcasecmp(headers->compression, "identity") != 0) {
        return error_set(error, STATUS_MALFORMED, "malformed_request",
                         "Content-Encoding is not supported; send the body uncompressed");
    }
    exchange->lines = is_lines(headers->type);
    connection->most = exchange_body_limit(exchange, connection->loop->options->max_body);
    return length > connection->most ? too_large(connection) : STATUS_OK;
}

/* A browser asks with OPTIONS, and no token, before it calls. No route takes that method, so the
 * request goes the way of a refused one, and only its reply differs. */
static void begin_visit(Connection *connection, const char *method, const char *origin) {
    Visit *visit = &connection->exchange.visit;
    visit->cross_origin =
        origin && access_allows_origin(&connection->loop->options->access, origin);
    visit->preflight = visit->cross_origin && strcmp(method, "OPTIONS") == 0;
    visit->named = false;
    connection->exchange.role = ROLE_NONE;
}

/* A reply from here closes the connection, which is right only if the body is not to be read. */
static enum MHD_Result begin(Connection *connection, const char *method, const char *url) {
    Headers headers = {0};
    MHD_get_connection_values(connection->mhd, MHD_HEADER_KIND, on_header, &headers);
    connection->phase = PHASE_RECEIVING;
    connection->received = 0;
    connection->declined = false;
    begin_visit(connection, method, headers.credentials.origin);
    if (connection->passage) {
        connection->passage->status = 0;
    }
    connection->deadline = connection->loop->now + connection->loop->options->timeout;
    /* A proxy in front might draw the end of such a body elsewhere. */
    if (headers.repeated ||
        (headers.encoding && (headers.length || strcasecmp(headers.encoding, "chunked") != 0))) {
        error_fill(&connection->exchange.call.error, STATUS_MALFORMED, "malformed_request",
                   "send either one Content-Length or Transfer-Encoding: chunked");
        return refuse(connection);
    }
    HeadSize size = measure_head(connection);
    if (size != HEAD_FITS) {
        return refuse_head(connection, size);
    }
    size_t length = headers.length ? strtoull(headers.length, NULL, 10) : 0;
    bool admitted = admit(connection, method, url, &headers, length) == STATUS_OK;
    return admitted || (!headers.expect && length <= DISCARDED_BYTES) ? MHD_YES
                                                                      : refuse(connection);
}

static Status keep(Connection *connection, Slice data) {
    Buffer *body = &connection->exchange.body;
    Error *error = &connection->exchange.call.error;
    if (connection->received > connection->most) {
        return too_large(connection);
    }
    bool grows = connection->received >= body->capacity && connection->received > SMALL_BODY;
    if (grows && connections_are_crowded(connection->loop, connection)) {
        return error_set(error, STATUS_UNAVAILABLE, "overloaded",
                         "too many large bodies are arriving at once; retry shortly, or raise "
                         "--memory");
    }
    buffer_add_slice(body, data);
    return body->failed ? error_no_memory(error) : STATUS_OK;
}

static enum MHD_Result receive(Connection *connection, Slice data) {
    Exchange *exchange = &connection->exchange;
    Error *error = &exchange->call.error;
    connection_credit(connection, data.size);
    connection->received += data.size;
    if (error->status != STATUS_OK) {
        return connection->received <= DISCARDED_BYTES + connection->most ? MHD_YES : MHD_NO;
    }
    if (keep(connection, data) != STATUS_OK) {
        buffer_reset(&exchange->body);
    }
    return MHD_YES;
}

static void run_here(Connection *connection) {
    Loop *loop = connection->loop;
    if (!exchange_is_change(&connection->exchange)) {
        exchange_run(&connection->exchange, false);
    } else if (loop->open > 1) {
        *loop->ready_end = connection; /* its reply must wait for the round's commit anyway */
        loop->ready_end = &connection->next_ready;
    } else {
        exchange_run(&connection->exchange, false);
        site_flush(loop->site); /* no other call can join it, so that saves a round */
    }
}

static enum MHD_Result run(Connection *connection, const char *url) {
    Loop *loop = connection->loop;
    Error *error = &connection->exchange.call.error;
    if (error->status == STATUS_OK && loop->stopping) {
        connection->declined = connection->forwarded;
        (void)error_stopping(error);
    }
    Exchange *exchange = &connection->exchange;
    if (error->status == STATUS_OK && exchange->route->handle == backup_on_request &&
        loop->site->backup.copy) {
        exchange->visit.holds_backup = backup_claim(loop->site, error) == STATUS_OK;
    }
    if (error->status != STATUS_OK) {
        return refuse(connection);
    }
    start_running(connection);
    connection->phase = PHASE_RUNNING;
    connection->round = loop->round;
    loop->running++;
    char authority[AUTHORITY_BYTES + 1];
    if (!loop->relay || !relay_takes(loop->relay, connection, split_url(url, authority))) {
        run_here(connection);
    }
    if (connection->phase == PHASE_FINISHED) {
        return reply(connection);
    }
    loop->submitted = loop->again = true;
    return MHD_YES;
}

/* With no reply queued, libmicrohttpd asks again in the next round. By then the loop has usually
 * committed the call, which saves the cost of suspending and resuming. */
static enum MHD_Result await(Connection *connection) {
    if (connection->round != connection->loop->round && !connection->suspended) {
        connection->suspended = true;
        MHD_suspend_connection(connection->mhd);
    }
    return MHD_YES;
}

enum MHD_Result request_handle(void *loop, struct MHD_Connection *mhd, const char *url,
                               const char *method, const char *version, const char *data,
                               size_t *size, void **context) {
    (void)loop, (void)version;
    Connection *connection = *context;
    if (!connection) {
        connection = *context =
            MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        return connection ? begin(connection, method, url) : MHD_NO;
    }
    Slice piece = {data, *size};
    *size = 0;
    switch (connection->phase) {
    case PHASE_RECEIVING:
        return piece.size ? receive(connection, piece) : run(connection, url);
    case PHASE_RUNNING:
        return await(connection);
    case PHASE_FINISHED:
        return reply(connection);
    default:
        return MHD_YES;
    }
}

void request_complete(void *loop, struct MHD_Connection *mhd, void **context,
                      enum MHD_RequestTerminationCode reason) {
    (void)mhd, (void)reason;
    Loop *owner = loop;
    Connection *connection = *context;
    if (!connection) {
        return;
    }
    *context = NULL;
    owner->active -= connection->phase >= PHASE_RUNNING;
    bool unanswered = connection->phase == PHASE_RUNNING || connection->phase == PHASE_FINISHED;
    if (unanswered && audit_is_wanted(connection)) {
        audit_write(connection, 0);
    }
    if (connection->exchange.visit.holds_backup) {
        connection->exchange.visit.holds_backup = false;
        backup_release(owner->site);
    }
    /* If it is still running the client has gone, and the connection is about to close. */
    if (connection->phase != PHASE_RUNNING) {
        connection->phase = PHASE_IDLE;
        connection->deadline = owner->now + owner->options->timeout;
        exchange_reset(&connection->exchange);
    }
}
