/* The model of `rules`: weighted rules, and the window of examples that they are fitted to. */
#ifndef COPPICE_ALGORITHMS_RULES_RULE_SET_H
#define COPPICE_ALGORITHMS_RULES_RULE_SET_H

#include "algorithms/rules/rule.h"

enum { RULE_SET_MOST = 256, RULE_SET_WORDS = RULE_SET_MOST / 64, RULE_SET_PACES = 4 };

/* A rule in the set, which keeps its slot for life. */
typedef struct {
    Rule rule;
    uint64_t id, born;
    double *weights; /* for each output, as last fitted */
    double *offsets; /* for each output, one for each pace; see tracker.h */
    uint32_t tested; /* rule_test of the row last predicted */
} Member;

typedef struct {
    const Setup *setup;
    Window window;
    uint32_t most;                 /* rules */
    uint64_t used[RULE_SET_WORDS]; /* slot 0 always is, by the rule without conditions */
    Member *members;               /* by slot */
    uint32_t held;                 /* slots that have memory */
    uint64_t steps, next_id;
    double *spreads; /* for each output, the deviation of its residuals; 1 for a class */
    double usual_weight;
} RuleSet;

bool rule_set_init(RuleSet *set, const Setup *setup, uint32_t most, uint32_t window_size);
bool rule_set_grow(RuleSet *set);
void rule_set_forget(RuleSet *set, uint32_t input);
/* It leaves the covers stale; reading the set works them out again. */
void rule_set_erase(RuleSet *set, Erasure *erasure);
void rule_set_codec(RuleSet *set, Codec *codec);

/* Puts a copy of `rule` in a free slot, with weights of zero. */
bool rule_set_add(RuleSet *set, uint32_t slot, const Rule *rule);
void rule_set_remove(RuleSet *set, uint32_t slot);

/* Tests every rule on the row, and sets a bit of `fired` for each slot whose rule it meets. */
void rule_set_fire(RuleSet *set, const Row *row, uint64_t fired[RULE_SET_WORDS]);

/* Adds the row last fired to the window. */
bool rule_set_remember(RuleSet *set, const Row *row, const Lesson *lesson, double miss);
void rule_set_drop_blocks(RuleSet *set, uint32_t blocks);

/* The share of the window that a rule covers. */
double rule_set_coverage(const RuleSet *set, uint32_t slot);

/* Turns the scores of `count` classes into their probabilities. */
void scores_to_probabilities(double *scores, uint32_t count);

static inline BitCursor rule_set_slots(const RuleSet *set) {
    return bits_start(set->used, RULE_SET_WORDS);
}

static inline uint32_t rule_set_count(const RuleSet *set) {
    return bits_count(set->used, RULE_SET_WORDS);
}

/* The slot of the rule at `index`, which is below the count. */
uint32_t rule_set_slot(const RuleSet *set, uint32_t index);

#endif
