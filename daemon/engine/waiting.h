/* The ids that wait for their labels, as one command sees them: those that were fetched for it,
 * with its own changes laid over them.
 *
 * They stand in order of prediction, and end from two fronts. The oldest of all ends once it has
 * waited as long as an id without a label does. The oldest that holds a label ends at label_delay,
 * passing those before it that have nothing to teach yet. Where rewards keep their order, there is
 * only the first front, at which a decision also ends as soon as it has its rewards. */
#ifndef COPPICE_ENGINE_WAITING_H
#define COPPICE_ENGINE_WAITING_H

#include "engine/work.h"

typedef struct {
    const Work *work;
    bool rehearsal; /* it leaves no effects */
    Ledger ledger;
    Lateness lateness;
    Heap heap;
    Dictionary ids;
    uint32_t *latest; /* for each of `ids`, its last entry */
    struct WaitingEntry
        *entries; /* those that were fetched, and then those that the command held */
    uint32_t count;
    uint32_t front;          /* the entries before this one have ended, */
    uint32_t labelled_front; /* and those before this one will hold no label */
} Waiting;

Needs waiting_needs(const Learner *learner, const Command *command);

/* Call waiting_finish whatever it returns. */
Status waiting_start(Waiting *waiting, const Work *work, bool rehearsal, Error *error);
void waiting_finish(Waiting *waiting);

/* Emits the counts that have changed. */
Status waiting_emit_counts(const Waiting *waiting, Error *error);

/* What is stored for an example's id; x.shape is SHAPE_NONE if there is nothing, or if the
 * example's own time will end the id. */
Example waiting_find(const Waiting *waiting, const Example *example);

/* Checks the time of an example that may move the clock. */
Status waiting_check_time(const Waiting *waiting, const Example *example, Error *error);

/* Moves an event clock on to a checked example's time, and ends the ids that are then due. `taught`
 * tells whether the model may have changed. */
Status waiting_advance(Waiting *waiting, const Example *example, bool *taught, Error *error);

/* Holds an example's `x` and `forecast` under its id, and ends the oldest if that passes the cap.
 */
Status waiting_hold(Waiting *waiting, const Example *example, Error *error);

/* Takes the label for an id that was found. Either it is kept with the id and `held` is set, or the
 * id ends and the caller learns it now. */
Status waiting_label(Waiting *waiting, const Example *example, bool *held, Error *error);

/* Ends the decisions that have their rewards and nothing left to wait for. */
Status waiting_end_rewarded(Waiting *waiting, Error *error);

/* Each runs its command: COMMAND_EXPIRE, COMMAND_DROP, and what follows a patch's new time. */
Status waiting_expire(const Work *work, Error *error);
Status waiting_drop(const Work *work, Error *error);
Status waiting_catch_up(const Work *work, Error *error);

/* The error for an id that is not waiting. `mend` ends its sentence. */
Status waiting_not_found(const Learner *learner, Slice id, const char *mend, Error *error);

#endif
