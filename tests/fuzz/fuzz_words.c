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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Slice text = {size ? (const char *)data : "", size};
    Heap heap = {0};
    TermList list = {.heap = &heap};
    uint32_t left = LIMIT_WORDS, few = 3;
    words_add(&list, 0, text, &left);
    PROMISE(!list.failed && (list.count > 0) == (left < LIMIT_WORDS));
    check_terms(&list);
    PROMISE(!words_are_several(text) || list.count > 0);
    terms_reset(&list);
    PROMISE(words_add(&list, 0, text, &few) == (LIMIT_WORDS - left <= 3));
    check_terms(&list);
    spelling_likeness(text);
    heap_finish(&heap);
    return 0;
}
