/* The daemon's flags, and the COPPICE_* variables that stand in for them. */
#ifndef COPPICE_OPTIONS_H
#define COPPICE_OPTIONS_H

#include <stdio.h>

#include "base/buffer.h"
#include "http/settings.h"
#include "location.h"

/* The files that SIGHUP reads again; NULL where there is none. */
typedef struct {
    const char *tokens[ROLE_COUNT], *certificate, *key, *authority;
} SecretFiles;

typedef struct {
    bool help, version, copies, no_auth, json_log;
    const char *listen;
    Location db, copy_to;
    char advertise[URL_BYTES + 1]; /* empty if it was not given */
    double lease;
    bool flush_commits; /* survive a power cut too */
    size_t memory;
    ServerOptions server;
    SecretFiles files;
    Buffer certificate, key, authority; /* back the server's PEM text */
} Options;

/* It reads the token and TLS files too, and hides any password in `argv`. Call options_finish
 * whatever it returns. */
Status options_read(Options *options, int argc, char **argv, Error *error);
void options_finish(Options *options);

/* Each reads its part of options->files. `former` is as for access_load_tokens. */
Status options_read_tokens(Options *options, const Access *former, Error *error);
Status options_read_tls(Options *options, Error *error);

void options_print_help(FILE *out);

#endif
