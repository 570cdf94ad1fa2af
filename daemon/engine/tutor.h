/* Teaches a new challenger the kept history, as if it had joined at the oldest checkpoint. */
#ifndef COPPICE_ENGINE_TUTOR_H
#define COPPICE_ENGINE_TUTOR_H

#include "engine/challenge.h"
#include "engine/sieve.h"

/* Zero it, set `past` and `heap.budget`, and call tutor_start. */
typedef struct Tutor {
    Learner *past; /* that checkpoint, which it owns. Its model only skims the history. */
    Heap heap;     /* the pupil's */
    Model *pupil;
    Schooling schooling;
    Buffer names, forecast;
} Tutor;

Status tutor_start(Tutor *tutor, const Challenge *challenge, Model *champion, Error *error);

/* Takes the next journal row, after a sieve. `numbering` knows of every forgetting since. */
Status tutor_row(Tutor *tutor, const Sieve *numbering, uint64_t seq, Slice body, Error *error);

/* Once it has had all the rows: puts the pupil into the move that adds it, backed by `packed`. */
Status tutor_hand_over(const Tutor *tutor, const Model *champion, Move *move, Buffer *packed,
                       Error *error);

void tutor_finish(Tutor *tutor);

#endif
