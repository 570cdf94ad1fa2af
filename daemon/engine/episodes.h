/* The open episodes of a control model, and the rules of `act`. */
#ifndef COPPICE_ENGINE_EPISODES_H
#define COPPICE_ENGINE_EPISODES_H

#include "engine/model.h"

typedef struct Episodes Episodes;

typedef struct {
    bool ended;
    Decision decision; /* unless it ended; valid until the model's next call */
    double total;      /* the episode's return so far */
} Outcome;

/* They live in the model's heap. NULL when memory runs out. */
Episodes *episodes_create(Model *model);
void episodes_codec(Episodes *episodes, Codec *codec);

Status episodes_check(Episodes *episodes, const Turn *turn, Error *error);

/* Takes a checked turn at the time `now`. `action` is NONE to draw one, or else the one that was
 * drawn when the turn was first taken. As for model_update, a failure is fatal to the model. */
Status episodes_act(Episodes *episodes, const Turn *turn, double now, uint32_t action,
                    Outcome *outcome, Error *error);

bool episodes_is_open(const Episodes *episodes, Slice name);
uint64_t episodes_count(const Episodes *episodes);

/* The episode that has waited longest, and since when. False if none is open. */
bool episodes_oldest(const Episodes *episodes, Slice *name, double *since);

/* These two close episodes without learning from them: one if it is open, or all that are chosen,
 * whose number it returns. */
void episodes_drop(Episodes *episodes, Slice name);
uint64_t episodes_drop_if(Episodes *episodes, bool (*chosen)(Slice name, const void *context),
                          const void *context);

/* Closes the oldest episode without learning from it. */
void episodes_drop_oldest(Episodes *episodes);

#endif
