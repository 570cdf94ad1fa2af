/* What the reader's own files share. */
#ifndef COPPICE_READER_STATE_H
#define COPPICE_READER_STATE_H

#include "reader/asides.h"
#include "reader/reader.h"

/* Room for the JSON of one field. */
typedef struct {
    Spelling spelling;
    Text list;
} FieldStore;

struct Reader {
    Source *source;
    ReaderOptions options; /* with the guesses filled in */
    bool skipped_title, decimal_given, has_row_names, quotes_given_up;
    size_t decimal_line; /* the line that showed which the decimal mark is */
    size_t short_rows, first_short_line;
    char missing_word[48]; /* the first that a column other than prose has */
    Asides asides;
    Record header; /* as written */
    Record names;  /* as spelled for the learner */
    size_t named_width;
    Column *columns;
    Record record;
    Field *fields;
    FieldStore *stores;
    size_t field_capacity;
};

/* The next record of data. It may lack its last cells, and has none beyond the columns. */
ReadResult reader_next_record(Reader *reader, Problem *problem);

/* The column of a JSON member, added if it is new. `hint` is where to look first. */
size_t reader_member_column(Reader *reader, const char *name, size_t hint);

#endif
