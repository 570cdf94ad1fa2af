/* The events that change a learner, and that its journal is made of. A live call and a replay both
 * go through event_apply, so they cannot come to different learners. */
#ifndef COPPICE_ENGINE_EVENTS_H
#define COPPICE_ENGINE_EVENTS_H

#include "engine/moves.h"

/* The numbers are stored. */
typedef enum {
    EVENT_WHOLE, /* a saved learner takes the place of this one; empty if checkpoints hold it */
    EVENT_UPDATE,
    EVENT_UNDRAWN_TURN, /* a turn as the first release wrote it, whose action is drawn again */
    EVENT_DROP_EPISODE, /* the oldest; read, and never written */
    EVENT_PATCH,
    EVENT_LEDGER,
    EVENT_TURN,
    EVENT_CLOSE_CLASSES,
    EVENT_TIME, /* the event clock is set */
    EVENT_LABEL_COUNTS,
    EVENT_CHALLENGER,
    EVENT_ABANDON,   /* a turn that only closes its episode, if that is open */
    EVENT_FORGOTTEN, /* an update that has been blotted out of the kept history */
    EVENT_GAPS,      /* the steps that were forgotten here; it changes nothing */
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
        Slice bytes; /* a saved learner, or packed Gaps */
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

/* Whether an event that was read can be applied to this learner at all. */
bool event_suits(const Learner *learner, EventKind kind);

/* The event must have been checked. If it fails all the same, memory has run out, and the learner
 * must be destroyed. */
Status event_apply(Learner *learner, Event *event, Consequence *consequence, Error *error);

/* Adds an event that has been applied to a journal entry. False when memory runs out. */
bool event_write(Learner *learner, Event *event, Buffer *entry);
/* The same for EVENT_WHOLE or EVENT_GAPS. */
void event_write_bytes(EventKind kind, Slice bytes, Buffer *entry);

/* Reads or writes all that follows the kind. `names` are as in example_codec. */
void event_codec(Event *event, Slice *names, Codec *codec);
/* Reads the next event of a journal row. */
Status event_read(Codec *codec, Slice *names, Event *event, Error *error);

/* Applies the events of a journal row. *learner is NULL before the first. */
Status events_replay(Budget *budget, Slice events, Learner **learner, Error *error);

#endif
