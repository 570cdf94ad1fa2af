#include "algorithms/bandit/crosses.h"

enum {
    MOST_PRODUCTS = 4096, /* of one candidate; its later facets stand alone */
    MOST_MATCHES = 64,    /* pairs of inputs, for one candidate */
    MOST_GROUPS = 16384,
    /* A group that has faded still adds one entry in so many, so that it can recover. */
    FADED_SAMPLE = 8,
    NEWTON_STEPS = 12,
    LEAST_REFIT_PERIOD = 4,
    SWEPT_PER_LESSON = 32 /* entries */
};

/* First prior variances. */
static const double BIAS_VARIANCE = 1, OWN_VARIANCE = 0.5, ID_VARIANCE = 0.3, CROSS_VARIANCE = 2.5;
static const double MATCH_VARIANCE = 0.3;
/* Factors on those, by the kind of facet. */
static const double KNOT_FACTOR = 0.8, CODE_FACTOR = 0.1, TEXT_FACTOR = 10;
static const double FADED = 0.3; /* of a group's first variance */
/* Doubt about a facet of the context is half worth a try once it has come so often. */
static const double HALF_STAKE = 100;
/* A candidate that has lasted is likely to stay, so doubt about its own appeal counts up to so many
 * times more. Half of that is reached when its rewards hold the information of so many clicks. */
static const double VETERAN_STAKE = 40, VETERAN_CLICKS = 10;
static const double MOST_SCORE = 1e4;

void crosses_init(Crosses *crosses, const Setup *setup, uint32_t entries) {
    *crosses = (Crosses){.schema = setup->schema,
                         .table = {.heap = setup->heap, .most = entries},
                         .groups.heap = setup->heap};
}

static Group *group_of(const Crosses *crosses, const Entry *entry) {
    return &crosses->groups.groups[entry->group];
}

static bool is_constant(Source source) {
    return source_input(source) == INPUT_OF_CONSTANT;
}

static bool is_own_appeal(const Group *group) {
    return is_constant(group->first) && source_input(group->second) == INPUT_OF_ID;
}

static double factor_of(Source source) {
    uint32_t part = source_part(source);
    return source_is_text(source) ? TEXT_FACTOR
           : part == PART_KNOT    ? KNOT_FACTOR
           : part == TERM_CODE    ? CODE_FACTOR
                                  : 1;
}

/* The wider a side, the less each of its parts is expected to matter. */
static double first_variance(const Crosses *crosses, const Facets *option, Source first,
                             Source second) {
    if (source_part(first) == PART_MATCH) {
        return MATCH_VARIANCE;
    }
    double context = factor_of(first) / crosses->context->width,
           own = factor_of(second) / option->width;
    if (is_constant(second)) {
        return is_constant(first) ? BIAS_VARIANCE : OWN_VARIANCE * context;
    }
    if (is_constant(first)) {
        return source_input(second) >= INPUT_OF_ID ? ID_VARIANCE : OWN_VARIANCE * own;
    }
    return CROSS_VARIANCE * context * own;
}

static double prior_of(const Crosses *crosses, const Facets *option, Source first, Source second) {
    uint32_t index = groups_find(&crosses->groups, first, second);
    const Group *group = index == NONE ? NULL : &crosses->groups.groups[index];
    return group && group->start > 0 ? group->variance.value
                                     : first_variance(crosses, option, first, second);
}

static bool may_match(const Crosses *crosses, uint64_t likeness) {
    return likeness && crosses->likeness[likeness >> 62] >> (likeness >> 56 & 63) & 1;
}

void crosses_consider(Crosses *crosses, Facets *context, const Link *link) {
    crosses->context = context;
    crosses->reward_variance = link->fit.variance;
    crosses->base = crosses->crossed = 0;
    memset(crosses->likeness, 0, sizeof crosses->likeness);
    memset(crosses->memos, 0, sizeof crosses->memos);
    memset(crosses->priors, 0, sizeof crosses->priors);
    for (Facet *facet = context->list; facet < context->list + context->count; facet++) {
        const Entry *entry = table_find(&crosses->table, facet->key);
        crosses->base += entry ? facet->value * crosses_mean(crosses, entry) : 0;
        double rows = entry ? entry->rows : 0;
        facet->stake = facet->key ? rows / (rows + HALF_STAKE) : 1;
        crosses->crossed += facet->crossed;
        if (facet->likeness) {
            crosses->likeness[facet->likeness >> 62] |= (uint64_t)1 << (facet->likeness >> 56 & 63);
        }
    }
}

