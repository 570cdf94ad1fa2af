#include "algorithms/rules/fit.h"

enum { SPARE_SLOTS = 16, LEAST_COVER = 3 };

/* A rule that has been admitted stays until it is worth this share of its price. */
static const double KEEP = 0.5;
/* A swap must gain this much, or rules would change with every ripple in the window. */
static const double SWAP_MARGIN = 3;
/* Breaks the tie between a level and the other two of three for the wider, as ELF would. */
static const double LONE_LEVEL_PRICE = 0.01;
static const double SCORE_LIMIT = 30;

/* The best of many candidates gains about twice the logarithm of their number from noise alone,
 * and more if it has several outputs to gain from; the prices are set just above that. They fall
 * as rules are found, each being evidence that there are more, and as classes become predictable,
 * which leaves less noise to fit. */
static void set_prices(Fit *fit) {
    const RuleSet *set = fit->set;
    double left = fit->problem.unexplained, parts = fit->problem.count;
    double scale = set->setup->task == TASK_CLASSIFICATION
                       ? maths_clamp(0.07 + left * (left + 1.2 / parts), 0, 1)
                       : 1;
    double rule = 1.2 * maths_log(set->window.count + 1) - 2.5 * maths_log(rule_set_count(set));
    double outputs = 4 * (left * left) * (left * left) * sqrt(parts - 1);
    fit->rule_price = scale * maths_clamp(rule, 1, INFINITY) + outputs;
    fit->condition_price =
        scale * (2 + 1.5 * maths_log(schema_input_count(set->setup->schema) + 1));
    fit->list_price = scale * 1.5;
}

double fit_list_price(const Fit *fit, double lists) {
    return lists > 3 ? fit->list_price * maths_log(lists / 3) : 0;
}

static double price_of_levels(const Fit *fit, const Condition *condition) {
    const Input *input = &fit->set->setup->schema->inputs[condition->input];
    uint32_t listed = bits_count(condition->listed, CODE_WORDS);
    uint32_t levels = aspect_code_count(condition->aspect, input) - CODE_FIRST;
    double lists = 1;
    for (uint32_t i = 0; i < listed && i + listed < levels; i++) {
        lists *= (levels - i) / (i + 1.0);
    }
    return fit_list_price(fit, lists) + (listed < 2 ? LONE_LEVEL_PRICE : 0);
}

static double price_of(const Fit *fit, const Rule *rule) {
    double price = fit->rule_price + rule->count * fit->condition_price;
    for (const Condition *at = rule->conditions; at < rule->conditions + rule->count; at++) {
        price += aspect_is_ordered(at->aspect) ? 0 : price_of_levels(fit, at);
    }
    return price;
}

static double guess_unseen(const Fit *fit, uint32_t slot) {
    const RuleSet *set = fit->set;
    uint32_t outputs = set->setup->outputs->count;
    double worth = 0;
    for (uint32_t i = LEAST_SQUARES_PARTS; i < outputs; i++) {
        uint32_t o = (fit->problem.parts[0].output + i) % outputs;
        double size = set->spreads[o] > 0 ? set->members[slot].weights[o] / set->spreads[o] : 0;
        worth += maths_clamp(2 * size * size, 0, 1e30);
    }
    return worth;
}

static bool lay_out(Fit *fit) {
    const RuleSet *set = fit->set;
    uint32_t size = rule_set_slot(set, rule_set_count(set) - 1) + 1 + SPARE_SLOTS / 2;
    size = (size + SPARE_SLOTS - 1) / SPARE_SLOTS * SPARE_SLOTS;
    size = size < set->most ? size : set->most;
    size_t each = (size_t)size * (size + 3);
    if (!HEAP_RESERVE(set->setup->heap, fit->numbers, each * fit->problem.count) ||
        !HEAP_RESERVE(set->setup->heap, fit->covered, window_room(&set->window))) {
        return false;
    }
    memset(fit->numbers, 0, each * fit->problem.count * sizeof(double));
    for (uint32_t p = 0; p < fit->problem.count; p++) {
        double *numbers = fit->numbers + p * each;
        fit->solvers[p] = (Solver){.size = size,
                                   .weights = numbers,
                                   .cross = numbers + size,
                                   .likeness = numbers + 2 * (size_t)size,
                                   .inverse = numbers + 3 * (size_t)size,
                                   .ridge = fit->problem.parts[p].ridge,
                                   .first_ridge = fit->problem.parts[p].constant_ridge};
    }
    return true;
}

/* Counts the samples that `cover` shares with the rule in each slot below `end`. */
static void count_shared(Fit *fit, const uint64_t *cover, uint32_t end, double *counts) {
    size_t words = bits_words(fit->set->window.count);
    for (BitCursor at = rule_set_slots(fit->set); bits_next(&at) && at.bit < end;) {
        counts[at.bit] = bits_shared(cover, fit->set->members[at.bit].rule.cover, words);
        fit->work += 5 + words / 2;
    }
}

