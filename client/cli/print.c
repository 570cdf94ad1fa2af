#include "cli/print.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#include "lib/internal.h"

enum { BAR_WIDTH = 30, LIST_LIMIT = 12, WORD_LIMIT = 64, WRAP_WIDTH = 76 };

/* The process has one terminal, and this is its state. */
static struct {
    bool quiet, drawn;
    double began, redrawn;
} terminal;

double print_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void add_visibly(Text *out, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool c1 = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        /* These would have the terminal show the rest of the line backwards. */
        unsigned wide = at[0] == 0xe2 && (at[1] & 0xfe) == 0x80 && (at[2] & 0xc0) == 0x80
                            ? 0x2000 | (at[1] & 1U) << 6 | (at[2] & 0x3fU)
                            : 0;
        if ((wide >= 0x202a && wide <= 0x202e) || (wide >= 0x2066 && wide <= 0x2069)) {
            at += 2;
            coppice_text_printf(out, "\\u%04x", wide);
        } else if (*at < ' ' || *at == 0x7f || c1) {
            at += c1;
            coppice_text_printf(out, "\\x%02x", *at);
        } else {
            coppice_text_append(out, at, 1);
        }
    }
}

__attribute__((format(printf, 3, 0))) static void say(FILE *out, const char *prefix,
                                                      const char *format, va_list values) {
    char message[2048];
    Text line = {0};
    vsnprintf(message, sizeof message, format, values);
    add_visibly(&line, message);
    print_progress_end();
    fflush(stdout);
    fprintf(out, "%s%s\n", prefix, text_string(&line));
    coppice_text_finish(&line);
}

#define SAY(out, prefix)                                                                           \
    va_list values;                                                                                \
    va_start(values, format);                                                                      \
    say(out, prefix, format, values);                                                              \
    va_end(values)

void print_error(const char *format, ...) {
    SAY(stderr, "coppice: ");
}

void print_note(const char *format, ...) {
    if (!terminal.quiet) {
        SAY(stderr, "");
    }
}

void print_line(const char *format, ...) {
    SAY(stdout, "");
}

void print_set_quiet(void) {
    terminal.quiet = true;
}

void print_progress(size_t done, size_t total) {
    double now = print_clock();
    terminal.began = terminal.began > 0 ? terminal.began : now;
    if (terminal.quiet || now < terminal.redrawn + 0.1 || !isatty(STDERR_FILENO)) {
        return;
    }
    terminal.redrawn = now;
    terminal.drawn = true;
    char bar[BAR_WIDTH + 16] = "";
    if (total) {
        double share = fmin((double)done / (double)total, 1);
        snprintf(bar, sizeof bar, "[%-*.*s] %3d%%  ", BAR_WIDTH, (int)(share * BAR_WIDTH),
                 "##############################", (int)(share * 100));
    }
    fprintf(stderr, "\r%s%zu rows, %.0f a second\033[K", bar, done,
            (double)done / fmax(now - terminal.began, 0.1));
}

void print_progress_end(void) {
    if (terminal.drawn) {
        fputs("\r\033[K", stderr);
        terminal.drawn = false;
    }
}

static void add_number(Text *out, const char *name, double value) {
    time_t seconds = value > 1e9 && value < 1e11 ? (time_t)value : 0;
    char date[32];
    if (seconds && name && (!strcmp(name, "time") || !strcmp(name, "due"))) {
        strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S", localtime_r(&seconds, &(struct tm){0}));
        coppice_text_add(out, date);
    } else if (fabs(value) < 1e16 && (value == floor(value) || fabs(value) >= 1e4)) {
        coppice_text_printf(out, "%.0f", value);
    } else {
        coppice_text_printf(out, "%.4g", value);
    }
}

static void add_value(Text *out, const cJSON *value) {
    if (cJSON_IsNumber(value)) {
        add_number(out, value->string, value->valuedouble);
    } else if (cJSON_IsString(value)) {
        add_visibly(out, value->valuestring);
    } else if (cJSON_IsBool(value)) {
        coppice_text_add(out, cJSON_IsTrue(value) ? "true" : "false");
    } else if (!value || !value->child) {
        coppice_text_add(out, "-");
    } else {
        size_t shown = 0;
        const cJSON *item = value->child;
        for (; item && shown < LIST_LIMIT; item = item->next) {
            coppice_text_add(out, shown++ ? (cJSON_IsArray(value) ? ", " : " ") : "");
            add_visibly(out, item->string ? item->string : "");
            coppice_text_add(out, item->string ? "=" : "");
            add_value(out, item);
        }
        if (item) {
            coppice_text_printf(out, " and %d more", cJSON_GetArraySize(value) - LIST_LIMIT);
        }
    }
}

static int width_of(const char *text) {
    int width = 0;
    for (mbstate_t state = {0}; *text;) {
        wchar_t wide;
        size_t size = mbrtowc(&wide, text, strnlen(text, 4), &state);
        width += size > 4 ? ((*text & 0xc0) != 0x80) : abs(wcwidth(wide));
        text += size > 4 ? 1 : size;
    }
    return width;
}

/* Adds each leaf of `object` to `flat`, as its dotted name and its text. */
static void flatten(const cJSON *object, Text *path, Record *flat) {
    size_t prefix = path->size;
    Text text = {0};
    for (const cJSON *field = object ? object->child : NULL; field; field = field->next) {
        coppice_text_add(path, prefix ? "." : "");
        add_visibly(path, field->string ? field->string : "");
        if (cJSON_IsObject(field) && field->child) {
            flatten(field, path, flat);
        } else {
            coppice_text_cut(&text, 0);
            add_value(&text, field);
            record_add(flat, text_string(path), path->size);
            record_add(flat, text_string(&text), text.size);
        }
        coppice_text_cut(path, prefix);
    }
    coppice_text_finish(&text);
}

