/* Takes a command through its batch, example by example. For the files of engine/ alone. */
#ifndef COPPICE_ENGINE_PASS_H
#define COPPICE_ENGINE_PASS_H

#include "engine/annotation.h"
#include "engine/waiting.h"

enum { MADE_ID_SIZE = 16 };

/* One way through a batch. */
typedef struct {
    const Work *work;
    Model *model;
    Plan *plan; /* set in a rehearsal, which only checks */
    Waiting waiting;
    Annotation annotation;
    /* These back the parts of the example in hand, and of what is stored for its id. */
    Buffer quantiles, forecast, values, slate, held_values;
    Dictionary logged;  /* the ids of a log's decisions so far, in the annotation's heap */
    uint64_t numbers;   /* that the reply will have, as far as is known */
    uint32_t predicted; /* examples so far */
} Pass;

/* Handles one example. An error that blames it must leave no trace of it. */
typedef Status Step(Pass *pass, Example *example, Error *error);

Status pass_run(const Work *work, Step *step, Error *error);

/* A batch is learned whole or not at all, so `check` first rehearses all of it. */
Status pass_run_whole(const Work *work, Step *check, Step *step, Error *error);

/* Adds a warning to those of annotation_note. False when memory runs out. */
bool pass_warn_if_stale(Pass *pass, const Example *example, Answer *answer);

/* These two are for choice. The second makes an id for an example that has none, from `count`, the
 * step and the example itself. */
Status pass_require_slate(const Example *example, Error *error);
void pass_give_id(const Pass *pass, Example *example, uint64_t count, char room[MADE_ID_SIZE]);

#endif
