#include "http/secrets.h"

#include <stdlib.h>

#include "base/buffer.h"

enum { LONGEST_CHAIN = 16 };

typedef struct Tokens {
    Access access;
    struct Tokens *former;
} Tokens;

typedef struct Tls {
    gnutls_pcert_st chain[LONGEST_CHAIN];
    unsigned length;
    gnutls_privkey_t key;
    Buffer trusted;
    size_t own; /* how much of `trusted` is this chain */
    struct Tls *former;
} Tls;

static Tokens *_Atomic tokens;
static Tls *_Atomic tls;

Status secrets_set_access(const Access *access, Error *error) {
    Tokens *former = tokens;
    if (former && memcmp(former->access.tokens, access->tokens, sizeof access->tokens) == 0) {
        return STATUS_OK;
    }
    Tokens *fresh = malloc(sizeof *fresh);
    if (!fresh) {
        return error_no_memory(error);
    }
    *fresh = (Tokens){*access, former};
    tokens = fresh;
    return STATUS_OK;
}

static void destroy(Tls *old) {
    for (unsigned i = 0; i < old->length; i++) {
        gnutls_pcert_deinit(&old->chain[i]);
    }
    gnutls_privkey_deinit(old->key);
    buffer_finish(&old->trusted);
    free(old);
}

static gnutls_datum_t datum_of(const char *text) {
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

/* Only a set of credentials checks that the key is the certificate's. */
static bool belong_together(const gnutls_datum_t *chain, const gnutls_datum_t *key) {
    gnutls_certificate_credentials_t trial;
    if (gnutls_certificate_allocate_credentials(&trial) < 0) {
        return false;
    }
    int code = gnutls_certificate_set_x509_key_mem(trial, chain, key, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(trial);
    return code >= 0;
}

static bool import(Tls *fresh, const ServerOptions *options) {
    gnutls_datum_t chain = datum_of(options->tls_cert), key = datum_of(options->tls_key);
    unsigned length = LONGEST_CHAIN;
    if (gnutls_pcert_list_import_x509_raw(fresh->chain, &length, &chain, GNUTLS_X509_FMT_PEM,
                                          GNUTLS_X509_CRT_LIST_IMPORT_FAIL_IF_EXCEED |
                                              GNUTLS_X509_CRT_LIST_SORT) < 0) {
        return false;
    }
    fresh->length = length;
    /* Only now, for GnuTLS leaks there if the chain does not parse. */
    return belong_together(&chain, &key) && gnutls_privkey_init(&fresh->key) >= 0 &&
           gnutls_privkey_import_x509_raw(fresh->key, &key, GNUTLS_X509_FMT_PEM, NULL, 0) >= 0;
}

/* Nodes that share one certificate do not all replace it at once, so the last is still trusted. */
static void gather_trusted(Tls *fresh, const ServerOptions *options) {
    buffer_add_text(&fresh->trusted, options->tls_ca ? options->tls_ca : options->tls_cert);
    fresh->own = fresh->trusted.size;
    if (!options->tls_ca && fresh->former) {
        buffer_add_byte(&fresh->trusted, '\n');
        buffer_add(&fresh->trusted, fresh->former->trusted.data, fresh->former->own);
    }
    buffer_add_byte(&fresh->trusted, '\0');
}

Status secrets_set_tls(const ServerOptions *options, Error *error) {
    if (!options->tls_cert && !options->tls_ca) {
        return STATUS_OK;
    }
    Tls *fresh = calloc(1, sizeof *fresh);
    if (!fresh) {
        return error_no_memory(error);
    }
    fresh->former = tls;
    gather_trusted(fresh, options);
    Status status = fresh->trusted.failed ? error_no_memory(error) : STATUS_OK;
    if (status == STATUS_OK && options->tls_cert && !import(fresh, options)) {
        status = error_set(error, STATUS_UNAVAILABLE, "start_failed",
                           "--tls-cert and --tls-key must be a matching PEM certificate and "
                           "unencrypted key");
    }
    if (status == STATUS_OK) {
        tls = fresh;
    } else {
        destroy(fresh);
    }
    return status;
}

void secrets_finish(void) {
    for (Tokens *each = tokens, *next; each; each = next) {
        next = each->former;
        free(each);
    }
    for (Tls *each = tls, *next; each; each = next) {
        next = each->former;
        destroy(each);
    }
    tokens = NULL;
    tls = NULL;
}

const Access *secrets_access(void) {
    const Tokens *current = tokens;
    return &current->access;
}

const char *secrets_trusted(void) {
    const Tls *current = tls;
    return current ? current->trusted.data : NULL;
}

int secrets_give_certificate(gnutls_session_t session, const gnutls_datum_t *authorities,
                             int authority_count, const gnutls_pk_algorithm_t *algorithms,
                             int algorithm_count, gnutls_pcert_st **chain, unsigned *length,
                             gnutls_privkey_t *key) {
    (void)session, (void)authorities, (void)authority_count;
    (void)algorithms, (void)algorithm_count;
    Tls *current = tls;
    *chain = current->chain;
    *length = current->length;
    *key = current->key;
    return 0;
}