static void flatten_into(Record *flat, const cJSON *object) {
    Text path = {0};
    record_clear(flat, 0);
    flatten(object, &path, flat);
    coppice_text_finish(&path);
}

static const char *value_named(const Record *flat, const char *name) {
    for (size_t i = 0; i < flat->count; i += 2) {
        if (!strcmp(record_cell(flat, i), name)) {
            return record_cell(flat, i + 1);
        }
    }
    return "-";
}

static bool is_figure(const char *cell) {
    return !cell[strspn(cell, "0123456789.-+e")];
}

/* Columns of figures below their first `headings` rows are set to the right. */
static void print_grid(const Record *cells, size_t columns, size_t headings) {
    int *widths = memory_check(calloc(columns + 1, sizeof *widths));
    bool *left = memory_check(calloc(columns + 1, sizeof *left));
    for (size_t i = 0; columns && i < cells->count; i++) {
        const char *cell = record_cell(cells, i);
        int width = width_of(cell);
        widths[i % columns] = width > widths[i % columns] ? width : widths[i % columns];
        left[i % columns] |= !headings || (i / columns >= headings && !is_figure(cell));
    }
    print_progress_end();
    for (size_t i = 0; columns && i < cells->count; i++) {
        size_t column = i % columns;
        bool last = column + 1 == columns;
        const char *cell = record_cell(cells, i);
        int room = widths[column] - width_of(cell);
        printf("%*s%s%*s%s", left[column] ? 0 : room, "", cell, left[column] && !last ? room : 0,
               "", last ? "\n" : "  ");
    }
    free(widths);
    free(left);
}

void print_table(const cJSON *rows) {
    Record cells = {0}, names = {0}, flat = {0};
    const cJSON *first = rows ? rows->child : NULL;
    for (const cJSON *row = first; row; row = row->next) {
        flatten_into(&flat, row);
        for (size_t i = 0; i < flat.count; i += 2) {
            if (!record_has(&names, record_cell(&flat, i))) {
                record_add(&names, record_cell(&flat, i), strlen(record_cell(&flat, i)));
            }
        }
    }
    for (size_t i = 0; i < names.count; i++) {
        record_add(&cells, record_cell(&names, i), strlen(record_cell(&names, i)));
    }
    for (const cJSON *row = first; row; row = row->next) {
        flatten_into(&flat, row);
        for (size_t i = 0; i < names.count; i++) {
            const char *cell = value_named(&flat, record_cell(&names, i));
            record_add(&cells, cell, strlen(cell));
        }
    }
    if (first) {
        print_grid(&cells, names.count, 1);
    } else {
        print_note("None yet.");
    }
    record_finish(&cells);
    record_finish(&names);
    record_finish(&flat);
}

void print_fields(const cJSON *object) {
    Record flat = {0};
    flatten_into(&flat, object);
    print_grid(&flat, 2, 0);
    record_finish(&flat);
}

static void split_words(Record *words, const char *text) {
    for (; *text; text += *text == ' ') {
        record_add(words, text, strcspn(text, " "));
        text += strcspn(text, " ");
    }
}

static void print_wrapped(const char *text) {
    while (*text) {
        size_t size = strlen(text);
        const char *gap = size > WRAP_WIDTH ? memrchr(text, ' ', WRAP_WIDTH + 1) : NULL;
        size = gap ? (size_t)(gap - text) : size;
        print_line("    %.*s", (int)size, text);
        text += size + (gap != NULL);
    }
}

void print_entry(const cJSON *object, const char *fields) {
    Record names = {0};
    Text facts = {0};
    split_words(&names, fields);
    for (size_t i = 0; i < names.count; i++) {
        const cJSON *value = cJSON_GetObjectItemCaseSensitive(object, record_cell(&names, i));
        if (value && !cJSON_IsFalse(value) && !cJSON_IsNull(value)) {
            coppice_text_printf(&facts, "%s%s", facts.size ? "; " : "", value->string);
            if (!cJSON_IsTrue(value)) {
                coppice_text_add(&facts, ": ");
                add_value(&facts, value);
            }
        }
    }
    const char *name = coppice_json_text(coppice_json_at(object, "/name"));
    const char *description = coppice_json_text(coppice_json_at(object, "/description"));
    print_line("%s", name ? name : "");
    print_wrapped(description ? description : "");
    print_wrapped(text_string(&facts));
    record_finish(&names);
    coppice_text_finish(&facts);
}

/* cJSON's printer rounds some doubles, so they are spelled here and passed through as raw text. */
static void spell_numbers(cJSON *value) {
    if (cJSON_IsNumber(value) && coppice_json_text(value)) {
        value->type = cJSON_Raw;
    }
    for (cJSON *child = value->child; child; child = child->next) {
        spell_numbers(child);
    }
}

void print_json(cJSON *value) {
    spell_numbers(value);
    char *json = memory_check(cJSON_PrintUnformatted(value));
    print_progress_end();
    puts(json);
    cJSON_free(json);
}

static size_t edit_distance(const char *a, const char *b) {
    size_t row[WORD_LIMIT + 1], size = strnlen(b, WORD_LIMIT);
    for (size_t j = 0; j <= size; j++) {
        row[j] = j;
    }
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= size; j++) {
            size_t swap =
                diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            size_t gap = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = swap < gap ? swap : gap;
        }
    }
    return row[size];
}

const char *print_nearest(const Record *words, const char *typed) {
    const char *nearest = NULL;
    size_t least = strlen(typed) < 4 ? 2 : 3;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = record_cell(words, i);
        size_t distance = edit_distance(word, typed);
        if (*word && distance < least) {
            least = distance;
            nearest = word;
        }
    }
    return nearest;
}
