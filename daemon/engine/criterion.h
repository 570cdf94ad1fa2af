/* What a learner is asked to forget: a range of steps, or the examples that have some values. */
#ifndef COPPICE_ENGINE_CRITERION_H
#define COPPICE_ENGINE_CRITERION_H

#include "data/example.h"
#include "data/slate.h"

enum { LIMIT_FORGOTTEN_VALUES = 100 };

/* It borrows its bytes, which never leave the process. */
typedef struct {
    uint64_t first, last; /* steps, inclusive; 0 if it goes by value */
    Slice input;
    Fields spellings; /* of the values, as text */
    bool dry_run;
    /* What an array calls the input, where a declaration has named its position. */
    char alias[LIMIT_NAME_BYTES + NUMBER_TEXT_SIZE];
} Criterion;

void criterion_codec(Criterion *criterion, Codec *codec);

static inline bool criterion_by_value(const Criterion *criterion) {
    return criterion->first == 0;
}

/* Sets `alias`. */
void criterion_bind(Criterion *criterion, const Schema *schema);

/* Whether a name is that of its input, or of an item of that. */
bool criterion_covers(const Criterion *criterion, Slice name);
/* The same, or one in which its input is nested. */
bool criterion_touches(const Criterion *criterion, Slice name);

bool criterion_lists(const Criterion *criterion, Slice spelling);

/* Whether `x` has one of the values in the input. If it has one only in another input, that sets
 * *elsewhere. */
bool criterion_matches(const Criterion *criterion, const Fields *x, bool *elsewhere);

/* Whether its values are the ids of candidates. */
static inline bool criterion_is_of_candidates(const Criterion *criterion) {
    return slice_is(criterion->input, CANDIDATE_ID);
}

/* As criterion_matches, for a whole example. A decision also matches by any of its candidates, and
 * by a value that stands in its id. */
bool criterion_matches_example(const Criterion *criterion, const Example *example, bool *elsewhere);

/* Whether one of the values stands in a text, other than as part of a longer word. Values that are
 * too short to tell from chance are not looked for. */
bool criterion_is_in(const Criterion *criterion, Slice text);

/* Copies a text, with something else in each such place. Returns whether there was any. */
bool criterion_redact(const Criterion *criterion, Slice text, Buffer *out);

#endif
