/* Working out a table's shape from its first records: the separator, and which row is the header.
 */
#ifndef COPPICE_READER_LAYOUT_H
#define COPPICE_READER_LAYOUT_H

#include "reader/record.h"

/* All leave the source to be rewound. A fault in the file shows later, when its row is read. */
char layout_separator(Source *source);

/* The line of the header, or 0 if there are no records. `expected` holds names likely to be in it.
 * `skipped` is set if there is something above it. */
size_t layout_header(Source *source, Dialect dialect, const Record *expected, bool *skipped);

/* Whether the records that follow the header start with a name of their own, as R writes them. */
bool layout_has_row_names(Source *source, Dialect dialect, const Record *header);

/* Whether the header is one of `names`, and nothing more. */
bool layout_is_one_column(Source *source, Dialect dialect, const Record *names);

#endif
