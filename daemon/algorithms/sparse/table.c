#include "algorithms/sparse/table.h"

#include "data/caps.h"
#include "data/terms.h"

enum {
    FIRST_ROOM = 8,
    /* It doubles once so small a share of its entries has come back. */
    RETURNS_DIVISOR = 128,
    MOST_DOUBLINGS = 16,
    HOTTEST = 3,
    /* One key in GHOST_SAMPLE leaves a ghost, so they reach back over 2^18 removals or so. */
    GHOSTS = 1024,
    GHOST_SAMPLE = 256,
    /* Of one row, beyond those that make way for its own entries. */
    MOST_REMOVALS = 256,
    LOOK_AHEAD = 8,  /* entries, at the hand and at the end, whose slots are fetched early */
    BLOCK_BYTES = 64 /* what an allocation is taken to cost beyond its size */
};

/* A logarithm, which no lifetime of the heaviest rows brings near this. */
static const float MOST_FREQUENCY = 100;

_Static_assert(LIMIT_OUTPUTS < 1 << 10, "an entry counts its weights in ten bits");

static uint32_t mask_of(const Table *table) {
    return 2 * table->room - 1;
}

/* The address keeps a client from choosing keys that collide; no result depends on the index. */
static uint32_t hash_of(const Table *table, uint64_t key) {
    return (uint32_t)hash_mix(key + (uintptr_t)table->index);
}

static TableSlot *home_of(const Table *table, uint64_t key) {
    return &table->index[hash_of(table, key) & mask_of(table)];
}

static TableSlot *slot_for(const Table *table, uint64_t key) {
    uint32_t hash = hash_of(table, key), mask = mask_of(table);
    for (uint32_t at = hash & mask;; at = (at + 1) & mask) {
        TableSlot *slot = &table->index[at];
        if (!slot->place || (slot->hash == hash && table->entries[slot->place - 1].key == key)) {
            return slot;
        }
    }
}

static void index_entry(Table *table, uint32_t place) {
    uint64_t key = table->entries[place].key;
    *slot_for(table, key) = (TableSlot){hash_of(table, key), place + 1};
}

Entry *table_find(const Table *table, uint64_t key) {
    uint32_t place = table->count ? slot_for(table, key)->place : 0;
    return place ? &table->entries[place - 1] : NULL;
}

void table_find_all(const Table *table, const uint64_t *keys, uint32_t count, Entry **entries) {
    uint32_t ahead = table->count > TABLE_FIRST_ENTRIES ? count : 0; /* else it is in the cache */
    for (uint32_t i = 0; i < ahead; i++) {
        __builtin_prefetch(home_of(table, keys[i]));
    }
    for (uint32_t i = 0; i < ahead; i++) {
        const TableSlot *home = home_of(table, keys[i]);
        const Entry *likely = &table->entries[home->place ? home->place - 1 : 0];
        __builtin_prefetch(&likely->key);
        __builtin_prefetch(&likely->rows);
    }
    for (uint32_t i = 0; i < count; i++) {
        entries[i] = table_find(table, keys[i]);
    }
}

/* Closes the gap, so that no search ends early at it. */
static void unindex(Table *table, uint64_t key) {
    uint32_t mask = mask_of(table), gap = (uint32_t)(slot_for(table, key) - table->index);
    for (uint32_t at = (gap + 1) & mask; table->index[at].place; at = (at + 1) & mask) {
        if (((at - table->index[at].hash) & mask) >= ((at - gap) & mask)) {
            table->index[gap] = table->index[at];
            gap = at;
        }
    }
    table->index[gap].place = 0;
}

static uint32_t room_for_weights(uint32_t count) {
    return count <= INLINE_WEIGHTS ? INLINE_WEIGHTS : count <= 4 ? 4 : (count + 7) / 8 * 8;
}

/* The budget decides what is learned, so it is reckoned from the contents and not by the heap. */
static size_t bytes_of(const Entry *entry) {
    return (entry->name ? BLOCK_BYTES + entry_name(entry).size : 0) +
           (entry->count > INLINE_WEIGHTS
                ? BLOCK_BYTES + 20 * (size_t)room_for_weights(entry->count)
                : 0);
}

