#include "base/dictionary.h"

#include "base/hash.h"

/* The slot that holds `word`, or the empty one where it belongs. Salting with the table's address
 * keeps a client from choosing words that collide; no result depends on the slots. */
static uint32_t *slot_for(const Dictionary *dictionary, Slice word) {
    uint32_t mask = dictionary->table_size - 1;
    uint32_t at = (uint32_t)hash_bytes((uintptr_t)dictionary->table, word) & mask;
    while (dictionary->table[at] &&
           !slice_equal(dictionary_word(dictionary, dictionary->table[at] - 1), word)) {
        at = (at + 1) & mask;
    }
    return &dictionary->table[at];
}

uint32_t dictionary_find(const Dictionary *dictionary, Slice word) {
    return dictionary->count ? *slot_for(dictionary, word) - 1 : NONE;
}

static bool grow_table(Dictionary *dictionary, Heap *heap) {
    uint32_t size = dictionary->table_size ? 2 * dictionary->table_size : 8;
    uint32_t *table = heap_alloc(heap, size, sizeof *table);
    if (!table) {
        return false;
    }
    heap_free(heap, dictionary->table);
    dictionary->table = table;
    dictionary->table_size = size;
    for (uint32_t i = 0; i < dictionary->count; i++) {
        *slot_for(dictionary, dictionary_word(dictionary, i)) = i + 1;
    }
    return true;
}

uint32_t dictionary_add(Dictionary *dictionary, Heap *heap, Slice word) {
    uint32_t index = dictionary_find(dictionary, word);
    if (index != NONE) {
        return index;
    }
    index = dictionary->count;
    size_t start = index ? dictionary->ends[index - 1] : 0;
    if (start + word.size > INT32_MAX || !HEAP_RESERVE(heap, dictionary->text, start + word.size) ||
        !HEAP_RESERVE(heap, dictionary->ends, index + 1) ||
        (2 * index >= dictionary->table_size && !grow_table(dictionary, heap))) {
        return NONE;
    }
    if (word.size) {
        memcpy(dictionary->text + start, word.data, word.size);
    }
    dictionary->ends[index] = (uint32_t)(start + word.size);
    *slot_for(dictionary, word) = ++dictionary->count;
    return index;
}

void dictionary_clear(Dictionary *dictionary, Heap *heap) {
    heap_free(heap, dictionary->text);
    heap_free(heap, dictionary->ends);
    heap_free(heap, dictionary->table);
    *dictionary = (Dictionary){0};
}

void dictionary_codec(Dictionary *dictionary, Heap *heap, Codec *codec, uint32_t most,
                      size_t longest) {
    uint32_t count = dictionary->count;
    codec_count(codec, &count, most);
    for (uint32_t i = 0; i < count && codec_ok(codec); i++) {
        Slice word = codec_reading(codec) ? (Slice){0} : dictionary_word(dictionary, i);
        codec_slice(codec, &word);
        if (codec_reading(codec)) {
            codec_require(codec,
                          word.size <= longest && dictionary_add(dictionary, heap, word) == i);
        }
    }
}
