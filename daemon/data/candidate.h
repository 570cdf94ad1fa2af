/* One of the things to choose among, and how its inputs join those of the context in a schema. */
#ifndef COPPICE_DATA_CANDIDATE_H
#define COPPICE_DATA_CANDIDATE_H

#include "data/binding.h"

/* A candidate's "topic" is the input "candidate.topic", so that "topic" is free for the context. */
#define CANDIDATE_PREFIX "candidate."
/* What reports call the id, which is no input of the schema. */
#define CANDIDATE_ID "(candidate id)"

/* It borrows its bytes. */
typedef struct {
    Slice id;     /* an integer is known by its spelling */
    Fields x;     /* an object or an array; zeroed for none */
    bool numeric; /* the id came as an integer, and goes back as one */
} Candidate;

/* Zeroed, it is ready. Its memory belongs to the schema's heap. */
typedef struct {
    Binder binder;
    char *names;
    Fields x; /* the candidate's, under the names of its inputs; to give to `binder` */
} CandidateBinder;

/* Whether it is the name of an input of the candidates. */
bool candidate_owns(Slice name);

/* Sets candidate->x. */
Status candidate_name_inputs(CandidateBinder *candidate, Heap *heap, const Fields *x, Error *error);

/* Refuses the context that `binder` has just checked if it has a name that is kept for candidates.
 */
Status candidate_check_context(const Binder *binder, Error *error);

#endif
