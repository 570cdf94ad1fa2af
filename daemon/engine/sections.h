/* The optional parts of a saved state: a count, then each part's tag and bytes, by rising tag. A
 * release can add a part without a new format, and a learner that does not use it does not pay. */
#ifndef COPPICE_ENGINE_SECTIONS_H
#define COPPICE_ENGINE_SECTIONS_H

#include "base/codec.h"
#include "base/error.h"

/* A table of these rises by tag, and ends with a row of zeros. */
typedef struct {
    uint32_t tag; /* stored */
    /* Whether the owner has anything to save in it. */
    bool (*used)(const void *owner);
    /* Writes the section, or reads all of it. Unsound bytes need only fail the codec. */
    Status (*codec)(void *owner, Codec *codec, Error *error);
} Section;

uint32_t sections_used(const Section *table, const void *owner);
void sections_save(const Section *table, void *owner, Codec *codec);

/* A tag that the table lacks gives STATUS_NEWER. Unsound bytes fail the codec. */
Status sections_load(const Section *table, void *owner, Codec *codec, Error *error);

#endif
