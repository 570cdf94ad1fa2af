/* What a learner knows of its waiting ids beyond their counts: the time that they age by, and how
 * many labels are held with them. */
#ifndef COPPICE_ENGINE_LATENESS_H
#define COPPICE_ENGINE_LATENESS_H

#include "base/codec.h"

typedef struct {
    uint64_t held;     /* waiting ids that have their labels */
    uint64_t rejected; /* held labels that the learner no longer took when their time came */
} LabelCounts;

/* A zeroed Lateness is that of a new learner. */
typedef struct {
    bool timed;  /* its clock is the events', and it has seen a time */
    double time; /* the greatest */
    LabelCounts labels;
    uint64_t draws; /* the decisions that have ever been made, each of which got an id */
} Lateness;

/* Reading a time sets `timed`. */
void lateness_time_codec(Lateness *lateness, Codec *codec);
void label_counts_codec(LabelCounts *counts, Codec *codec);

/* Gives a restored learner what belongs with the ids, which outlast a restore. If none waits, the
 * clock goes back with the rest, so that history can be sent again from there. */
void lateness_carry_over(Lateness *restored, const Lateness *present, bool ids_wait);

#endif
