/* Passing on the daemon's warnings about a file's rows: each once, and only a few of one kind. */
#ifndef COPPICE_CLI_WARNINGS_H
#define COPPICE_CLI_WARNINGS_H

#include "reader/record.h"

enum { WARNING_KINDS = 50, WARNINGS_OF_A_KIND = 3 };

/* Warnings are of one kind if they differ only in the values that they quote. */
typedef struct {
    uint64_t hash, shown[WARNINGS_OF_A_KIND];
    size_t count; /* of those shown */
} WarningKind;

/* A zeroed Warnings has passed on nothing. */
typedef struct {
    WarningKind kinds[WARNING_KINDS];
    size_t count;
    size_t withheld;
} Warnings;

/* Whether this one is to be shown. */
bool warnings_admit(Warnings *warnings, const char *text);

#endif
