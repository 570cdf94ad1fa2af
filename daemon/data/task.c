#include "data/task.h"

#include <stddef.h>

const char *const task_names[] = {"regression", "classification", "control", "choice", NULL};
