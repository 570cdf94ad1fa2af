/* Names that differ only as a slip of the hand, or another keyboard, would make them. */
#ifndef COPPICE_READER_NAME_H
#define COPPICE_READER_NAME_H

#include "reader/record.h"

/* The cell that is `name`, or else the only one that differs from it just in letter case, Unicode
 * form, spaces, _ and -, or a final full stop. SIZE_MAX if there is none. */
size_t name_find(const Record *names, const char *name);

#endif
