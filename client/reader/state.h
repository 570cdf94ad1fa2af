/* What the reader's own files share. */
#ifndef COPPICE_READER_STATE_H
#define COPPICE_READER_STATE_H

#include "reader/cell.h"
#include "reader/reader.h"

struct Reader {
    Source *source;
    ReaderOptions options; /* with the guesses filled in */
    bool skipped_title, decimal_given;
    size_t decimal_line; /* the line that showed which the decimal mark is */
    size_t units_line, totals_line;
    Record header; /* as written */
    Record names;  /* as spelled for the learner */
    size_t named_width;
    Column *columns;
    Record record;
    Field *fields;
    Spelling *spellings;
    size_t field_capacity;
};

/* The next record of data, with a cell for every named column. */
ReadResult reader_next_record(Reader *reader, Problem *problem);

/* The column of a JSON member, added if it is new. `hint` is where to look first. */
size_t reader_member_column(Reader *reader, const char *name, size_t hint);

#endif
