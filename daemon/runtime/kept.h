/* Reads a learner's kept history, as far as that has been committed. It needs no tenant. */
#ifndef COPPICE_RUNTIME_KEPT_H
#define COPPICE_RUNTIME_KEPT_H

#include "runtime/tenant.h"

/* The checkpoint at which it starts, without its state. Its id is 0 if none is kept. */
Status kept_find_oldest(Runtime *runtime, uint64_t owner, CheckpointRow *oldest, Error *error);

Status kept_load(Runtime *runtime, uint64_t owner, uint64_t id, Learner **learner, Error *error);

/* Fills `rows` with some that follow entry `seq`, of which there must be one. */
Status kept_read(Runtime *runtime, uint64_t owner, uint64_t seq, Buffer *rows, Error *error);

typedef struct {
    uint64_t seq;
    Slice body;
    char *copy; /* of the body, for a sieve to write to */
} KeptRow;

/* `at` reads those `rows`. False after the last. */
bool kept_next(Buffer *rows, Codec *at, KeptRow *row);

#endif
