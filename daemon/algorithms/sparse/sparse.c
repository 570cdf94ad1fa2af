#include "algorithms/sparse/sparse.h"

#include "data/words.h"

static const double FIRST_NOISE = 0.5;

void sparse_init(Sparse *sparse, const Setup *setup, const Encoder *encoder, SparseDesign design) {
    *sparse = (Sparse){.setup = setup,
                       .encoder = encoder,
                       .design = design,
                       .table = {.heap = setup->heap, .most = design.entries},
                       .groups.heap = setup->heap};
}

bool sparse_grow(Sparse *sparse) {
    uint32_t outputs = sparse->setup->outputs->count;
    if (!HEAP_RESERVE(sparse->setup->heap, sparse->outputs, outputs) ||
        !HEAP_RESERVE(sparse->setup->heap, sparse->learners, outputs)) {
        return false;
    }
    for (uint32_t o = outputs; o > 0 && sparse->outputs[o - 1].noise == 0; o--) {
        sparse->outputs[o - 1].noise = sparse_has_classes(sparse) ? 1 : FIRST_NOISE;
    }
    return true;
}

void sparse_forget(Sparse *sparse, uint32_t input) {
    for (uint32_t place = sparse->table.count; place-- > 0;) {
        if (group_reads(sparse_group(sparse, &sparse->table.entries[place]), input)) {
            table_remove(&sparse->table, place);
        }
    }
    for (uint32_t i = 0; i < sparse->groups.keys.count; i++) {
        if (group_reads(&sparse->groups.groups[i], input)) {
            groups_forget(&sparse->groups, &sparse->groups.groups[i], sparse->steps);
        }
    }
}

/* Removes an entry that no more than `most` rows have had, and returns how many did. */
static uint32_t remove_key(Table *table, uint64_t key, uint64_t most) {
    const Entry *entry = table_find(table, key);
    uint32_t rows = entry && entry->rows <= most ? entry->rows : 0;
    if (entry && entry->rows <= most) {
        table_remove(table, (uint32_t)(entry - table->entries));
    }
    return rows;
}

/* A pair's key does not tell its parts, so every entry is tried as the other part. */
static void remove_pairs(Sparse *sparse, uint64_t key) {
    Table *table = &sparse->table;
    for (uint32_t place = table->count; sparse->groups.pairs && place-- > 0;) {
        if (place < table->count && !sparse_group(sparse, &table->entries[place])->second) {
            uint64_t other = table->entries[place].key;
            remove_key(table, sparse_pair_key(key, other), UINT64_MAX);
            remove_key(table, sparse_pair_key(other, key), UINT64_MAX);
        }
    }
}

/* Of a value that was also read as text, those that no other row can have had. */
static bool remove_words(Sparse *sparse, const Erasure *erasure) {
    Heap scratch = {.budget = sparse->setup->heap->budget};
    TermList words = {.heap = &scratch};
    words_add(&words, erasure->input, erasure->spelling, &ALLOWANCE_OF_EXAMPLE);
    for (uint32_t i = 0; !words.failed && i < words.count; i++) {
        remove_key(&sparse->table, words.terms[i].key, erasure->rows);
    }
    heap_finish(&scratch);
    return !words.failed;
}

bool sparse_erase(Sparse *sparse, Erasure *erasure) {
    static const TermKind WHOLE[] = {TERM_LEVEL, TERM_CODE, TERM_TAG, TERM_KEY, TERM_WORD};
    for (size_t i = 0; i < COUNT_OF(WHOLE); i++) {
        uint64_t key = term_key(erasure->input, WHOLE[i], erasure->spelling);
        erasure_count(erasure, remove_key(&sparse->table, key, UINT64_MAX));
        if (WHOLE[i] <= TERM_CODE) {
            remove_pairs(sparse, key);
        }
    }
    return remove_words(sparse, erasure);
}

void sparse_codec(Sparse *sparse, Codec *codec) {
    uint32_t outputs = sparse->setup->outputs->count;
    codec_u64(codec, &sparse->steps);
    codec_u64(codec, &sparse->vocabulary);
    codec_double(codec, &sparse->usual_weight);
    codec_double(codec, &sparse->usual_length);
    codec_require(codec, sparse->usual_weight >= 0 && sparse->usual_length >= 0);
    for (SparseOutput *output = sparse->outputs; output < sparse->outputs + outputs; output++) {
        codec_double(codec, &output->noise);
        codec_double(codec, &output->mass);
        codec_require(codec, output->noise > 0 && output->mass >= 0);
    }
    groups_codec(&sparse->groups, schema_input_count(sparse->setup->schema), sparse->steps, codec);
    table_codec(&sparse->table, sparse->groups.keys.count, outputs, codec);
}
