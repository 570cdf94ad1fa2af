#include "reader/layout.h"

#include <locale.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "reader/cell.h"

enum { SAMPLE_RECORDS = 200, HEADER_DEPTH = 100 };

static wint_t next_wide_letter(const char **at) {
    static locale_t utf8;
    utf8 = utf8 ? utf8 : newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    wchar_t wide = (unsigned char)**at;
    size_t size = mbrtowc(&wide, *at, strnlen(*at, 4), &(mbstate_t){0});
    *at += size > 4 ? 1 : size;
    wint_t lower = towlower((wint_t)wide);
    uselocale(before);
    return lower;
}

/* The next character that matters, in lower case, or 0. */
static wint_t next_letter(const char **at) {
    while (**at == ' ' || **at == '_' || **at == '-' || (**at == '.' && !(*at)[1])) {
        ++*at;
    }
    unsigned char byte = (unsigned char)**at;
    if (byte >= 0x80) {
        return next_wide_letter(at);
    }
    *at += byte != 0;
    return byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte;
}

static bool same_name(const char *a, const char *b) {
    wint_t left, right;
    size_t letters = 0;
    while ((left = next_letter(&a)) == (right = next_letter(&b)) && left) {
        letters++;
    }
    return letters && left == right;
}

size_t layout_find(const Record *names, const char *name) {
    for (size_t i = 0; i < names->count; i++) {
        if (!strcmp(record_cell(names, i), name)) {
            return i;
        }
    }
    size_t found = SIZE_MAX, matches = 0;
    for (size_t i = 0; i < names->count; i++) {
        if (same_name(record_cell(names, i), name)) {
            found = i;
            matches++;
        }
    }
    return matches == 1 ? found : SIZE_MAX;
}

static bool next_record(Record *record, Source *source, char separator) {
    Problem ignored;
    ReadResult result;
    while ((result = record_read_delimited(record, source, separator, &ignored)) == READ_BAD_ROW) {
    }
    return result == READ_OK;
}

/* The commonest number of cells above one, and how many records have it. */
static size_t usual_width(Source *source, char separator, size_t *votes) {
    size_t widths[SAMPLE_RECORDS], count = 0, usual = 1;
    Record record = {0};
    source_rewind(source);
    while (count < SAMPLE_RECORDS && next_record(&record, source, separator)) {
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

/* The header of "a;b" over "1,5;2" has no comma, so semicolons get one vote more. In a tie, the
 * mark that is rarer in text wins. */
char layout_separator(Source *source) {
    Line line;
    Problem ignored;
    source_rewind(source);
    if (source_next(source, &line, &ignored) == READ_OK && line.size == 5 &&
        !strncasecmp(line.text, "sep=", 4)) {
        return line.text[4];
    }
    char best = ',';
    size_t most = 0;
    for (const char *separator = "\t;,|"; *separator; separator++) {
        size_t votes;
        usual_width(source, *separator, &votes);
        if (votes > most) {
            most = votes;
            best = *separator;
        }
    }
    return best;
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
        found += layout_find(record, record_cell(expected, i)) != SIZE_MAX;
    }
    return found;
}

size_t layout_header(Source *source, char separator, const Record *expected, bool *skipped) {
    size_t votes, width = usual_width(source, separator, &votes);
    size_t best = 0, best_score = 0, full_rows = 0;
    Record record = {0};
    source_rewind(source);
    for (size_t i = 0; i < HEADER_DEPTH && next_record(&record, source, separator); i++) {
        size_t filled = record_filled(&record);
        bool is_title = (filled == 1 && width > 1) || !strcasecmp(record_cell(&record, 0), "sep=");
        bool is_full = !is_title && record.count + 1 >= width && 2 * filled >= width;
        size_t score = is_title ? 1 : 2 + is_full + 2 * count_expected(&record, expected);
        /* Past the first rows of data, a cell that happens to equal a name means nothing. */
        full_rows += is_full;
        if (full_rows > 3 || (full_rows > 1 && score <= 5 && count_numbers(&record))) {
            break;
        }
        if (score > best_score) {
            best_score = score;
            best = record.line;
            *skipped = i > 0;
        }
    }
    record_finish(&record);
    return best;
}
