#include "algorithms/params.h"

#include "base/text.h"

static const char *const CLOCKS[] = {"wall", "event", NULL};

static const Param COMMON[COMMON_COUNT] = {
    [COMMON_METRICS_WINDOW] = {"metrics_window", PARAM_INTEGER, 1000, 1, 100000, .changeable = true,
                               .meaning = "How many examples, or episodes, count as recent."},
    [COMMON_TRACE_EVERY] = {"trace_every", PARAM_INTEGER, 100, 1, 1e9, .changeable = true,
                            .meaning = "Steps between samples of feature utility and scores."},
    [COMMON_TRACE_KEEP] = {"trace_keep", PARAM_INTEGER, 500, 2, 1e6, .changeable = true,
                           .meaning = "Samples kept: the newer half in full, the older half spread "
                                      "over the learner's life."},
    [COMMON_PENDING_TTL] = {"pending_ttl", PARAM_NUMBER, 30 * 86400, 0.001, 1e10,
                            .changeable = true,
                            .meaning = "Seconds that an id waits for its label, or an episode for "
                                       "its next call."},
    [COMMON_PENDING_MAX] = {"pending_max", PARAM_INTEGER, 1e6, 1, 1e9, .changeable = true,
                            .meaning = "Most ids or episodes open at once; the oldest ends first."},
    [COMMON_DEFAULT_REWARD] = {"default_reward", PARAM_NUMBER, NAN, -1e300, 1e300,
                               .changeable = true,
                               .tasks = TASKS(TASK_CONTROL) | TASKS(TASK_CHOICE),
                               .meaning =
                                   "The last reward of an episode or a decision that expires or is "
                                   "evicted; with null, nothing is learned from it."},
    [COMMON_FLOOR] = {"floor", PARAM_NUMBER, 0.01, 0, 1, .changeable = true,
                      .tasks = TASKS(TASK_CHOICE),
                      .meaning = "The chance that is shared equally among the candidates, so that "
                                 "any policy can be evaluated."},
    [COMMON_FOLLOW] = {"follow", PARAM_NUMBER, 0, 0, 1, .changeable = true,
                       .tasks = TASKS(TASK_CHOICE),
                       .meaning = "The share of the calls with a baseline that return it."},
    [COMMON_LABEL_DELAY] = {"label_delay", PARAM_NUMBER, NAN, 0.001, 1e10, .changeable = true,
                            .tasks = TASKS_WITH_IDS, .later = true,
                            .meaning = "Seconds after its prediction at which an id is learned, "
                                       "with the label held for it or else default_y; with null, "
                                       "labels are learned as they come."},
    [COMMON_CLOCK] = {"clock", PARAM_CHOICE, BY_WALL_CLOCK, .choices = CLOCKS,
                      .tasks = TASKS_WITH_IDS, .later = true,
                      .meaning = "What ids age by: the daemon's clock, or the greatest time that "
                                 "examples have brought."},
    [COMMON_MAX_LEAP] = {"max_leap", PARAM_NUMBER, NAN, 0.001, 1e12, .changeable = true,
                         .tasks = TASKS_WITH_IDS, .later = true,
                         .meaning = "Most seconds by which one example may move an event clock; "
                                    "with null, 90 days or twice the longest wait, but less "
                                    "if every id of a busy stream would end."},
    [COMMON_AUTO_PROMOTE] = {"auto_promote", PARAM_BOOLEAN, false, .changeable = true,
                             .tasks = TASKS_WITH_IDS, .later = true,
                             .meaning = "Whether a challenger is promoted as soon as its verdict "
                                        "is better."},
    [COMMON_KEEP_HISTORY] = {"keep_history", PARAM_NUMBER, 0, 0, 1e10, .changeable = true,
                             .later = true,
                             .meaning = "Seconds for which examples are kept, so that the learner "
                                        "can forget some by relearning the rest."},
    [COMMON_CHECKPOINT_EVERY] = {"checkpoint_every", PARAM_NUMBER, NAN, 0.1, 1e10,
                                 .changeable = true, .later = true,
                                 .meaning = "Seconds between scheduled checkpoints, while the "
                                            "learner changes; with null, none is taken."},
    [COMMON_CHECKPOINT_KEEP] = {"checkpoint_keep", PARAM_INTEGER, 7, 1, 1000, .changeable = true,
                                .later = true,
                                .meaning = "How many scheduled checkpoints are kept."},
};

/* The defaults that differ for a task. */
static const struct {
    Task task;
    size_t param;
    double value;
} EXCEPTIONS[] = {{TASK_CHOICE, COMMON_PENDING_TTL, 600}, {TASK_CHOICE, COMMON_DEFAULT_REWARD, 0}};

const ParamTable params_common = {COMMON, COMMON_COUNT};

const Param param_default_y = {"default_y", .changeable = true, .tasks = TASKS_SUPERVISED,
                               .meaning = "The label of an id that expires or is evicted; with "
                                          "null, nothing is learned from it."};