/* How many of the context's facets this one is multiplied by. It spends from `allowance`. */
static uint32_t reach_of(const Crosses *crosses, const Facet *facet, uint32_t *allowance) {
    if (!facet->crossed || *allowance < crosses->crossed) {
        return 1;
    }
    *allowance -= crosses->crossed;
    return crosses->crossed;
}

/* The variance of a facet's products with the context, were none of them known. */
static double prior_over(Crosses *crosses, const Facets *option, Source source, uint32_t reach) {
    const Facet *context = crosses->context->list;
    if (reach == 1) {
        return prior_of(crosses, option, context->source, source);
    }
    __typeof__(*crosses->priors) *kept = &crosses->priors[hash_mix(source) % CROSSES_PRIORS];
    if (kept->source != source) {
        kept->source = source;
        kept->variance = 0;
        double prior = 0;
        for (uint32_t i = 0; i < reach; i++) {
            if (i == 0 || context[i].source != context[i - 1].source) {
                prior = prior_of(crosses, option, context[i].source, source);
            }
            kept->variance += context[i].stake * context[i].value * context[i].value * prior;
        }
    }
    return kept->variance;
}

/* Adds the weight's mean, and takes off the part of its prior variance that evidence has removed.
 */
static void add_known(const Crosses *crosses, const Entry *entry, double value, Belief *belief) {
    double prior = group_of(crosses, entry)->variance.value, precision = entry->few[0].precision;
    double weighted = value * prior / (1 + prior * precision);
    belief->mean += weighted * entry->few[0].evidence;
    belief->variance -= weighted * value * prior * precision;
}

/* What a weight adds to the doubt for being a lasting candidate's own appeal. */
static double veteran_variance(const Crosses *crosses, const Entry *entry) {
    const Group *group = group_of(crosses, entry);
    if (!is_own_appeal(group)) {
        return 0;
    }
    double tenure = entry->rows * crosses->reward_variance / VETERAN_CLICKS;
    double prior = group->variance.value, left = prior / (1 + prior * entry->few[0].precision);
    return VETERAN_STAKE * left * tenure * tenure / (tenure * tenure + 1);
}

/* For one unit of the facet. Candidates that share it share the work. */
static Belief belief_in(Crosses *crosses, const Facets *option, const Facet *facet,
                        uint32_t reach) {
    __typeof__(*crosses->memos) *memo = &crosses->memos[facet->key % CROSSES_MEMOS];
    if (memo->key == facet->key + reach) {
        return memo->belief;
    }
    Belief belief = {0, prior_over(crosses, option, facet->source, reach)};
    const Facet *context = crosses->context->list;
    for (uint32_t i = 0; i < reach; i++) {
        const Entry *entry =
            table_find(&crosses->table, facets_pair_key(context[i].key, facet->key));
        if (entry) {
            Belief known = {0};
            add_known(crosses, entry, context[i].value, &known);
            belief.mean += known.mean;
            belief.variance += context[i].stake * known.variance;
            belief.variance += i == 0 ? veteran_variance(crosses, entry) : 0;
        }
    }
    memo->key = facet->key + reach;
    return memo->belief = belief;
}

/* Adds to the list, which has room for it, what one match gives to its pair of inputs. */
static void add_match(Crosses *crosses, uint32_t start, const Facet *context, const Facet *own) {
    Source first = source_of(source_input(context->source), PART_MATCH),
           second = source_of(source_input(own->source), PART_MATCH);
    uint64_t key = hash_mix((uint64_t)first << 32 | second);
    uint32_t at = start;
    while (at < crosses->count && crosses->list[at].key != key) {
        at++;
    }
    if (at == start + MOST_MATCHES) {
        return;
    }
    if (at == crosses->count) {
        crosses->list[crosses->count++] =
            (Cross){key, first, second, .entry = table_find(&crosses->table, key)};
    }
    crosses->list[at].value += context->value * own->value;
}

