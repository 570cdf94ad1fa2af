#include "algorithms/bandit/erase.h"

#include "algorithms/bandit/state.h"
#include "data/words.h"

static void remove_key(Table *table, uint64_t key) {
    const Entry *entry = table_find(table, key);
    if (entry) {
        table_remove(table, (uint32_t)(entry - table->entries));
    }
}

/* Unless more than `most` rows have had the facet. A cross's key does not tell its parts, so every
 * entry is tried as the other part. */
static bool erase_facet(Bandit *bandit, uint64_t key, uint64_t most, Erasure *erasure) {
    Table *table = &bandit->crosses.table;
    const Entry *entry = table_find(table, key);
    if (entry && entry->rows > most) {
        return true;
    }
    if (entry) {
        erasure_count(erasure, entry->rows);
        remove_key(table, key);
        for (uint32_t place = table->count; place-- > 0;) {
            uint64_t other = place < table->count ? table->entries[place].key : 0;
            remove_key(table, facets_pair_key(key, other));
            remove_key(table, facets_pair_key(other, key));
        }
    }
    return !bandit->has_towers || towers_erase(&bandit->towers, key);
}

/* An input does not know which side it is on, and that for further keys is on both. */
static bool erase_term(Bandit *bandit, uint64_t key, uint64_t most, Erasure *erasure) {
    return erase_facet(bandit, key, most, erasure) &&
           erase_facet(bandit, facets_candidate_key(key), most, erasure);
}

/* Of a value that was also read as text, those that no other row can have had. */
static bool erase_words(Bandit *bandit, Erasure *erasure) {
    Heap scratch = {.budget = bandit->setup->heap->budget};
    TermList words = {.heap = &scratch};
    words_add(&words, erasure->input, erasure->spelling, &ALLOWANCE_OF_EXAMPLE);
    bool sound = !words.failed;
    for (uint32_t i = 0; sound && i < words.count; i++) {
        sound = erase_term(bandit, words.terms[i].key, erasure->rows, erasure);
    }
    heap_finish(&scratch);
    return sound;
}

bool bandit_erase(void *state, Erasure *erasure) {
    static const TermKind WHOLE[] = {TERM_LEVEL, TERM_CODE, TERM_TAG, TERM_KEY, TERM_WORD};
    Bandit *bandit = state;
    if (erasure->input == schema_input_count(bandit->setup->schema)) {
        return erase_facet(bandit, facets_id_key(erasure->spelling), UINT64_MAX, erasure);
    }
    for (size_t i = 0; i < COUNT_OF(WHOLE); i++) {
        if (!erase_term(bandit, term_key(erasure->input, WHOLE[i], erasure->spelling), UINT64_MAX,
                        erasure)) {
            return false;
        }
    }
    return erase_words(bandit, erasure);
}
