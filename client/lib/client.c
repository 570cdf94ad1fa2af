/* A client's settings, and the checks and key that every call gets before it is sent. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "lib/retry.h"

enum { KEY_LIMIT = 255, NAME_LIMIT = 128 };

struct coppice_client {
    Transport *transport;
    RetryPlan plan;
    Text authorization; /* the whole header, or nothing */
    Text key;           /* the caller's key for the next call, or nothing */
    Fault url_fault, token_fault, key_fault, fault;
    coppice_reply *spare; /* receives what a caller does not want */
};

const char *coppice_version(void) {
    return COPPICE_VERSION;
}

static const char *variable(const char *name, const char *otherwise) {
    const char *value = secure_getenv(name);
    return value && *value ? value : otherwise;
}

coppice_client *coppice_client_new(const char *url) {
    coppice_client *client = calloc(1, sizeof *client);
    if (!client || !(client->transport = coppice_transport_new()) ||
        !(client->spare = coppice_reply_new())) {
        coppice_client_free(client);
        return NULL;
    }
    coppice_client_timeout(client, 60);
    client->plan.retries = 4;
    client->plan.awaits_takeovers = true;
    client->url_fault = coppice_urls_parse(
        &client->plan.urls, url ? url : variable("COPPICE_URL", COPPICE_DEFAULT_URL));
    if (!url) {
        coppice_client_token(client, variable("COPPICE_TOKEN", NULL));
        coppice_client_ca_file(client, variable("COPPICE_CA_FILE", NULL));
    }
    return client;
}

void coppice_client_free(coppice_client *client) {
    if (client) {
        coppice_transport_free(client->transport);
        coppice_reply_free(client->spare);
        coppice_urls_finish(&client->plan.urls);
        coppice_text_finish(&client->authorization);
        coppice_text_finish(&client->key);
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
    if (client && !coppice_transport_trust(client->transport, path)) {
        fault_argument(&client->fault, "libcurl cannot use the file of certificates");
    }
}

void coppice_client_timeout(coppice_client *client, double seconds) {
    if (client && seconds >= 0) {
        coppice_transport_timeout(client->transport, seconds);
    } else if (client) {
        fault_argument(&client->fault, "the timeout must be 0 or more seconds");
    }
}

void coppice_client_retries(coppice_client *client, unsigned retries) {
    if (client) {
        client->plan.retries = retries;
        client->plan.awaits_takeovers = false;
    }
}

void coppice_client_give_up_when(coppice_client *client, int (*give_up)(void *context),
                                 void *context) {
    if (client) {
        client->plan.give_up = give_up;
        client->plan.context = context;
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

static Fault check_target(const Call *call) {
    Fault fault = {0};
    if (call->learner && !is_name(call->learner)) {
        fault_argument(&fault, "a learner's name is 1 to 128 of A-Z a-z 0-9 . _ - and starts "
                               "with a letter or digit");
    }
    if (!is_printable(call->path) || strchr(call->path, ' ')) {
        fault_argument(&fault, "a path must have its spaces and other bytes percent-encoded");
    }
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
        fault = check_target(call);
        fault_keep(&fault, choose_key(client, call));
    }
    if (fault.status == COPPICE_OK &&
        !coppice_transport_prepare(client->transport, call, text_string(&client->authorization),
                                   text_string(&client->key))) {
        fault = FAULT_NO_MEMORY;
    }

    /* The answer is gathered apart, since the request may point into the caller's last reply. */
    coppice_reply *fresh = client->spare;
    coppice_status status = fault.status;
    if (status == COPPICE_OK) {
        status = coppice_retry(&client->plan, client->transport, call, fresh);
    } else {
        coppice_reply_clear(fresh);
        coppice_reply_fail(fresh, status, "%s", fault.detail);
    }
    coppice_reply old = *reply;
    *reply = *fresh;
    *fresh = old;
    coppice_client_next_key(client, NULL);
    return status;
}