static bool list_matches(Crosses *crosses, const Facets *option) {
    const Facet *context = crosses->context->list;
    uint32_t start = crosses->count, allowance = 16 * MOST_PRODUCTS;
    for (const Facet *own = option->list; own < option->list + option->count; own++) {
        if (!may_match(crosses, own->likeness)) {
            continue;
        }
        if (!HEAP_RESERVE(crosses->table.heap, crosses->list, start + MOST_MATCHES)) {
            return false;
        }
        for (uint32_t i = 1, reach = reach_of(crosses, own, &allowance); i < reach; i++) {
            if (context[i].likeness == own->likeness) {
                add_match(crosses, start, &context[i], own);
            }
        }
    }
    return true;
}

bool crosses_appraise(Crosses *crosses, const Facets *option, Belief *belief) {
    *belief = (Belief){crosses->base, 0};
    uint32_t allowance = MOST_PRODUCTS;
    for (const Facet *facet = option->list + 1; facet < option->list + option->count; facet++) {
        Belief unit = belief_in(crosses, option, facet, reach_of(crosses, facet, &allowance));
        belief->mean += facet->value * unit.mean;
        belief->variance += facet->value * facet->value * unit.variance;
    }
    crosses->count = 0;
    if (!list_matches(crosses, option)) {
        return false;
    }
    for (uint32_t i = 0; i < crosses->count; i++) {
        const Cross *match = &crosses->list[i];
        belief->variance +=
            match->value * match->value * prior_of(crosses, option, match->first, match->second);
        if (match->entry) {
            add_known(crosses, match->entry, match->value, belief);
        }
    }
    belief->mean = maths_clamp(belief->mean, -MOST_SCORE, MOST_SCORE);
    belief->variance = maths_clamp(belief->variance, 0, MOST_SCORE);
    return true;
}

static bool list_products(Crosses *crosses, const Facets *option) {
    const Facet *context = crosses->context->list;
    uint32_t allowance = MOST_PRODUCTS;
    crosses->count = 0;
    for (const Facet *own = option->list; own < option->list + option->count; own++) {
        bool constant = own == option->list;
        uint32_t reach = constant ? crosses->context->count : reach_of(crosses, own, &allowance);
        if (!HEAP_RESERVE(crosses->table.heap, crosses->list, crosses->count + reach)) {
            return false;
        }
        for (uint32_t i = 0; i < reach; i++) {
            uint64_t key = facets_pair_key(context[i].key, own->key);
            crosses->list[crosses->count++] = (Cross){key,
                                                      context[i].source,
                                                      own->source,
                                                      context[i].value * own->value,
                                                      constant ? context[i].name
                                                      : i == 0 ? own->name
                                                               : (Slice){0},
                                                      table_find(&crosses->table, key)};
        }
    }
    return list_matches(crosses, option);
}

bool crosses_explain(Crosses *crosses, const Facets *option, double scale, const Credit *credit) {
    if (!list_products(crosses, option)) {
        return false;
    }
    for (const Cross *cross = crosses->list; cross < crosses->list + crosses->count; cross++) {
        if (cross->entry && !is_constant(cross->second)) {
            credit->add(credit->to, facets_credited(crosses->schema, cross->first),
                        facets_credited(crosses->schema, cross->second),
                        scale * cross->value * crosses_mean(crosses, cross->entry));
        }
    }
    return true;
}

static bool deserves_entry(const Crosses *crosses, const Cross *cross) {
    if (is_constant(cross->first) || is_constant(cross->second)) {
        return true;
    }
    uint32_t index = groups_find(&crosses->groups, cross->first, cross->second);
    if (index == NONE) {
        return crosses->groups.keys.count < MOST_GROUPS;
    }
    const Group *group = &crosses->groups.groups[index];
    return group->variance.value >= FADED * group->start || cross->key % FADED_SAMPLE == 0 ||
           source_part(cross->first) == PART_MATCH;
}

