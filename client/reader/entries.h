/* Splitting the input into JSON objects, one at a time. They may stand one a line or span lines,
 * and be alone, in arrays, or in the pages that GET L/decisions gives. */
#ifndef COPPICE_READER_ENTRIES_H
#define COPPICE_READER_ENTRIES_H

#include "lib/text.h"
#include "reader/source.h"

/* Set `source` in a zeroed one. It stays the caller's. */
typedef struct {
    Source *source;
    /* May be NULL. If it holds of the rest of a line from a "[" on, that is no list of entries, and
     * is given as the entry "[". */
    bool (*is_aside)(const char *text);

    Text text;   /* the last entry, on one line. Its brackets pair up, but it may not be JSON */
    size_t line; /* where it began */

    Line current;
    const char *at; /* within the current line, or NULL once that is used up */
    bool in_list, in_page;
} Entries;

/* READ_BAD_ROW is for text that is no object, or for one that is cut short. */
ReadResult entries_next(Entries *entries, Problem *problem);

/* Call it whenever the source has been rewound. */
void entries_restart(Entries *entries);
void entries_finish(Entries *entries);

#endif
