/* Where the store has each of a learner's idempotency keys, by hash. It may hold keys that have
 * gone, and a place may be wrong, but a key that it lacks is new. So a new key costs no read. */
#ifndef COPPICE_RUNTIME_KEY_INDEX_H
#define COPPICE_RUNTIME_KEY_INDEX_H

#include "store/rows.h"

typedef struct KeyIndex KeyIndex;

/* NULL when memory runs out. */
KeyIndex *key_index_create(Budget *budget);
/* `index` may be NULL. */
void key_index_destroy(KeyIndex *index);

/* Places must rise. After false, for lack of memory, the index must be destroyed. */
bool key_index_add(KeyIndex *index, Slice key, uint64_t place);
/* The last place that was added, or 0. */
uint64_t key_index_end(const KeyIndex *index);

/* The key's place, rounded down to a multiple of LEAST_REPLY_BYTES; or NO_PLACE. */
uint64_t key_index_find(const KeyIndex *index, Slice key);

#endif