/* Gives the product an entry if there is room. False when memory runs out. */
static bool admit(Crosses *crosses, const Facets *option, Cross *cross) {
    cross->entry = table_find(&crosses->table, cross->key);
    if (cross->entry) {
        return true;
    }
    uint32_t group =
        groups_add(&crosses->groups, cross->first, cross->second,
                   first_variance(crosses, option, cross->first, cross->second), crosses->steps);
    if (group == NONE) {
        return false;
    }
    cross->entry = table_add(&crosses->table, cross->key, group);
    return !cross->entry || table_add_weight(&crosses->table, cross->entry, 0);
}

/* Leaves the products that have an entry in the list. */
static bool gather(Crosses *crosses, const Facets *option) {
    if (!list_products(crosses, option)) {
        return false;
    }
    uint32_t wanted = 0, missing = 0;
    for (uint32_t i = 0; i < crosses->count; i++) {
        const Cross *cross = &crosses->list[i];
        if (cross->entry || deserves_entry(crosses, cross)) {
            missing += !cross->entry;
            crosses->list[wanted++] = *cross;
        }
    }
    crosses->count = missing ? 0 : wanted;
    if (missing && !table_make_room(&crosses->table, missing)) {
        return false;
    }
    for (uint32_t i = 0; missing && i < wanted; i++) {
        if (!admit(crosses, option, &crosses->list[i])) {
            return false;
        }
        if (crosses->list[i].entry) {
            crosses->list[crosses->count++] = crosses->list[i];
        }
    }
    return true;
}

/* The log likelihood's gradient where the step ends, so that no step passes its reward. It is the
 * root of a rising function, found by Newton's method within a bracket. */
static double implicit_step(const Link *link, Belief belief, double place, double rate) {
    double far = rate * (place - link_chance(link, belief.mean)), near = 0, step = 0;
    for (int i = 0; i < NEWTON_STEPS; i++) {
        double chance = link_chance(link, belief.mean + belief.variance * step);
        double excess = step - rate * (place - chance);
        if (fabs(excess) <= 1e-4 * fabs(step)) {
            break;
        }
        *(excess * far > 0 ? &far : &near) = step;
        step -= excess / (1 + rate * link->fit.gain * belief.variance * chance * (1 - chance));
        step = (step - near) * (step - far) <= 0 ? step : (near + far) / 2;
    }
    return step;
}

static float stored(double value) {
    return fabs(value) < 1e-15 ? 0 : (float)maths_clamp(value, -1e15, 1e15);
}

/* As in the sparse model: mean += x v step, and v -= (x v)² sharpening. */
typedef struct {
    double step, sharpening;
    double error; /* the gradient where the step starts */
} Move;

static void move_weight(SparseWeight *weight, Group *group, double x, const Move *move) {
    double prior = 1 / group->variance.value, variance = 1 / (prior + weight->precision);
    double mean = variance * weight->evidence;
    group->contribution += x * mean;
    group->variance.gradient += move->error * x * mean * variance * prior;
    group->drift.gradient += move->error * x * weight->trend;
    double step = x * variance * move->step, gain = x * x * move->sharpening;
    double kept = maths_clamp(1 - gain * variance, 1e-6, 1);
    double precision = weight->precision + gain / kept;
    precision /= 1 + group->drift.value * group->variance.value * precision;
    weight->trend = stored(kept * weight->trend + step);
    weight->precision = stored(precision);
    weight->evidence = stored((mean + step) * (prior + precision));
}

/* Moves each prior variance towards the likeliest, given its weights (MacKay, 1992), and a prior of
 * its own that leans to 0. Unlike the gradient, this does not wander when rewards are rare. */
static bool refit_priors(Crosses *crosses) {
    uint32_t count = crosses->groups.keys.count;
    if (!HEAP_RESERVE(crosses->table.heap, crosses->tallies, count)) {
        return false;
    }
    memset(crosses->tallies, 0, count * sizeof *crosses->tallies);
    for (uint32_t place = 0; place < crosses->table.count; place++) {
        const Entry *entry = &crosses->table.entries[place];
        double mean = crosses_mean(crosses, entry);
        double known = group_of(crosses, entry)->variance.value * entry->few[0].precision;
        crosses->tallies[entry->group].squares += mean * mean;
        crosses->tallies[entry->group].known += known / (1 + known);
    }
    for (uint32_t i = 0; i < count; i++) {
        Group *group = &crosses->groups.groups[i];
        double variance = group->variance.value;
        if (group->start > 0) {
            group_set_variance(group,
                               (crosses->tallies[i].squares + variance) /
                                   (crosses->tallies[i].known + sqrt(variance / group->start)));
        }
    }
    return true;
}

