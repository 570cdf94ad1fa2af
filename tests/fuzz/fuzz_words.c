/* An input is a text, which need not be UTF-8. */
#include "base/text.h"
#include "data/caps.h"
#include "data/spelling.h"
#include "data/words.h"
#include "fuzz/promise.h"

static bool is_utf8(Slice text) {
    size_t at = 0, step = 1;
    for (; at < text.size && step; at += step) {
        step = text_utf8_length(text.data + at, text.data + text.size);
    }
    return step;
}

static void check_terms(const TermList *list) {
    for (uint32_t i = 0; i < list->count; i++) {
        const Term *term = &list->terms[i];
        PROMISE(term->size > 0 && term->size <= TERM_SPELLING_BYTES &&
                term->start + term->size <= list->spelled);
        Slice spelling = {list->spellings + term->start, term->size};
        PROMISE(is_utf8(spelling));
        PROMISE(term->kind != TERM_WORD || !memchr(spelling.data, ' ', spelling.size));
        for (uint32_t other = 0; other < i && other < 256; other++) {
            PROMISE(list->terms[other].key != term->key);
        }
    }
}

static uint32_t count_words(const TermList *list) {
    uint32_t words = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        words += list->terms[i].kind == TERM_WORD;
    }
    return words;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Slice text = {size ? (const char *)data : "", size};
    Heap heap = {0};
    TermList list = {.heap = &heap};
    Allowance left = ALLOWANCE_OF_EXAMPLE, few = {3, 20, 10};
    words_add(&list, 0, text, &left);
    PROMISE(!list.failed && (list.count > 0) == (left.words < LIMIT_WORDS));
    check_terms(&list);
    PROMISE(!words_are_several(text) || list.count > 0);
    uint32_t words = count_words(&list);
    terms_reset(&list);
    bool whole = words_add(&list, 0, text, &few);
    PROMISE(whole ? count_words(&list) == words : count_words(&list) < words && !few.later_words);
    check_terms(&list);
    spelling_likeness(text);
    heap_finish(&heap);
    return 0;
}
