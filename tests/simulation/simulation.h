/* Random calls go to a node that meets every kind of fault, and those that took effect go, in the
 * same order, to a twin that meets none. Each reply must be the twin's; a call that is acknowledged
 * must have been stored, and one that is refused must not. A seed decides everything. */
#ifndef COPPICE_TESTS_SIMULATION_SIMULATION_H
#define COPPICE_TESTS_SIMULATION_SIMULATION_H

#include "simulation/node.h"

/* What only some replies hold. They are counted to show that the calls reach them. */
typedef enum {
    SIGHT_QUANTILES,
    SIGHT_TOTALS,
    SIGHT_WORDS,
    SIGHT_TAGS,
    SIGHT_EXPLAINED_TERMS,
    SIGHT_WARNINGS,
    SIGHT_TREES,
    SIGHT_RESTORED,
    SIGHT_REPLACEMENTS,
    SIGHT_HELD_LABEL,
    SIGHT_TIME_LEAP,
    SIGHT_COMPARISON,
    SIGHT_PROMOTION,
    SIGHT_TUTORING,
    SIGHT_EXACT,
    SIGHT_INEXACT,
    SIGHT_BEYOND_HISTORY,
    SIGHT_SLOTS,
    SIGHT_ORDER_KEPT,
    SIGHT_DUEL,
    SIGHT_EVALUATION,
    SIGHT_COUNT
} Sight;

/* It adds up over seeds. */
typedef struct {
    uint64_t calls, repeats, undone, expired;
    uint64_t faults[FAULT_KIND_COUNT], sights[SIGHT_COUNT];
    uint64_t digest; /* of every reply that the node gave */
} Totals;

/* Returns whether every promise held, having printed the first that did not. With `narrate` it
 * prints each call and fault too. */
bool simulation_run(uint64_t seed, bool narrate, Totals *totals);

#endif
