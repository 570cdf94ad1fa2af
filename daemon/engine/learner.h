/* All that one learner holds in memory, and its stored form. Only events change it. */
#ifndef COPPICE_ENGINE_LEARNER_H
#define COPPICE_ENGINE_LEARNER_H

#include "engine/challengers.h"
#include "engine/earnings.h"
#include "engine/episodes.h"
#include "engine/gaps.h"
#include "engine/input_watch.h"
#include "engine/lateness.h"
#include "engine/loss_watch.h"
#include "engine/metrics.h"
#include "engine/probabilities.h"

/* Counts of ids, or of episodes. They outlast a restore, as the ids do. */
typedef struct {
    uint64_t pending, expired, evicted;
} Ledger;

typedef struct {
    Heap heap;
    Model *model;
    Episodes *episodes; /* for an episodic task */
    Earnings *earnings; /* for one that chooses */
    Metrics metrics;
    Probabilities probabilities;
    bool classes_closed;
    LossWatch loss_watch;
    InputWatch input_watch; /* not saved, and so changed by commands too */
    Challengers challengers;
    Ledger ledger;
    Lateness lateness;
    /* While ids wait, the steps that were forgotten meanwhile. Stored ids count their steps with
     * these open, so that none has to be rewritten. */
    Gaps gaps;
    bool frozen;
    uint64_t samples; /* ever taken */
    Slice origin;     /* what it was created from, to compare a repeated PUT with */
    /* The input names of the last update in the journal, which the next one need not repeat. They
     * are not saved, so the entry after a checkpoint must find none. */
    char *names;
    size_t names_size;
} Learner;

Status learner_create(Budget *budget, const Definition *definition, Learner **learner,
                      Error *error);
void learner_destroy(Learner *learner);

void learner_save(Learner *learner, Buffer *out);
/* Unsound bytes give STATUS_DAMAGED, and those of a later release STATUS_NEWER. */
Status learner_load(Budget *budget, Slice bytes, Learner **learner, Error *error);
/* The same two, through a stream, which may be NULL. */
void learner_save_streamed(Learner *learner, CodecStream *stream, Buffer *out);
Status learner_load_streamed(Budget *budget, Slice bytes, CodecStream *stream, Learner **learner,
                             Error *error);

/* Saves it and loads it again in place, which frees the models that it no longer has. After a
 * failure it must be destroyed. */
Status learner_rebuild(Learner *learner, Error *error);

bool learner_set_origin(Learner *learner, Slice origin);

/* Refuses a label that would be a new class, if the classes are closed. */
Status learner_check_class(const Learner *learner, const Fields *y, Error *error);

/* Makes the next update carry its own input names. */
void learner_forget_names(Learner *learner);

/* For a copy, whose episodes nobody is playing. */
void learner_close_episodes(Learner *learner);

/* The ids that wait for a label, or the episodes that wait for a call. */
static inline uint64_t learner_waiting(const Learner *learner) {
    return learner->episodes ? episodes_count(learner->episodes) : learner->ledger.pending;
}

/* One of the parameters that every learner has. */
static inline double learner_setting(const Learner *learner, size_t which) {
    return learner->model->params.common[which];
}

static inline bool learner_has_event_clock(const Learner *learner) {
    return learner_setting(learner, COMMON_CLOCK) == BY_EVENT_CLOCK;
}

void ledger_codec(Ledger *ledger, Codec *codec);

#endif
