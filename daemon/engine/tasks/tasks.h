/* Every task. */
#ifndef COPPICE_ENGINE_TASKS_TASKS_H
#define COPPICE_ENGINE_TASKS_TASKS_H

#include "engine/tasks/rules.h"

const TaskRules *task_rules(Task task);

#endif
