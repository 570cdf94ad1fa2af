/* What one input's values are usually like, and whether a window of examples is unlike that. */
#ifndef COPPICE_ENGINE_INPUT_PROFILE_H
#define COPPICE_ENGINE_INPUT_PROFILE_H

#include "base/maths.h"
#include "data/schema.h"

enum { PROFILE_WINDOW = 256, PROFILE_BUCKETS = 32 };

/* An input goes missing if any of these becomes much rarer. */
typedef enum { SEEN_AT_ALL, SEEN_AS_NUMBER, SEEN_AS_TIME, SEEN_AS_WORDS, SEEN_COUNT } Seen;

/* Levels by the hash of their text, which has no limit and needs no column. */
typedef struct {
    uint16_t counts[PROFILE_BUCKETS]; /* in the window */
    float shares[PROFILE_BUCKETS], weight;
} LevelProfile;

typedef struct {
    /* The open window. */
    double sum, squares; /* of the numbers less `centre` */
    double last;
    double near; /* the greatest squared gap that is not far; negative while there is no centre */
    uint32_t seen[SEEN_COUNT]; /* SEEN_AT_ALL is the sum of the others, and is not counted */
    uint32_t far, changes;

    /* The usual. Each weight is the number of windows behind its figures, or 0. */
    double centre, variance;
    double narrowest; /* the least variance of a window lately; 0 until several have had one */
    float shares[SEEN_COUNT], changing;
    float weight, number_weight;
    uint32_t windows;     /* of numbers, besides what the schema told */
    LevelProfile *levels; /* NULL until it has had one */
} InputProfile;

typedef enum {
    SHIFT_NONE,
    SHIFT_MISSING, /* this and the next three in the order of Seen */
    SHIFT_NO_NUMBERS,
    SHIFT_NO_TIMES,
    SHIFT_NO_WORDS,
    SHIFT_MEAN,
    SHIFT_SPREAD,
    SHIFT_STUCK,
    SHIFT_LEVELS
} ShiftKind;

typedef struct {
    ShiftKind kind;
    double before, after; /* a share, a mean or a deviation; for levels, how much has moved */
} Shift;

/* Starts from what the learner has learned of the input over `steps`, if that is enough to go by.
 */
void profile_start(InputProfile *profile, const Input *input, uint64_t steps, Heap *heap);

/* For profile_add_number: takes note of one that is not `near`, and returns its gap. */
double profile_add_far(InputProfile *profile, double number);

/* Every number of every example comes here. */
static inline void profile_add_number(InputProfile *profile, double number) {
    double gap = number - profile->centre;
    if (gap * gap > profile->near) {
        gap = profile_add_far(profile, number);
    }
    profile->seen[SEEN_AS_NUMBER]++;
    profile->sum += gap;
    profile->squares += gap * gap;
    profile->changes += number != profile->last;
    profile->last = number;
}

/* Without memory, the level goes uncounted. */
void profile_add_level(InputProfile *profile, Slice level, Heap *heap);

/* How a full window differs, if it does by much more than chance would have it. */
Shift profile_compare(const InputProfile *profile);

/* Ends the window, which is left out of the usual, blended into it, or put in its place. */
typedef enum { WINDOW_DROP, WINDOW_BLEND, WINDOW_ADOPT } WindowFate;
void profile_end_window(InputProfile *profile, WindowFate fate);

/* A sentence about the input, after its name. */
void shift_describe(Shift shift, Buffer *out);

#endif
