#include "lib/transport.h"

#include <curl/curl.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CONNECT_LIMIT_MS = 10000 };

/* libcurl reports progress once a second while nothing moves, so this means its next report. */
static const double QUIET_SECONDS = 0.9;

static const char DATABASE_START[] = "SQLite format 3";

struct Transport {
    CURL *curl, *probe;
    const Call *call;
    struct curl_slist *headers;
    Text target;
    char error[CURL_ERROR_SIZE];
    size_t saved;   /* bytes written to the call's file */
    int save_error; /* an errno, or 0 */

    /* Of the attempt under way. */
    const Url *url;
    coppice_reply *reply;
    unsigned sendings;
    bool passed_on;
    double probe_seconds, heard_at;
    curl_off_t bytes_moved;
};

static void start_curl(void) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static bool is_for_file(const Transport *transport) {
    long http = 0;
    return transport->call->file &&
           curl_easy_getinfo(transport->curl, CURLINFO_RESPONSE_CODE, &http) == CURLE_OK &&
           http == 200;
}

static bool save(Transport *transport, const char *bytes, size_t size) {
    for (size_t i = 0; i < size && transport->saved + i < sizeof DATABASE_START; i++) {
        if (bytes[i] != DATABASE_START[transport->saved + i]) {
            return false;
        }
    }
    for (size_t done = 0; done < size;) {
        ssize_t written = write(*transport->call->file, bytes + done, size - done);
        if (written < 0 && errno != EINTR) {
            transport->save_error = errno;
            return false;
        }
        done += written < 0 ? 0 : (size_t)written;
    }
    transport->saved += size;
    return true;
}

static size_t receive(char *bytes, size_t size, size_t count, void *context) {
    Transport *transport = context;
    if (is_for_file(transport)) {
        return save(transport, bytes, size * count) ? size * count : 0;
    }
    Text *body = &transport->reply->body;
    coppice_text_append(body, bytes, size * count);
    return body->failed ? 0 : size * count;
}

static size_t discard(char *bytes, size_t size, size_t count, void *context) {
    (void)bytes, (void)context;
    return size * count;
}

static bool starts_with(const char *line, size_t size, const char *start) {
    return size >= strlen(start) && !strncasecmp(line, start, strlen(start));
}

static size_t receive_header(char *line, size_t size, size_t count, void *context) {
    Transport *transport = context;
    transport->reply->undone |= starts_with(line, size * count, "Idempotency-Undone: true");
    transport->passed_on |= starts_with(line, size * count, "Coppice-Owner:");
    return size * count;
}

/* When a kept connection dies before its answer, libcurl sends the request again unasked. */
static int count_sending(void *context, char *peer, char *local, int peer_port, int local_port) {
    (void)peer, (void)local, (void)peer_port, (void)local_port;
    ((Transport *)context)->sendings++;
    return CURL_PREREQFUNC_OK;
}

/* `learner` may be NULL. False if memory ran out. */
static bool aim(Transport *transport, CURL *curl, const char *learner, const char *path) {
    Text *target = &transport->target;
    coppice_text_cut(target, 0);
    coppice_text_printf(target, "%s%s%s%s", text_string(&transport->url->base),
                        learner ? "/v1/learners/" : "", learner ? learner : "", path);
    /* $http_proxy would send the call, token and all, to another machine's loopback. */
    const char *proxy = transport->url->is_loopback ? "" : NULL;
    return !target->failed && curl_easy_setopt(curl, CURLOPT_URL, target->data) == CURLE_OK &&
           curl_easy_setopt(curl, CURLOPT_PROXY, proxy) == CURLE_OK;
}

/* Any answer will do: a node that is stopping or cut off still ends the calls that it has taken. */
static bool shows_life(Transport *transport) {
    curl_easy_setopt(transport->probe, CURLOPT_TIMEOUT_MS, (long)(transport->probe_seconds * 1000));
    return !aim(transport, transport->probe, NULL, "/readyz") ||
           curl_easy_perform(transport->probe) == CURLE_OK;
}

/* A long batch and a paused daemon are equally quiet, and only a second question tells them apart.
 * A result other than 0 ends the attempt. */
static int watch(void *context, curl_off_t to_receive, curl_off_t received, curl_off_t to_send,
                 curl_off_t sent) {
    (void)to_receive, (void)to_send;
    Transport *transport = context;
    if (received + sent == transport->bytes_moved) {
        if (monotonic_seconds() - transport->heard_at < QUIET_SECONDS) {
            return 0;
        }
        if (!shows_life(transport)) {
            return 1;
        }
    }
    transport->bytes_moved = received + sent;
    transport->heard_at = monotonic_seconds();
    return 0;
}

static CURL *new_handle(void) {
    CURL *curl = curl_easy_init();
    if (curl) {
        curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
        curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
        curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_LIMIT_MS);
        curl_easy_setopt(curl, CURLOPT_USERAGENT, "libcoppice/" COPPICE_VERSION);
    }
    return curl;
}

Transport *coppice_transport_new(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    Transport *transport = calloc(1, sizeof *transport);
    if (!transport || !(transport->curl = new_handle()) || !(transport->probe = new_handle())) {
        coppice_transport_free(transport);
        return NULL;
    }
    CURL *curl = transport->curl;
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transport->error);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transport);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, receive_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, transport);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, count_sending);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, transport);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, watch);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transport);
    curl_easy_setopt(transport->probe, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(transport->probe, CURLOPT_FORBID_REUSE, 1L);
    return transport;
}

void coppice_transport_free(Transport *transport) {
    if (transport) {
        curl_easy_cleanup(transport->curl);
        curl_easy_cleanup(transport->probe);
        curl_slist_free_all(transport->headers);
        coppice_text_finish(&transport->target);
        free(transport);
    }
}

