/* One example as it was sent, before any learner has interpreted it. It borrows its bytes. */
#ifndef COPPICE_DATA_EXAMPLE_H
#define COPPICE_DATA_EXAMPLE_H

#include "data/fields.h"

enum { LIMIT_QUANTILES = 128 };

typedef struct {
    Fields x, y;
    double weight;
    Slice id; /* empty when there is none */
    bool explain;
    bool timed;
    double time; /* if it is `timed`: when it happened, in Unix seconds */
    /* The levels of the quantiles that it asks for: doubles in (0, 1), not aligned. */
    Slice quantiles;
    /* For a late label: the step at which its id was stored, as a varint, then the prediction. */
    Slice forecast;
    Slice slate; /* for a choice: see data/slate.h */
} Example;

/* One call to `act`. */
typedef struct {
    Slice episode;
    Fields x, available;
    double reward;
    bool rewarded, terminated, truncated, reset;
} Turn;

/* Examples in a run share their input names, which are written only when they change. `names`
 * holds the previous example's: zero it before the first, and keep its bytes alive. */
void example_codec(Example *example, Slice *names, Codec *codec);

void turn_codec(Turn *turn, Codec *codec);

#endif