void table_remove(Table *table, uint32_t place) {
    Entry *entry = &table->entries[place];
    table->bytes -= bytes_of(entry);
    heap_free(table->heap, entry->name);
    heap_free(table->heap, entry->count > INLINE_WEIGHTS ? entry->many : NULL);
    unindex(table, entry->key);
    if (place != --table->count) {
        *entry = table->entries[table->count];
        slot_for(table, entry->key)->place = place + 1;
    }
}

/* NULL unless the key is in the sample. */
static uint32_t *ghost_for(const Table *table, uint64_t key, uint32_t *mark) {
    uint64_t hash = hash_mix(key);
    *mark = (uint32_t)(hash >> 32) | 1;
    return table->ghosts && hash % GHOST_SAMPLE == 0 ? &table->ghosts[hash / GHOST_SAMPLE % GHOSTS]
                                                     : NULL;
}

static void count_returns(Table *table, uint32_t count) {
    table->returns = table->returns + count < table->most ? table->returns + count : table->most;
}

static void remove_coldest(Table *table) {
    for (;; table->hand++) {
        table->hand = table->hand < table->count ? table->hand : 0;
        if (table->hand + LOOK_AHEAD < table->count) {
            __builtin_prefetch(home_of(table, table->entries[table->hand + LOOK_AHEAD].key));
            __builtin_prefetch(home_of(table, table->entries[table->count - LOOK_AHEAD].key));
        }
        if (table->entries[table->hand].heat == 0) {
            uint32_t mark, *ghost = ghost_for(table, table->entries[table->hand].key, &mark);
            if (ghost) {
                *ghost = mark;
            }
            table_remove(table, table->hand++);
            return;
        }
        table->entries[table->hand].heat--;
    }
}

static uint32_t allowed(const Table *table) {
    uint32_t entries = (uint32_t)TABLE_FIRST_ENTRIES << table->doublings;
    return entries < table->most ? entries : table->most;
}

static bool reserve(Table *table, uint32_t count) {
    if (count <= table->room) {
        table->ceiling = count;
        return true;
    }
    uint32_t room = FIRST_ROOM;
    while (room < count) {
        room *= 2;
    }
    heap_free(table->heap, table->index);
    table->index = heap_alloc(table->heap, 2 * (size_t)room, sizeof *table->index);
    if (!table->index || !HEAP_RESERVE(table->heap, table->entries, room)) {
        return false;
    }
    table->room = room;
    table->ceiling = count;
    for (uint32_t place = 0; place < table->count; place++) {
        index_entry(table, place);
    }
    return true;
}

static size_t most_bytes(const Table *table) {
    return (size_t)table->most * TABLE_BYTES_PER_ENTRY;
}

bool table_has_bytes(const Table *table) {
    return table->bytes < most_bytes(table);
}

bool table_make_room(Table *table, uint32_t more) {
    if (table->count + more > allowed(table) && allowed(table) < table->most &&
        table->returns >= allowed(table) / RETURNS_DIVISOR) {
        table->doublings++;
        table->returns = 0;
    }
    /* One huge row may not push out all the rest. */
    uint32_t share = allowed(table) / 4, sure = more < share ? more : share;
    if (table->count + sure > allowed(table) && allowed(table) < table->most &&
        !HEAP_RESERVE(table->heap, table->ghosts, GHOSTS)) {
        return false;
    }
    while (table->count + sure > allowed(table)) {
        remove_coldest(table);
    }
    for (uint32_t i = 0; i < sure + MOST_REMOVALS && table->bytes > most_bytes(table) / 16 * 15;
         i++) {
        remove_coldest(table);
    }
    return reserve(table,
                   table->count + more < allowed(table) ? table->count + more : allowed(table));
}

Entry *table_add(Table *table, uint64_t key, uint32_t group) {
    if (table->count >= table->ceiling) {
        return NULL;
    }
    uint32_t mark, *ghost = ghost_for(table, key, &mark);
    if (ghost && *ghost == mark) {
        *ghost = 0;
        count_returns(table, GHOST_SAMPLE);
    }
    Entry *entry = &table->entries[table->count];
    *entry = (Entry){.key = key, .group = group & 0xfffff};
    index_entry(table, table->count++);
    return entry;
}

