#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "reader/layout.h"
#include "reader/state.h"

/* Keys past this many are forgotten after their row, which keeps memory constant. */
enum { KEY_LIMIT = 20000 };

static const Record no_names;

static void add_column(Reader *reader, const char *written) {
    const Record *expected = reader->options.expected;
    size_t known = *written ? layout_find(expected, written) : SIZE_MAX;
    const char *name = known == SIZE_MAX ? written : record_cell(expected, known);
    /* With both "Age" and "age" in the table, each keeps its own spelling. */
    size_t rival = layout_find(&reader->header, name);
    if (!reader_is_json(reader) && rival != reader->names.count) {
        name = written;
    }
    record_add(&reader->names, name, strlen(name));
    size_t count = reader->names.count;
    reader->columns = memory_resize(reader->columns, reader->names.capacity, sizeof(Column));
    reader->columns[count - 1] =
        (Column){.verbatim = layout_find(reader->options.verbatim, name) != SIZE_MAX};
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
        options->header_line = layout_header(reader->source, options->separator, options->expected,
                                             &reader->skipped_title);
    }
    reader_rewind(reader);
    ReadResult result =
        record_read_delimited(&reader->header, reader->source, options->separator, problem);
    if (result == READ_END) {
        return problem_fail(problem, options->header_line, "there is no header to be found");
    }
    options->header_line = reader->header.line;
    return result;
}