static void sum_products(Fit *fit, const Part *part, Solver *solver) {
    const LeastSquares *problem = &fit->problem;
    for (const Demand *demand = part->demands; demand < part->demands + part->count; demand++) {
        uint32_t slots[RULE_SET_MOST], count = 0;
        for (BitCursor at = least_squares_fired(problem, demand->sample); bits_next(&at);) {
            slots[count++] = at.bit;
            solver->weights[at.bit] += demand->pull;
        }
        for (uint32_t i = 0; !problem->plain && i < count; i++) {
            double *row = solver->inverse + (size_t)slots[i] * solver->size;
            for (uint32_t j = 0; j <= i; j++) {
                row[slots[j]] += demand->stiffness;
            }
        }
        fit->work += 20 + 4 * count + (problem->plain ? 0 : count * (count + 4) / 2);
    }
    for (BitCursor at = rule_set_slots(fit->set); bits_next(&at);) {
        double *row = solver->inverse + (size_t)at.bit * solver->size;
        if (problem->plain) {
            count_shared(fit, fit->set->members[at.bit].rule.cover, at.bit + 1, row);
        }
        row[at.bit] += at.bit ? part->ridge : part->constant_ridge;
    }
}

static void charge_solvers(Fit *fit, uint64_t passes) {
    uint64_t size = fit->solvers[0].size;
    fit->work += passes * fit->problem.count * size * size / 4;
}

static void remove_rule(Fit *fit, uint32_t slot) {
    for (uint32_t p = 0; p < fit->problem.count; p++) {
        solver_remove(&fit->solvers[p], slot);
    }
    least_squares_note_slot(&fit->problem, fit->set, slot, false);
    rule_set_remove(fit->set, slot);
    charge_solvers(fit, 1);
}

/* The rule that falls furthest short of its keep, or NONE. */
static uint32_t find_unpaying(const Fit *fit) {
    uint32_t worst = NONE;
    double shortfall = 0;
    for (BitCursor at = rule_set_slots(fit->set); bits_next(&at);) {
        double own = KEEP * fit->prices[at.bit] - fit->unseen[at.bit];
        for (uint32_t p = 0; p < fit->problem.count; p++) {
            own -= solver_removal_cost(&fit->solvers[p], at.bit);
        }
        if (at.bit && own > shortfall) {
            shortfall = own;
            worst = at.bit;
        }
    }
    return worst;
}

/* Drops the rules that do not pay, and brings the residuals up to date. */
static void settle(Fit *fit) {
    for (uint32_t slot; (slot = find_unpaying(fit)) != NONE;) {
        remove_rule(fit, slot);
    }
    for (uint32_t p = 0; p < fit->problem.count; p++) {
        const Part *part = &fit->problem.parts[p];
        for (Demand *demand = part->demands; demand < part->demands + part->count; demand++) {
            double sum = 0;
            for (BitCursor at = least_squares_fired(&fit->problem, demand->sample);
                 bits_next(&at);) {
                sum += fit->solvers[p].weights[at.bit];
            }
            demand->residual =
                (float)maths_clamp(demand->pull - demand->stiffness * sum, -1e15, 1e15);
        }
        fit->work += 20 * (uint64_t)part->count;
    }
}

bool fit_start(Fit *fit, RuleSet *set, Random *random) {
    fit->set = set;
    fit->work = (uint64_t)set->window.count * (50 + 12 * set->setup->outputs->count);
    if (!least_squares_state(&fit->problem, set, random) || !lay_out(fit)) {
        return false;
    }
    set_prices(fit);
    for (BitCursor at = rule_set_slots(set); bits_next(&at);) {
        fit->prices[at.bit] = price_of(fit, &set->members[at.bit].rule);
        fit->unseen[at.bit] = guess_unseen(fit, at.bit);
    }
    for (uint32_t p = 0; p < fit->problem.count; p++) {
        sum_products(fit, &fit->problem.parts[p], &fit->solvers[p]);
        solver_start(&fit->solvers[p]);
    }
    charge_solvers(fit, rule_set_count(set) * 2 / 3);
    settle(fit);
    return true;
}

uint32_t fit_select(Fit *fit, const Part *part, const uint64_t *cover) {
    uint32_t count = 0, samples = fit->set->window.count;
    if (part->count == samples) {
        for (BitCursor at = bits_start(cover, bits_words(samples)); bits_next(&at);) {
            fit->covered[count++] = at.bit;
        }
        fit->work += samples / 8 + count;
        return count;
    }
    for (uint32_t i = 0; i < part->count; i++) {
        fit->covered[count] = i;
        count += bits_test(cover, part->demands[i].sample);
    }
    fit->work += part->count;
    return count;
}

