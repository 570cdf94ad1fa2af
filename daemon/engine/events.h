/* The events that change a learner, and that its journal is made of. A live call and a replay both
 * go through event_apply, so they cannot come to different learners. */
#ifndef COPPICE_ENGINE_EVENTS_H
#define COPPICE_ENGINE_EVENTS_H

#include "engine/moves.h"

/* The numbers are stored. */
typedef enum {
    EVENT_WHOLE, /* a saved learner takes the place of this one */
    EVENT_UPDATE,
    EVENT_UNDRAWN_TURN, /* a turn as the first release wrote it, whose action is drawn again */
    EVENT_DROP_EPISODE,
    EVENT_PATCH,
    EVENT_LEDGER,
    EVENT_TURN,
    EVENT_CLOSE_CLASSES,
    EVENT_TIME, /* the event clock is set */
    EVENT_LABEL_COUNTS,
    EVENT_CHALLENGER,
    EVENT_DRAWS,
    EVENT_KIND_COUNT
} EventKind;

/* It borrows its bytes. */
typedef struct {
    EventKind kind;
    union {
        Example example;
        struct {
            Turn turn;
            double time;
            uint32_t action; /* NONE until it has been drawn, which event_apply does */
        } act;
        struct {
            Definition change;
            bool frozen;
        } patch;
        Ledger ledger;
        bool classes_closed;
        Lateness lateness; /* its time, its counts of labels, or its draws */
        Move move;
    };
} Event;

/* What came of an event. It is valid until the learner's next call. */
typedef struct {
    Prediction prediction; /* of an update, made before learning */
    double loss;           /* of an update; NaN if it could not be scored */
    Outcome outcome;       /* of a turn */
    bool sampled;          /* a sample fell due, and closed this interval */
    Tally interval;
    LossAlarms alarms;          /* of an update */
    bool outearned;             /* of a decision: the baseline has just proved the better */
    Replacements *replacements; /* the caller's, to add to; may be NULL */
} Consequence;

/* The event must have been checked. If it fails all the same, memory has run out, and the learner
 * must be destroyed. */
Status event_apply(Learner *learner, Event *event, Consequence *consequence, Error *error);

/* Adds an event that has been applied to a journal entry. False when memory runs out. */
bool event_write(Learner *learner, Event *event, Buffer *entry);
void event_write_whole(Slice saved, Buffer *entry);

/* Applies the events of a journal row. *learner is NULL before the first. */
Status events_replay(Budget *budget, Slice events, Learner **learner, Error *error);

#endif
