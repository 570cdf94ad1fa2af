/* Rows of typed fields from CSV, TSV or JSON Lines as people save them, in constant memory.
 * What cannot be read without guessing is a Problem that names the line and the mend.
 *
 * Open, then survey, then read. A regular file is surveyed whole, so its faults are known before
 * its first row is used. A pipe is judged by its first 4 MiB. */
#ifndef COPPICE_READER_READER_H
#define COPPICE_READER_READER_H

#include "reader/column.h"

typedef enum { FORMAT_AUTO, FORMAT_TABLE, FORMAT_JSON_LINES } Format;

/* Zero means "work it out". The strings must outlast the reader. */
typedef struct {
    Format format;
    Dialect dialect;
    char decimal, tag_separator;
    DateOrder dates;
    const char *encoding;
    const char *missing; /* comma-separated */
    size_t header_line;
    const Record *columns;  /* the names, for a table without a header */
    const Record *expected; /* a column named nearly like one of these takes its spelling */
    const Record *targets;  /* none if the rows are to be predicted */
    const Record *roles;    /* for each Role before ROLE_NONE, the columns that have it */
    const Record *knows_na; /* columns of which the learner knows NA as a level */
} ReaderOptions;

typedef enum {
    FIELD_MISSING,
    FIELD_NUMBER,
    FIELD_FLAG,
    FIELD_TEXT,
    FIELD_DATE,
    FIELD_NESTED
} FieldKind;

typedef struct {
    const char *name;
    const char *text; /* as written, without quotes or padding */
    const char *json; /* NULL for text and missing fields */
    FieldKind kind;
    size_t column; /* its place among reader_names() */
    bool dressed;  /* a number written as an amount, such as $5 */
    bool spelled;  /* a number that as a label or level would lose something, such as 3.10 */
} Field;

/* Lasts until the next call to the reader. */
typedef struct {
    const Field *fields;
    size_t count, line;
} Row;

/* The row's field of that name, or NULL. */
const Field *row_field(const Row *row, const char *name);

typedef struct Reader Reader;

Reader *reader_open(const char *path, const ReaderOptions *options, Problem *problem);
/* The same for a source that is open already, which the reader takes over even if it fails. */
Reader *reader_adopt(Source *source, const ReaderOptions *options, Problem *problem);
void reader_close(Reader *reader);

/* Learns what the columns hold, and how. It gives READ_OK or READ_FAILED, and rewinds. */
ReadResult reader_survey(Reader *reader, Problem *problem);

ReadResult reader_next(Reader *reader, Row *row, Problem *problem);

/* As source_rewind and source_begin. */
void reader_rewind(Reader *reader);
void reader_begin(Reader *reader, SourceIdle *idle, void *context);

bool reader_is_sample(const Reader *reader);
bool reader_is_json(const Reader *reader);

/* The columns' names, of which some may be empty. With JSON Lines they grow as keys are met. */
const Record *reader_names(const Reader *reader);
const Column *reader_column(const Reader *reader, size_t column);

/* Passes on each guess or oddity that the user should hear of. */
typedef void ReaderNote(void *context, const Problem *note);
void reader_notes(const Reader *reader, ReaderNote *note, void *context);

#endif
