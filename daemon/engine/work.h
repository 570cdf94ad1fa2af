/* One command under way. For the files of engine/ alone. */
#ifndef COPPICE_ENGINE_WORK_H
#define COPPICE_ENGINE_WORK_H

#include "engine/command.h"
#include "engine/events.h"

typedef struct {
    Learner *learner;
    const Command *command;
    const Circumstances *circumstances;
    Result *result;
    Replacements *replacements;
} Work;

/* The time that the learner lives by. An event clock has one before anything waits. */
static inline double work_now(const Work *work) {
    const Lateness *lateness = &work->learner->lateness;
    return lateness->timed ? lateness->time : work->circumstances->now;
}

/* The one way in which a command changes its learner: applies the event, journals it, and takes a
 * sample if one falls due. */
Status work_emit(const Work *work, Event *event, Consequence *consequence, Error *error);

/* Emits the counts, if they differ from the learner's. */
Status work_emit_ledger(const Work *work, Ledger ledger, Error *error);

#endif
