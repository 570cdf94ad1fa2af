/* What an example of a choice has beside its context: the candidates, and what was chosen among
 * them. The same bytes serve a request, a waiting id and the journal. */
#ifndef COPPICE_DATA_SLATE_H
#define COPPICE_DATA_SLATE_H

#include "base/error.h"
#include "data/candidate.h"

enum { LIMIT_CANDIDATES = 10000, LIMIT_SLOTS = 100 };

/* Candidates for the first `count` slots, by their indexes. */
typedef struct {
    uint32_t count;
    uint32_t indexes[LIMIT_SLOTS];
} Picks;

/* It borrows its bytes. */
typedef struct {
    uint32_t count;
    Slice candidates; /* each packed with candidate_codec */
    uint32_t slots;
    bool listed; /* the caller spoke of slots, and so gets lists back */
    Picks baseline;
    Picks choices;               /* none until they are drawn, and then one for every slot */
    double chances[LIMIT_SLOTS]; /* of each choice, given those before it */
    Slice ranking;               /* packed with rank_codec; kept only for a reply */
} Slate;

/* One line of a ranking. */
typedef struct {
    uint32_t index;
    double chance; /* of the first slot */
} Rank;

/* `names` is as for example_codec. */
void candidate_codec(Candidate *candidate, Slice *names, Codec *codec);
void picks_codec(Picks *picks, const Slate *slate, Codec *codec);
void rank_codec(Rank *rank, const Slate *slate, Codec *codec);

void slate_pack(Slate *slate, Buffer *out);
/* False for unsound bytes. It does not look at the candidates. */
bool slate_read(Slice bytes, Slate *slate);
/* Gives the slate and an array of its candidates, which lives in `heap`. Unsound bytes give
 * STATUS_INVALID. */
Status slate_unpack(Slice bytes, Heap *heap, Slate *slate, Candidate **candidates, Error *error);

/* Equal for the same request, in whatever order its candidates and inputs come. */
uint64_t slate_fingerprint(const Slate *slate, const Candidate *candidates);

#endif
