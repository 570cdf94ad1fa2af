/* Splitting the input into records of text cells: delimited text (by libcsv), or JSON Lines. */
#ifndef COPPICE_READER_RECORD_H
#define COPPICE_READER_RECORD_H

#include <stdint.h>

#include "lib/text.h"
#include "reader/source.h"

/* A zeroed Record is ready, and can be filled again and again. */
typedef struct {
    Text store; /* the cells, each zero-terminated */
    size_t *starts;
    size_t count, capacity;
    size_t line, last_line; /* where it began and ended */
    bool complete, quote_fault;
} Record;

typedef struct {
    char separator;
    bool literal_quotes; /* a quote is a character like any other */
} Dialect;

void record_finish(Record *record);

/* Empties the record, and adds a cell without the blanks around it. */
void record_clear(Record *record, size_t line);
void record_add(Record *record, const char *text, size_t size);

/* Adds a cell with its blanks. */
void record_add_exactly(Record *record, const char *text, size_t size);

static inline const char *record_cell(const Record *record, size_t index) {
    return index < record->count ? record->store.data + record->starts[index] : "";
}

bool record_has(const Record *record, const char *cell);

/* Adds a cell to a hash, which starts from 0. */
uint64_t record_hash(uint64_t hash, const char *cell);

/* How many cells are not empty. */
size_t record_filled(const Record *record);

/* Reads the next record that has something in it. */
ReadResult record_read_delimited(Record *record, Source *source, Dialect dialect, Problem *problem);

/* Whether a line among JSON objects is a comment. */
bool record_is_remark(const char *line);

/* Reads the next JSON object as three cells a member: its name, its JSON as written (so that no
 * digit is lost), and its text. */
ReadResult record_read_object(Record *record, Source *source, Problem *problem);

#endif
