/* Values that are known by a hash and not by a column, so that there may be no end of them. */
#ifndef COPPICE_DATA_TERMS_H
#define COPPICE_DATA_TERMS_H

#include "base/hash.h"
#include "base/heap.h"

/* The numbers are stored, and go into keys. */
typedef enum {
    TERM_LEVEL,
    TERM_CODE,  /* a whole number, which may be a name more than a quantity */
    TERM_MONTH, /* of a time; its value is the day of the year, from 0 */
    TERM_TAG,
    TERM_KEY, /* of an object that has more keys than a learner has inputs */
    TERM_WORD,
    TERM_WORD_PAIR,
    TERM_GRAM, /* a few characters of a text */
    TERM_KIND_COUNT
} TermKind;

extern const char *const term_kind_names[TERM_KIND_COUNT];

/* A longer spelling is cut, though all of it goes into the key. */
enum { TERM_SPELLING_BYTES = 96 };

typedef struct {
    uint64_t key;   /* of the input, the kind and the text */
    float value;    /* 1, unless the kind says otherwise; for a key, its number, compressed */
    uint32_t start; /* of its spelling */
    uint16_t input;
    uint8_t kind; /* a TermKind */
    uint8_t size; /* of its spelling */
} Term;

/* Collects the terms of one row. Zeroed and given a heap, it is ready. Running out of memory sets
 * `failed`, so a caller checks once, at its end. */
typedef struct {
    Heap *heap;
    Term *terms;
    char *spellings;
    uint32_t *seen; /* open addressing, to drop repeats */
    uint32_t count, spelled, seen_size;
    bool failed;
} TermList;

static inline uint64_t term_key(uint32_t input, TermKind kind, Slice text) {
    return hash_bytes((uint64_t)input << 8 | kind, text);
}

void terms_reset(TermList *list);

/* Adds to the spellings. */
void terms_spell(TermList *list, Slice text);

/* Adds a term whose text is already among the spellings, from `start` to `end`. */
void terms_add_spelled(TermList *list, uint32_t input, TermKind kind, uint32_t start, uint32_t end);

void terms_add(TermList *list, uint32_t input, TermKind kind, Slice text, float value);

/* Keeps only the first of each key among the terms from `first` on. */
void terms_drop_repeats(TermList *list, uint32_t first);

/* The same where only the last term has been added since; false if it is dropped. */
bool terms_keep_if_new(TermList *list, uint32_t first);

/* Sorts the terms from `first` on by input and key, so that their order as sent cannot matter. */
void terms_sort(TermList *list, uint32_t first);

#endif
