#include "http/passage.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "http/secrets.h"

enum { CONNECT_MILLISECONDS = 2000, KEEPALIVE_SECONDS = 5, MOST_HEADER_BYTES = 512 };

/* A step takes microseconds, and its commit has a deadline of two leases. Other calls may take as
 * long as they like, while their node lives. */
static const double BRIEF_LEASES = 4, LEAST_BRIEF_SECONDS = 10;

static Passage *renew(Connection *connection, const char *method) {
    Passage *passage = connection->passage ? connection->passage : calloc(1, sizeof *passage);
    connection->passage = passage;
    if (passage) {
        passage->connection = connection;
        passage->method = method;
        passage->fetches_source = false;
        passage->failure[0] = '\0';
        passage->status = 0;
        passage->retry_at = 0;
        buffer_reset(&passage->target);
    }
    return passage;
}

/* The text is still percent-encoded, but may hold bytes that a URL cannot. */
static void add_encoded(Buffer *out, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at <= ' ' || *at >= 0x7f || *at == '#') {
            buffer_printf(out, "%%%02X", *at);
        } else {
            buffer_add_byte(out, *at);
        }
    }
}

static enum MHD_Result add_parameter(void *target, enum MHD_ValueKind kind, const char *key,
                                     const char *value) {
    (void)kind;
    Buffer *out = target;
    buffer_add_byte(out, memchr(buffer_slice(out).data, '?', out->size) ? '&' : '?');
    add_encoded(out, key);
    buffer_add_byte(out, '=');
    add_encoded(out, value ? value : "");
    return MHD_YES;
}

Passage *passage_for_request(Connection *connection, const char *path) {
    Passage *passage = renew(connection, connection->exchange.route->method);
    if (!passage) {
        return NULL;
    }
    add_encoded(&passage->target, path);
    MHD_get_connection_values(connection->mhd, MHD_GET_ARGUMENT_KIND, add_parameter,
                              &passage->target);
    return passage->target.failed ? NULL : passage;
}

Passage *passage_for_source(Connection *connection, uint64_t checkpoint) {
    Passage *passage = renew(connection, "GET");
    if (!passage) {
        return NULL;
    }
    passage->fetches_source = true;
    buffer_printf(&passage->target, "/v1/learners/%s/snapshot?clone=%" PRIu64,
                  connection->exchange.call.name, checkpoint);
    return passage->target.failed ? NULL : passage;
}

void passage_destroy(Passage *passage) {
    if (passage) {
        curl_easy_cleanup(passage->curl);
        curl_slist_free_all(passage->request_headers);
        buffer_finish(&passage->target);
        buffer_finish(&passage->headers);
        free(passage);
    }
}

static size_t receive_body(char *bytes, size_t size, size_t count, void *context) {
    Buffer *body = exchange_out(&((Passage *)context)->connection->exchange);
    buffer_add(body, bytes, size * count);
    return body->failed ? 0 : size * count;
}

static size_t receive_header(char *line, size_t size, size_t count, void *context) {
    static const char *const PASSED[] = {"Content-Type",       "Retry-After",
                                         "WWW-Authenticate",   "Idempotency-Replayed",
                                         "Idempotency-Undone", HEADER_DECLINED};
    Passage *passage = context;
    size_t length = size * count;
    for (size_t i = 0; i < COUNT_OF(PASSED); i++) {
        size_t name = strlen(PASSED[i]), frame = name + strlen(": \r\n");
        if (length > frame && passage->headers.size + length < MOST_HEADER_BYTES &&
            line[name] == ':' && strncasecmp(line, PASSED[i], name) == 0 &&
            !memchr(line, '\0', length)) {
            passage->declined |= strcmp(PASSED[i], HEADER_DECLINED) == 0;
            buffer_add(&passage->headers, PASSED[i], name + 1);
            buffer_add(&passage->headers, line + name + 2, length - frame);
            buffer_add_byte(&passage->headers, '\0');
        }
    }
    return length;
}

/* When a kept connection dies before its answer, libcurl would send the request again unasked. */
static int send_only_once(void *passage, char *peer, char *local, int peer_port, int local_port) {
    (void)peer, (void)local, (void)peer_port, (void)local_port;
    return ((Passage *)passage)->sendings++ ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static CURL *make_handle(Passage *passage, const ServerOptions *options) {
    CURL *curl = curl_easy_init();
    if (!curl) {
        return NULL;
    }
    curl_easy_setopt(curl, CURLOPT_PRIVATE, passage);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_MILLISECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPINTVL, (long)KEEPALIVE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_DNS_CACHE_TIMEOUT, 1L); /* a container comes back elsewhere */
    /* The other node closes an idle connection, and a call must not be on its way then. */
    curl_easy_setopt(curl, CURLOPT_MAXAGE_CONN, (long)(options->timeout / 2));
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, passage->failure);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, passage);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, receive_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, passage);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, send_only_once);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, passage);
    const char *trusted = passage->trusted = secrets_trusted();
    if (trusted) {
        struct curl_blob blob = {(void *)trusted, strlen(trusted), CURL_BLOB_NOCOPY};
        if (curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB, &blob) != CURLE_OK) {
            curl_easy_cleanup(curl);
            return NULL;
        }
    }
    if (options->tls_ca) {
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    return curl;
}

