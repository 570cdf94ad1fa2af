/* Blots the examples that are to be forgotten out of journal rows. A row keeps its length, so the
 * store need only be told which bytes have changed. It takes no learner, so counting is cheap.
 *
 * For control, a step is an action and its reward. Its episode is cut there, and starts anew at its
 * next turn, whose own reward is then lost too. */
#ifndef COPPICE_ENGINE_SIEVE_H
#define COPPICE_ENGINE_SIEVE_H

#include "engine/criterion.h"
#include "engine/events.h"

/* An earlier forgetting, by its journal entry. */
typedef struct {
    uint64_t seq;
    Gaps gaps;
} PastGaps;

typedef struct {
    uint64_t seq, offset;
} EventPlace;

/* Zero it, set `criterion` and `heap.budget`, and call sieve_start. */
typedef struct {
    const Criterion *criterion;
    Heap heap;
    uint64_t start_seq; /* of the whole history, for `shortened_seq` */

    /* Of the rows since sieve_start. */
    uint64_t step;      /* as it is numbered until this forgetting */
    Gaps gaps;          /* in that numbering */
    uint64_t forgotten; /* examples */
    char *names;        /* those of the last update */
    size_t names_size;
    Dictionary episode_names;
    struct SiftedEpisode *episodes;
    uint32_t notable; /* of those */

    /* Of all the rows that it has seen. */
    uint64_t seen;          /* the last one's seq */
    uint64_t first_seq;     /* of the first that loses an example, or 0 */
    uint64_t shortened_seq; /* of the last that adds a challenger taught from before start_seq */
    bool elsewhere;         /* another input has had a value, or a definition names one */
    bool blind;             /* the input has been made one to ignore */
    PastGaps *past;         /* oldest first */
    uint32_t past_count;
    /* The turns that only began an episode whose first step goes. That shows only after them, so it
     * takes a second run through the rows to blot them. */
    EventPlace *openings;
    uint32_t opening_count;
} Sieve;

/* The next row will be the one after a checkpoint of this step. */
void sieve_start(Sieve *sieve, uint64_t step);

Status sieve_row(Sieve *sieve, uint64_t seq, char *body, size_t size, Error *error);

/* What a step that the row of `seq` names will be called after this forgetting. */
uint64_t sieve_renumber(const Sieve *sieve, uint64_t seq, uint64_t step);

/* Renumbers the step of a late label's prediction, which `room` then backs. False when memory runs
 * out. */
bool sieve_renumber_example(const Sieve *sieve, uint64_t seq, Example *example, Buffer *room);

#endif
