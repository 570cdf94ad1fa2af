/* The changes to a learner's challengers, as the journal holds them. */
#ifndef COPPICE_ENGINE_MOVES_H
#define COPPICE_ENGINE_MOVES_H

#include "engine/learner.h"

/* The numbers are stored. */
typedef enum {
    MOVE_ADD,
    MOVE_REMOVE,
    MOVE_PROMOTE,
    MOVE_PAUSE,
    MOVE_RESUME,
    MOVE_KIND_COUNT
} MoveKind;

/* What a new challenger has had of the kept history. */
typedef struct {
    uint64_t start; /* the journal entry after which that began; 0 if it had none */
    uint64_t learned, skipped;
} Schooling;

/* It borrows its bytes, and none of the learner's. */
typedef struct {
    MoveKind kind;
    Slice name;
    bool automatic; /* of a promotion */
    /* The rest is for adding one. */
    AutoPromote auto_promote;
    uint64_t request;
    Slice model;
    Slice challenge; /* what the model was made from, for relearning to make it again */
    Schooling schooling;
} Move;

void move_codec(Move *move, Codec *codec);

/* Adds the notice of a checked move that is about to be applied. */
void move_tell(const Learner *learner, const Move *move, Buffer *effects);

/* A removal or a promotion makes every pointer into the learner stale. After a failure the learner
 * must be destroyed. */
Status move_apply(Learner *learner, const Move *move, Error *error);

#endif
