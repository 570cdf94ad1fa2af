#include "algorithms/rules/search.h"

/* Appraising is several times cheaper in a plain problem, which can afford more blind changes. */
enum { SPLITS_TRIED = 2, PARENTS_A_MOVE = 3, CHANGES_A_PARENT = 1, PLAIN_CHANGES_A_PARENT = 4 };

enum { MATCHED_WORK = 5000000 };

/* Below this a profit is a rounding error. */
static const double LEAST_PROFIT = 1e-3;

static uint32_t draw(Search *search, uint32_t bound) {
    return random_below(&search->random, bound);
}

/* The slot of a rule with conditions; the constant's if there is no other. */
static uint32_t draw_slot(Search *search) {
    uint32_t others = rule_set_count(search->fit.set) - 1;
    return others ? rule_set_slot(search->fit.set, 1 + draw(search, others)) : 0;
}

static const Rule *rule_at(const Search *search, uint32_t slot) {
    return &search->fit.set->members[slot].rule;
}

static void consider(Search *search, const Rule *rule) {
    Offer offer = fit_appraise(&search->fit, rule);
    if (offer.profit > search->offer.profit) {
        search->offer = offer;
        rule_copy(&search->best, rule);
    }
}

static bool narrow(Search *search, Rule *rule, const Condition *condition) {
    search->fit.work += 300 + search->table.window->count;
    return table_narrow(&search->table, rule, condition);
}

/* Takes a condition out of a rule that has one, and returns it. */
static Condition widen(Search *search, Rule *rule) {
    uint32_t index = draw(search, rule->count);
    Condition condition = rule->conditions[index];
    rule_remove(rule, index);
    rule_intersect(rule, search->table.window);
    return condition;
}

static Condition opposite(const Search *search, Condition condition) {
    const View *view = table_view(&search->table, &condition);
    condition.negated = !condition.negated;
    if (!view || view->numbers) {
        return condition;
    }
    uint64_t permitted[CODE_WORDS];
    view_permitted(view, &condition, permitted);
    return view_list(view, permitted);
}

/* The same condition with one level more or less, or with its cut at a neighbouring place. */
static Condition nudged(Search *search, const View *view, Condition condition) {
    if (!view->numbers) {
        uint64_t permitted[CODE_WORDS];
        uint32_t code = view->codes[draw(search, search->table.window->count)];
        view_permitted(view, &condition, permitted);
        bits_put(permitted, code, !bits_test(permitted, code));
        return view_list(view, permitted);
    }
    uint32_t at = 0;
    while (at < view->cut_count && view->cuts[at] < condition.cut) {
        at++;
    }
    at += draw(search, 5) - 2;
    condition.cut = at < view->cut_count ? view->cuts[at] : condition.cut;
    return condition;
}

static Condition draw_condition(Search *search) {
    const View *view = &search->table.views[draw(search, search->table.count)];
    Condition condition = {
        .input = view->input, .aspect = view->aspect, .negated = draw(search, 2)};
    if (!view->numbers) {
        return nudged(search, view, condition);
    }
    condition.cut = view->cut_count ? view->cuts[draw(search, view->cut_count)] : 0;
    return condition;
}

typedef enum {
    CHANGE_WIDEN,
    CHANGE_INVERT,
    CHANGE_NUDGE,
    CHANGE_BORROW,
    CHANGE_NARROW,
    CHANGE_COUNT
} Change;

/* `rule` is a copy of one in the set. False if it cannot be changed in that way. */
static bool change(Search *search, Rule *rule, Change how) {
    if (how == CHANGE_NARROW || rule->count == 0) {
        Condition condition = draw_condition(search);
        return narrow(search, rule, &condition);
    }
    if (how == CHANGE_BORROW) {
        const Rule *lender = rule_at(search, draw_slot(search));
        Condition condition = lender->conditions[draw(search, lender->count)];
        condition = draw(search, 2) ? condition : opposite(search, condition);
        return narrow(search, rule, &condition);
    }
    Condition condition = widen(search, rule);
    const View *view = table_view(&search->table, &condition);
    if (how == CHANGE_WIDEN || !view) {
        return true;
    }
    condition =
        how == CHANGE_INVERT ? opposite(search, condition) : nudged(search, view, condition);
    return narrow(search, rule, &condition);
}

