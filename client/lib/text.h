/* A growable string, and JSON written into it. Private names carry the prefix too, because a static
 * library cannot hide them. */
#ifndef COPPICE_LIB_TEXT_H
#define COPPICE_LIB_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* A zeroed Text is ready. A failed append sets `failed`, so a writer checks once, at its end. */
typedef struct {
    char *data; /* zero-terminated once anything has been added */
    size_t size, capacity;
    bool failed;
} Text;

enum { NUMBER_SIZE = 40 };

void coppice_text_finish(Text *text);

/* Keeps the first `size` bytes. Cutting to nothing also forgets a failure. */
void coppice_text_cut(Text *text, size_t size);
void coppice_text_append(Text *text, const void *bytes, size_t size);
void coppice_text_add(Text *text, const char *string);
__attribute__((format(printf, 2, 3))) void coppice_text_printf(Text *text, const char *format, ...);

/* Adds `string` as a JSON string. */
void coppice_text_quote(Text *text, const char *string);

/* Adds `string` as one part of a URL. */
void coppice_text_escape(Text *text, const char *string);

/* Spells a finite number as JSON does, in any locale, with enough digits to be read back exactly.
 */
const char *coppice_text_number(double value, char spelling[NUMBER_SIZE]);

static inline const char *text_string(const Text *text) {
    return text->data ? text->data : "";
}

#endif
