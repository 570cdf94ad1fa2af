/* Watches the inputs of predictions and updates for one that moves or goes missing. Predictions are
 * not journaled, so it is no part of the saved state, and nothing that is depends on it. After a
 * load it starts from what the schema has counted. */
#ifndef COPPICE_ENGINE_INPUT_WATCH_H
#define COPPICE_ENGINE_INPUT_WATCH_H

#include "engine/input_profile.h"
#include "engine/model.h"

/* In one call. If a whole feed breaks, its inputs must not push all else out of the log. */
enum { MOST_INPUT_ALARMS = 32 };

/* Zeroed, it is ready. Its memory belongs to the model's heap. */
typedef struct {
    const Model *model; /* whose inputs they are */
    struct WatchedInput *inputs;
    uint32_t count, version;
    uint32_t filled; /* examples in the open window */
    /* They wait here for a call that succeeds. */
    struct InputAlarm *alarms;
    uint32_t alarm_count, alarms_left_out;
} InputWatch;

/* Takes in the example that the model last bound. It never fails: without memory, it skips it. */
void input_watch_add(InputWatch *watch, const Model *model);

/* Turns the alarms into notices. */
void input_watch_report(InputWatch *watch, Buffer *effects);

#endif