void coppice_transport_timeout(Transport *transport, double seconds) {
    curl_easy_setopt(transport->curl, CURLOPT_TIMEOUT_MS, (long)ceil(fmin(seconds, 2e6) * 1000));
}

static bool trust(CURL *curl, const char *path) {
    /* The system's trust is a file and a folder, and a caller's file stands in for both. */
    char *file = NULL, *folder = NULL;
#if CURL_AT_LEAST_VERSION(7, 84, 0)
    curl_easy_getinfo(curl, CURLINFO_CAINFO, &file);
    curl_easy_getinfo(curl, CURLINFO_CAPATH, &folder);
#endif
    if (!path && !file && !folder) {
        return true;
    }
    curl_easy_setopt(curl, CURLOPT_CAPATH, path ? NULL : folder);
    return curl_easy_setopt(curl, CURLOPT_CAINFO, path ? path : file) == CURLE_OK;
}

bool coppice_transport_trust(Transport *transport, const char *path) {
    return trust(transport->curl, path) && trust(transport->probe, path);
}

static struct curl_slist *make_headers(const Call *call, const char *authorization,
                                       const char *key) {
    static const char *const types[] = {[FORM_JSON] = "Content-Type: application/json",
                                        [FORM_LINES] = "Content-Type: application/x-ndjson",
                                        [FORM_BYTES] = "Content-Type: application/octet-stream"};
    const char *lines[] = {"Expect:", call->body ? types[call->sends] : "", authorization, key};
    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        struct curl_slist *longer = *lines[i] ? curl_slist_append(headers, lines[i]) : headers;
        if (!longer) {
            curl_slist_free_all(headers);
            return NULL;
        }
        headers = longer;
    }
    return headers;
}

bool coppice_transport_prepare(Transport *transport, const Call *call, const char *authorization,
                               const char *key) {
    CURL *curl = transport->curl;
    transport->call = call;
    transport->saved = 0;
    transport->save_error = 0;
    curl_slist_free_all(transport->headers);
    transport->headers = make_headers(call, authorization, key);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transport->headers);
    if (call->body) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call->body);
    } else {
        curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    }
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)!strcmp(call->method, "HEAD"));
    return transport->headers &&
           curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method) == CURLE_OK;
}

static coppice_status status_of(CURLcode code) {
    switch (code) {
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_ABORTED_BY_CALLBACK:
        return COPPICE_TIMEOUT;
    case CURLE_OUT_OF_MEMORY:
    case CURLE_WRITE_ERROR:
        return COPPICE_NO_MEMORY;
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return COPPICE_TLS;
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
        return COPPICE_BAD_REPLY;
    default:
        return COPPICE_UNREACHABLE;
    }
}

static coppice_status fail_to_save(const Transport *transport, coppice_reply *reply) {
    if (transport->save_error) {
        return coppice_reply_fail(reply, COPPICE_BAD_ARGUMENT, "cannot write the backup: %s",
                                  strerror(transport->save_error));
    }
    return transport->saved < sizeof DATABASE_START
               ? coppice_reply_fail(
                     reply, COPPICE_BAD_REPLY,
                     "the answer is not a database, so not from Coppice; check the URL")
               : coppice_reply_fail(reply, COPPICE_BAD_REPLY,
                                    "the backup broke off after %zu bytes; take it again",
                                    transport->saved);
}

static coppice_status judge(const Transport *transport, CURLcode code, coppice_reply *reply) {
    if (is_for_file(transport) && (code != CURLE_OK || transport->saved < sizeof DATABASE_START)) {
        return fail_to_save(transport, reply);
    }
    if (code != CURLE_OK) {
        const char *cause = code == CURLE_ABORTED_BY_CALLBACK ? "it does not answer /readyz either"
                            : transport->error[0]             ? transport->error
                                                              : curl_easy_strerror(code);
        coppice_reply_clear(reply);
        return coppice_reply_fail(reply, status_of(code), "no answer from %s: %s",
                                  text_string(&transport->url->shown), cause);
    }
    long http = 0;
    curl_easy_getinfo(transport->curl, CURLINFO_RESPONSE_CODE, &http);
    reply->http_status = (int)http;
    return coppice_reply_accept(reply, transport->call->expects);
}

Attempt coppice_transport_attempt(Transport *transport, const Url *url, double probe_seconds,
                                  coppice_reply *reply) {
    CURL *curl = transport->curl;
    coppice_reply_clear(reply);
    /* What has been written cannot be taken back, so a second answer must not follow it. */
    if (transport->saved || transport->save_error) {
        return (Attempt){.status = fail_to_save(transport, reply)};
    }
    transport->url = url;
    transport->reply = reply;
    transport->sendings = 0;
    transport->passed_on = false;
    transport->probe_seconds = probe_seconds;
    transport->heard_at = monotonic_seconds();
    transport->bytes_moved = 0;
    if (!aim(transport, curl, transport->call->learner, transport->call->path)) {
        return (Attempt){.status = coppice_reply_fail(reply, COPPICE_NO_MEMORY, "out of memory")};
    }
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, (long)(probe_seconds == 0));
    CURLcode code = curl_easy_perform(curl);
    curl_off_t asked = 0;
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &asked);
    coppice_status status = judge(transport, code, reply);
    /* Only the last sending can have been answered. */
    bool answered = code == CURLE_OK && status != COPPICE_UNREACHABLE;
    return (Attempt){.status = status,
                     .unanswered = transport->sendings > answered,
                     .broken_handshake = code == CURLE_SSL_CONNECT_ERROR,
                     .silent = code == CURLE_ABORTED_BY_CALLBACK,
                     .passed_on = transport->passed_on,
                     .retry_after = (double)asked};
}
