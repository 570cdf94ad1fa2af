/* Numbers distinct strings 0, 1, 2, ... in the order they were added. */
#ifndef COPPICE_BASE_DICTIONARY_H
#define COPPICE_BASE_DICTIONARY_H

#include "base/codec.h"
#include "base/heap.h"

/* "No such index", here and wherever else an index may be absent. */
#define NONE UINT32_MAX

/* A zeroed Dictionary is empty. Its memory belongs to the heap given to dictionary_add. */
typedef struct {
    char *text;      /* the words, end to end */
    uint32_t *ends;  /* where each word ends in `text` */
    uint32_t *table; /* open addressing; a word's index + 1, or 0 */
    uint32_t count, table_size;
} Dictionary;

uint32_t dictionary_find(const Dictionary *dictionary, Slice word);

/* Returns the word's index, adding it if it is new; NONE when memory runs out. */
uint32_t dictionary_add(Dictionary *dictionary, Heap *heap, Slice word);

/* Valid until the next dictionary_add. */
static inline Slice dictionary_word(const Dictionary *dictionary, uint32_t index) {
    uint32_t start = index ? dictionary->ends[index - 1] : 0;
    return (Slice){dictionary->text + start, dictionary->ends[index] - start};
}

void dictionary_clear(Dictionary *dictionary, Heap *heap);

/* When reading, the dictionary must be empty; it takes up to `most` words of `longest` bytes. */
void dictionary_codec(Dictionary *dictionary, Heap *heap, Codec *codec, uint32_t most,
                      size_t longest);

#endif
