/* What a learner was made from. It is kept, so that asking for the same again changes nothing. */
#ifndef COPPICE_ENGINE_ORIGIN_H
#define COPPICE_ENGINE_ORIGIN_H

#include "engine/learner.h"

/* The body of a PUT. It borrows its bytes. */
typedef struct {
    Slice source;        /* the learner to clone, or empty */
    uint64_t checkpoint; /* 0 for the source as it is now */
    bool has_seed, has_inputs;
    Definition definition;
} Origin;

/* For a request. Damaged bytes read as a zeroed Origin. */
void origin_pack(Origin origin, Buffer *out);
Origin origin_unpack(Slice packed);

/* Creates a learner from the origin's definition. */
Status origin_create(Budget *budget, const Origin *origin, Learner **learner, Error *error);

/* Makes a copy of the origin's source a learner of its own, with nothing waiting. */
Status origin_adopt_clone(Learner *copy, const Origin *origin, Error *error);

/* Keeps the revision that it was made with, before a promotion changes it. */
Status origin_note_revision(Learner *learner, Error *error);

/* The first field sent that differs from what the learner was made from; empty if none does. After
 * a promotion, the new champion's definition does as well. */
Slice origin_difference(const Origin *sent, const Learner *learner);

#endif
