/* The daemons that a client may call, from a list of URLs with commas between them. */
#ifndef COPPICE_LIB_URLS_H
#define COPPICE_LIB_URLS_H

#include "lib/internal.h"

enum { URL_LIMIT = 32 };

typedef struct {
    Text base;  /* without a final slash */
    Text shown; /* the same without any password, for messages */
    bool is_loopback;
} Url;

/* A zeroed list is empty. */
typedef struct {
    Url items[URL_LIMIT];
    size_t count;
} Urls;

Fault coppice_urls_parse(Urls *urls, const char *list);
void coppice_urls_finish(Urls *urls);

#endif
