#include "engine/tasks/tasks.h"

extern const TaskRules regression_rules, classification_rules, control_rules, choice_rules;

const TaskRules *task_rules(Task task) {
    static const TaskRules *const RULES[TASK_COUNT] = {
        [TASK_REGRESSION] = &regression_rules,
        [TASK_CLASSIFICATION] = &classification_rules,
        [TASK_CONTROL] = &control_rules,
        [TASK_CHOICE] = &choice_rules,
    };
    return RULES[task];
}
