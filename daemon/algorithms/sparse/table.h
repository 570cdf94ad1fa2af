/* The weights of a sparse model, by key, within a fixed budget.
 *
 * When it is full, a hand goes round the entries, cools each, and removes those that are cold
 * (CLOCK). It starts small, and grows only as far as keys are seen to come back, so ids that never
 * do cost next to nothing. It keeps the ghosts of a sample of those that it removed, or it would
 * never see keys that take turns, as the shops in a daily report do. */
#ifndef COPPICE_ALGORITHMS_SPARSE_TABLE_H
#define COPPICE_ALGORITHMS_SPARSE_TABLE_H

#include "base/dictionary.h"

enum {
    TABLE_FIRST_ENTRIES = 4096,
    TABLE_BYTES_PER_ENTRY = 128, /* on average, for names and for weights past the first two */
    INLINE_WEIGHTS = 2
};

/* What the examples say of one entry's weight for one output, apart from the prior. */
typedef struct {
    float evidence; /* the mean, times its precision with the prior's */
    float precision;
    float trend;     /* its recent steps, as far as they still count */
    float frequency; /* for naive Bayes */
    uint32_t output;
} SparseWeight;

/* One cache line. With many classes, it has weights only for those that it has had to do with. */
typedef struct {
    uint64_t key;
    char *name; /* NULL, or a byte for its size and then the text */
    union {
        SparseWeight few[INLINE_WEIGHTS];
        SparseWeight *many;
    };
    uint32_t rows; /* that have had it */
    unsigned group : 20, count : 10, heat : 2;
} Entry;

/* With the hash here, a search reads no entry but the one that it finds. */
typedef struct {
    uint32_t hash;
    uint32_t place; /* of its entry, from 1; 0 if it is empty */
} TableSlot;

/* Zero it, and set the first two members. */
typedef struct {
    Heap *heap;
    uint32_t most;
    Entry *entries;
    TableSlot *index; /* open addressing, of twice `room` */
    uint32_t count, room;
    uint32_t ceiling;   /* of `count`, for the row at hand; `room` differs after a restart */
    uint32_t doublings; /* of the entries allowed for now */
    uint32_t returns;   /* entries that came a second time, since the last doubling */
    uint32_t hand;
    uint32_t *ghosts; /* parts of keys; NULL until an entry gives way while the table may grow */
    size_t bytes;     /* of names and further weights */
} Table;

static inline SparseWeight *entry_weights(const Entry *entry) {
    return entry->count > INLINE_WEIGHTS ? entry->many : (SparseWeight *)entry->few;
}

static inline Slice entry_name(const Entry *entry) {
    return entry->name ? (Slice){entry->name + 1, (unsigned char)entry->name[0]} : (Slice){"", 0};
}

/* NULL if there is none. */
Entry *table_find(const Table *table, uint64_t key);

/* The same for many keys, whose waits for memory then overlap. */
void table_find_all(const Table *table, const uint64_t *keys, uint32_t count, Entry **entries);

/* Makes room for up to `more` entries, which may move or remove any. False when memory runs out. */
bool table_make_room(Table *table, uint32_t more);

/* Moves no other entry. NULL once the room last made is used up. */
Entry *table_add(Table *table, uint64_t key, uint32_t group);

/* Whether the budget has room for another name or weight. */
bool table_has_bytes(const Table *table);

/* Counts a row that has the entry, which gets its name once it has come back. This and the next
 * are false or NULL when memory runs out. */
bool table_visit(Table *table, Entry *entry, Slice name);
SparseWeight *table_add_weight(Table *table, Entry *entry, uint32_t output);

/* The last entry takes its place. */
void table_remove(Table *table, uint32_t place);

void table_codec(Table *table, uint32_t groups, uint32_t outputs, Codec *codec);

#endif
