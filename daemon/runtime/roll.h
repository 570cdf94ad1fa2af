/* Every learner's name, in bytewise order. Most learners of a large daemon are dormant: they have
 * no tenant, and their entry holds all that is known of them in about a hundred bytes. */
#ifndef COPPICE_RUNTIME_ROLL_H
#define COPPICE_RUNTIME_ROLL_H

#include "runtime/call.h"

typedef struct {
    Tenant *tenant; /* NULL while it is dormant */
    uint16_t slot;
    char name[]; /* and after its NUL, the summary that it was made with */
} RollEntry;

/* NULL when memory runs out. It is freed with free. */
RollEntry *roll_entry_create(Slice name, uint32_t slot, const Summary *summary);
Summary roll_entry_summary(const RollEntry *entry);

/* Pages of entries, none empty, so that adding one moves few. A zeroed Roll is ready. */
typedef struct {
    struct RollPage **pages;
    size_t page_count, page_room, count;
} Roll;

typedef struct {
    size_t page, index;
} RollPlace;

/* It frees the entries too. */
void roll_finish(Roll *roll);

/* The place of the first entry whose name is not before `name`, or with `after`, is after it. */
RollPlace roll_find(const Roll *roll, Slice name, bool after);
/* NULL past the last. */
RollEntry **roll_at(const Roll *roll, RollPlace place);
RollPlace roll_next(const Roll *roll, RollPlace place);

/* Takes an entry whose name is new. False when memory runs out. */
bool roll_add(Roll *roll, RollEntry *entry);
/* Frees the entry, and returns the place of the next. */
RollPlace roll_remove(Roll *roll, RollPlace place);

#endif
