/* The probabilities that a classifier gave to its scored examples, with their true classes. The
 * recent ones are kept one by one, and then pass into a histogram for each class. */
#ifndef COPPICE_ENGINE_PROBABILITIES_H
#define COPPICE_ENGINE_PROBABILITIES_H

#include "engine/model.h"
#include "engine/odds.h"

enum {
    MOST_PROBABILITIES = 1 << 21, /* kept one by one; with many classes it shortens the window */
    MOST_HISTOGRAMS = 100,        /* later classes have only the window */
};

typedef struct {
    Odds *ring; /* 0 for the examples from before the class was known */
    OddsHistogram *retired;
} ClassOdds;

/* Zeroed, it is empty. Its memory belongs to the model's heap. */
typedef struct {
    ClassOdds *classes;
    uint32_t *truths; /* a ring like theirs; NONE for a class that the model lacks */
    uint32_t class_count, held, oldest, window;
    uint32_t room;        /* in every ring */
    uint64_t retired;     /* examples that have left the window */
    double retired_error; /* their sum of probabilities_error */
} Probabilities;

/* Follows a change to the model's outputs or to `metrics_window`. These two do nothing unless the
 * outputs are classes, and fail when memory runs out. */
bool probabilities_fit(Probabilities *kept, const Model *model);
/* Adds an example that metrics_score has scored. */
bool probabilities_add(Probabilities *kept, const Model *model, const Example *example,
                       const Prediction *prediction);

/* The squared error of the example at `place` in the rings, summed over the classes. */
double probabilities_error(const Probabilities *kept, uint32_t place);

void probabilities_codec(Probabilities *kept, const Model *model, Codec *codec);

#endif
