#include "algorithms/bandit/roster.h"

enum {
    LEAST_VISITS = 3,
    STALE = 1000, /* lessons */
    TRIES = 8     /* rows looked at for a stale one */
};

/* A network bends its numbers by itself, and pairs of words are too many for it. */
static bool is_read(const Facet *facet) {
    uint32_t part = source_part(facet->source);
    return part != PART_KNOT && part != TERM_CODE && part != TERM_WORD_PAIR;
}

static uint32_t row_of(const Roster *roster, const Entry *entry) {
    uint32_t row = entry->few[0].output;
    return row < roster->count && roster->members[row].source &&
                   roster->members[row].key == entry->key
               ? row
               : NONE;
}

static uint32_t find_vacancy(Roster *roster, uint64_t now) {
    if (roster->count < CROSSES_PLACES) {
        return roster->count;
    }
    for (int i = 0; i < TRIES; i++) {
        roster->hand = 1 + roster->hand % (CROSSES_PLACES - 1);
        const Member *member = &roster->members[roster->hand];
        if (!member->source || now - member->last > STALE) {
            return roster->hand;
        }
    }
    return NONE;
}

static bool seat(Roster *roster, const Crosses *crosses, const Facet *facet, uint32_t row) {
    if (!HEAP_RESERVE(crosses->table.heap, roster->members, row + 1)) {
        return false;
    }
    roster->count += row == roster->count;
    roster->members[row] = (Member){facet->key, crosses->steps, crosses->steps, facet->source};
    return true;
}

bool roster_enrol(Roster *roster, const Facets *facets, const Crosses *crosses, RowStarter *start,
                  void *owner) {
    if (roster->count == 0 && !(seat(roster, crosses, facets->list, 0) && start(owner, 0))) {
        return false;
    }
    for (const Facet *facet = facets->list + 1; facet < facets->list + facets->count; facet++) {
        Entry *entry = is_read(facet) ? table_find(&crosses->table, facet->key) : NULL;
        uint32_t row = entry ? row_of(roster, entry) : NONE;
        if (row != NONE) {
            roster->members[row].last = crosses->steps;
        } else if (entry && entry->rows >= LEAST_VISITS) {
            row = find_vacancy(roster, crosses->steps);
            if (row != NONE && !(seat(roster, crosses, facet, row) && start(owner, row))) {
                return false;
            }
            entry->few[0].output = row == NONE ? 0 : row;
        }
    }
    return true;
}

void roster_encode(const Roster *roster, const Facets *facets, const Crosses *crosses, double scale,
                   Vector *vector) {
    uint32_t most = roster->count < ROSTER_WIDEST ? roster->count : ROSTER_WIDEST;
    vector->count = 0;
    for (uint32_t i = 0; i < facets->count && vector->count < most; i++) {
        const Facet *facet = &facets->list[i];
        const Entry *entry = i && is_read(facet) ? table_find(&crosses->table, facet->key) : NULL;
        uint32_t row = i == 0 ? 0 : entry ? row_of(roster, entry) : NONE;
        if (row != NONE) {
            vector->index[vector->count] = row;
            vector->value[vector->count++] = (float)(i ? scale * facet->value : 1);
        }
    }
}

void roster_forget(Roster *roster, uint32_t input) {
    for (uint32_t row = 1; row < roster->count; row++) {
        if (source_input(roster->members[row].source) == input) {
            roster->members[row].source = 0;
        }
    }
}

void roster_codec(Roster *roster, const Crosses *crosses, Codec *codec) {
    uint32_t count = roster->count;
    codec_count(codec, &count, CROSSES_PLACES);
    codec_u32(codec, &roster->hand, CROSSES_PLACES);
    if (!codec_require(codec, HEAP_RESERVE(crosses->table.heap, roster->members, count))) {
        return;
    }
    roster->count = count;
    for (uint32_t row = 0; row < count; row++) {
        Member *member = &roster->members[row];
        codec_bytes(codec, &member->key, sizeof member->key);
        codec_u64(codec, &member->since);
        codec_u64(codec, &member->last);
        codec_u32(codec, &member->source, UINT32_MAX);
        codec_require(codec,
                      !member->source || facets_source_fits(crosses->schema, member->source));
    }
}
