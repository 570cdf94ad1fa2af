#include "reader/loss.h"

const char *loss_describe(Loss loss) {
    static const char *const words[LOSS_COUNT] = {
        [LOSS_DANGLING] = "passed over, as rewards that were joined to no decision",
        [LOSS_SKIP_LEARN] = "passed over, as _skipLearn or _deferred asks",
        [LOSS_CHECKPOINT] = "passed over, as checkpoints of the service that wrote the log",
        [LOSS_COPY] = "passed over, as exact copies of earlier decisions, id and all; if the ids "
                      "name something else, --ignore that field",
        [LOSS_SAME_ID] = "with the id of an earlier decision but other contents; each is learned, "
                         "and a policy's pick for that id is judged on the last",
        [LOSS_NO_IDS] = "without a _tag, _id or i.id that tells the actions apart, so their ids "
                        "are their places in _multi, from 1",
        [LOSS_PDROP] = "with a pdrop, counted once each and not 1 / (1 - pdrop) times, so the "
                       "estimates are for the traffic that was logged",
        [LOSS_SLOT_FEATURES] = "with features of slots, which are left out",
        [LOSS_METADATA] = "with names that start with _, which are left out as Vowpal Wabbit does",
        [LOSS_TIME] = "with a Timestamp that is no time, which is left out",
        [LOSS_OTHER_ACTION] = "whose _label_Action is not _labelIndex + 1; _labelIndex decides, as "
                              "in Vowpal Wabbit"};
    return words[loss];
}
