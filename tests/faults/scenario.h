/* A short life of a few learners, through every call that changes something, in which one chosen
 * write or allocation fails. */
#ifndef COPPICE_TESTS_SCENARIO_H
#define COPPICE_TESTS_SCENARIO_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    bool flush_commits;
    bool lasting; /* all that follow the chosen one fail too, until the call is answered */
    size_t stride;
} Sweep;

/* Runs the scenario with the first event failing, then the next, until a run meets no failure.
 * Returns how many did. */
size_t scenario_sweep(Sweep sweep);

/* Counts an event, from any thread, and says whether it must fail. */
bool scenario_event_fails(void);

#endif
