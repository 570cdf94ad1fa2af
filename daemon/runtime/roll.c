#include "runtime/roll.h"

#include <stdlib.h>

enum { PAGE_ENTRIES = 256, MAP_BYTES = sizeof(Summary) / 8 };
_Static_assert(sizeof(Summary) % 8 == 0, "a summary is packed a word at a time");

typedef struct RollPage {
    size_t count;
    RollEntry *entries[PAGE_ENTRIES];
} RollPage;

/* Most of a summary's bytes are zeros. It is kept as a bit for each byte, and those that are not.
 */
RollEntry *roll_entry_create(Slice name, uint32_t slot, const Summary *summary) {
    unsigned char packed[MAP_BYTES + sizeof *summary] = {0};
    const unsigned char *bytes = (const unsigned char *)summary;
    size_t size = MAP_BYTES;
    for (size_t word = 0; word < MAP_BYTES; word++, bytes += 8) {
        uint64_t rest;
        memcpy(&rest, bytes, sizeof rest);
        unsigned bits = 0;
        for (unsigned i = 0; rest; i++, rest >>= 8) {
            bits |= (unsigned)(bytes[i] != 0) << i;
            packed[size] = bytes[i];
            size += bytes[i] != 0;
        }
        packed[word] = (unsigned char)bits;
    }
    RollEntry *entry = malloc(sizeof *entry + name.size + 1 + size);
    if (entry) {
        entry->tenant = NULL;
        entry->slot = (uint16_t)slot;
        char *end = mempcpy(entry->name, name.data, name.size);
        *end = '\0';
        memcpy(end + 1, packed, size);
    }
    return entry;
}

Summary roll_entry_summary(const RollEntry *entry) {
    const unsigned char *map = (const unsigned char *)strchr(entry->name, '\0') + 1;
    const unsigned char *packed = map + MAP_BYTES;
    Summary summary;
    for (size_t i = 0; i < sizeof summary; i++) {
        ((unsigned char *)&summary)[i] = map[i / 8] >> i % 8 & 1 ? *packed++ : 0;
    }
    return summary;
}

void roll_finish(Roll *roll) {
    for (size_t page = 0; page < roll->page_count; page++) {
        for (size_t i = 0; i < roll->pages[page]->count; i++) {
            free(roll->pages[page]->entries[i]);
        }
        free(roll->pages[page]);
    }
    free(roll->pages);
    *roll = (Roll){0};
}

static bool is_passed(const RollEntry *entry, Slice name, bool after) {
    return slice_compare(slice_of(entry->name), name) < (int)after;
}

static bool is_page_passed(const RollPage *page, Slice name, bool after) {
    return is_passed(page->entries[page->count - 1], name, after);
}

RollPlace roll_find(const Roll *roll, Slice name, bool after) {
    RollPlace place = {0};
    /* A start adds every name in order. */
    if (roll->page_count == 0 || is_page_passed(roll->pages[roll->page_count - 1], name, after)) {
        return (RollPlace){roll->page_count, 0};
    }
    for (size_t high = roll->page_count - 1; place.page < high;) {
        size_t middle = (place.page + high) / 2;
        bool passed = is_page_passed(roll->pages[middle], name, after);
        *(passed ? &place.page : &high) = middle + passed;
    }
    const RollPage *page = roll->pages[place.page];
    for (size_t high = page->count - 1; place.index < high;) {
        size_t middle = (place.index + high) / 2;
        bool passed = is_passed(page->entries[middle], name, after);
        *(passed ? &place.index : &high) = middle + passed;
    }
    return place;
}

RollEntry **roll_at(const Roll *roll, RollPlace place) {
    return place.page < roll->page_count ? &roll->pages[place.page]->entries[place.index] : NULL;
}

RollPlace roll_next(const Roll *roll, RollPlace place) {
    return ++place.index < roll->pages[place.page]->count ? place : (RollPlace){place.page + 1, 0};
}

static RollPage *add_page(Roll *roll, size_t at) {
    if (roll->page_count == roll->page_room) {
        size_t room = 2 * roll->page_room + 4;
        RollPage **pages = realloc(roll->pages, room * sizeof(RollPage *));
        if (!pages) {
            return NULL;
        }
        roll->pages = pages;
        roll->page_room = room;
    }
    RollPage *page = calloc(1, sizeof *page);
    if (page) {
        memmove(&roll->pages[at + 1], &roll->pages[at],
                (roll->page_count++ - at) * sizeof(RollPage *));
        roll->pages[at] = page;
    }
    return page;
}

/* Finds room at the place, which it may change. NULL when memory runs out. */
static RollPage *page_with_room(Roll *roll, RollPlace *place) {
    if (place->page == roll->page_count) {
        RollPage *last = place->page ? roll->pages[place->page - 1] : NULL;
        if (!last || last->count == PAGE_ENTRIES) {
            return add_page(roll, place->page);
        }
        place->index = last->count;
        return last;
    }
    RollPage *page = roll->pages[place->page];
    if (page->count < PAGE_ENTRIES) {
        return page;
    }
    RollPage *upper = add_page(roll, place->page + 1);
    if (!upper) {
        return NULL;
    }
    page->count = upper->count = PAGE_ENTRIES / 2;
    memcpy(upper->entries, page->entries + page->count, upper->count * sizeof(RollEntry *));
    if (place->index <= page->count) {
        return page;
    }
    place->index -= page->count;
    return upper;
}

bool roll_add(Roll *roll, RollEntry *entry) {
    RollPlace place = roll_find(roll, slice_of(entry->name), false);
    RollPage *page = page_with_room(roll, &place);
    if (page) {
        memmove(&page->entries[place.index + 1], &page->entries[place.index],
                (page->count++ - place.index) * sizeof(RollEntry *));
        page->entries[place.index] = entry;
        roll->count++;
    }
    return page;
}

RollPlace roll_remove(Roll *roll, RollPlace place) {
    RollPage *page = roll->pages[place.page];
    free(page->entries[place.index]);
    memmove(&page->entries[place.index], &page->entries[place.index + 1],
            (--page->count - place.index) * sizeof(RollEntry *));
    roll->count--;
    if (page->count > 0) {
        return place.index < page->count ? place : (RollPlace){place.page + 1, 0};
    }
    free(page);
    memmove(&roll->pages[place.page], &roll->pages[place.page + 1],
            (--roll->page_count - place.page) * sizeof(RollPage *));
    return place;
}
