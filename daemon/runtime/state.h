/* All that a learner holds in memory, and the events that change it. An event does the same
 * whether it comes from a call or from the journal; given a `log`, it records itself there.
 * An event that fails has run out of memory, and the state must be destroyed. */
#ifndef COPPICE_RUNTIME_STATE_H
#define COPPICE_RUNTIME_STATE_H

#include "engine/episodes.h"
#include "engine/metrics.h"
#include "store/change.h"

/* Counts of ids, or of episodes. They outlast a restore, as the ids do. */
typedef struct {
    uint64_t pending, expired, evicted;
} Ledger;

typedef struct {
    Heap heap;
    Model *model;
    Episodes *episodes;
    Metrics metrics;
    Ledger ledger;
    bool frozen;
    uint64_t samples; /* ever taken */
    Slice origin;     /* what it was created from, to compare a repeated PUT with */
    /* The input names of the last update in the journal, which the next one need not repeat. They
     * are not saved, so the entry after a checkpoint must find none. */
    char *names;
    size_t names_size;
} State;

/* Where a call's events and samples go. */
typedef struct {
    Change *change;
    double now;
} Log;

Status state_create(Budget *budget, const Definition *definition, State **state, Error *error);
void state_destroy(State *state);

void state_save(State *state, Buffer *out);
/* Unsound bytes give STATUS_DAMAGED. */
Status state_load(Budget *budget, Slice bytes, State **state, Error *error);

bool state_set_origin(State *state, Slice origin);

/* Makes the next update carry its own input names. */
void state_forget_names(State *state);

/* Records that the learner now has these saved bytes for its state. */
void state_log_whole(Slice saved, Log *log);
void state_log_ledger(State *state, Log *log);

/* `loss` is NaN for an example that could not be scored. */
Status state_update(State *state, const Example *example, Log *log, Prediction *prediction,
                    double *loss, Error *error);
Status state_act(State *state, const Turn *turn, double now, Log *log, Outcome *outcome,
                 Error *error);
void state_drop_oldest_episode(State *state, Log *log);
Status state_change(State *state, const Definition *change, bool frozen, Log *log, Error *error);

/* Applies the events of one journal row. *state is NULL before the first. */
Status state_replay(Budget *budget, Slice events, State **state, Error *error);

#endif
