/* Carries rows between the store and the engine: the waiting ids that a command needs, and the
 * effects that it leaves. */
#ifndef COPPICE_RUNTIME_ROWS_H
#define COPPICE_RUNTIME_ROWS_H

#include "runtime/tenant.h"

/* call->rows backs the result. */
Status rows_fetch(Call *call, const Command *command, Fetched *fetched, Error *error);

/* Packs it with held_id_codec. */
void rows_pack_id(const PendingRow *row, Buffer *out);

/* Adds the effects in call->result to call->change. */
void rows_write_effects(Call *call);

#endif
