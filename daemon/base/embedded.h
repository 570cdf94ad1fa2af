/* Files compiled into the program by scripts/embed.py. */
#ifndef COPPICE_BASE_EMBEDDED_H
#define COPPICE_BASE_EMBEDDED_H

#include "base/slice.h"

/* A list of these ends with a NULL name. */
typedef struct {
    const char *name;
    Slice bytes; /* followed by a NUL */
} Embedded;

#endif
