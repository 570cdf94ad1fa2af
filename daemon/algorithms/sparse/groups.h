/* Weights of one kind from one input, or from one pair of inputs, form a group. They share a prior
 * variance and a rate of drift, and both are learned by following the gradient of the loss of
 * predictions made before learning, as in Sutton's IDBD (1992). So the levels of an input that
 * matters learn fast, and those of one that does not fade together. */
#ifndef COPPICE_ALGORITHMS_SPARSE_GROUPS_H
#define COPPICE_ALGORITHMS_SPARSE_GROUPS_H

#include "data/schema.h"

/* What a weight is for: a TermKind, or one of these. The numbers are stored. */
enum {
    PART_NUMBER = 16,
    PART_KNOT,
    PART_PRESENCE,
    PART_HOUR,
    PART_WEEKDAY,
    PART_BIAS,
    PART_MATCH,
    PART_END
};

/* A source packs an input and a part; 0 is none. A group has one source, or two for a pair. */
typedef uint32_t Source;

static inline Source source_of(uint32_t input, uint32_t part) {
    return (input + 1) << 8 | part;
}

/* NONE for the bias. */
static inline uint32_t source_input(Source source) {
    return (source >> 8) - 1;
}

static inline uint32_t source_part(Source source) {
    return source & 0xff;
}

static inline bool source_is_text(Source source) {
    return source_part(source) >= TERM_WORD && source_part(source) <= TERM_GRAM;
}

const char *source_part_name(Source source);

/* A positive setting that moves in its logarithm, by gradients of any scale. */
typedef struct {
    double value;
    double square;   /* the mean of recent squared gradients */
    double gradient; /* of the row being learned */
} Tuned;

typedef struct {
    Source first, second;
    Tuned variance;
    Tuned drift;  /* the share of that variance that a weight gains with each use */
    double start; /* the first variance; 0 once the group has been forgotten */
    uint64_t serial, born, visits;
    /* Its contributions, and their squares, summed over recent rows as of the step `last`. */
    double sum, squares;
    uint64_t last;
    double contribution; /* to the row being learned */
} Group;

/* Zero it, and set `heap`. */
typedef struct {
    Heap *heap;
    Dictionary keys;
    Group *groups;
    uint32_t pairs;
    uint64_t births;
} Groups;

/* NONE if there is none. */
uint32_t groups_find(const Groups *groups, Source first, Source second);

/* Whether there is room for another group of pairs. */
bool groups_take_pairs(const Groups *groups);

/* Finds or adds a group. A new one starts with `variance`. NONE when memory runs out. */
uint32_t groups_add(Groups *groups, Source first, Source second, double variance, uint64_t step);

/* Starts a group again, as a new one. */
void groups_forget(Groups *groups, Group *group, uint64_t step);

/* Holds it to the bounds that every variance has. */
void group_set_variance(Group *group, double variance);

/* Takes in the gradients and the contribution of the row of `step`, once however often called. */
void group_finish_row(Group *group, uint64_t step, bool centred);

/* The deviation of its recent contributions. */
double group_utility(const Group *group, uint64_t step);

static inline bool group_reads(const Group *group, uint32_t input) {
    return source_input(group->first) == input ||
           (group->second && source_input(group->second) == input);
}

void groups_codec(Groups *groups, uint32_t inputs, uint64_t step, Codec *codec);

#endif
