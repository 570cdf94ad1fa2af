/* The connection: settings, one HTTP exchange, and trying again. Only this file knows libcurl. */
#include <curl/curl.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#include "lib/internal.h"

enum { KEY_LIMIT = 255, NAME_LIMIT = 128, CONNECT_LIMIT_MS = 10000, SLICE_MS = 100 };

struct coppice_client {
    CURL *curl;
    Text base;          /* the URL, without a final slash */
    Text shown;         /* the same without any password, for messages */
    Text authorization; /* the whole header, or nothing */
    Text key;           /* the caller's key for the next call, or nothing */
    Text scratch;
    unsigned retries;
    unsigned sendings; /* of the request, within one attempt */
    int (*give_up)(void *context);
    void *context;
    Fault url_fault, token_fault, key_fault, fault;
    coppice_reply *spare; /* receives what a caller does not want */
    char curl_error[CURL_ERROR_SIZE];
};

const char *coppice_version(void) {
    return COPPICE_VERSION;
}

static void start_curl(void) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static size_t receive(char *bytes, size_t size, size_t count, void *body) {
    Text *text = body;
    coppice_text_append(text, bytes, size * count);
    return text->failed ? 0 : size * count;
}

static size_t receive_header(char *line, size_t size, size_t count, void *reply) {
    static const char undone[] = "Idempotency-Undone: true";
    if (size * count >= strlen(undone) && !strncasecmp(line, undone, strlen(undone))) {
        ((coppice_reply *)reply)->undone = true;
    }
    return size * count;
}

/* When a kept connection dies before its answer, libcurl sends the request again unasked. */
static int count_sending(void *client, char *peer, char *local, int peer_port, int local_port) {
    (void)peer, (void)local, (void)peer_port, (void)local_port;
    ((coppice_client *)client)->sendings++;
    return CURL_PREREQFUNC_OK;
}

static void add_url_part(CURLU *url, CURLUPart part, Text *out) {
    char *value = NULL;
    if (curl_url_get(url, part, &value, 0) == CURLUE_OK) {
        coppice_text_add(out, value);
    }
    curl_free(value);
    while (out->size && out->data[out->size - 1] == '/') {
        coppice_text_cut(out, out->size - 1);
    }
}

static bool is_loopback(const char *host) {
    return !strcmp(host, "localhost") || !strcmp(host, "[::1]") ||
           (!strncmp(host, "127.", 4) && !host[strspn(host, "0123456789.")]);
}

static void set_url(coppice_client *client, const char *text) {
    CURLU *url = curl_url();
    Text *full = &client->scratch;
    coppice_text_printf(full, "%s%s", strstr(text, "://") ? "" : "http://", text);
    const char *whole = text_string(full);
    if (url && (!strncasecmp(whole, "http://", 7) || !strncasecmp(whole, "https://", 8)) &&
        !strpbrk(whole, "?#") && curl_url_set(url, CURLUPART_URL, whole, 0) == CURLUE_OK) {
        add_url_part(url, CURLUPART_URL, &client->base);
        curl_url_set(url, CURLUPART_USER, NULL, 0);
        curl_url_set(url, CURLUPART_PASSWORD, NULL, 0);
        add_url_part(url, CURLUPART_URL, &client->shown);
        coppice_text_cut(&client->scratch, 0);
        add_url_part(url, CURLUPART_HOST, &client->scratch);
        if (is_loopback(text_string(&client->scratch))) {
            /* $http_proxy would send the call, token and all, to another machine's loopback. */
            curl_easy_setopt(client->curl, CURLOPT_PROXY, "");
        }
    }
    if (!client->base.size) {
        fault_argument(&client->url_fault,
                       "the daemon's URL is not valid; it should look like " COPPICE_DEFAULT_URL);
    }
    curl_url_cleanup(url);
}

static const char *variable(const char *name, const char *otherwise) {
    const char *value = secure_getenv(name);
    return value && *value ? value : otherwise;
}

