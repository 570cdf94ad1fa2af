#include "reader/record.h"

#include <cJSON.h>
#include <csv.h>
#include <stdlib.h>
#include <string.h>

void record_finish(Record *record) {
    coppice_text_finish(&record->store);
    free(record->starts);
    *record = (Record){0};
}

void record_clear(Record *record, size_t line) {
    coppice_text_cut(&record->store, 0);
    record->count = 0;
    record->line = record->last_line = line;
    record->complete = record->quote_fault = false;
}

void record_add_exactly(Record *record, const char *text, size_t size) {
    if (record->count == record->capacity) {
        record->capacity = 2 * record->capacity + 16;
        record->starts = memory_resize(record->starts, record->capacity, sizeof *record->starts);
    }
    record->starts[record->count++] = record->store.size;
    coppice_text_append(&record->store, text, size);
    coppice_text_append(&record->store, "", 1);
    memory_check(record->store.failed ? NULL : record);
}

/* The size of the blank at the start or end of `text`, or 0. Pasted text brings the wide ones. */
static size_t blank_at(const char *text, size_t size, bool at_end) {
    static const char *const blanks[] = {" ",      "\t",     "\n",     "\r",     "\xc2\xa0",
                                         "\u202f", "\u200b", "\u3000", "\ufeff", "\x1a"};
    unsigned char edge = size ? (unsigned char)text[at_end ? size - 1 : 0] : 'x';
    for (size_t i = 0; (edge <= ' ' || edge >= 0x80) && i < sizeof blanks / sizeof *blanks; i++) {
        size_t length = strlen(blanks[i]);
        if (length <= size && !memcmp(at_end ? text + size - length : text, blanks[i], length)) {
            return length;
        }
    }
    return 0;
}

void record_add(Record *record, const char *text, size_t size) {
    for (size_t blank; (blank = blank_at(text, size, false)); size -= blank) {
        text += blank;
    }
    for (size_t blank; (blank = blank_at(text, size, true));) {
        size -= blank;
    }
    record_add_exactly(record, text, size);
}

bool record_has(const Record *record, const char *cell) {
    for (size_t i = 0; i < record->count; i++) {
        if (!strcmp(record_cell(record, i), cell)) {
            return true;
        }
    }
    return false;
}

/* FNV-1a, with the closing zero, so that it matters where one cell ends. */
uint64_t record_hash(uint64_t hash, const char *cell) {
    hash ^= 0xcbf29ce484222325;
    do {
        hash = (hash ^ (unsigned char)*cell) * 0x100000001b3;
    } while (*cell++);
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
}

size_t record_filled(const Record *record) {
    size_t filled = 0;
    for (size_t i = 0; i < record->count; i++) {
        filled += *record_cell(record, i) != '\0';
    }
    return filled;
}

static void on_cell(void *text, size_t size, void *record) {
    record_add(record, text, size);
}

static void on_end(int terminator, void *record) {
    (void)terminator;
    ((Record *)record)->complete = true;
}

static void start_parser(struct csv_parser *parser, char separator, unsigned char strictness) {
    csv_init(parser, strictness | CSV_REPALL_NL);
    csv_set_delim(parser, (unsigned char)separator);
    csv_set_blk_size(parser, 1000);
}

static bool feed(struct csv_parser *parser, const Line *line, Record *record) {
    return csv_parse(parser, line->text, line->size, on_cell, on_end, record) == line->size &&
           csv_parse(parser, "\n", 1, on_cell, on_end, record) == 1;
}

/* Stray quotes, as in `5" pipe`, are forgiven within one line. Across lines they are not, since a
 * quote left open would swallow the rows after it without a word. */
static ReadResult split(Record *record, Source *source, Line line, char separator,
                        Problem *problem) {
    struct csv_parser parser;
    start_parser(&parser, separator, CSV_STRICT);
    record_clear(record, line.number);
    ReadResult result = READ_OK;
    bool sound = feed(&parser, &line, record);
    if (!sound) {
        csv_free(&parser);
        start_parser(&parser, separator, 0);
        record_clear(record, line.number);
        sound = feed(&parser, &line, record) && record->complete;
    }
    for (size_t size = 0; sound && !record->complete; size += line.size + 1) {
        result = source_next(source, &line, problem);
        sound = result == READ_OK && size < SOURCE_LINE_LIMIT && feed(&parser, &line, record);
    }
    csv_free(&parser);
    record->last_line = line.number;
    if (sound || result == READ_FAILED || (result == READ_END && source_is_sample(source))) {
        return result;
    }
    record->quote_fault = true;
    problem_fill(problem, record->line,
                 "a quote is opened and not properly closed; inside quotes, write \" as \"\"");
    return result == READ_OK && line.number == record->line ? READ_BAD_ROW : READ_FAILED;
}