static bool add_header(Passage *passage, const char *start, Slice rest) {
    char line[TOKEN_BYTES + 32];
    snprintf(line, sizeof line, "%s%.*s", start, (int)rest.size, rest.data);
    struct curl_slist *longer = curl_slist_append(passage->request_headers, line);
    passage->request_headers = longer ? longer : passage->request_headers;
    return longer;
}

/* It sends the caller's own token: during a rotation, the other node may not have the rest. */
static bool make_headers(Passage *passage) {
    const Exchange *exchange = &passage->connection->exchange;
    Slice token = slice_of(exchange->visit.token ? exchange->visit.token : "");
    Slice key = exchange->call.args.key;
    char number[24];
    snprintf(number, sizeof number, "%" PRIu64, passage->peer.token);
    curl_slist_free_all(passage->request_headers);
    passage->request_headers = NULL;
    return add_header(passage, HEADER_FORWARDED ": ", slice_of(number)) &&
           add_header(passage, "Expect:", slice_of("")) &&
           add_header(passage, "Content-Type: application/",
                      slice_of(exchange->lines ? "x-ndjson" : "json")) &&
           (!token.size || add_header(passage, "Authorization: Bearer ", token)) &&
           (!key.size || add_header(passage, "Idempotency-Key: ", key));
}

static double time_allowed(const Exchange *exchange) {
    double lease = placement_lease(exchange->site);
    return exchange->route->light && exchange->body.size <= SMALL_BODY
               ? fmax(BRIEF_LEASES * lease, LEAST_BRIEF_SECONDS)
               : 0;
}

bool passage_aim(Passage *passage) {
    const ServerOptions *options = passage->connection->loop->options;
    const Exchange *exchange = &passage->connection->exchange;
    passage->sendings = 0;
    passage->declined = false;
    buffer_reset(&passage->headers);
    if (passage->trusted != secrets_trusted()) {
        curl_easy_cleanup(passage->curl);
        passage->curl = NULL;
    }
    CURL *curl = passage->curl = passage->curl ? passage->curl : make_handle(passage, options);
    if (!curl || !make_headers(passage)) {
        return false;
    }
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, passage->request_headers);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(1000 * time_allowed(exchange)));
    if (strcmp(passage->method, "GET") == 0) {
        curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    } else {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)exchange->body.size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, buffer_slice(&exchange->body).data);
    }
    Buffer url = {0};
    buffer_printf(&url, "%s%.*s", passage->peer.url, (int)passage->target.size,
                  passage->target.data);
    bool aimed = !url.failed && curl_easy_setopt(curl, CURLOPT_URL, url.data) == CURLE_OK &&
                 curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, passage->method) == CURLE_OK;
    buffer_finish(&url);
    return aimed;
}

static void fail_unsent(Passage *passage) {
    error_fill(&passage->connection->exchange.call.error, STATUS_UNAVAILABLE, "owner_unreachable",
               "this node cannot reach the learner's, %.100s (%.180s), so nothing was changed; "
               "retry, here or at another node",
               passage->peer.url, passage->failure);
}

PassageEnd passage_judge(Passage *passage, CURLcode code) {
    Call *call = &passage->connection->exchange.call;
    if (code == CURLE_OK && !passage->declined) {
        long status = 0;
        curl_easy_getinfo(passage->curl, CURLINFO_RESPONSE_CODE, &status);
        passage->status = (int)status;
        return PASSAGE_ANSWERED;
    }
    bool no_memory = call->reply.body.failed, reads = strcmp(passage->method, "GET") == 0;
    buffer_reset(&call->reply.body);
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
        code == CURLE_UNSUPPORTED_PROTOCOL) {
        fail_unsent(passage);
        return PASSAGE_FAILED;
    }
    if (passage->declined || passage->sendings == 0 || (reads && !no_memory)) {
        return PASSAGE_UNSENT;
    }
    call->unknown = !reads;
    if (no_memory) {
        (void)error_no_memory(&call->error);
    } else if (passage->connection->loop->stopping) {
        error_fill(&call->error, STATUS_UNAVAILABLE, "shutting_down",
                   "this node stopped before the learner's had answered, so the call may or may "
                   "not have been carried out; resend it with the same Idempotency-Key");
    } else {
        error_fill(&call->error, STATUS_UNAVAILABLE, "owner_unreachable",
                   "the learner's node, %.100s, did not answer, so the call may or may not have "
                   "been carried out; resend it with the same Idempotency-Key",
                   passage->peer.url);
    }
    return PASSAGE_FAILED;
}

void passage_give_up(Passage *passage) {
    if (passage->failure[0]) {
        fail_unsent(passage);
    } else {
        (void)error_not_owner(&passage->connection->exchange.call.error);
    }
}

void passage_add_headers(const Passage *passage, struct MHD_Response *response) {
    const Buffer *headers = &passage->headers;
    for (size_t at = 0; !headers->failed && at < headers->size;) {
        const char *name = headers->data + at, *value = name + strlen(name) + 1;
        at += strlen(name) + strlen(value) + 2;
        MHD_add_response_header(response, name, value);
    }
    MHD_add_response_header(response, HEADER_OWNER, passage->peer.url);
}