coppice_client *coppice_client_new(const char *url) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    coppice_client *client = calloc(1, sizeof *client);
    if (!client || !(client->curl = curl_easy_init()) || !(client->spare = coppice_reply_new())) {
        coppice_client_free(client);
        return NULL;
    }
    curl_easy_setopt(client->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(client->curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(client->curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_LIMIT_MS);
    curl_easy_setopt(client->curl, CURLOPT_USERAGENT, "libcoppice/" COPPICE_VERSION);
    curl_easy_setopt(client->curl, CURLOPT_ERRORBUFFER, client->curl_error);
    curl_easy_setopt(client->curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(client->curl, CURLOPT_HEADERFUNCTION, receive_header);
    curl_easy_setopt(client->curl, CURLOPT_PREREQFUNCTION, count_sending);
    curl_easy_setopt(client->curl, CURLOPT_PREREQDATA, client);
    coppice_client_timeout(client, 60);
    coppice_client_retries(client, 4);
    set_url(client, url ? url : variable("COPPICE_URL", COPPICE_DEFAULT_URL));
    if (!url) {
        coppice_client_token(client, variable("COPPICE_TOKEN", NULL));
        coppice_client_ca_file(client, variable("COPPICE_CA_FILE", NULL));
    }
    return client;
}

void coppice_client_free(coppice_client *client) {
    if (client) {
        curl_easy_cleanup(client->curl);
        coppice_reply_free(client->spare);
        Text *texts[] = {&client->base, &client->shown, &client->authorization, &client->key,
                         &client->scratch};
        for (size_t i = 0; i < 5; i++) {
            coppice_text_finish(texts[i]);
        }
        free(client);
    }
}

static bool is_printable(const char *text) {
    while (*text >= ' ' && *text <= '~') {
        text++;
    }
    return !*text;
}

void coppice_client_token(coppice_client *client, const char *token) {
    if (!client) {
        return;
    }
    client->token_fault = (Fault){0};
    coppice_text_cut(&client->authorization, 0);
    if (token && !is_printable(token)) {
        fault_argument(&client->token_fault,
                       "the token holds a line end or another character outside printable ASCII");
    } else if (token && *token) {
        coppice_text_printf(&client->authorization, "Authorization: Bearer %s", token);
    }
}

void coppice_client_ca_file(coppice_client *client, const char *path) {
    if (!client) {
        return;
    }
    /* The system's trust is a file and a folder, and a caller's file stands in for both. */
    char *file = NULL, *folder = NULL;
#if CURL_AT_LEAST_VERSION(7, 84, 0)
    curl_easy_getinfo(client->curl, CURLINFO_CAINFO, &file);
    curl_easy_getinfo(client->curl, CURLINFO_CAPATH, &folder);
#endif
    if (path || file || folder) {
        curl_easy_setopt(client->curl, CURLOPT_CAPATH, path ? NULL : folder);
        if (curl_easy_setopt(client->curl, CURLOPT_CAINFO, path ? path : file) != CURLE_OK) {
            fault_argument(&client->fault, "libcurl cannot use the file of certificates");
        }
    }
}

void coppice_client_timeout(coppice_client *client, double seconds) {
    if (client && seconds >= 0) {
        curl_easy_setopt(client->curl, CURLOPT_TIMEOUT_MS, (long)ceil(fmin(seconds, 2e6) * 1000));
    } else if (client) {
        fault_argument(&client->fault, "the timeout must be 0 or more seconds");
    }
}

void coppice_client_retries(coppice_client *client, unsigned retries) {
    if (client) {
        client->retries = retries;
    }
}

void coppice_client_give_up_when(coppice_client *client, int (*give_up)(void *context),
                                 void *context) {
    if (client) {
        client->give_up = give_up;
        client->context = context;
    }
}

void coppice_client_next_key(coppice_client *client, const char *key) {
    if (!client) {
        return;
    }
    client->key_fault = (Fault){0};
    coppice_text_cut(&client->key, 0);
    if (key && (!key[strspn(key, " ")] || strlen(key) > KEY_LIMIT || !is_printable(key))) {
        fault_argument(&client->key_fault, "a key is 1 to 255 printable ASCII characters");
    } else if (key) {
        coppice_text_printf(&client->key, "Idempotency-Key: %s", key);
    }
}

/* Checked here as well as by the daemon, because a name such as "a/../b" would change the route. */
static bool is_name(const char *name) {
    size_t size = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-");
    return size && size <= NAME_LIMIT && !name[size] && !strchr("._-", name[0]);
}

static Fault set_target(coppice_client *client, const Call *call) {
    Fault fault = {0};
    if (call->learner && !is_name(call->learner)) {
        fault_argument(&fault, "a learner's name is 1 to 128 of A-Z a-z 0-9 . _ - and starts "
                               "with a letter or digit");
    }
    if (!is_printable(call->path) || strchr(call->path, ' ')) {
        fault_argument(&fault, "a path must have its spaces and other bytes percent-encoded");
    }
    Text *url = &client->scratch;
    coppice_text_cut(url, 0);
    coppice_text_printf(url, "%s%s%s%s", text_string(&client->base),
                        call->learner ? "/v1/learners/" : "", call->learner ? call->learner : "",
                        call->path);
    if (url->failed || curl_easy_setopt(client->curl, CURLOPT_URL, url->data) != CURLE_OK ||
        curl_easy_setopt(client->curl, CURLOPT_CUSTOMREQUEST, call->method) != CURLE_OK) {
        fault_keep(&fault, FAULT_NO_MEMORY);
    }
    if (call->body) {
        curl_easy_setopt(client->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->size);
        curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, call->body);
    } else {
        curl_easy_setopt(client->curl, CURLOPT_HTTPGET, 1L);
    }
    curl_easy_setopt(client->curl, CURLOPT_NOBODY, (long)!strcmp(call->method, "HEAD"));
    return fault;
}

/* A key goes out even with retries off: libcurl itself resends when a kept connection dies.
 * PUT and DELETE need none, since repeating them changes nothing. */
static Fault choose_key(coppice_client *client, const Call *call) {
    bool changes = !strcmp(call->method, "POST") || !strcmp(call->method, "PATCH");
    if (changes && !call->repeatable && !client->key.size && !client->key.failed) {
        /* Drawn afresh each time, so that a forked child cannot repeat its parent's keys. */
        uint64_t bits[2];
        if (getrandom(bits, sizeof bits, 0) != sizeof bits) {
            return (Fault){COPPICE_NO_MEMORY, "the system gave no random bytes for a key"};
        }
        coppice_text_printf(&client->key, "Idempotency-Key: %016" PRIx64 "%016" PRIx64, bits[0],
                            bits[1]);
    }
    return client->key.failed || client->authorization.failed ? FAULT_NO_MEMORY : (Fault){0};
}

static struct curl_slist *make_headers(const coppice_client *client, const Call *call) {
    static const char *const types[] = {[FORM_JSON] = "Content-Type: application/json",
                                        [FORM_LINES] = "Content-Type: application/x-ndjson",
                                        [FORM_BYTES] = "Content-Type: application/octet-stream"};
    const char *lines[] = {"Expect:", call->body ? types[call->sends] : "",
                           text_string(&client->authorization), text_string(&client->key)};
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

static coppice_status status_of(CURLcode code) {
    switch (code) {
    case CURLE_OPERATION_TIMEDOUT:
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

static CURLcode exchange(coppice_client *client, coppice_reply *reply) {
    coppice_reply_clear(reply);
    client->sendings = 0;
    curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, &reply->body);
    curl_easy_setopt(client->curl, CURLOPT_HEADERDATA, reply);
    return curl_easy_perform(client->curl);
}

static coppice_status judge(const coppice_client *client, const Call *call, CURLcode code,
                            coppice_reply *reply) {
    if (code != CURLE_OK) {
        coppice_reply_clear(reply);
        return coppice_reply_fail(
            reply, status_of(code), "no answer from %s: %s", text_string(&client->shown),
            client->curl_error[0] ? client->curl_error : curl_easy_strerror(code));
    }
    long http = 0;
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &http);
    reply->http_status = (int)http;
    return coppice_reply_accept(reply, call->expects);
}

/* Doubles from 0.1 s to 5 s, or follows Retry-After, with a spread so that clients part ways.
 * Returns false if the caller gives up meanwhile. */
static bool pause_before(const coppice_client *client, unsigned retry) {
    curl_off_t asked = 0;
    curl_easy_getinfo(client->curl, CURLINFO_RETRY_AFTER, &asked);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    double spread = 1 + (double)(now.tv_nsec / 1000 % 256) / 1024;
    double seconds = spread * fmax(fmin(0.1 * pow(2, retry), 5), fmin((double)asked, 30));
    for (long left = (long)(seconds * 1000); left > 0; left -= SLICE_MS) {
        if (client->give_up && client->give_up(client->context)) {
            return false;
        }
        struct timespec slice = {.tv_nsec = (left < SLICE_MS ? left : SLICE_MS) * 1000000};
        while (nanosleep(&slice, &slice) != 0 && errno == EINTR) {
        }
    }
    return true;
}

/* Whether waiting may help. Of the daemon's 503s, those listed here wait for a person. */
static bool is_busy(const coppice_reply *reply) {
    static const char *const lasting[] = {"newer_release", "learner_damaged", "checkpoint_damaged",
                                          "storage_damaged"};
    for (size_t i = 0; i < sizeof lasting / sizeof *lasting; i++) {
        if (!strcmp(reply->code, lasting[i])) {
            return false;
        }
    }
    return reply->http_status == 503 || reply->http_status == 429;
}

/* What the last attempt means, given that an earlier one may have been carried out. */
static coppice_status after_doubt(const Call *call, coppice_status status, coppice_reply *reply) {
    int http = reply->http_status;
    if (status == COPPICE_REFUSED && http == 404 && !strcmp(call->method, "DELETE")) {
        coppice_reply_clear(reply);
        reply->http_status = 204;
        return COPPICE_OK;
    }
    if (status == COPPICE_REFUSED && http == 409 && call->sends == FORM_BYTES) {
        return coppice_reply_fail(reply, COPPICE_UNREACHABLE,
                                  "the answer to the import was lost, and a learner of that name "
                                  "now exists; it may be the imported one");
    }
    /* These come before the daemon looks at the call, so they say nothing of the earlier one. */
    bool turned_away = status == COPPICE_TLS || http == 503 || http == 429;
    return turned_away ? COPPICE_UNREACHABLE : status;
}

static coppice_status persist(coppice_client *client, const Call *call, coppice_reply *reply) {
    bool maybe_done = false;
    for (unsigned retry = 0;; retry++) {
        CURLcode code = exchange(client, reply);
        coppice_status status = judge(client, call, code, reply);
        bool lost = status == COPPICE_UNREACHABLE || status == COPPICE_TIMEOUT;
        /* Only the last sending can have been answered. */
        maybe_done |= client->sendings > (code == CURLE_OK && !lost);
        /* A handshake is cut when the daemon restarts; a bad certificate has other codes. */
        bool passing = lost || is_busy(reply) || code == CURLE_SSL_CONNECT_ERROR;
        if (!passing || retry == client->retries || !pause_before(client, retry)) {
            return maybe_done ? after_doubt(call, status, reply) : status;
        }
    }
}

coppice_status coppice_client_call(coppice_client *client, const Call *call, coppice_reply *reply) {
    if (!client) {
        if (reply) {
            coppice_reply_clear(reply);
            coppice_reply_fail(reply, COPPICE_BAD_ARGUMENT, "the client is NULL");
        }
        return COPPICE_BAD_ARGUMENT;
    }
    reply = reply ? reply : client->spare;
    Fault fault = call->fault;
    fault_keep(&fault, client->url_fault);
    fault_keep(&fault, client->token_fault);
    fault_keep(&fault, client->key_fault);
    fault_keep(&fault, client->fault);
    if (fault.status == COPPICE_OK) {
        fault = set_target(client, call);
        fault_keep(&fault, choose_key(client, call));
    }
    struct curl_slist *headers = make_headers(client, call);
    fault_keep(&fault, headers ? fault : FAULT_NO_MEMORY);

    /* The answer is gathered apart, since the request may point into the caller's last reply. */
    coppice_reply *fresh = client->spare;
    coppice_status status = fault.status;
    if (status == COPPICE_OK) {
        curl_easy_setopt(client->curl, CURLOPT_HTTPHEADER, headers);
        status = persist(client, call, fresh);
        curl_easy_setopt(client->curl, CURLOPT_HTTPHEADER, NULL);
    } else {
        coppice_reply_clear(fresh);
        coppice_reply_fail(fresh, status, "%s", fault.detail);
    }
    coppice_reply old = *reply;
    *reply = *fresh;
    *fresh = old;
    curl_slist_free_all(headers);
    coppice_client_next_key(client, NULL);
    return status;
}
