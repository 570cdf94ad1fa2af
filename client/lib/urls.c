#include "lib/urls.h"

#include <curl/curl.h>
#include <string.h>

/* The length of "http://" or "https://" at the start of `text`, or 0. */
static size_t scheme_size(const char *text) {
    return !strncasecmp(text, "http://", 7) ? 7 : !strncasecmp(text, "https://", 8) ? 8 : 0;
}

/* A password or a path may hold commas. So one ends a URL only before a scheme, or after a host. */
static size_t first_url_size(const char *list) {
    const char *end = strchrnul(list, ',');
    while (*end && !scheme_size(end + 1 + strspn(end + 1, " "))) {
        end = strchrnul(end + 1, ',');
    }
    const char *start = list + scheme_size(list), *path = strchrnul(start, '/');
    const char *login = memrchr(start, '@', (size_t)(end - start));
    const char *comma = strchrnul(login ? login : start, ',');
    return (size_t)((comma < path ? comma : end) - list);
}

static void add_part(CURLU *url, CURLUPart part, Text *out) {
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

static bool parse_url(Url *url, const char *text) {
    CURLU *parts = curl_url();
    if (parts && scheme_size(text) && !strpbrk(text, "?#") &&
        curl_url_set(parts, CURLUPART_URL, text, 0) == CURLUE_OK) {
        add_part(parts, CURLUPART_URL, &url->base);
        curl_url_set(parts, CURLUPART_USER, NULL, 0);
        curl_url_set(parts, CURLUPART_PASSWORD, NULL, 0);
        add_part(parts, CURLUPART_URL, &url->shown);
        Text host = {0};
        add_part(parts, CURLUPART_HOST, &host);
        url->is_loopback = is_loopback(text_string(&host));
        coppice_text_finish(&host);
    }
    curl_url_cleanup(parts);
    return url->base.size;
}

static bool add_url(Urls *urls, const char *text, size_t size) {
    Text whole = {0};
    if (!memmem(text, size, "://", 3)) {
        /* That of the URL before, so that "https://a,b" never sends the token in the clear. */
        const char *model =
            urls->count ? text_string(&urls->items[urls->count - 1].base) : "http://";
        coppice_text_append(&whole, model, scheme_size(model));
    }
    coppice_text_append(&whole, text, size);
    bool valid = parse_url(&urls->items[urls->count++], text_string(&whole));
    coppice_text_finish(&whole);
    return valid;
}

Fault coppice_urls_parse(Urls *urls, const char *list) {
    for (;;) {
        size_t size = first_url_size(list);
        if (urls->count == URL_LIMIT) {
            return (Fault){COPPICE_BAD_ARGUMENT, "a client takes at most 32 URLs"};
        }
        if (!add_url(urls, list, size)) {
            return (Fault){
                COPPICE_BAD_ARGUMENT,
                urls->count == 1 && !list[size]
                    ? "the daemon's URL is not valid; it should look like " COPPICE_DEFAULT_URL
                    : "in the list, a URL is not valid; each should look like " COPPICE_DEFAULT_URL
                      ", with one comma before the next"};
        }
        if (!list[size]) {
            return (Fault){0};
        }
        list += size + 1 + strspn(list + size + 1, " ");
    }
}

void coppice_urls_finish(Urls *urls) {
    for (size_t i = 0; i < urls->count; i++) {
        coppice_text_finish(&urls->items[i].base);
        coppice_text_finish(&urls->items[i].shown);
    }
}
