#include "algorithms/rules/table.h"

#include <float.h>

enum {
    TABLE_INPUTS = 48,
    HARD_SAMPLES = 4,
    RULE_CUTS = 6,  /* the most that a view takes from the rules */
    CUT_DRAWS = 96, /* many, for inputs that nearly always have one value */
};

static uint32_t draw_input(const RuleSet *set, Random *random, bool from_rules) {
    if (from_rules) {
        uint32_t slot = rule_set_slot(set, random_below(random, rule_set_count(set)));
        const Rule *rule = &set->members[slot].rule;
        return rule->count ? rule->conditions[random_below(random, rule->count)].input : NONE;
    }
    Row row = window_row(&set->window, random_below(random, set->window.count));
    return row.count ? row.cells[random_below(random, row.count)].input : NONE;
}

/* The aspects of an input that can tell samples apart, as bits. */
static uint32_t aspects_of(const RuleSet *set, uint32_t index) {
    const Input *input = &set->setup->schema->inputs[index];
    bool listable = input->words.count || (input->count && input->count < set->steps);
    return (uint32_t)listable << ASPECT_LEVEL |
           (uint32_t)(input->number_column != NONE) << ASPECT_NUMBER |
           (input->time_column != NONE ? 1u << ASPECT_WEEKDAY | 1u << ASPECT_HOUR : 0);
}

/* Takes every input if there is room, else a draw that favours the common and the useful.
 * Returns how many views they have. */
static uint32_t choose_inputs(const RuleSet *set, Random *random, uint64_t *chosen) {
    uint32_t inputs = schema_input_count(set->setup->schema), views = 0;
    bool all = inputs <= TABLE_INPUTS;
    uint32_t first = random_below(random, inputs);
    for (uint32_t i = 0; i < (all ? inputs : TABLE_INPUTS); i++) {
        uint32_t input = all ? (first + i) % inputs : draw_input(set, random, i % 3 == 0);
        if (input == NONE || bits_test(chosen, input)) {
            continue;
        }
        uint64_t aspects = aspects_of(set, input);
        uint32_t more = bits_count(&aspects, 1);
        if (views + more <= TABLE_VIEWS) {
            bits_put(chosen, input, true);
            views += more;
        }
    }
    return views;
}

static bool lay_out(Table *table, const RuleSet *set, Random *random) {
    const Schema *schema = set->setup->schema;
    uint64_t chosen[(LIMIT_INPUTS + 63) / 64] = {0};
    size_t views = choose_inputs(set, random, chosen), room = window_room(&set->window);
    /* A draw's size varies, and a steady stream must not allocate. */
    views = schema_input_count(schema) > TABLE_VIEWS / ASPECT_COUNT ? TABLE_VIEWS : views;
    if (!HEAP_RESERVE(schema->heap, table->views, views) ||
        !HEAP_RESERVE(schema->heap, table->codes, views * room)) {
        return false;
    }
    size_t ordered = 0;
    table->count = 0;
    for (BitCursor at = bits_start(chosen, COUNT_OF(chosen)); bits_next(&at);) {
        uint64_t aspects = aspects_of(set, at.bit);
        for (BitCursor aspect = bits_start(&aspects, 1); bits_next(&aspect); table->count++) {
            table->views[table->count] =
                (View){.input = at.bit,
                       .aspect = (Aspect)aspect.bit,
                       .code_count = aspect_code_count((Aspect)aspect.bit, &schema->inputs[at.bit]),
                       .codes = table->codes + table->count * room};
            ordered += aspect_is_ordered((Aspect)aspect.bit);
        }
    }
    ordered = ordered && schema_input_count(schema) > TABLE_INPUTS ? views : ordered;
    if (!HEAP_RESERVE(schema->heap, table->numbers, ordered * room)) {
        return false;
    }
    double *numbers = table->numbers;
    for (View *view = table->views; view < table->views + table->count; view++) {
        if (aspect_is_ordered(view->aspect)) {
            view->numbers = numbers;
            numbers += room;
        }
    }
    return true;
}

static void read_sample(Table *table, uint32_t sample, const Schema *schema) {
    Row row = window_row(table->window, sample);
    const Cell *at = row.cells, *end = row.cells + row.count;
    for (View *view = table->views; view < table->views + table->count; view++) {
        while (at < end && at->input < view->input) {
            at++;
        }
        const Cell *cell = at < end && at->input == view->input ? at : NULL;
        if (view->numbers) {
            view->numbers[sample] = cell_number(cell, view->aspect);
        } else {
            uint32_t code = cell_code(cell, view->aspect, schema);
            view->codes[sample] = (uint16_t)code;
            view->seen[code / 64] |= (uint64_t)1 << code % 64;
        }
    }
}

