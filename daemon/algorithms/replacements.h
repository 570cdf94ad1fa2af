/* Where an algorithm tells of the features that it replaces. Nothing that it learns depends on it.
 */
#ifndef COPPICE_ALGORITHMS_REPLACEMENTS_H
#define COPPICE_ALGORITHMS_REPLACEMENTS_H

#include "algorithms/algorithm.h"

/* No reader wants more than the latest of these. */
enum { KEPT_REPLACEMENTS = 5000 };

typedef struct {
    uint64_t step;
    Feature removed;
    uint64_t added; /* 0 if the slot was left empty */
} Replacement;

struct Replacements {
    Buffer list;   /* an array of Replacement, of which older ones may have been dropped */
    uint64_t step; /* the one under way */
};

/* These do nothing while setup->replacements is NULL. */
void replacements_note(const Setup *setup, const Feature *removed, uint64_t added);

/* For a search or a change that may add and remove many features: list them before it, and then
 * note those that have gone. The second call frees the list. */
typedef bool FeatureReader(void *state, uint32_t index, Feature *feature);
Buffer replacements_list(const Setup *setup, FeatureReader *read, void *state);
void replacements_compare(const Setup *setup, FeatureReader *read, void *state, Buffer *before);

/* The latest KEPT_REPLACEMENTS, at most. */
Slice replacements_latest(const Replacements *replacements);

#endif
