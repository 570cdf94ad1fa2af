/* The body that is stored with a waiting id: its inputs and forecast, and then, only if it has
 * them, the time that it was sent with and the label that is held. */
#ifndef COPPICE_ENGINE_PENDING_H
#define COPPICE_ENGINE_PENDING_H

#include "data/example.h"
#include "engine/gaps.h"

/* Whether it has its label or, for a decision, a reward for every slot. */
bool pending_is_labelled(const Example *example);

/* Keeps `x`, `forecast`, `time`, `slate`, and any `y` with its `weight`. */
void pending_pack(Example example, Buffer *out);

/* A body that is damaged has neither `x` nor `y`. */
Example pending_unpack(Slice body);

/* A body whose forecast has its step numbered by gaps_open or gaps_close. `room` may back it. */
Slice pending_renumber(Slice body, const Gaps *gaps, uint64_t (*renumber)(const Gaps *, uint64_t),
                       Buffer *room);

#endif
