/* Passes over the input, to see what each column holds before any cell is given a meaning. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader/frame.h"
#include "reader/state.h"

static void survey_members(Reader *reader) {
    const Record *record = &reader->record;
    for (size_t i = 0; i < record->count; i += 3) {
        size_t at = reader_member_column(reader, record_cell(record, i), i / 3);
        const char *json = record_cell(record, i + 1);
        const char *text = *json == 'n' ? "" : record_cell(record, i + 2);
        if (at != SIZE_MAX && (*json == '{' || *json == '[')) {
            reader->columns[at].present++;
        } else if (at != SIZE_MAX) {
            (cell_is_missing(text, reader->options.missing) ? column_see_missing : column_see_json)(
                &reader->columns[at], record->line, text);
        }
    }
}

static ReadResult survey_objects(Reader *reader, Problem *problem) {
    size_t count = 0;
    Problem frame = {0};
    ReadResult result;
    while ((result = reader_next_record(reader, problem)) != READ_END && result != READ_FAILED) {
        if (result == READ_OK) {
            survey_members(reader);
        }
        if (!count++ && result == READ_OK) {
            frame_check(&reader->record, &reader->options, &frame);
        }
    }
    if (result == READ_END && count == 1 && frame.line && !reader_is_sample(reader)) {
        *problem = frame;
        return READ_FAILED;
    }
    return result;
}

static void survey_cells(Reader *reader, double *values) {
    const Record *record = &reader->record;
    for (size_t i = 0; i < reader->names.count; i++) {
        const char *text = record_cell(record, i);
        values[i] = NAN;
        if (cell_is_missing(text, reader->options.missing)) {
            column_see_missing(&reader->columns[i], record->line, text);
        } else {
            values[i] = column_see_cell(&reader->columns[i], record->line, text);
        }
    }
    if (record->count < reader->named_width && !reader->short_rows++) {
        reader->first_short_line = record->line;
    }
}

/* A writer of tab-separated text seldom quotes, so there a quote may be only a character. */
static bool gives_up_quotes(Reader *reader) {
    Dialect *dialect = &reader->options.dialect;
    bool gives_up =
        reader->record.quote_fault && dialect->separator == '\t' && !dialect->literal_quotes;
    dialect->literal_quotes |= gives_up;
    reader->quotes_given_up |= gives_up;
    return gives_up;
}

/* Gives READ_END, READ_FAILED, or READ_OK if it must begin again. `search` may be NULL. */
static ReadResult pass_over_rows(Reader *reader, AsideSearch *search, Problem *problem) {
    double *values = memory_resize(NULL, reader->names.count, sizeof *values);
    reader_rewind(reader);
    reader->short_rows = 0;
    for (size_t i = 0; i < reader->names.count; i++) {
        column_clear(&reader->columns[i]);
    }
    ReadResult result;
    while ((result = reader_next_record(reader, problem)) != READ_END) {
        if (result != READ_OK && gives_up_quotes(reader)) {
            result = READ_OK;
            break;
        }
        if (result == READ_FAILED) {
            break;
        }
        if (result == READ_OK) {
            survey_cells(reader, values);
        }
        if (search) {
            asides_see(search, &reader->record, result == READ_OK ? values : NULL);
        }
    }
    free(values);
    return result;
}

static ReadResult survey_table(Reader *reader, Problem *problem) {
    ReadResult result;
    Asides asides = {0};
    do {
        asides_finish(&asides);
        AsideSearch *search =
            asides_search(reader->columns, reader->names.count, reader->options.targets->count);
        result = pass_over_rows(reader, search, problem);
        asides = asides_conclude(search, !reader_is_sample(reader));
    } while (result == READ_OK);
    reader->asides = asides;
    /* The columns are judged anew, by their examples alone. */
    return result == READ_END && asides_any(&asides) ? pass_over_rows(reader, NULL, problem)
                                                     : result;
}

/* One mark serves the whole file: the one more cells vouch for. The others are then bad rows. */
static void choose_decimal(Reader *reader) {
    size_t votes[2] = {0, 0}, lines[2] = {0, 0};
    for (size_t i = 0; i < reader->names.count; i++) {
        const Column *column = &reader->columns[i];
        const Sighting *marks[] = {&column->points, &column->commas};
        for (size_t m = 0; m < 2 && column_is_numeric(column) && !column_is_verbatim(column); m++) {
            votes[m] += marks[m]->count;
            lines[m] = lines[m] ? lines[m] : marks[m]->line;
        }
    }
    if (!reader->decimal_given && (votes[0] || votes[1])) {
        reader->options.decimal = votes[1] > votes[0] ? ',' : '.';
        reader->decimal_line = lines[votes[1] > votes[0]];
    }
}

/* NA is Namibia where the file shows that it leaves a missing value empty. */
static void choose_missing(Reader *reader) {
    bool some_empty = false, na_elsewhere = false;
    for (size_t i = 0; i < reader->names.count; i++) {
        const Column *column = &reader->columns[i];
        some_empty |= column->empty && *record_cell(&reader->names, i);
        if (!column->prose && !column_is_of_pairs(column)) {
            na_elsewhere |= column->na.count;
            if (!*reader->missing_word) {
                snprintf(reader->missing_word, sizeof reader->missing_word, "%s",
                         column->missing.text);
            }
        }
    }
    for (size_t i = 0; i < reader->names.count && !reader->options.missing; i++) {
        Column *column = &reader->columns[i];
        column->na_is_level =
            record_has(reader->options.knows_na, record_cell(&reader->names, i)) ||
            (column_is_of_pairs(column) && (column->empty || (some_empty && !na_elsewhere)));
    }
}

static DateOrder order_shown(size_t day_first, size_t month_first) {
    return !day_first == !month_first ? ORDER_UNKNOWN
           : day_first                ? ORDER_DAY_FIRST
                                      : ORDER_MONTH_FIRST;
}

/* A column that does not show its order takes that of the file's other dates. */
static void choose_dates(Reader *reader) {
    size_t day_first = 0, month_first = 0;
    for (size_t i = 0; i < reader->names.count; i++) {
        const Column *column = &reader->columns[i];
        day_first += column_is_of_dates(column) ? column->day_first.count : 0;
        month_first += column_is_of_dates(column) ? column->month_first.count : 0;
    }
    DateOrder given = reader->options.dates;
    for (size_t i = 0; i < reader->names.count; i++) {
        Column *column = &reader->columns[i];
        DateOrder own = order_shown(column->day_first.count, column->month_first.count);
        column->order = given ? given : own ? own : order_shown(day_first, month_first);
        bool settled = column->order || !(column->either_order.count || column->day_first.count);
        bool open = column->role == ROLE_NONE || (column->role == ROLE_WORDED && given);
        column->reads_dates = column->role == ROLE_TIME ||
                              (open && settled && !column->is_target && column_is_of_dates(column));
    }
}

ReadResult reader_survey(Reader *reader, Problem *problem) {
    if ((reader_is_json(reader) ? survey_objects : survey_table)(reader, problem) == READ_FAILED) {
        return READ_FAILED;
    }
    for (size_t i = 0; i < reader->names.count; i++) {
        column_settle(&reader->columns[i]);
    }
    choose_decimal(reader);
    choose_missing(reader);
    choose_dates(reader);
    reader_rewind(reader);
    return READ_OK;
}