/* Draws samples in proportion to their squared residuals. */
static void draw_hard_samples(const LeastSquares *problem, Random *random, uint32_t *hard) {
    const Part *part = &problem->parts[random_below(random, problem->count)];
    double total = 0, sum = 0, phase = random_unit(random);
    for (uint32_t i = 0; i < part->count; i++) {
        total += (double)part->demands[i].residual * part->demands[i].residual;
    }
    for (uint32_t i = 0, drawn = 0; i < part->count; i++) {
        sum += (double)part->demands[i].residual * part->demands[i].residual;
        for (; drawn < HARD_SAMPLES && sum * HARD_SAMPLES > (drawn + phase) * total; drawn++) {
            hard[drawn] = part->demands[i].sample;
        }
    }
}

static void add_cut(View *view, double cut) {
    uint32_t at = 0;
    while (at < view->cut_count && view->cuts[at] < cut) {
        at++;
    }
    if (!isfinite(cut) || view->cut_count == VIEW_CUTS ||
        (at < view->cut_count && view->cuts[at] == cut)) {
        return;
    }
    memmove(&view->cuts[at + 1], &view->cuts[at], (view->cut_count++ - at) * sizeof cut);
    view->cuts[at] = cut;
}

static void take_rule_cuts(View *view, const RuleSet *set, Random *random) {
    uint32_t first = random_below(random, set->most);
    for (uint32_t i = 0; i < set->most && view->cut_count < RULE_CUTS; i++) {
        uint32_t slot = (first + i) % set->most;
        for (uint32_t c = 0; bits_test(set->used, slot) && c < set->members[slot].rule.count; c++) {
            const Condition *condition = &set->members[slot].rule.conditions[c];
            if (condition->input == view->input && condition->aspect == view->aspect) {
                add_cut(view, condition->cut);
            }
        }
    }
}

static void draw_cuts(View *view, const RuleSet *set, const uint32_t *hard, Random *random) {
    take_rule_cuts(view, set, random);
    for (uint32_t i = 0; i < HARD_SAMPLES; i++) {
        double number = view->numbers[hard[i]];
        add_cut(view, number);
        add_cut(view, number - (fabs(number) * DBL_EPSILON + DBL_MIN));
    }
    for (uint32_t i = 0; i < CUT_DRAWS && view->cut_count < VIEW_CUTS; i++) {
        add_cut(view, view->numbers[random_below(random, set->window.count)]);
    }
}

static void code_numbers(View *view, uint32_t samples) {
    for (uint32_t i = view->cut_count; i < VIEW_CUTS; i++) {
        view->cuts[i] = INFINITY;
    }
    uint64_t seen = 0;
    for (uint32_t i = 0; i < samples; i++) {
        double number = view->numbers[i];
        uint32_t code = 0;
        for (uint32_t half = (VIEW_CUTS + 1) / 2; half; half /= 2) {
            code += half & -(uint32_t)(number > view->cuts[code + half - 1]);
        }
        code = isnan(number) ? VIEW_NO_NUMBER : code;
        view->codes[i] = (uint16_t)code;
        seen |= (uint64_t)1 << code;
    }
    view->seen[0] = seen;
    view->code_count = VIEW_NO_NUMBER + 1;
}

bool table_fill(Table *table, const RuleSet *set, const LeastSquares *problem, Random *random,
                uint64_t *work) {
    const Window *window = table->window = &set->window;
    if (!lay_out(table, set, random)) {
        return false;
    }
    for (uint32_t i = 0; i < window->count; i++) {
        read_sample(table, i, set->setup->schema);
    }
    *work += window->samples[window->count - 1].end + 3 * (uint64_t)window->count * table->count;
    uint32_t hard[HARD_SAMPLES] = {0};
    draw_hard_samples(problem, random, hard);
    for (View *view = table->views; view < table->views + table->count; view++) {
        if (view->numbers) {
            draw_cuts(view, set, hard, random);
            code_numbers(view, window->count);
            *work += 2000 + 4 * (uint64_t)window->count;
        }
    }
    return true;
}