Value param_value(const Param *param, double held) {
    if (isnan(held)) {
        return (Value){.kind = VALUE_MISSING};
    }
    if (param->type == PARAM_CHOICE) {
        return value_text(slice_of(param->choices[(size_t)held]));
    }
    return param->type == PARAM_BOOLEAN ? value_bool(held != 0) : value_number(held);
}

void params_clear(Task task, ParamValues *values) {
    for (size_t i = 0; i < PARAMS_MAX; i++) {
        values->own[i] = NAN;
    }
    for (size_t i = 0; i < COMMON_COUNT; i++) {
        values->common[i] = NAN;
    }
    for (size_t i = 0; i < COUNT_OF(EXCEPTIONS); i++) {
        if (EXCEPTIONS[i].task == task) {
            values->common[EXCEPTIONS[i].param] = EXCEPTIONS[i].value;
        }
    }
}

static Status read_value(const Param *param, Value value, double *held, Error *error) {
    *held = value.number;
    if (value.kind == VALUE_MISSING && isnan(param->fallback)) {
        *held = NAN;
    } else if (param->type == PARAM_CHOICE) {
        *held = text_find(param->choices, value.text);
        if (*held < 0) {
            char list[200];
            text_join(param->choices, list, sizeof list);
            return error_invalid(error, "invalid_param", "params.%s must be one of: %s",
                                 param->name, list);
        }
    } else if (param->type == PARAM_BOOLEAN) {
        if (value.kind != VALUE_FALSE && value.kind != VALUE_TRUE) {
            return error_invalid(error, "invalid_param", "params.%s must be true or false",
                                 param->name);
        }
    } else if (value.kind != VALUE_NUMBER || *held < param->least || *held > param->most ||
               (param->type == PARAM_INTEGER && *held != floor(*held))) {
        return error_invalid(error, "invalid_param", "params.%s must be %s from %.15g to %.15g",
                             param->name, param->type == PARAM_INTEGER ? "an integer" : "a number",
                             param->least, param->most);
    }
    return STATUS_OK;
}

const Param *params_find(ParamTable table, Task task, Slice name) {
    for (const Param *param = table.params; param < table.params + table.count; param++) {
        if (param_applies(param, task) && slice_is(name, param->name)) {
            return param;
        }
    }
    return NULL;
}

static Status refuse_unknown(ParamTable own, Task task, Suggestion *suggestion, Error *error) {
    const ParamTable tables[] = {own, params_common, {&param_default_y, 1}};
    for (size_t t = 0; t < COUNT_OF(tables); t++) {
        for (size_t i = 0; i < tables[t].count; i++) {
            const Param *param = &tables[t].params[i];
            if (param_applies(param, task)) {
                text_offer(suggestion, param->name);
            } else if (slice_is(suggestion->typed, param->name)) {
                return error_invalid(error, "unknown_param",
                                     "a %s learner has no parameter \"%s\"; leave it out",
                                     task_names[task], param->name);
            }
        }
    }
    return error_invalid(error, "unknown_param",
                         "unknown parameter \"%.*s\"; the nearest is \"%s\", and GET "
                         "/v1/algorithms lists them all",
                         SLICE_ARGS(suggestion->typed), suggestion->nearest);
}

Status params_apply(ParamTable own, Task task, const Fields *sent, bool changing,
                    ParamValues *values, Error *error) {
    for (FieldCursor at = fields_start(sent); fields_next(&at);) {
        const Param *param = params_find(own, task, at.name);
        double *held = param ? &values->own[param - own.params] : NULL, value;
        if (!param) {
            param = params_find(params_common, task, at.name);
            if (!param) {
                return refuse_unknown(own, task, &(Suggestion){.typed = at.name}, error);
            }
            held = &values->common[param - COMMON];
        }
        TRY(read_value(param, at.value, &value, error));
        if (changing && !param->changeable && value != *held) {
            return error_invalid(
                error, "fixed_param",
                "params.%s is fixed at creation; create a new learner to change it", param->name);
        }
        *held = value;
    }
    return STATUS_OK;
}

static void complete(ParamTable table, double *values) {
    for (size_t i = 0; i < table.count; i++) {
        values[i] = isnan(values[i]) ? table.params[i].fallback : values[i];
    }
}

void params_complete(ParamTable own, ParamValues *values) {
    complete(own, values->own);
    complete(params_common, values->common);
}

static bool is_implied(const Param *param, Value value) {
    return param->later && value_equal(value, param_value(param, param->fallback));
}

static void list(ParamTable table, Task task, const double *values, bool stored, Draft *draft) {
    for (size_t i = 0; i < table.count; i++) {
        const Param *param = &table.params[i];
        if (param_applies(param, task) &&
            !(stored && is_implied(param, param_value(param, values[i])))) {
            draft_add(draft, slice_of(param->name), param_value(param, values[i]));
        }
    }
}

void params_list(ParamTable own, Task task, const ParamValues *values, bool stored, Draft *draft) {
    list(own, task, values->own, stored, draft);
    list(params_common, task, values->common, stored, draft);
}

bool params_is_implied(ParamTable own, Task task, Slice name, Value value) {
    const Param *param = params_find(own, task, name);
    param = param ? param : params_find(params_common, task, name);
    return param && is_implied(param, value);
}