static ReadResult start_table(Reader *reader, Problem *problem) {
    ReaderOptions *options = &reader->options;
    if (!options->separator) {
        options->separator = layout_separator(reader->source);
    }
    for (size_t i = 0; i < options->columns->count; i++) {
        const char *name = record_cell(options->columns, i);
        record_add(&reader->header, name, strlen(name));
    }
    if (!options->columns->count && find_header(reader, problem) != READ_OK) {
        return READ_FAILED;
    }
    for (size_t i = 0; i < reader->header.count; i++) {
        const char *name = record_cell(&reader->header, i);
        size_t first = layout_find(&reader->header, name);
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
    Reader *reader = memory_check(calloc(1, sizeof *reader));
    reader->options = *options;
    reader->options.columns = options->columns ? options->columns : &no_names;
    reader->options.expected = options->expected ? options->expected : &no_names;
    reader->options.verbatim = options->verbatim ? options->verbatim : &no_names;
    reader->decimal_given = options->decimal;
    reader->source = source_open(path, options->encoding, problem);
    if (!reader->source || detect_format(reader, problem) != READ_OK ||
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
            record_finish(&reader->columns[i].levels);
        }
        source_close(reader->source);
        record_finish(&reader->header);
        record_finish(&reader->names);
        record_finish(&reader->record);
        free(reader->columns);
        free(reader->fields);
        free(reader->spellings);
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

/* The header itself, again wherever files were joined, and comments. */
static bool is_not_data(const Reader *reader) {
    const Record *record = &reader->record, *header = &reader->header;
    return (record->store.size == header->store.size &&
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
        result = record_read_delimited(record, reader->source, reader->options.separator, problem);
    } while (result == READ_OK && is_not_data(reader));
    if (result != READ_OK) {
        return result;
    }
    size_t used = record->count;
    while (used > reader->named_width && !*record_cell(record, used - 1)) {
        used--;
    }
    if (used < reader->named_width || used > reader->names.count) {
        return problem_bad_row(problem, record->line,
                               "the row has %zu cells, but there are %zu "
                               "columns%s",
                               used, reader->named_width,
                               used > reader->named_width
                                   ? "; put quotes around any cell that holds the separator"
                                   : "");
    }
    return READ_OK;
}

static const char *mark_name(char mark) {
    return mark == ',' ? "comma" : "point";
}

/* Sets the field's kind if it is a number. In a column of text, only plain numbers count. */
static ReadResult read_number(Reader *reader, Field *field, Spelling *spelling, Problem *problem) {
    size_t line = reader->record.line;
    bool numeric = column_is_numeric(&reader->columns[field->column]);
    char mark = reader->options.decimal ? reader->options.decimal : '.';
    char other = mark == '.' ? ',' : '.';
    bool reads = cell_number(field->text, mark, spelling);
    if (!numeric) {
        reads = reads && !strchr(field->text, other);
    } else if (!reader->decimal_given && (!reads || !reader->options.decimal)) {
        Spelling second;
        bool reads_other = cell_number(field->text, other, &second);
        if (reads_other && !reads && reader->options.decimal) {
            return problem_bad_row(problem, line,
                                   "\"%s\" in column \"%.80s\" has a decimal %s, but line %zu has "
                                   "a decimal %s; mend one, or choose with --decimal",
                                   field->text, field->name, mark_name(other), reader->decimal_line,
                                   mark_name(mark));
        }
        if (reads != reads_other) {
            reader->options.decimal = reads ? mark : other;
            reader->decimal_line = line;
            reads = cell_number(field->text, reader->options.decimal, spelling);
        } else if (reads && strcmp(spelling->json, second.json) != 0 &&
                   (strchr(field->text, ',') || reader->options.separator == ';')) {
            return problem_fail(problem, line,
                                "\"%s\" in column \"%.80s\" could be %s or %s; say which with "
                                "--decimal point or --decimal comma",
                                field->text, field->name, spelling->json, second.json);
        }
    }
    if (reads) {
        field->kind = FIELD_NUMBER;
        field->json = spelling->json;
    }
    return READ_OK;
}

static ReadResult type_cells(Reader *reader, Row *row, Problem *problem) {
    for (size_t i = 0; i < reader->named_width; i++) {
        Field *field = &reader->fields[row->count];
        *field = (Field){record_cell(&reader->names, i), record_cell(&reader->record, i), NULL,
                         FIELD_TEXT, i};
        if (!*field->name) {
            continue;
        }
        const Column *column = &reader->columns[i];
        if (cell_is_missing(field->text, reader->options.missing)) {
            field->kind = FIELD_MISSING;
        } else if (!column->verbatim && (field->json = cell_flag(field->text))) {
            field->kind = FIELD_FLAG;
        } else if (!column->verbatim && !column->codes.count) {
            ReadResult result = read_number(reader, field, &reader->spellings[i], problem);
            if (result != READ_OK) {
                return result;
            }
        }
        row->count++;
    }
    return READ_OK;
}

static FieldKind json_kind(const Reader *reader, const char *json, const char *text) {
    switch (*json) {
    case '"':
        return cell_is_missing(text, reader->options.missing) ? FIELD_MISSING : FIELD_TEXT;
    case 'n':
        return FIELD_MISSING;
    case 't':
    case 'f':
        return FIELD_FLAG;
    case '{':
    case '[':
        return FIELD_NESTED;
    default:
        return FIELD_NUMBER;
    }
}

static void type_members(Reader *reader, Row *row) {
    const Record *record = &reader->record;
    row->count = record->count / 3;
    for (size_t i = 0; i < row->count; i++) {
        const char *json = record_cell(record, 3 * i + 1), *text = record_cell(record, 3 * i + 2);
        FieldKind kind = json_kind(reader, json, text);
        reader->fields[i] =
            (Field){.text = *json == 'n' ? "" : text,
                    .json = kind == FIELD_TEXT || kind == FIELD_MISSING ? NULL : json,
                    .kind = kind,
                    .column = reader_member_column(reader, record_cell(record, 3 * i), i)};
    }
    /* A new key may have moved the names, so they are looked up last. */
    for (size_t i = 0; i < row->count; i++) {
        size_t column = reader->fields[i].column;
        reader->fields[i].name =
            column == SIZE_MAX ? record_cell(record, 3 * i) : record_cell(&reader->names, column);
    }
}

ReadResult reader_next(Reader *reader, Row *row, Problem *problem) {
    ReadResult result = reader_next_record(reader, problem);
    if (result != READ_OK) {
        return result;
    }
    size_t line = reader->record.line, cells = reader->record.count;
    if (line == reader->units_line || line == reader->totals_line) {
        return problem_bad_row(problem, line, "this looks like a row of %s, not an example",
                               line == reader->units_line ? "units or headings" : "totals");
    }
    if (cells > reader->field_capacity) {
        reader->field_capacity = cells;
        reader->fields = memory_resize(reader->fields, cells, sizeof(Field));
        reader->spellings = memory_resize(reader->spellings, cells, sizeof(Spelling));
    }
    *row = (Row){.fields = reader->fields, .line = line};
    if (!reader_is_json(reader)) {
        return type_cells(reader, row, problem);
    }
    type_members(reader, row);
    return READ_OK;
}

const Field *row_field(const Row *row, const char *name) {
    for (size_t i = row->count; i-- > 0;) {
        if (!strcmp(row->fields[i].name, name)) {
            return &row->fields[i];
        }
    }
    return NULL;
}
