/* Takes a tutor through the kept history. It reads only what has been committed, and holds no
 * tenant. It goes through twice: to find earlier forgettings, which renumber steps, and to teach.
 */
#ifndef COPPICE_RUNTIME_TUTORING_H
#define COPPICE_RUNTIME_TUTORING_H

#include "engine/tutor.h"
#include "runtime/tenant.h"

/* Zero it, and set the first two members. It must not move once it has started. */
typedef struct {
    Runtime *runtime;
    uint64_t owner;       /* the learner's id in the store */
    CheckpointRow oldest; /* its id is 0 if there is no history, and so nothing to do */
    uint64_t seq;         /* how far it has read */
    Sieve sieve;
    const Sieve *numbering; /* NULL until the first run is over */
    Tutor tutor;
    Buffer rows;
} Tutoring;

/* Within a forgetting, give its sieve, which has been through the history; otherwise NULL. */
Status tutoring_start(Tutoring *tutoring, const Challenge *challenge, Model *champion,
                      const Sieve *forgetting, Error *error);

/* Does a bounded amount of work, and sets *level once it has had every row that ends by entry
 * `seq`, which must have been committed. */
Status tutoring_advance(Tutoring *tutoring, uint64_t seq, bool *level, Error *error);

void tutoring_finish(Tutoring *tutoring);

#endif
