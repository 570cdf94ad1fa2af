#include "algorithms/replacements.h"

static const size_t KEPT_BYTES = KEPT_REPLACEMENTS * sizeof(Replacement);

Slice replacements_latest(const Replacements *replacements) {
    Slice all = buffer_slice(&replacements->list);
    return all.size > KEPT_BYTES ? (Slice){all.data + all.size - KEPT_BYTES, KEPT_BYTES} : all;
}

void replacements_note(const Setup *setup, const Feature *removed, uint64_t added) {
    Replacements *replacements = setup->replacements;
    if (!replacements) {
        return;
    }
    Buffer *list = &replacements->list;
    if (list->size >= 2 * KEPT_BYTES) {
        memmove(list->data, replacements_latest(replacements).data, KEPT_BYTES);
        list->size = KEPT_BYTES;
    }
    Replacement replacement = {replacements->step, *removed, added};
    buffer_add(list, &replacement, sizeof replacement);
}

Buffer replacements_list(const Setup *setup, FeatureReader *read, void *state) {
    Buffer list = {0};
    Feature feature;
    for (uint32_t i = 0; setup->replacements && read(state, i, &feature); i++) {
        buffer_add(&list, &feature, sizeof feature);
    }
    return list;
}

/* The feature that is now in the place of `old`, or NULL. The two lists are in much the same order,
 * so the search starts at *hint, where the last one ended. */
static const Feature *holder_of(const Feature *old, const Buffer *after, size_t *hint) {
    const Feature *features = (const Feature *)after->data;
    size_t count = after->size / sizeof *features;
    for (size_t i = 0; i < count; i++) {
        const Feature *each = &features[(*hint + i) % count];
        if (each->slot == old->slot && strcmp(each->network, old->network) == 0) {
            *hint += i;
            return each;
        }
    }
    return NULL;
}

void replacements_compare(const Setup *setup, FeatureReader *read, void *state, Buffer *before) {
    if (!setup->replacements) {
        return;
    }
    Buffer after = replacements_list(setup, read, state);
    size_t hint = 0;
    for (size_t i = 0; i < before->size / sizeof(Feature); i++) {
        const Feature *old = (const Feature *)before->data + i;
        const Feature *holder = holder_of(old, &after, &hint);
        if (!holder || holder->id != old->id) {
            replacements_note(setup, old, holder ? holder->id : 0);
        }
    }
    setup->replacements->list.failed |= before->failed || after.failed;
    buffer_finish(before);
    buffer_finish(&after);
}
