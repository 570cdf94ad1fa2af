/* The tasks by number and name. What each one means is in engine/tasks/. */
#ifndef COPPICE_DATA_TASK_H
#define COPPICE_DATA_TASK_H

/* The numbers are stored. */
typedef enum { TASK_REGRESSION, TASK_CLASSIFICATION, TASK_CONTROL, TASK_CHOICE, TASK_COUNT } Task;

extern const char *const task_names[TASK_COUNT + 1];

/* Sets of tasks, for the tables of algorithms and parameters. */
#define TASKS(task) (1u << (task))
#define TASKS_SUPERVISED (TASKS(TASK_REGRESSION) | TASKS(TASK_CLASSIFICATION))
/* Those whose examples come one by one, and can wait under an id. */
#define TASKS_WITH_IDS (TASKS_SUPERVISED | TASKS(TASK_CHOICE))

#endif
