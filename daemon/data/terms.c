#include "data/terms.h"

#include <stdlib.h>

#include "base/text.h"

const char *const term_kind_names[] = {"level", "code", "month",     "tag",
                                       "key",   "word", "word_pair", "characters"};

void terms_reset(TermList *list) {
    list->count = list->spelled = 0;
    list->failed = false;
}

void terms_spell(TermList *list, Slice text) {
    list->failed |= !HEAP_RESERVE(list->heap, list->spellings, list->spelled + text.size);
    if (!list->failed && text.size) {
        memcpy(list->spellings + list->spelled, text.data, text.size);
        list->spelled += (uint32_t)text.size;
    }
}

static void push(TermList *list, uint32_t input, TermKind kind, Slice text, uint32_t start,
                 float value) {
    list->failed |= !HEAP_RESERVE(list->heap, list->terms, list->count + 1);
    if (!list->failed) {
        list->terms[list->count++] =
            (Term){.key = term_key(input, kind, text),
                   .value = value,
                   .start = start,
                   .input = (uint16_t)input,
                   .kind = (uint8_t)kind,
                   .size = (uint8_t)text_cut(text, TERM_SPELLING_BYTES).size};
    }
}

void terms_add_spelled(TermList *list, uint32_t input, TermKind kind, uint32_t start,
                       uint32_t end) {
    if (!list->failed) {
        push(list, input, kind, (Slice){list->spellings + start, end - start}, start, 1);
    }
}

void terms_add(TermList *list, uint32_t input, TermKind kind, Slice text, float value) {
    push(list, input, kind, text, list->spelled, value);
    terms_spell(list, text_cut(text, TERM_SPELLING_BYTES));
}

/* Where `seen` has the key, or would. */
static uint32_t *sighting_of(const TermList *list, uint64_t key) {
    /* The address keeps a client from choosing words that collide; no result depends on it. */
    uint32_t mask = list->seen_size - 1,
             at = (uint32_t)hash_mix(key + (uintptr_t)list->seen) & mask;
    while (list->seen[at] && list->terms[list->seen[at] - 1].key != key) {
        at = (at + 1) & mask;
    }
    return &list->seen[at];
}

void terms_drop_repeats(TermList *list, uint32_t first) {
    list->seen_size = 0;
    if (list->failed || list->count - first < 2) {
        return;
    }
    uint32_t size = 8, kept = first;
    while (size < 2 * (list->count - first)) {
        size *= 2;
    }
    if (!HEAP_RESERVE(list->heap, list->seen, size)) {
        list->failed = true;
        return;
    }
    memset(list->seen, 0, size * sizeof *list->seen);
    list->seen_size = size;
    for (const Term *term = list->terms + first; term < list->terms + list->count; term++) {
        uint32_t *sighting = sighting_of(list, term->key);
        if (!*sighting) {
            list->terms[kept] = *term;
            *sighting = ++kept;
        }
    }
    list->count = kept;
}

bool terms_keep_if_new(TermList *list, uint32_t first) {
    uint32_t count = list->count;
    if (list->failed || 2 * (count - first) > list->seen_size) {
        terms_drop_repeats(list, first);
        return !list->failed && list->count == count;
    }
    uint32_t *sighting = sighting_of(list, list->terms[count - 1].key);
    if (*sighting) {
        list->count--;
        return false;
    }
    *sighting = count;
    return true;
}

static int compare_terms(const void *left, const void *right) {
    const Term *a = left, *b = right;
    if (a->input != b->input) {
        return a->input < b->input ? -1 : 1;
    }
    if (a->key != b->key) {
        return a->key < b->key ? -1 : 1;
    }
    return (a->value > b->value) - (a->value < b->value);
}

void terms_sort(TermList *list, uint32_t first) {
    if (list->count - first > 1) {
        qsort(list->terms + first, list->count - first, sizeof *list->terms, compare_terms);
    }
}
