/* One table of parameters drives defaults, validation, storage and /v1/algorithms.
 * Every value is held as a double: a boolean as 0 or 1, a choice as its index, null as NaN. */
#ifndef COPPICE_ALGORITHMS_PARAMS_H
#define COPPICE_ALGORITHMS_PARAMS_H

#include "base/error.h"
#include "data/fields.h"
#include "data/task.h"

enum { PARAMS_MAX = 24 };

typedef enum { PARAM_NUMBER, PARAM_INTEGER, PARAM_BOOLEAN, PARAM_CHOICE } ParamType;

typedef struct {
    const char *name;
    ParamType type;
    double fallback; /* the default; NaN for a parameter that may be null */
    double least, most;
    const char *const *choices; /* NULL-terminated */
    bool changeable;
    unsigned tasks; /* 0 for all of the algorithm's */
    const char *meaning;
    /* It came after the first release, which could not load a learner that names it. So it is
     * stored only when it differs from its default, which must leave a learner as it was. */
    bool later;
} Param;

typedef struct {
    const Param *params;
    size_t count;
} ParamTable;

/* The parameters that every learner has. */
enum {
    COMMON_METRICS_WINDOW,
    COMMON_TRACE_EVERY,
    COMMON_TRACE_KEEP,
    COMMON_PENDING_TTL,
    COMMON_PENDING_MAX,
    COMMON_DEFAULT_REWARD,
    COMMON_FLOOR,
    COMMON_FOLLOW,
    COMMON_LABEL_DELAY,
    COMMON_CLOCK,
    COMMON_MAX_LEAP,
    COMMON_AUTO_PROMOTE,
    COMMON_KEEP_HISTORY,
    COMMON_CHECKPOINT_EVERY,
    COMMON_CHECKPOINT_KEEP,
    COMMON_COUNT
};

/* The choices of COMMON_CLOCK. */
enum { BY_WALL_CLOCK, BY_EVENT_CLOCK };

extern const ParamTable params_common;

/* It is a target, not a number, so it is in no table, and a definition holds it apart. */
extern const Param param_default_y;

typedef struct {
    double own[PARAMS_MAX];
    double common[COMMON_COUNT];
} ParamValues;

static inline bool param_applies(const Param *param, Task task) {
    return param->tasks == 0 || param->tasks & TASKS(task);
}

Value param_value(const Param *param, double held);

/* NULL if the table has no such parameter for the task. */
const Param *params_find(ParamTable table, Task task, Slice name);

/* Marks every value as not given, but for the common ones that have another default for the task.
 */
void params_clear(Task task, ParamValues *values);

/* Checks each of `sent` and stores it. With `changing`, a fixed parameter must keep its value. */
Status params_apply(ParamTable own, Task task, const Fields *sent, bool changing,
                    ParamValues *values, Error *error);

/* Gives the table's default to each value that is still not given. */
void params_complete(ParamTable own, ParamValues *values);

/* Adds every parameter of the task to `draft`, by name; or only those that are `stored`. */
void params_list(ParamTable own, Task task, const ParamValues *values, bool stored, Draft *draft);

/* Whether a stored list that lacks this parameter means this value by that. */
bool params_is_implied(ParamTable own, Task task, Slice name, Value value);

#endif