/* Residuals cannot point to a rule that merely says the same thing more briefly, so some
 * candidates are blind changes. */
static void try_a_change(Search *search) {
    rule_copy(&search->candidate, rule_at(search, draw_slot(search)));
    if (change(search, &search->candidate, (Change)draw(search, CHANGE_COUNT))) {
        consider(search, &search->candidate);
    }
}

/* Tries both sides of the best few ways to divide the parent. */
static void try_splits(Search *search, uint32_t lifted) {
    Split splits[SPLITS_TRIED] = {0}, *weakest = splits;
    splitter_load(&search->splitter, search->parent.cover, lifted);
    for (uint32_t v = 0; v < search->table.count; v++) {
        splitter_improve(&search->splitter, &search->table.views[v], weakest);
        for (Split *split = splits; split < splits + SPLITS_TRIED; split++) {
            weakest = split->gain < weakest->gain ? split : weakest;
        }
    }
    for (const Split *split = splits; split < splits + SPLITS_TRIED; split++) {
        for (int side = 0; side < 2 && split->gain > search->fit.condition_price; side++) {
            rule_copy(&search->candidate, &search->parent);
            if (narrow(search, &search->candidate, &split->sides[side])) {
                consider(search, &search->candidate);
            }
        }
    }
}

/* Conditions drawn blindly find inputs that matter only together. */
static void try_from_scratch(Search *search) {
    rule_copy(&search->parent, rule_at(search, 0));
    for (uint32_t blind = draw(search, 4); blind > 1; blind--) {
        change(search, &search->parent, CHANGE_NARROW);
    }
    try_splits(search, NONE);
}

static void try_a_parent(Search *search) {
    enum { SCRATCH = 15, AS_IT_IS = 45, REPLACED = 63, WIDENED = 80, INVERTED = 95, SIDES = 100 };
    uint32_t dice = draw(search, SIDES), slot = draw_slot(search);
    if (dice < SCRATCH || slot == 0) {
        try_from_scratch(search);
        return;
    }
    Change how = dice < WIDENED ? CHANGE_WIDEN : dice < INVERTED ? CHANGE_INVERT : CHANGE_BORROW;
    rule_copy(&search->parent, rule_at(search, slot));
    if (dice < AS_IT_IS) {
        try_splits(search, NONE);
    } else if (change(search, &search->parent, how)) {
        consider(search, &search->parent);
        /* With the rule's own weight lifted, the best split is the best stand-in for the condition
         * that it lost. */
        try_splits(search, dice < REPLACED ? slot : NONE);
    }
}

static bool make_a_move(Search *search, uint64_t end) {
    search->offer = (Offer){LEAST_PROFIT, NONE};
    uint32_t changes = search->fit.problem.plain ? PLAIN_CHANGES_A_PARENT : CHANGES_A_PARENT;
    for (int i = 0; i < PARENTS_A_MOVE && search->fit.work < end; i++) {
        search->fit.work += 1000;
        try_a_parent(search);
        for (uint32_t j = 0; j < changes; j++) {
            try_a_change(search);
        }
    }
    if (search->offer.profit == LEAST_PROFIT) {
        return true;
    }
    rule_simplify(&search->best);
    table_round_cuts(&search->table, &search->best);
    return fit_accept(&search->fit, &search->best, search->offer);
}

bool search_run(Search *search, RuleSet *set, uint64_t budget) {
    Fit *fit = &search->fit;
    search->random = random_start(set->setup->seed, set->steps);
    if (!rule_init(&search->parent, &set->window) || !rule_init(&search->candidate, &set->window) ||
        !rule_init(&search->best, &set->window) || !fit_start(fit, set, &search->random) ||
        !table_fill(&search->table, set, &fit->problem, &search->random, &fit->work) ||
        !splitter_start(&search->splitter, fit, &search->table)) {
        return false;
    }
    /* A costly refit is worth a longer search, up to a point. */
    uint64_t matching = fit->work < MATCHED_WORK ? fit->work : MATCHED_WORK;
    uint64_t end = fit->work + (budget > matching ? budget : matching);
    while (search->table.count && fit->work < end) {
        if (!make_a_move(search, end)) {
            return false;
        }
    }
    fit_finish(fit);
    return true;
}
