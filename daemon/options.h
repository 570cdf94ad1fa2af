/* The daemon's flags, and the COPPICE_* variables that stand in for them. */
#ifndef COPPICE_OPTIONS_H
#define COPPICE_OPTIONS_H

#include <stdio.h>

#include "base/buffer.h"
#include "http/settings.h"
#include "location.h"

typedef struct {
    bool help, version, copies, no_auth;
    const char *listen;
    Location db, copy_to;
    char advertise[URL_BYTES + 1]; /* empty if it was not given */
    double lease;
    bool flush_commits; /* survive a power cut too */
    size_t memory;
    ServerOptions server;
    Buffer certificate, key, authority; /* back the server's PEM text */
} Options;

/* It reads the token and TLS files too, and hides any password in `argv`. Call options_finish
 * whatever it returns. */
Status options_read(Options *options, int argc, char **argv, Error *error);
void options_finish(Options *options);

void options_print_help(FILE *out);

#endif
