#include "reader/layout.h"

#include <stdint.h>
#include <string.h>

#include "reader/cell.h"
#include "reader/name.h"

enum { SAMPLE_RECORDS = 200, HEADER_DEPTH = 100 };

static bool next_record(Record *record, Source *source, Dialect dialect) {
    Problem ignored;
    ReadResult result;
    while ((result = record_read_delimited(record, source, dialect, &ignored)) == READ_BAD_ROW) {
    }
    return result == READ_OK;
}

/* The commonest number of cells above one, and how many records have it. */
static size_t usual_width(Source *source, Dialect dialect, size_t *votes) {
    size_t widths[SAMPLE_RECORDS], count = 0, usual = 1;
    Record record = {0};
    source_rewind(source);
    while (count < SAMPLE_RECORDS && next_record(&record, source, dialect)) {
        widths[count++] = record.count;
    }
    record_finish(&record);
    *votes = 0;
    for (size_t i = 0; i < count; i++) {
        size_t same = 0;
        for (size_t j = 0; j < count; j++) {
            same += widths[j] == widths[i];
        }
        if (widths[i] > 1 && (same > *votes || (same == *votes && widths[i] > usual))) {
            *votes = same;
            usual = widths[i];
        }
    }
    return usual;
}

/* Spaces part words too, so they count only between quoted names, as R writes them. */
static bool is_spaced_header(const char *line) {
    for (size_t names = 1; *line == '"' && (line = strchr(line + 1, '"')); names++, line += 2) {
        if (line[1] != ' ') {
            return !line[1] && names > 1;
        }
    }
    return false;
}

/* The header of "a;b" over "1,5;2" has no comma, so semicolons get one vote more. In a tie, the
 * mark that is rarer in text wins. */
char layout_separator(Source *source) {
    Line line;
    Problem ignored;
    source_rewind(source);
    if (source_next(source, &line, &ignored) == READ_OK) {
        if (line.size == 5 && !strncasecmp(line.text, "sep=", 4)) {
            return line.text[4];
        }
        if (is_spaced_header(line.text)) {
            return ' ';
        }
    }
    char best = ',';
    size_t most = 0;
    for (const char *separator = "\t;,|"; *separator; separator++) {
        size_t votes;
        /* Among tabs, a quote may never be closed. */
        usual_width(source, (Dialect){*separator, false}, &votes);
        if (*separator == '\t') {
            size_t literal_votes;
            usual_width(source, (Dialect){'\t', true}, &literal_votes);
            votes = literal_votes > votes ? literal_votes : votes;
        }
        if (votes > most) {
            most = votes;
            best = *separator;
        }
    }
    return best;
}

bool layout_is_one_column(Source *source, Dialect dialect, const Record *names) {
    Record record = {0};
    source_rewind(source);
    bool alone = next_record(&record, source, dialect) && record.count == 1 &&
                 name_find(names, record_cell(&record, 0)) != SIZE_MAX;
    /* The name might be a title too, over a header that has it again. */
    if (alone && next_record(&record, source, dialect)) {
        for (size_t i = 0; i < record.count; i++) {
            alone &= name_find(names, record_cell(&record, i)) == SIZE_MAX;
        }
    }
    record_finish(&record);
    return alone;
}

static size_t count_numbers(const Record *record) {
    size_t numbers = 0;
    for (size_t i = 0; i < record->count; i++) {
        Spelling spelling;
        const char *cell = record_cell(record, i);
        numbers += cell_number(cell, '.', &spelling) || cell_number(cell, ',', &spelling);
    }
    return numbers;
}

/* A few of the expected names are enough to tell the header from a title. */
static size_t count_expected(const Record *record, const Record *expected) {
    size_t found = 0;
    for (size_t i = 0; i < expected->count && i < HEADER_DEPTH; i++) {
        found += name_find(record, record_cell(expected, i)) != SIZE_MAX;
    }
    return found;
}

size_t layout_header(Source *source, Dialect dialect, const Record *expected, bool *skipped) {
    size_t votes, width = usual_width(source, dialect, &votes);
    size_t best = 0, best_score = 0, full_rows = 0, most_filled = 0, last_line = 0;
    bool in_data = false;
    Record record = {0};
    source_rewind(source);
    for (size_t i = 0; i < HEADER_DEPTH && next_record(&record, source, dialect); i++) {
        size_t filled = record_filled(&record), named = count_expected(&record, expected);
        bool is_title = (filled == 1 && width > 1) || !strcasecmp(record_cell(&record, 0), "sep=");
        bool is_full = !is_title && record.count + 1 >= width && 2 * filled >= width;
        size_t score = is_title ? 1 : 2 + is_full + 2 * named;
        /* Past the first rows of data, a cell that happens to equal a name means nothing, unless a
         * new table begins there, as it does below the details of an account. */
        full_rows += is_full;
        in_data |= full_rows > 3 || (full_rows > 1 && score <= 5 && count_numbers(&record));
        bool begins_table = named && !count_numbers(&record) &&
                            (filled > most_filled || record.line > last_line + 1);
        if (score > best_score && (!in_data || begins_table)) {
            best_score = score;
            best = record.line;
            *skipped = i > 0;
        }
        most_filled = filled > most_filled ? filled : most_filled;
        last_line = record.last_line;
    }
    record_finish(&record);
    return best;
}

/* Row names never repeat, and a last cell that is always empty is only a closing separator. */
bool layout_has_row_names(Source *source, Dialect dialect, const Record *header) {
    Record record = {0}, names = {0};
    bool fits = true, last_filled = false;
    while (fits && names.count < SAMPLE_RECORDS && next_record(&record, source, dialect)) {
        const char *name = record_cell(&record, 0);
        bool is_name = cell_has_letter(name) || (*name && !name[strspn(name, "0123456789-")]);
        fits = record.count == header->count + 1 && is_name && !record_has(&names, name);
        last_filled |= *record_cell(&record, header->count) != '\0';
        record_add(&names, name, strlen(name));
    }
    fits = fits && last_filled && names.count >= 2;
    record_finish(&record);
    record_finish(&names);
    return fits;
}