/* A larger table is swept more seldom, so that a lesson's mean cost stays the same. */
static bool is_time_to_refit(const Crosses *crosses) {
    uint64_t period = LEAST_REFIT_PERIOD;
    while (period * SWEPT_PER_LESSON < crosses->table.count) {
        period *= 2;
    }
    return crosses->steps % period == 0;
}

bool crosses_learn(Crosses *crosses, const Facets *option, const Link *link, double place,
                   double *score) {
    if (!gather(crosses, option)) {
        return false;
    }
    const Cross *end = crosses->list + crosses->count;
    Belief belief = {0};
    for (const Cross *cross = crosses->list; cross < end; cross++) {
        belief.variance +=
            cross->value * cross->value * group_of(crosses, cross->entry)->variance.value;
        add_known(crosses, cross->entry, cross->value, &belief);
    }
    *score = belief.mean = maths_clamp(belief.mean, -MOST_SCORE, MOST_SCORE);
    belief.variance = maths_clamp(belief.variance, 0, 1e12);
    double rate = link->fit.gain / link_dispersion(link);
    double step = implicit_step(link, belief, place, rate);
    double after = link_chance(link, belief.mean + belief.variance * step);
    double curvature = rate * link->fit.gain * after * (1 - after);
    Move move = {step, curvature / (1 + curvature * belief.variance),
                 rate * (place - link_chance(link, belief.mean))};
    for (const Cross *cross = crosses->list; cross < end; cross++) {
        bool named = source_part(cross->first) != TERM_WORD_PAIR &&
                     source_part(cross->second) != TERM_WORD_PAIR;
        if (!table_visit(&crosses->table, cross->entry, named ? cross->name : (Slice){0})) {
            return false;
        }
        move_weight(cross->entry->few, group_of(crosses, cross->entry), cross->value, &move);
    }
    crosses->steps++;
    for (const Cross *cross = crosses->list; cross < end; cross++) {
        group_finish_row(group_of(crosses, cross->entry), crosses->steps, false);
    }
    return !is_time_to_refit(crosses) || refit_priors(crosses);
}

void crosses_loosen(Crosses *crosses, double share, double appeal_share) {
    for (uint32_t place = 0; place < crosses->table.count; place++) {
        Entry *entry = &crosses->table.entries[place];
        SparseWeight *weight = entry->few;
        const Group *group = group_of(crosses, entry);
        double drift = (share + (is_own_appeal(group) ? appeal_share : 0)) * group->variance.value;
        double kept = 1 / (1 + drift * weight->precision);
        weight->evidence = stored(kept * weight->evidence);
        weight->precision = stored(kept * weight->precision);
    }
}

void crosses_forget(Crosses *crosses, uint32_t input) {
    for (uint32_t place = crosses->table.count; place-- > 0;) {
        if (group_reads(group_of(crosses, &crosses->table.entries[place]), input)) {
            table_remove(&crosses->table, place);
        }
    }
    for (uint32_t i = 0; i < crosses->groups.keys.count; i++) {
        if (group_reads(&crosses->groups.groups[i], input)) {
            groups_forget(&crosses->groups, &crosses->groups.groups[i], crosses->steps);
        }
    }
}

void crosses_codec(Crosses *crosses, Codec *codec) {
    codec_u64(codec, &crosses->steps);
    groups_codec(&crosses->groups, INPUTS_END, crosses->steps, codec);
    for (uint32_t i = 0; i < crosses->groups.keys.count && codec_ok(codec); i++) {
        const Group *group = &crosses->groups.groups[i];
        codec_require(codec, facets_source_fits(crosses->schema, group->first) &&
                                 facets_source_fits(crosses->schema, group->second));
    }
    table_codec(&crosses->table, crosses->groups.keys.count, CROSSES_PLACES, codec);
    for (uint32_t place = 0; place < crosses->table.count && codec_ok(codec); place++) {
        codec_require(codec, crosses->table.entries[place].count == 1);
    }
}
