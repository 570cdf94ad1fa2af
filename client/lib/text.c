#include "lib/text.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void coppice_text_finish(Text *text) {
    free(text->data);
    *text = (Text){0};
}

void coppice_text_cut(Text *text, size_t size) {
    if (size < text->size) {
        text->size = size;
        text->data[size] = '\0';
    }
    text->failed = text->failed && size;
}

void coppice_text_append(Text *text, const void *bytes, size_t size) {
    if (size >= text->capacity - text->size) {
        size_t capacity = 2 * text->size + size + 64;
        char *data = size < SIZE_MAX / 4 ? realloc(text->data, capacity) : NULL;
        if (!data) {
            text->failed = true;
            return;
        }
        text->data = data;
        text->capacity = capacity;
    }
    if (size) {
        memcpy(text->data + text->size, bytes, size);
    }
    text->size += size;
    text->data[text->size] = '\0';
}

void coppice_text_add(Text *text, const char *string) {
    coppice_text_append(text, string, strlen(string));
}

void coppice_text_printf(Text *text, const char *format, ...) {
    char *printed;
    va_list values;
    va_start(values, format);
    if (vasprintf(&printed, format, values) < 0) {
        text->failed = true;
    } else {
        coppice_text_add(text, printed);
        free(printed);
    }
    va_end(values);
}

void coppice_text_quote(Text *text, const char *string) {
    coppice_text_append(text, "\"", 1);
    while (*string) {
        size_t plain = 0;
        while ((unsigned char)string[plain] >= ' ' && string[plain] != '"' &&
               string[plain] != '\\') {
            plain++;
        }
        coppice_text_append(text, string, plain);
        string += plain;
        if (*string) {
            coppice_text_printf(text, *string < ' ' ? "\\u%04x" : "\\%c", *string);
            string++;
        }
    }
    coppice_text_append(text, "\"", 1);
}

const char *coppice_text_number(double value, char spelling[NUMBER_SIZE]) {
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(spelling, NUMBER_SIZE, "%.*g", digits, value);
        if (digits < 17 && strtod(spelling, NULL) == value) {
            break;
        }
    }
    /* The program's locale chose the decimal mark, which may be several bytes long. */
    char *mark = spelling + strspn(spelling, "-0123456789");
    if (*mark && *mark != 'e') {
        const char *fraction = mark + strcspn(mark, "0123456789");
        memmove(mark + 1, fraction, strlen(fraction) + 1);
        *mark = '.';
    }
    return spelling;
}

/* Even a dot is encoded, since ".." would change the route. */
void coppice_text_escape(Text *text, const char *string) {
    for (; *string; string++) {
        coppice_text_printf(text, "%%%02X", (unsigned char)*string);
    }
}
