/* One pass over the input, to see what each column holds before any cell is given a meaning. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "reader/layout.h"
#include "reader/state.h"

enum { LEVELS_KEPT = 64 };

static void sight(Sighting *sighting, size_t line, const char *text) {
    if (!sighting->count++) {
        sighting->line = line;
        snprintf(sighting->text, sizeof sighting->text, "%s", text);
    }
}

/* Short words are left alone: grades and chords do differ by a sign or by their case. */
static void survey_word(Column *column, size_t line, const char *text) {
    Record *levels = &column->levels;
    size_t size = strlen(text);
    if (levels->count == LEVELS_KEPT || size < 3 || size >= sizeof column->lookalike.text) {
        return;
    }
    size_t alike = layout_find(levels, text);
    if (alike == SIZE_MAX) {
        record_add(levels, text, size);
    } else if (strcmp(record_cell(levels, alike), text) != 0) {
        column->original = column->lookalike.count ? column->original : alike;
        sight(&column->lookalike, line, text);
    }
}

static void survey_cell(Column *column, size_t line, const char *text) {
    Spelling point, comma;
    column->present++;
    if (cell_is_code(text)) {
        sight(&column->codes, line, text);
        return;
    }
    bool by_point = cell_number(text, '.', &point), by_comma = cell_number(text, ',', &comma);
    if (by_point || by_comma) {
        sight(&column->numbers, line, text);
    } else if (!cell_flag(text)) {
        sight(&column->words, line, text);
        survey_word(column, line, text);
        if (cell_is_near_number(text)) {
            sight(&column->near_numbers, line, text);
        }
    }
    if (by_point != by_comma) {
        sight(by_point ? &column->points : &column->commas, line, text);
    }
}

static void survey_record(Reader *reader) {
    const Record *record = &reader->record;
    if (reader_is_json(reader)) {
        for (size_t i = 0; i < record->count; i += 3) {
            size_t at = reader_member_column(reader, record_cell(record, i), i / 3);
            const char *text = record_cell(record, i + 2);
            if (at != SIZE_MAX && *record_cell(record, i + 1) == '"' &&
                !cell_is_missing(text, reader->options.missing)) {
                survey_word(&reader->columns[at], record->line, text);
            }
        }
        return;
    }
    for (size_t i = 0; i < reader->names.count; i++) {
        if (!cell_is_missing(record_cell(record, i), reader->options.missing)) {
            survey_cell(&reader->columns[i], record->line, record_cell(record, i));
        }
    }
}

/* One mark serves the whole file: the one more cells vouch for. The others are then bad rows. */
static void choose_decimal(Reader *reader) {
    size_t votes[2] = {0, 0}, lines[2] = {0, 0};
    for (size_t i = 0; i < reader->names.count; i++) {
        const Column *column = &reader->columns[i];
        const Sighting *marks[] = {&column->points, &column->commas};
        for (size_t m = 0; m < 2 && column_is_numeric(column) && !column->verbatim; m++) {
            votes[m] += marks[m]->count;
            lines[m] = lines[m] ? lines[m] : marks[m]->line;
        }
    }
    if (!reader->decimal_given && (votes[0] || votes[1])) {
        reader->options.decimal = votes[1] > votes[0] ? ',' : '.';
        reader->decimal_line = lines[votes[1] > votes[0]];
    }
}

/* Whether `line` has no number, yet has the only text in columns that otherwise hold numbers. */
static bool is_units(const Reader *reader, size_t line) {
    bool odd = false;
    for (size_t i = 0; i < reader->names.count; i++) {
        const Column *column = &reader->columns[i];
        if (column->numbers.line == line) {
            return false;
        }
        odd |= column->words.line == line && column->words.count == 1 && column->numbers.count > 2;
    }
    return odd;
}

static bool is_totals(const Record *record) {
    const char *first = record_cell(record, 0);
    return !strcasecmp(first, "total") || !strcasecmp(first, "totals") ||
           !strcasecmp(first, "grand total") || !strcasecmp(first, "sum");
}

/* A column with fractions in it holds measurements, whatever one of its cells looks like. */
static void settle_codes(Column *column) {
    if (column->codes.count && (column->points.count || column->commas.count)) {
        column->codes = (Sighting){0};
    }
}

ReadResult reader_survey(Reader *reader, Problem *problem) {
    size_t first = 0, totals = 0, totals_line = 0;
    ReadResult result;
    while ((result = reader_next_record(reader, problem)) != READ_END) {
        if (result == READ_FAILED) {
            return result;
        }
        if (result == READ_OK) {
            survey_record(reader);
            first = first ? first : reader->record.line;
            totals_line = is_totals(&reader->record) ? reader->record.line : 0;
            totals += totals_line != 0;
        }
    }
    for (size_t i = 0; i < reader->names.count; i++) {
        settle_codes(&reader->columns[i]);
    }
    if (first && !reader_is_json(reader)) {
        choose_decimal(reader);
        reader->units_line = is_units(reader, first) ? first : 0;
        reader->totals_line = totals == 1 && !reader_is_sample(reader) ? totals_line : 0;
    }
    reader_rewind(reader);
    return READ_OK;
}

static bool describe_column(const Reader *reader, size_t index, Problem *note) {
    const Column *column = &reader->columns[index];
    const char *name = record_cell(&reader->names, index);
    const Sighting *words = &column->words, *near = &column->near_numbers;
    if (!(column->present || column->levels.count) || column->verbatim) {
        return false;
    }
    if (!*name) {
        problem_fill(note, 0, "column %zu has no name, and is left out", index + 1);
    } else if (column->codes.count) {
        problem_fill(note, column->codes.line,
                     "\"%s\" looks like a code, so column \"%.80s\" is read as text",
                     column->codes.text, name);
    } else if (column_is_numeric(column) && words->count && words->line != reader->units_line &&
               words->line != reader->totals_line) {
        problem_fill(note, words->line,
                     "column \"%.80s\" holds numbers, but \"%s\" is not one and is read as text "
                     "(%zu such cells); --missing names words that mean no value",
                     name, words->text, words->count);
    } else if (2 * near->count > column->present) {
        problem_fill(note, near->line,
                     "column \"%.80s\" is read as text, since \"%s\" is neither a plain number nor "
                     "a date like 2024-01-31",
                     name, near->text);
    } else if (column->lookalike.count) {
        problem_fill(note, column->lookalike.line,
                     "\"%s\" and \"%s\" in column \"%.80s\" look alike, but count as two values",
                     column->lookalike.text, record_cell(&column->levels, column->original), name);
    } else {
        return false;
    }
    return true;
}

void reader_notes(const Reader *reader, ReaderNote *note, void *context) {
    Problem message;
    if (source_guessed(reader->source)) {
        problem_fill(&message, 0, "not UTF-8, so read as Windows-1252; --encoding names another");
        note(context, &message);
    }
    if (reader->skipped_title) {
        problem_fill(&message, reader->options.header_line,
                     "taken as the header, skipping what is above; --header-line names another");
        note(context, &message);
    }
    if (reader->options.decimal == ',' && !reader->decimal_given) {
        problem_fill(&message, reader->decimal_line, "numbers are read with a decimal comma");
        note(context, &message);
    }
    for (size_t i = 0; i < reader->names.count; i++) {
        if (describe_column(reader, i, &message)) {
            note(context, &message);
        }
    }
}