static void split_literally(Record *record, const Line *line, char separator) {
    record_clear(record, line->number);
    for (const char *at = line->text, *end = at; *end; at = end + 1) {
        end = strchrnul(at, separator);
        record_add(record, at, (size_t)(end - at));
    }
}

static const char *skip_blanks(const char *at) {
    return at + strspn(at, " \t");
}

static bool is_fence(const char *line) {
    return !strncmp(line, "```", 3) &&
           !*skip_blanks(line + strspn(line, "`abcdefghijklmnopqrstuvwxyz"));
}

/* Skips blank lines, and the fences around text that was copied from Markdown. */
static ReadResult next_line(Source *source, Line *line, Problem *problem) {
    ReadResult result;
    do {
        result = source_next(source, line, problem);
    } while (result == READ_OK && (!*skip_blanks(line->text) || is_fence(line->text)));
    return result;
}

ReadResult record_read_delimited(Record *record, Source *source, Dialect dialect,
                                 Problem *problem) {
    ReadResult result;
    do {
        Line line;
        result = next_line(source, &line, problem);
        if (result == READ_OK && dialect.literal_quotes) {
            split_literally(record, &line, dialect.separator);
        } else if (result == READ_OK) {
            result = split(record, source, line, dialect.separator, problem);
        }
    } while (result == READ_OK && !record_filled(record));
    return result;
}

/* Each of these returns where it stopped, and leaves `complete` false if that is at a fault. */
static const char *split_value(Record *record, const char *at, const char *limit) {
    if (!strncmp(at, "NaN", 3)) { /* how Python writes a missing number */
        record_add_exactly(record, "null", 4);
        record_add_exactly(record, "", 0);
        record->complete = true;
        return at + 3;
    }
    const char *end = at;
    cJSON *value = cJSON_ParseWithLengthOpts(at, (size_t)(limit - at), &end, false);
    record->complete = value && !(cJSON_IsString(value) && memmem(at, end - at, "\\u0000", 6));
    if (record->complete) {
        const char *string = cJSON_GetStringValue(value);
        record_add_exactly(record, at, (size_t)(end - at));
        record_add(record, string ? string : at, string ? strlen(string) : (size_t)(end - at));
    }
    cJSON_Delete(value);
    return end;
}

static const char *split_member(Record *record, const char *at, const char *limit) {
    const char *end = at;
    cJSON *name = cJSON_ParseWithLengthOpts(at, (size_t)(limit - at), &end, false);
    end = skip_blanks(end);
    record->complete = false;
    if (name && cJSON_IsString(name) && *end == ':') {
        record_add(record, name->valuestring, strlen(name->valuestring));
        end = skip_blanks(split_value(record, skip_blanks(end + 1), limit));
    }
    cJSON_Delete(name);
    return end;
}

bool record_is_remark(const char *line) {
    line = skip_blanks(line);
    return *line == '#' || !strncmp(line, "//", 2) || !strncmp(line, "```", 3);
}

ReadResult record_read_object(Record *record, Source *source, Problem *problem) {
    Line line;
    ReadResult result;
    do {
        result = next_line(source, &line, problem);
    } while (result == READ_OK && record_is_remark(line.text));
    if (result != READ_OK) {
        return result;
    }
    record_clear(record, line.number);
    const char *at = skip_blanks(line.text), *limit = line.text + line.size + 1;
    record->complete = *at == '{';
    if (record->complete && *skip_blanks(at + 1) == '}') {
        at = skip_blanks(at + 1);
    } else if (record->complete) {
        do {
            at = split_member(record, skip_blanks(at + 1), limit);
        } while (record->complete && *at == ',');
    }
    if (record->complete && *at == '}' && !*(at = skip_blanks(at + 1))) {
        return READ_OK;
    }
    if (!strncmp(at + (*at == '-'), "Infinity", 8) || strstr(line.text, "\\u0000")) {
        return problem_bad_row(problem, line.number,
                               "the row holds %s, which cannot be sent; write null or leave it out",
                               strchr("-I", *at) && *at ? "Infinity" : "\\u0000");
    }
    return problem_bad_row(problem, line.number,
                           "the JSON is not valid at byte %td; each line must be one whole object, "
                           "as jq -c writes it",
                           at - line.text + 1);
}
