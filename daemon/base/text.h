/* Small questions about text that users wrote. */
#ifndef COPPICE_BASE_TEXT_H
#define COPPICE_BASE_TEXT_H

#include "base/slice.h"

/* The length of the well-formed UTF-8 sequence that starts at `at` (< end), or 0. */
size_t text_utf8_length(const char *at, const char *end);

/* At most the first `size` bytes, never ending inside a character. */
Slice text_cut(Slice text, size_t size);

/* Finds the valid word nearest to a mistyped one: zero it, set `typed`, and offer each. */
typedef struct {
    Slice typed;
    const char *nearest;
    size_t distance;
} Suggestion;

void text_offer(Suggestion *suggestion, const char *word);

/* The position of `word` in a NULL-terminated list, or -1. */
int text_find(const char *const *words, Slice word);

/* The entry of a NULL-terminated list that is nearest to `typed`. */
const char *text_nearest(const char *const *words, Slice typed);

/* Writes a NULL-terminated list as "a, b, c", cut to fit. */
void text_join(const char *const *words, char *out, size_t size);

#endif
