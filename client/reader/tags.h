/* A list of tags written in one cell. */
#ifndef COPPICE_READER_TAGS_H
#define COPPICE_READER_TAGS_H

#include "lib/text.h"

/* Adds the cell as a JSON array. It may be one already, or a list as Python or PostgreSQL prints
 * it, or bare tags. `separator` parts them; 0 stands for any of , ; and |. */
void tags_write(const char *cell, char separator, Text *json);

#endif
