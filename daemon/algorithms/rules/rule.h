/* A conjunction of conditions, with the samples of a window that meet each and all of them. */
#ifndef COPPICE_ALGORITHMS_RULES_RULE_H
#define COPPICE_ALGORITHMS_RULES_RULE_H

#include "algorithms/rules/condition.h"
#include "algorithms/rules/window.h"

enum { RULE_CONDITIONS = 8 };

/* No two conditions are lists of one aspect of an input, or cuts of it in one direction. */
typedef struct {
    uint32_t count;
    uint32_t stride; /* words in a cover */
    uint64_t *cover; /* the rule's, then each condition's; no bit past the window's count is set */
    Condition conditions[RULE_CONDITIONS];
} Rule;

/* Gives a zeroed rule its memory. Calling it again changes nothing. */
bool rule_init(Rule *rule, const Window *window);

static inline uint64_t *rule_condition_cover(const Rule *rule, uint32_t index) {
    return rule->cover + (size_t)(index + 1) * rule->stride;
}

void rule_copy(Rule *to, const Rule *from);

/* The index of the condition that `condition` would take the place of; rule->count if none. */
uint32_t rule_find(const Rule *rule, const Condition *condition);

/* This and any change to a condition's cover leave the rule's own stale until rule_intersect. */
void rule_remove(Rule *rule, uint32_t index);
void rule_intersect(Rule *rule, const Window *window);

/* Removes the conditions that make no difference to the cover. */
void rule_simplify(Rule *rule);

/* A bit for each condition that the row meets. */
uint32_t rule_test(const Rule *rule, const Row *row, const Schema *schema);

static inline bool rule_is_met(const Rule *rule, uint32_t tested) {
    return tested + 1 == 1u << rule->count;
}

/* Notes the result of rule_test for a sample. */
void rule_record(Rule *rule, uint32_t sample, uint32_t tested);

/* Follows window_drop. */
void rule_drop_blocks(Rule *rule, uint32_t blocks);

bool rule_reads(const Rule *rule, uint32_t input);

/* Splits `amount` evenly among the inputs that the rule reads. */
void rule_share_out(const Rule *rule, double amount, double *by_input);

/* Adds `conditions` and `rule` to the open JSON object. */
void rule_write(const Rule *rule, const Schema *schema, Buffer *out);

/* When reading, the window has been read already. */
void rule_codec(Rule *rule, const Window *window, Codec *codec);

#endif