static bool set_name(Table *table, Entry *entry, Slice name) {
    entry->name = heap_alloc(table->heap, 1 + name.size, 1);
    if (entry->name) {
        entry->name[0] = (char)name.size;
        memcpy(entry->name + 1, name.data, name.size);
        table->bytes += BLOCK_BYTES + name.size;
    }
    return entry->name;
}

bool table_visit(Table *table, Entry *entry, Slice name) {
    entry->rows += entry->rows < UINT32_MAX;
    if (entry->rows == 1) {
        return true;
    }
    count_returns(table, entry->rows == 2);
    if (entry->heat < HOTTEST) {
        entry->heat++;
    }
    return entry->name || name.size == 0 || !table_has_bytes(table) || set_name(table, entry, name);
}

/* Leaves the new weights zeroed. */
static bool set_count(Table *table, Entry *entry, uint32_t count) {
    size_t before = bytes_of(entry);
    if (room_for_weights(count) > room_for_weights(entry->count)) {
        SparseWeight *many = heap_alloc(table->heap, room_for_weights(count), sizeof *many);
        if (!many) {
            return false;
        }
        memcpy(many, entry_weights(entry), entry->count * sizeof *many);
        heap_free(table->heap, entry->count > INLINE_WEIGHTS ? entry->many : NULL);
        entry->many = many;
    }
    entry->count = count & 0x3ff;
    table->bytes += bytes_of(entry) - before;
    return true;
}

SparseWeight *table_add_weight(Table *table, Entry *entry, uint32_t output) {
    if (!set_count(table, entry, entry->count + 1u)) {
        return NULL;
    }
    SparseWeight *weight = &entry_weights(entry)[entry->count - 1];
    *weight = (SparseWeight){.output = output};
    return weight;
}

static void weight_codec(SparseWeight *weight, uint32_t outputs, Codec *codec) {
    float values[] = {weight->evidence, weight->precision, weight->trend, weight->frequency};
    codec_u32(codec, &weight->output, LIMIT_OUTPUTS);
    codec_floats(codec, values, COUNT_OF(values));
    *weight = (SparseWeight){values[0], values[1], values[2], values[3], weight->output};
    codec_require(codec, weight->output < outputs && weight->precision >= 0 &&
                             weight->frequency >= 0 && weight->frequency <= MOST_FREQUENCY);
}

static void entry_codec(Table *table, Entry *entry, uint32_t outputs, Codec *codec) {
    uint32_t count = entry->count, heat = entry->heat;
    Slice name = entry_name(entry);
    codec_u32(codec, &entry->rows, UINT32_MAX);
    codec_u32(codec, &heat, HOTTEST);
    codec_slice(codec, &name);
    codec_count(codec, &count, outputs);
    entry->heat = heat & HOTTEST;
    if (codec_reading(codec) &&
        !codec_require(codec, name.size <= TERM_SPELLING_BYTES && set_count(table, entry, count) &&
                                  (name.size == 0 || set_name(table, entry, name)))) {
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        weight_codec(&entry_weights(entry)[i], outputs, codec);
    }
}

void table_codec(Table *table, uint32_t groups, uint32_t outputs, Codec *codec) {
    uint32_t count = table->count;
    codec_u32(codec, &table->doublings, MOST_DOUBLINGS);
    codec_u32(codec, &table->returns, table->most);
    codec_u32(codec, &table->hand, table->most);
    codec_count(codec, &count, allowed(table));
    codec_require(codec, reserve(table, count));
    for (uint32_t place = 0; place < count && codec_ok(codec); place++) {
        uint64_t key = table->entries[place].key;
        uint32_t group = table->entries[place].group;
        codec_bytes(codec, &key, sizeof key);
        codec_u32(codec, &group, UINT32_MAX);
        if (!codec_reading(codec) ||
            codec_require(codec, group < groups && !table_find(table, key) &&
                                     table_add(table, key, group))) {
            entry_codec(table, &table->entries[place], outputs, codec);
        }
    }
    bool haunted = table->ghosts;
    codec_bool(codec, &haunted);
    if (haunted && codec_require(codec, HEAP_RESERVE(table->heap, table->ghosts, GHOSTS))) {
        codec_bytes(codec, table->ghosts, GHOSTS * sizeof *table->ghosts);
    }
}
