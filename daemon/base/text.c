#include "base/text.h"

#include <stdio.h>

size_t text_utf8_length(const char *at, const char *end) {
    const unsigned char *bytes = (const unsigned char *)at;
    if (bytes[0] < 0x80) {
        return 1;
    }
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || (size_t)(end - at) < length) {
        return 0;
    }
    /* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
    unsigned low = bytes[0] == 0xe0 ? 0xa0 : bytes[0] == 0xf0 ? 0x90 : 0x80;
    unsigned high = bytes[0] == 0xed ? 0x9f : bytes[0] == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++, low = 0x80, high = 0xbf) {
        if (bytes[i] < low || bytes[i] > high) {
            return 0;
        }
    }
    return length;
}

enum { COMPARED = 48 };

/* Levenshtein distance between the starts of two words, ignoring letter case. */
static size_t edit_distance(Slice a, Slice b) {
    size_t row[COMPARED + 1], width = b.size < COMPARED ? b.size : COMPARED;
    for (size_t j = 0; j <= width; j++) {
        row[j] = j;
    }
    for (size_t i = 0; i < a.size && i < COMPARED; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            size_t swapped = diagonal + ((a.data[i] | 0x20) != (b.data[j - 1] | 0x20));
            size_t moved = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = swapped < moved ? swapped : moved;
        }
    }
    return row[width];
}

void text_offer(Suggestion *suggestion, const char *word) {
    size_t distance = edit_distance(suggestion->typed, slice_of(word));
    if (!suggestion->nearest || distance < suggestion->distance) {
        suggestion->nearest = word;
        suggestion->distance = distance;
    }
}

int text_find(const char *const *words, Slice word) {
    for (int i = 0; words[i]; i++) {
        if (slice_is(word, words[i])) {
            return i;
        }
    }
    return -1;
}

const char *text_nearest(const char *const *words, Slice typed) {
    Suggestion suggestion = {.typed = typed};
    for (; *words; words++) {
        text_offer(&suggestion, *words);
    }
    return suggestion.nearest;
}

void text_join(const char *const *words, char *out, size_t size) {
    out[0] = '\0';
    for (size_t i = 0, used = 0; words[i] && used < size; i++) {
        used += (size_t)snprintf(out + used, size - used, "%s%s", i ? ", " : "", words[i]);
    }
}

Slice text_cut(Slice text, size_t size) {
    if (size >= text.size) {
        return text;
    }
    while (size && (text.data[size] & 0xc0) == 0x80) {
        size--;
    }
    return (Slice){text.data, size};
}
