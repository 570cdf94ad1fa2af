/* A request for a challenger, and the model that it asks for. */
#ifndef COPPICE_ENGINE_CHALLENGE_H
#define COPPICE_ENGINE_CHALLENGE_H

#include "engine/challengers.h"

/* The numbers are stored. */
typedef enum { START_FROM_HISTORY, START_AS_COPY, START_EMPTY, START_COUNT } ChallengerStart;

/* It borrows its bytes. */
typedef struct {
    Slice name;
    ChallengerStart start;
    bool has_task, has_seed;
    Definition definition; /* what it leaves out comes from the champion */
} Challenge;

void challenge_codec(Challenge *challenge, Codec *codec);

/* Equal for requests that ask for the same. It is stored, and never 0. */
uint64_t challenge_fingerprint(const Challenge *challenge);

/* Changes with anything that a challenger would inherit from the champion. */
uint64_t challenge_heritage(const Model *champion);

/* Refuses another task or other classes than the champion's. */
Status challenge_check(const Challenge *challenge, const Model *champion, Error *error);

/* Checks all of the request, and builds its model in `heap`, as does whatever a failure leaves
 * behind. It is ready to follow `leader`: the champion or, but for a copy, that as it once was. */
Status challenge_build(const Challenge *challenge, Model *champion, const Model *leader, Heap *heap,
                       Model **model, AutoPromote *auto_promote, Error *error);

#endif
