/* Some inputs of the window laid out as columns, for one search.
 *
 * The cut points of a number are drawn afresh each time: from the window at large, from the samples
 * that are fitted worst, and from the rules. So a cut that is a little off is soon offered a better
 * place, and none has to be stored. */
#ifndef COPPICE_ALGORITHMS_RULES_TABLE_H
#define COPPICE_ALGORITHMS_RULES_TABLE_H

#include "algorithms/rules/least_squares.h"

enum { TABLE_VIEWS = 64, VIEW_CUTS = 31, VIEW_NO_NUMBER = VIEW_CUTS + 1 };

/* One aspect of one input. */
typedef struct {
    uint32_t input;
    Aspect aspect;
    uint32_t code_count;
    /* For each sample, its code. That of a number is how many cuts lie below it. */
    uint16_t *codes;
    uint64_t seen[CODE_WORDS];
    double *numbers; /* for each sample, if the aspect is ordered */
    uint32_t cut_count;
    double cuts[VIEW_CUTS]; /* ascending */
} View;

/* A zeroed Table is ready. All of it is scratch. */
typedef struct {
    const Window *window;
    uint32_t count;
    View *views;
    uint16_t *codes;
    double *numbers;
} Table;

/* Adds its effort to `work`. */
bool table_fill(Table *table, const RuleSet *set, const LeastSquares *problem, Random *random,
                uint64_t *work);

/* The view that a condition reads, or NULL. */
const View *table_view(const Table *table, const Condition *condition);

/* The shorter way to say that a view's code is among `permitted`. */
Condition view_list(const View *view, const uint64_t *permitted);

/* The inverse of view_list. */
void view_permitted(const View *view, const Condition *condition, uint64_t *permitted);

/* Adds a condition to a rule, joining it to one that it overlaps. False if there is no room for
 * it, or the table lacks its view. */
bool table_narrow(const Table *table, Rule *rule, const Condition *condition);

/* Moves each cut of a rule to the roundest number that leaves its cover as it is. */
void table_round_cuts(const Table *table, Rule *rule);

#endif
