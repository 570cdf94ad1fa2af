/* A whole table written as one JSON object, as pandas' to_json() writes it, is not one row. */
#ifndef COPPICE_READER_FRAME_H
#define COPPICE_READER_FRAME_H

#include "reader/reader.h"

/* Fills the problem if the members, as record_read_object gives them, are such a table. */
void frame_check(const Record *members, const ReaderOptions *options, Problem *problem);

#endif
