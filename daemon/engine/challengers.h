/* The models that learn beside a champion, and how each compares with it. They keep its step and
 * its outputs, index for index, so that any of them can take its place. */
#ifndef COPPICE_ENGINE_CHALLENGERS_H
#define COPPICE_ENGINE_CHALLENGERS_H

#include "engine/duel.h"
#include "engine/metrics.h"

enum { LIMIT_CHALLENGERS = 8, CHALLENGER_NAME_BYTES = 128 };

/* The challenger that a promotion makes of the old champion. */
#define PREVIOUS_CHAMPION "previous"

/* A challenger's own `auto_promote`. The numbers are stored. */
typedef enum { AUTO_AS_LEARNER, AUTO_ON, AUTO_OFF, AUTO_COUNT } AutoPromote;

typedef struct {
    char name[CHALLENGER_NAME_BYTES + 1];
    Model *model;
    uint64_t request; /* the fingerprint of what it was made from */
    AutoPromote auto_promote;
    uint64_t since;          /* the step at which it became a challenger */
    uint64_t history;        /* the kept examples that it learned before that */
    uint64_t count, skipped; /* the examples that it took, and those that it could not */
    /* Of the last that it could not take: the cause, and comparison.count plus 1; else 0. */
    char refusal[sizeof((Error){0}).detail];
    uint64_t refused_at;
    /* Marks its predictions for waiting ids, as made against this very champion. */
    uint32_t pairing;
    Comparison comparison;
    Duel duel; /* for choice */
} Challenger;

/* It lives in the champion's heap, as its models do. A zeroed one is ready. */
typedef struct {
    Challenger *list; /* oldest first */
    uint32_t count;
    bool paused; /* the learner is too large for them to go on growing */
} Challengers;

/* NULL if there is none. */
Challenger *challengers_find(const Challengers *challengers, Slice name);

/* A model with its revision, as challengers_add takes it. */
void challengers_pack_model(Model *model, Buffer *out);

/* Adds one, under a name that is free. Unsound bytes give STATUS_DAMAGED. */
Status challengers_add(Challengers *challengers, const Model *champion, Slice name, Slice model,
                       Challenger **added, Error *error);

/* These two leave models in the heap that nothing refers to. */
void challengers_remove(Challengers *challengers, Challenger *challenger);
/* Returns the new champion. The old one is then `previous`, and every comparison starts anew. */
Model *challengers_promote(Challengers *challengers, Challenger *challenger, Model *champion);

/* Follows any change to the champion but an update. False when memory runs out. */
bool challengers_align(Challengers *challengers, const Model *champion);

/* Scores and teaches each with the example that the champion, whose metrics these are, has just
 * been updated with. `loss` is the champion's, or NaN. It fails only when memory runs out. */
Status challengers_update(Challengers *challengers, const Metrics *metrics, const Example *example,
                          double loss, Error *error);

/* Adds their predictions to the champion's forecast, so that a late label scores all of them by
 * what they said at the same moment. False when memory runs out. */
bool challengers_forecast(const Challengers *challengers, const Fields *x, Buffer *forecast);

/* Counts an example that it did not take. */
void challenger_skip(Challenger *challenger, const char *cause);
extern const char CHALLENGERS_PAUSED[]; /* one such cause */

Standing challenger_standing(const Challenger *challenger);

bool challenger_auto_promotes(const Challenger *challenger, const Model *champion);

/* What the champion does that the challenger would not, were it promoted. */
bool challenger_skips_lately(const Challenger *challenger);
bool challenger_lacks_quantiles(const Challenger *challenger, const Model *champion);

Status challengers_codec(Challengers *challengers, const Model *champion, Codec *codec,
                         Error *error);

#endif
