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

void terms_drop_repeats(TermList *list, uint32_t first) {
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
    for (const Term *term = list->terms + first; term < list->terms + list->count; term++) {
        /* The address keeps a client from choosing words that collide; no result depends on it. */
        uint32_t at = (uint32_t)hash_mix(term->key + (uintptr_t)list->seen) & (size - 1);
        while (list->seen[at] && list->terms[list->seen[at] - 1].key != term->key) {
            at = (at + 1) & (size - 1);
        }
        if (!list->seen[at]) {
            list->terms[kept] = *term;
            list->seen[at] = ++kept;
        }
    }
    list->count = kept;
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
