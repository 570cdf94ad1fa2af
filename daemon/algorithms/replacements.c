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

void replacements_compare(const Setup *setup, FeatureReader *read, void *state, Buffer *before) {
    if (!setup->replacements) {
        return;
    }
    uint64_t holders[LIMIT_FEATURES] = {0}; /* by slot: an id plus 1 */
    Feature feature;
    for (uint32_t i = 0; read(state, i, &feature); i++) {
        holders[feature.slot % LIMIT_FEATURES] = feature.id + 1;
    }
    for (size_t at = 0; at < before->size; at += sizeof feature) {
        memcpy(&feature, before->data + at, sizeof feature);
        uint64_t holder = holders[feature.slot % LIMIT_FEATURES];
        if (holder != feature.id + 1) {
            replacements_note(setup, &feature, holder ? holder - 1 : 0);
        }
    }
    setup->replacements->list.failed |= before->failed;
    buffer_finish(before);
}
