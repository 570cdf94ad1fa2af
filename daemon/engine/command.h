/* What goes into the engine, and what comes out. */
#ifndef COPPICE_ENGINE_COMMAND_H
#define COPPICE_ENGINE_COMMAND_H

#include <stdatomic.h>

#include "base/buffer.h"

typedef enum {
    COMMAND_PREDICT,   /* packed: a batch */
    COMMAND_UPDATE,    /* packed: a batch */
    COMMAND_ACT,       /* packed: a Turn */
    COMMAND_PATCH,     /* packed: a Definition */
    COMMAND_EXPIRE,    /* ends up to `count` ids or episodes that are past their time or the cap */
    COMMAND_DROP,      /* packed: a batch of one id, which ends without teaching anything */
    COMMAND_CHALLENGE, /* packed: a Challenge */
    COMMAND_DISMISS,   /* packed: a challenger's name */
    COMMAND_PROMOTE,   /* likewise */
    COMMAND_CHOOSE,    /* packed: a batch, whose every example counts among `ids` */
    COMMAND_REWARD,    /* packed: a batch */
} CommandKind;

typedef enum { FREEZE_KEEP, FREEZE_ON, FREEZE_OFF } Freeze;
typedef enum { CLASSES_KEEP, CLASSES_CLOSE, CLASSES_OPEN } Closure;

typedef struct {
    CommandKind kind;
    Slice packed;
    uint32_t count;            /* examples */
    uint32_t ids;              /* how many of them have an id */
    bool skip;                 /* a bad example gets an error for its answer, and the rest go on */
    Freeze freeze;             /* for a patch */
    Closure closure;           /* likewise */
    bool timed;                /* some example has a time, or a patch sets the clock */
    double latest;             /* the greatest such time */
    const struct Tutor *tutor; /* of a challenger that has learned the kept history, or NULL */
} Command;

/* What to fetch from the oldest end of a queue of ids: those that will have waited `wait` by the
 * time `until`, and then `count` more. With a count of 0, nothing. */
typedef struct {
    uint64_t count;
    double wait, until;
    bool passes_labelled; /* one that has its label counts as having waited */
} Need;

typedef struct {
    Need oldest, labelled; /* of all ids, and of those that have labels */
    /* Fetching from a queue stops at this many ids that have waited, or bytes of them. */
    uint64_t most_due, most_bytes;
} Needs;

#define EVERY_PLACE UINT64_MAX

/* The stored ids that a command needs: those that its examples name, and engine_needs'. */
typedef struct {
    Slice ids; /* each packed with held_id_codec, in any order, and perhaps twice */
    /* It has every id, and every labelled one, up to these places. */
    uint64_t oldest_end, labelled_end;
    bool cut; /* some that have waited long enough were left out */
} Fetched;

/* All that the engine knows of the world. */
typedef struct {
    double now; /* Unix seconds */
    Fetched fetched;
    const atomic_bool *abandon; /* once it is true, a batch gives up. May be NULL. */
    size_t challenger_room; /* challengers pause while their learner is larger; 0 for no limit */
} Circumstances;

#define NEVER 1e300

/* When a learner next needs COMMAND_EXPIRE. Its owner keeps it, so as to know without loading. */
typedef struct {
    double due;          /* nothing expires before this; NEVER if nothing waits */
    double behind_since; /* when the clock was found behind the oldest id or episode; else 0 */
} Deadline;

/* The caller gives it empty buffers and the learner's deadline. */
typedef struct {
    Buffer answers; /* see engine/answers.h */
    Buffer events;  /* the journal entry; see engine/events.h */
    Buffer effects; /* see engine/effects.h */
    Deadline deadline;
    bool changed;     /* the learner is not what it was, so after a failure it must be destroyed */
    uint32_t example; /* the one at fault, or NONE */
} Result;

#endif