const View *table_view(const Table *table, const Condition *condition) {
    for (const View *view = table->views; view < table->views + table->count; view++) {
        if (view->input == condition->input && view->aspect == condition->aspect) {
            return view;
        }
    }
    return NULL;
}

Condition view_list(const View *view, const uint64_t *permitted) {
    uint32_t inside = bits_shared(permitted, view->seen, CODE_WORDS);
    uint32_t outside = bits_count(view->seen, CODE_WORDS) - inside;
    Condition condition = {.input = view->input, .aspect = view->aspect};
    condition.negated = bits_test(view->seen, CODE_OTHER) ? bits_test(permitted, CODE_OTHER)
                                                          : inside > outside && inside > 2;
    for (size_t i = 0; i < CODE_WORDS; i++) {
        condition.listed[i] = view->seen[i] & (condition.negated ? ~permitted[i] : permitted[i]);
    }
    return condition;
}

void view_permitted(const View *view, const Condition *condition, uint64_t *permitted) {
    for (size_t i = 0; i < CODE_WORDS; i++) {
        permitted[i] =
            view->seen[i] & (condition->negated ? ~condition->listed[i] : condition->listed[i]);
    }
}

static void find_cover(const View *view, const Condition *condition, uint32_t samples,
                       uint64_t *cover) {
    for (uint32_t start = 0; start < samples; start += 64) {
        uint64_t word = 0;
        uint32_t i = samples - start < 64 ? samples : start + 64;
        while (!view->numbers && i > start) {
            word = 2 * word + (bits_test(condition->listed, view->codes[--i]) ^ condition->negated);
        }
        while (!condition->negated && i > start) {
            word = 2 * word + (view->numbers[--i] > condition->cut);
        }
        while (i > start) {
            word = 2 * word + (view->numbers[--i] <= condition->cut);
        }
        cover[start / 64] = word;
    }
}

static Condition join(const View *view, const Condition *a, const Condition *b) {
    if (view->numbers) {
        return (a->cut < b->cut) == a->negated ? *a : *b;
    }
    uint64_t first[CODE_WORDS], second[CODE_WORDS];
    view_permitted(view, a, first);
    view_permitted(view, b, second);
    for (size_t i = 0; i < CODE_WORDS; i++) {
        first[i] &= second[i];
    }
    return view_list(view, first);
}

bool table_narrow(const Table *table, Rule *rule, const Condition *condition) {
    const View *view = table_view(table, condition);
    uint32_t index = rule_find(rule, condition);
    if (!view || index == RULE_CONDITIONS) {
        return false;
    }
    Condition *own = &rule->conditions[index];
    *own = index < rule->count ? join(view, own, condition) : *condition;
    rule->count += index == rule->count;
    uint64_t *cover = rule_condition_cover(rule, index);
    memset(cover, 0, rule->stride * sizeof *cover);
    find_cover(view, own, table->window->count, cover);
    rule_intersect(rule, table->window);
    return true;
}

/* A number of few digits in [low, high), near the middle. */
static double roundest(double low, double high) {
    enum { EXACT_POWERS = 22 };
    double middle = low / 2 + high / 2, power = 1e22;
    for (int exponent = EXACT_POWERS; exponent >= -EXACT_POWERS; exponent--) {
        double nearest = floor((exponent < 0 ? middle * power : middle / power) + 0.5);
        for (int less = 0; less < 2; less++) {
            double round = exponent < 0 ? (nearest - less) / power : (nearest - less) * power;
            if (round >= low && round < high) {
                return round;
            }
        }
        power = exponent > 0 ? power / 10 : power * 10;
    }
    return low;
}

static double round_cut(const View *view, double cut, uint32_t samples) {
    double low = -INFINITY, high = INFINITY;
    for (uint32_t i = 0; i < samples; i++) {
        double number = view->numbers[i];
        low = number <= cut && number > low ? number : low;
        high = number > cut && number < high ? number : high;
    }
    low = isfinite(low) ? low : cut - fabs(cut) - 1;
    high = isfinite(high) ? high : cut + fabs(cut) + 1;
    return isfinite(low) && isfinite(high) ? roundest(low, high) : cut;
}

void table_round_cuts(const Table *table, Rule *rule) {
    for (Condition *at = rule->conditions; at < rule->conditions + rule->count; at++) {
        const View *view = table_view(table, at);
        if (view && view->numbers) {
            at->cut = round_cut(view, at->cut, table->window->count);
        }
    }
}
