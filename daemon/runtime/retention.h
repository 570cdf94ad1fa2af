/* The checkpoints that come and go by the wall clock: scheduled ones, and those that hold up the
 * kept history. Both are taken at whole multiples of their interval, if the learner has changed.
 * A summary's `upkeep` is when that next needs seeing to, or 0. */
#ifndef COPPICE_RUNTIME_RETENTION_H
#define COPPICE_RUNTIME_RETENTION_H

#include "runtime/tenant.h"

static inline bool retention_keeps_history(const Learner *learner) {
    return learner_setting(learner, COMMON_KEEP_HISTORY) > 0;
}

/* For a call that has a journal entry. */
void retention_note_change(Call *call);

/* Starts the history, if the learner keeps one, from the end of the call's journal entry. */
void retention_start_history(Call *call);
void retention_end_history(Call *call);

void retention_trim_undos(Call *call);

/* Takes and drops what has fallen due. It must come before the call changes the learner. */
Status retention_run(Call *call, Error *error);

#endif
