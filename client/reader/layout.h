/* Working out a table's shape from its first records: the separator, and which row is the header.
 */
#ifndef COPPICE_READER_LAYOUT_H
#define COPPICE_READER_LAYOUT_H

#include "reader/record.h"

/* Both leave the source to be rewound. A fault in the file shows later, when its row is read. */
char layout_separator(Source *source);

/* The line of the header, or 0 if there are no records. `expected` holds names likely to be in it.
 * `skipped` is set if there is something above it. */
size_t layout_header(Source *source, char separator, const Record *expected, bool *skipped);

/* The cell that is `name`, or else the only one that differs from it just in letter case, spaces,
 * _ and -, or a final full stop. SIZE_MAX if there is none. */
size_t layout_find(const Record *names, const char *name);

#endif