static void introduce(Fit *fit, const Part *part, Solver *solver, const uint64_t *cover) {
    uint32_t count = fit_select(fit, part, cover);
    bool plain = fit->problem.plain;
    double self = part->ridge, pull = 0;
    memset(solver->cross, 0, solver->size * sizeof(double));
    for (uint32_t i = 0; i < count; i++) {
        const Demand *demand = &part->demands[fit->covered[i]];
        self += demand->stiffness;
        pull += demand->pull;
        for (BitCursor at = least_squares_fired(&fit->problem, demand->sample);
             !plain && bits_next(&at);) {
            solver->cross[at.bit] += demand->stiffness;
        }
    }
    if (plain) {
        count_shared(fit, cover, solver->size, solver->cross);
    }
    fit->work += count * (plain ? 1 : 20);
    solver->self = self;
    solver->pull = pull;
    solver_consider(solver);
}

static void introduce_to_all(Fit *fit, const Rule *candidate) {
    for (uint32_t p = 0; p < fit->problem.count; p++) {
        introduce(fit, &fit->problem.parts[p], &fit->solvers[p], candidate->cover);
    }
    charge_solvers(fit, 1);
}

static uint32_t free_slot(const Fit *fit) {
    for (uint32_t slot = 1; slot < fit->solvers[0].size; slot++) {
        if (!bits_test(fit->set->used, slot)) {
            return slot;
        }
    }
    return NONE;
}

/* What is saved if the swap leaves a second rule unpaying: this is how two rules become one. */
static double second_saving(Fit *fit, uint32_t slot) {
    double best = 0;
    for (BitCursor at = rule_set_slots(fit->set); bits_next(&at);) {
        if (at.bit == 0 || at.bit == slot) {
            continue;
        }
        double saving = KEEP * fit->prices[at.bit] - fit->unseen[at.bit];
        for (uint32_t p = 0; p < fit->problem.count && saving > -1; p++) {
            saving -= solver_later_cost(&fit->solvers[p], slot, at.bit);
            fit->work += 8;
        }
        best = saving > best ? saving : best;
    }
    return best;
}

static double swap_profit(Fit *fit, uint32_t slot, double price) {
    double gain = -fit->unseen[slot];
    for (uint32_t p = 0; p < fit->problem.count; p++) {
        gain += solver_swap_gain(&fit->solvers[p], slot);
    }
    fit->work += 4 * (uint64_t)fit->problem.count;
    gain -= maths_clamp(gain, 0, SWAP_MARGIN);
    double profit = gain + fit->prices[slot] - price;
    return profit > -KEEP * price ? profit + second_saving(fit, slot) : profit;
}

Offer fit_appraise(Fit *fit, const Rule *candidate) {
    Offer best = {.profit = 0, .replaces = NONE};
    uint32_t samples = fit->set->window.count;
    uint32_t covered = bits_count(candidate->cover, bits_words(samples));
    fit->work += 500;
    if (covered < LEAST_COVER || covered == samples) {
        return best;
    }
    introduce_to_all(fit, candidate);
    double price = price_of(fit, candidate);
    if (free_slot(fit) != NONE) {
        best.profit = -price;
        for (uint32_t p = 0; p < fit->problem.count; p++) {
            best.profit += solver_addition_gain(&fit->solvers[p]);
        }
    }
    for (BitCursor at = rule_set_slots(fit->set); bits_next(&at);) {
        double profit = at.bit ? swap_profit(fit, at.bit, price) : 0;
        if (profit > best.profit) {
            best = (Offer){profit, at.bit ? at.bit : NONE};
        }
    }
    return best;
}

bool fit_accept(Fit *fit, const Rule *candidate, Offer offer) {
    if (offer.replaces != NONE) {
        remove_rule(fit, offer.replaces);
    }
    uint32_t slot = free_slot(fit);
    introduce_to_all(fit, candidate);
    if (!rule_set_add(fit->set, slot, candidate)) {
        return false;
    }
    for (uint32_t p = 0; p < fit->problem.count; p++) {
        solver_add(&fit->solvers[p], slot);
    }
    charge_solvers(fit, 1);
    least_squares_note_slot(&fit->problem, fit->set, slot, true);
    fit->prices[slot] = price_of(fit, candidate);
    fit->unseen[slot] = 0;
    settle(fit);
    return true;
}

void fit_finish(Fit *fit) {
    double limit = fit->set->setup->task == TASK_REGRESSION ? WINDOW_LARGEST : SCORE_LIMIT;
    for (uint32_t p = 0; p < fit->problem.count; p++) {
        const Part *part = &fit->problem.parts[p];
        for (BitCursor at = rule_set_slots(fit->set); bits_next(&at);) {
            double weight =
                fit->solvers[p].weights[at.bit] * part->unit + (at.bit ? 0 : part->centre);
            fit->set->members[at.bit].weights[part->output] = maths_clamp(weight, -limit, limit);
        }
    }
}
