/* The tokens and the certificate in force, which can be replaced while the daemon serves. They are
 * the process's, since GnuTLS gives its callback no argument of ours.
 *
 * What is replaced stays allocated until secrets_finish. So readers take no lock, and a handshake
 * or a relayed call keeps what it began with. One thread does the replacing. */
#ifndef COPPICE_HTTP_SECRETS_H
#define COPPICE_HTTP_SECRETS_H

#include <gnutls/abstract.h>

#include "http/settings.h"

/* A failure leaves the former ones in force. */
Status secrets_set_access(const Access *access, Error *error);
Status secrets_set_tls(const ServerOptions *options, Error *error);
void secrets_finish(void);

const Access *secrets_access(void);

/* PEM text that other nodes' certificates are checked against, or NULL. */
const char *secrets_trusted(void);

gnutls_certificate_retrieve_function2 secrets_give_certificate;

#endif
