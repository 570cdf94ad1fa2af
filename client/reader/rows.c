/* Opens a file, and reads it a row at a time. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "reader/layout.h"
#include "reader/name.h"
#include "reader/state.h"

/* Keys past this many are forgotten after their row, which keeps memory constant. */
enum { KEY_LIMIT = 20000 };

/* ASCII's unit separator, which no one types. */
static const char NO_SEPARATOR = '\x1f';

static const Record no_names, no_roles[ROLE_NONE];

/* The user's own spelling of an id or an ignored column may be loose. */
static Role role_of(const Reader *reader, const char *name) {
    const Record *roles = reader->options.roles;
    Role role = ROLE_VERBATIM;
    if (name_find(&roles[role], name) == SIZE_MAX) {
        while (++role < ROLE_NONE && !record_has(&roles[role], name)) {
        }
    }
    return role;
}

static void add_column(Reader *reader, const char *written) {
    const Record *expected = reader->options.expected;
    size_t known = *written ? name_find(expected, written) : SIZE_MAX;
    const char *name = known == SIZE_MAX ? written : record_cell(expected, known);
    /* With both "Age" and "age" in the table, each keeps its own spelling. */
    size_t rival = name_find(&reader->header, name);
    if (!reader_is_json(reader) && rival != reader->names.count - reader->has_row_names) {
        name = written;
    }
    record_add(&reader->names, name, strlen(name));
    size_t count = reader->names.count;
    reader->columns = memory_resize(reader->columns, reader->names.capacity, sizeof(Column));
    reader->columns[count - 1] =
        (Column){.role = role_of(reader, name),
                 .is_target = name_find(reader->options.targets, name) != SIZE_MAX};
    reader->named_width = *name ? count : reader->named_width;
}

size_t reader_member_column(Reader *reader, const char *name, size_t hint) {
    size_t count = reader->header.count;
    for (size_t i = 0; i < count; i++) {
        size_t at = (hint + i) % count;
        if (!strcmp(record_cell(&reader->header, at), name)) {
            return at;
        }
    }
    if (count == KEY_LIMIT) {
        return SIZE_MAX;
    }
    record_add(&reader->header, name, strlen(name));
    add_column(reader, name);
    return count;
}

static ReadResult detect_format(Reader *reader, Problem *problem) {
    Line line;
    const char *first;
    do {
        ReadResult result = source_next(reader->source, &line, problem);
        if (result != READ_OK) {
            return result == READ_END
                       ? problem_fail(problem, 0, "the input is empty, or holds only comments")
                       : result;
        }
        first = line.text + strspn(line.text, " \t");
    } while (!*first || record_is_remark(first));
    if (reader->options.format != FORMAT_AUTO) {
        return READ_OK;
    }
    if (*first == '[' && strchr("{", first[1 + strspn(first + 1, " ")])) {
        return problem_fail(problem, line.number,
                            "this is a JSON array; make it JSON Lines with: jq -c '.[]' FILE");
    }
    reader->options.format = *first == '{' ? FORMAT_JSON_LINES : FORMAT_TABLE;
    return READ_OK;
}

/* A fault among these lines is not about data, and one that lasts shows at the next read. */
static void skip_title(Reader *reader) {
    Line line = {0};
    Problem ignored;
    while (line.number + 1 < reader->options.header_line &&
           source_next(reader->source, &line, &ignored) == READ_OK) {
    }
}

static ReadResult find_header(Reader *reader, Problem *problem) {
    ReaderOptions *options = &reader->options;
    if (!options->header_line) {
        options->header_line = layout_header(reader->source, options->dialect, options->expected,
                                             &reader->skipped_title);
    }
    reader_rewind(reader);
    ReadResult result =
        record_read_delimited(&reader->header, reader->source, options->dialect, problem);
    if (result == READ_END) {
        return problem_fail(problem, options->header_line, "there is no header to be found");
    }
    options->header_line = reader->header.line;
    reader->has_row_names = result == READ_OK &&
                            layout_has_row_names(reader->source, options->dialect, &reader->header);
    return result;
}

static ReadResult start_table(Reader *reader, Problem *problem) {
    ReaderOptions *options = &reader->options;
    if (!options->dialect.separator) {
        options->dialect.separator = layout_separator(reader->source);
        /* In a file of messages or tags alone, a comma is part of the cell. */
        if (!options->targets->count && !options->columns->count &&
            (layout_is_one_column(reader->source, options->dialect, &options->roles[ROLE_TEXT]) ||
             layout_is_one_column(reader->source, options->dialect, &options->roles[ROLE_TAGS]))) {
            options->dialect.separator = NO_SEPARATOR;
        }
    }
    for (size_t i = 0; i < options->columns->count; i++) {
        const char *name = record_cell(options->columns, i);
        record_add(&reader->header, name, strlen(name));
    }
    if (!options->columns->count && find_header(reader, problem) != READ_OK) {
        return READ_FAILED;
    }
    if (reader->has_row_names) {
        add_column(reader, "");
    }
    for (size_t i = 0; i < reader->header.count; i++) {
        const char *name = record_cell(&reader->header, i);
        size_t first = name_find(&reader->header, name);
        if (*name && first < i) {
            return problem_fail(problem, options->header_line,
                                "columns %zu and %zu are both named \"%.80s\"; rename one, or if "
                                "this is not the header, use --header-line or --columns",
                                first + 1, i + 1, name);
        }
        add_column(reader, name);
    }
    return READ_OK;
}

