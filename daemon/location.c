#include "location.h"

#include <stdlib.h>

static const char PARAMETER[] = "password=";

static bool is_mistyped_uri(const char *text) {
    return strncmp(text, "file:", 5) != 0 &&
           (strstr(text, "://") || strstr(text, PARAMETER) || strncmp(text, "postgres:", 9) == 0 ||
            strncmp(text, "postgresql:", 11) == 0);
}

Status location_read(Location *location, const char *flag, const char *text, Error *error) {
    if (text && postgres_is_uri(text)) {
        location->uri = strdup(text);
        return location->uri ? postgres_show(text, location->shown_uri, error)
                             : error_no_memory(error);
    }
    /* As the name of a file, it would be logged. */
    if (text && is_mistyped_uri(text)) {
        return error_invalid(error, "invalid_option",
                             "--%s must be the path of a file, or start with postgresql://", flag);
    }
    location->path = text;
    return STATUS_OK;
}

void location_finish(Location *location) {
    free(location->uri);
}

void location_hide_password(char *word) {
    for (char *at = word; (at = strstr(at, PARAMETER));) {
        at += strlen(PARAMETER);
        memset(at, '*', strcspn(at, "&"));
    }
    char *user = strstr(word, "://"), *colon = user ? strchr(user + 3, ':') : NULL;
    char *end = colon ? strrchr(colon, '@') : NULL;
    if (end) {
        memset(colon + 1, '*', (size_t)(end - colon - 1));
    }
}
