/* Giving each cell of a record its meaning, by what the survey saw in its column. */
#include <stdlib.h>
#include <string.h>

#include "reader/state.h"
#include "reader/tags.h"

/* In prose, "?" and "NA" are things that people write, unless the file uses them for no value. */
static bool is_missing(const Reader *reader, const Column *column, const char *text) {
    if (!cell_is_missing(text, reader->options.missing)) {
        return false;
    }
    if (!*text || reader->options.missing) {
        return true;
    }
    return column->prose ? !strcmp(text, reader->missing_word)
                         : !column->na_is_level || strcmp(text, "NA") != 0;
}

static const char *mark_name(char mark) {
    return mark == ',' ? "comma" : "point";
}

static bool read_figure(const Column *column, Field *field, char mark, Spelling *spelling) {
    Amount amount;
    if (cell_number(field->text, mark, spelling)) {
        return true;
    }
    bool reads = column->amounts.count && amount_undress(field->text, &amount) &&
                 (!*amount.unit || !strcmp(amount.unit, column->unit)) &&
                 amount_number(&amount, mark, spelling);
    field->dressed |= reads;
    return reads;
}

/* Sets the field's kind if it is a number. In a column of text, only plain numbers count. */
static ReadResult read_number(Reader *reader, Field *field, Spelling *spelling, Problem *problem) {
    size_t line = reader->record.line;
    const Column *column = &reader->columns[field->column];
    char mark = reader->options.decimal ? reader->options.decimal : '.';
    char other = mark == '.' ? ',' : '.';
    bool reads = read_figure(column, field, mark, spelling);
    if (!column_is_numeric(column)) {
        reads = reads && !strchr(field->text, other);
    } else if (!reader->decimal_given && (!reads || !reader->options.decimal)) {
        Spelling second;
        bool reads_other = read_figure(column, field, other, &second);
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
            reads = read_figure(column, field, reader->options.decimal, spelling);
        } else if (reads && strcmp(spelling->json, second.json) != 0 &&
                   (strchr(field->text, ',') || reader->options.dialect.separator == ';')) {
            return problem_fail(problem, line,
                                "\"%s\" in column \"%.80s\" could be %s or %s; say which with "
                                "--decimal point or --decimal comma",
                                field->text, field->name, spelling->json, second.json);
        }
    }
    if (reads) {
        field->kind = FIELD_NUMBER;
        field->json = spelling->json;
        /* Among whole numbers alone, 1.00 is only how a program prints 1. */
        field->spelled = field->dressed || ((column->fractions || column->words.count) &&
                                            cell_spelling_matters(field->text, mark));
    }
    return READ_OK;
}

static ReadResult read_date(const Reader *reader, Field *field, Spelling *spelling,
                            Problem *problem) {
    DateOrder order = reader->columns[field->column].order;
    size_t line = reader->record.line;
    if (date_is_iso(field->text)) {
        return READ_OK;
    }
    Spelling second;
    bool reads = date_read(field->text, order ? order : ORDER_DAY_FIRST, spelling);
    if (!reads || !order) {
        bool reads_other = date_read(
            field->text, order == ORDER_MONTH_FIRST ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST, &second);
        if (reads_other && order) {
            return problem_bad_row(
                problem, line,
                "\"%s\" in column \"%.80s\" is no date with its %s first, as the "
                "others are read; mend it, or choose with --dates",
                field->text, field->name, order == ORDER_DAY_FIRST ? "day" : "month");
        }
        if (reads && reads_other && strcmp(spelling->json, second.json) != 0) {
            return problem_fail(problem, line,
                                "\"%s\" in column \"%.80s\" could be %s or %s; say which with "
                                "--dates day-first or --dates month-first",
                                field->text, field->name, spelling->json, second.json);
        }
        if (reads_other) {
            *spelling = second;
            reads = true;
        }
    }
    if (reads) {
        field->kind = FIELD_DATE;
        field->json = spelling->json;
    }
    return READ_OK;
}

/* Text, in a table or in JSON, may be a list of tags or a date. */
static ReadResult type_text(Reader *reader, Field *field, FieldStore *store, Problem *problem) {
    const Column *column = &reader->columns[field->column];
    if (column->role == ROLE_TAGS) {
        coppice_text_cut(&store->list, 0);
        tags_write(field->text, reader->options.tag_separator, &store->list);
        field->kind = FIELD_NESTED;
        field->json = memory_check(store->list.failed ? NULL : store->list.data);
    }
    return column->reads_dates ? read_date(reader, field, &store->spelling, problem) : READ_OK;
}

/* As Unix seconds, 20240131 would be a day in 1970. */
static void read_compact_date(const Column *column, Field *field, Spelling *spelling) {
    Spelling date;
    if (column->role == ROLE_TIME && column->compact_dates == column->numbers.count &&
        date_read_compact(field->text, &date)) {
        *spelling = date;
        field->kind = FIELD_DATE;
        field->json = spelling->json;
    }
}