Reader *reader_open(const char *path, const ReaderOptions *options, Problem *problem) {
    Source *source = source_open(path, options->encoding, problem);
    return source ? reader_adopt(source, options, problem) : NULL;
}

Reader *reader_adopt(Source *source, const ReaderOptions *options, Problem *problem) {
    Reader *reader = memory_check(calloc(1, sizeof *reader));
    reader->options = *options;
    reader->options.columns = options->columns ? options->columns : &no_names;
    reader->options.expected = options->expected ? options->expected : &no_names;
    reader->options.targets = options->targets ? options->targets : &no_names;
    reader->options.roles = options->roles ? options->roles : no_roles;
    reader->options.knows_na = options->knows_na ? options->knows_na : &no_names;
    reader->decimal_given = options->decimal;
    reader->source = source;
    if (detect_format(reader, problem) != READ_OK ||
        (!reader_is_json(reader) && start_table(reader, problem) != READ_OK)) {
        reader_close(reader);
        return NULL;
    }
    reader_rewind(reader);
    return reader;
}

void reader_close(Reader *reader) {
    if (reader) {
        for (size_t i = 0; i < reader->names.count; i++) {
            column_clear(&reader->columns[i]);
        }
        for (size_t i = 0; i < reader->field_capacity; i++) {
            coppice_text_finish(&reader->stores[i].list);
        }
        asides_finish(&reader->asides);
        source_close(reader->source);
        record_finish(&reader->header);
        record_finish(&reader->names);
        record_finish(&reader->record);
        free(reader->columns);
        free(reader->fields);
        free(reader->stores);
        free(reader);
    }
}

void reader_rewind(Reader *reader) {
    source_rewind(reader->source);
    skip_title(reader);
}

void reader_begin(Reader *reader, SourceIdle *idle, void *context) {
    source_begin(reader->source, idle, context);
    skip_title(reader);
}

bool reader_is_sample(const Reader *reader) {
    return source_is_sample(reader->source);
}

bool reader_is_json(const Reader *reader) {
    return reader->options.format == FORMAT_JSON_LINES;
}

const Record *reader_names(const Reader *reader) {
    return &reader->names;
}

const Column *reader_column(const Reader *reader, size_t column) {
    return &reader->columns[column];
}

/* As psql draws under its header. */
static bool is_ruled_line(const Reader *reader) {
    const char *cell = record_cell(&reader->record, 0);
    return reader->record.count == 1 && reader->named_width > 1 && strstr(cell, "-+-") &&
           !cell[strspn(cell, "-+")];
}

/* The header itself, again wherever files were joined; comments; and the table's asides. */
static bool is_not_data(const Reader *reader) {
    const Record *record = &reader->record, *header = &reader->header;
    return asides_hold(&reader->asides, record->line) || is_ruled_line(reader) ||
           (record->store.size == header->store.size &&
            !memcmp(record->store.data, header->store.data, header->store.size)) ||
           (record->count < reader->named_width && !strncmp(record_cell(record, 0), "# ", 2));
}

ReadResult reader_next_record(Reader *reader, Problem *problem) {
    Record *record = &reader->record;
    if (reader_is_json(reader)) {
        return record_read_object(record, reader->source, problem);
    }
    ReadResult result;
    do {
        result = record_read_delimited(record, reader->source, reader->options.dialect, problem);
    } while (result == READ_OK
                 ? is_not_data(reader)
                 : result == READ_BAD_ROW && asides_hold(&reader->asides, record->line));
    if (result != READ_OK) {
        return result;
    }
    size_t used = record->count;
    while (used > reader->named_width && !*record_cell(record, used - 1)) {
        used--;
    }
    if (used > reader->names.count) {
        return problem_bad_row(problem, record->line,
                               "the row has %zu cells, but there are %zu columns; put quotes "
                               "around any cell that holds the separator",
                               used, reader->named_width);
    }
    bool units = record->line == reader->asides.doubtful_units;
    if (units || record->line == reader->asides.doubtful_totals) {
        return problem_bad_row(problem, record->line, "this looks like a row of %s, not an example",
                               units ? "units or headings" : "totals");
    }
    return READ_OK;
}
