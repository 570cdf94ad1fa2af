#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_fill(Error *error, Status status, const char *code, const char *format, ...) {
    error->status = status;
    error->code = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->detail, sizeof error->detail, format, arguments);
    va_end(arguments);
}

void error_prefix(Error *error, const char *format, ...) {
    char prefix[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);

    size_t added = strlen(prefix);
    size_t kept = strnlen(error->detail, sizeof error->detail - 1 - added);
    memmove(error->detail + added, error->detail, kept);
    memcpy(error->detail, prefix, added);
    error->detail[added + kept] = '\0';
}