static ReadResult type_cell(Reader *reader, Field *field, FieldStore *store, Problem *problem) {
    const Column *column = &reader->columns[field->column];
    bool verbatim = column_is_verbatim(column);
    if (is_missing(reader, column, field->text)) {
        field->kind = FIELD_MISSING;
    } else if (!verbatim && (field->json = cell_flag(field->text))) {
        field->kind = FIELD_FLAG;
    } else if (!verbatim && !column->codes.count) {
        ReadResult result = read_number(reader, field, &store->spelling, problem);
        if (column->role == ROLE_CATEGORY && (result != READ_OK || field->spelled)) {
            field->kind = FIELD_TEXT;
            field->json = NULL;
        } else if (result != READ_OK) {
            return result;
        }
        read_compact_date(column, field, &store->spelling);
    }
    return field->kind == FIELD_TEXT ? type_text(reader, field, store, problem) : READ_OK;
}

static bool is_out_of_place(const Column *column, const Field *field) {
    if (field->kind == FIELD_NUMBER) {
        return 10 * column->numbers.count < column->present;
    }
    return field->kind == FIELD_TEXT && column->numbers.count && column_is_numeric(column) &&
           !column_is_verbatim(column) && column->role != ROLE_CATEGORY;
}

/* Some programs leave off a row's empty last cells. A row that lacks a cell in its middle, or was
 * cut off, looks much the same, and would put values in the wrong columns. */
static ReadResult check_short_row(const Reader *reader, const Row *row, Problem *problem) {
    size_t cells = reader->record.count;
    bool alone = reader->short_rows <= 1, doubtful = alone && source_ended_midline(reader->source);
    for (const Field *field = row->fields; field < row->fields + row->count; field++) {
        const Column *column = &reader->columns[field->column];
        doubtful |=
            field->column < cells ? is_out_of_place(column, field) : alone && column->is_target;
    }
    return doubtful ? problem_bad_row(problem, row->line,
                                      "the row has %zu cells, but there are %zu columns", cells,
                                      reader->named_width)
                    : READ_OK;
}

static ReadResult type_cells(Reader *reader, Row *row, Problem *problem) {
    for (size_t i = 0; i < reader->named_width; i++) {
        Field *field = &reader->fields[row->count];
        *field = (Field){.name = record_cell(&reader->names, i),
                         .text = record_cell(&reader->record, i),
                         .kind = FIELD_TEXT,
                         .column = i};
        ReadResult result =
            *field->name ? type_cell(reader, field, &reader->stores[i], problem) : READ_OK;
        if (result != READ_OK) {
            return result;
        }
        row->count += *field->name != '\0';
    }
    return reader->record.count < reader->named_width ? check_short_row(reader, row, problem)
                                                      : READ_OK;
}

static FieldKind json_kind(const Reader *reader, const Field *field, const char *json) {
    static const Column unsurveyed = {.role = ROLE_NONE};
    const Column *column =
        field->column == SIZE_MAX ? &unsurveyed : &reader->columns[field->column];
    switch (*json) {
    case 'n':
        return FIELD_MISSING;
    case 't':
    case 'f':
        return FIELD_FLAG;
    case '{':
    case '[':
        return FIELD_NESTED;
    default:
        return is_missing(reader, column, field->text) ? FIELD_MISSING
               : *json == '"'                          ? FIELD_TEXT
                                                       : FIELD_NUMBER;
    }
}

static ReadResult type_members(Reader *reader, Row *row, Problem *problem) {
    const Record *record = &reader->record;
    row->count = record->count / 3;
    for (size_t i = 0; i < row->count; i++) {
        const char *json = record_cell(record, 3 * i + 1);
        Field *field = &reader->fields[i];
        *field = (Field){.text = *json == 'n' ? "" : record_cell(record, 3 * i + 2),
                         .column = reader_member_column(reader, record_cell(record, 3 * i), i)};
        field->kind = json_kind(reader, field, json);
        field->json = field->kind == FIELD_TEXT || field->kind == FIELD_MISSING ? NULL : json;
    }
    /* A new key may have moved the names, so they are looked up last. */
    ReadResult result = READ_OK;
    for (size_t i = 0; i < row->count && result == READ_OK; i++) {
        Field *field = &reader->fields[i];
        bool listed = field->column != SIZE_MAX;
        field->name =
            listed ? record_cell(&reader->names, field->column) : record_cell(record, 3 * i);
        if (listed && field->kind != FIELD_MISSING) {
            read_compact_date(&reader->columns[field->column], field, &reader->stores[i].spelling);
        }
        if (listed && field->kind == FIELD_TEXT) {
            result = type_text(reader, field, &reader->stores[i], problem);
        }
    }
    return result;
}

static void make_room(Reader *reader, size_t fields) {
    size_t before = reader->field_capacity;
    if (fields > before) {
        reader->field_capacity = fields;
        reader->fields = memory_resize(reader->fields, fields, sizeof(Field));
        reader->stores = memory_resize(reader->stores, fields, sizeof(FieldStore));
        memset(reader->stores + before, 0, (fields - before) * sizeof(FieldStore));
    }
}

ReadResult reader_next(Reader *reader, Row *row, Problem *problem) {
    ReadResult result = reader_next_record(reader, problem);
    if (result != READ_OK) {
        return result;
    }
    bool is_json = reader_is_json(reader);
    make_room(reader, 1 + (is_json ? reader->record.count / 3 : reader->named_width));
    *row = (Row){.fields = reader->fields, .line = reader->record.line};
    return (is_json ? type_members : type_cells)(reader, row, problem);
}

const Field *row_field(const Row *row, const char *name) {
    for (size_t i = row->count; i-- > 0;) {
        if (!strcmp(row->fields[i].name, name)) {
            return &row->fields[i];
        }
    }
    return NULL;
}
