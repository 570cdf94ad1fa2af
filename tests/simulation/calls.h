/* The calls that a simulation draws from. A new kind of call is a function and a row in calls.c. */
#ifndef COPPICE_TESTS_SIMULATION_CALLS_H
#define COPPICE_TESTS_SIMULATION_CALLS_H

#include "simulation/node.h"

enum { NAMES = 3, MOST_CHECKPOINTS = 8, FIRST_EVENT_TIME = 1000000000 };

/* The node that meets faults, and its twin. */
enum { SUBJECT, TWIN, SIDES };

/* What the clients know of a name. Automatic checkpoints use up ids, so the sides' ids differ. */
typedef struct {
    bool exists, has_quantiles, has_event_clock;
    Task task;
    uint32_t life; /* how many learners it has had */
    uint64_t checkpoints[MOST_CHECKPOINTS][SIDES];
    uint32_t checkpoint_count;
} Acquaintance;

typedef struct {
    Random random;
    Acquaintance names[NAMES];
    Buffer snapshot[SIDES]; /* the last that both exported */
    uint32_t keys;
    uint32_t seconds; /* of event time, from FIRST_EVENT_TIME */
} Clients;

enum {
    CALL_ALONE = 1,       /* no other call to its learners is in flight, and time passes after it */
    CALL_CHECKPOINTS = 2, /* it holds or gets checkpoint ids */
    CALL_EXPORTS = 4,
};

typedef struct {
    Request requests[SIDES];
    unsigned flags;
    uint32_t name, other; /* `other` is a clone's source; or else `name` again */
    uint32_t life;        /* of `name`, when the call was made up */
} Draw;

Draw calls_draw(Clients *clients);
void calls_finish(Draw *draw);

/* A call with no body to one of the names, such as "/metrics". */
Request calls_reading(uint32_t name, const char *route);

/* The routes that together show all of a learner. NULL ends them. */
extern const char *const calls_views[];

/* Learns from what the twin said. `subject` is NULL if its reply was not seen. */
void calls_observe(Clients *clients, const Draw *draw, Flight *subject, Flight *twin);

#endif
