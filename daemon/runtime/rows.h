/* Carries rows between the store and the engine: the waiting ids that a command needs, and the
 * effects that it leaves. */
#ifndef COPPICE_RUNTIME_ROWS_H
#define COPPICE_RUNTIME_ROWS_H

#include "runtime/tenant.h"

/* call->rows backs the result. */
Status rows_fetch(Call *call, const Command *command, Fetched *fetched, Error *error);

/* Packs it into call->rows with held_id_codec, its step numbered as the learner's now are. */
void rows_add_id(Call *call, const PendingRow *row);

/* Adds an effect on the samples or replacements to a change. False for any other. */
bool rows_write_sampled(const Effect *effect, Change *change);

/* Adds the effects in call->result to call->change. */
void rows_write_effects(Call *call);

#endif
