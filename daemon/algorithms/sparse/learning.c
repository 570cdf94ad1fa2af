/* One step of the sparse model.
 *
 * With x a component's value, v a weight's variance and V the sum of x² v for its output, each
 * output gets a `step` and a `sharpening`, and then each of its weights
 *
 *     mean += x v step,    v -= (x v)² sharpening
 *
 * For a number, with noise R and error e, these are e / (V + R) and 1 / (V + R). */
#include "algorithms/sparse/bayes.h"
#include "algorithms/sparse/components.h"
#include "data/words.h"

enum {
    NEWTON_STEPS = 6,
    /* A group of pairs that has faded still adds one entry in so many, so that it can recover. */
    FADED_SAMPLE = 8
};

static const double MOST_WEIGHT = 1e6;
static const double MOST_SAY = 10, USUAL_HORIZON = 1000;
static const double NOISE_HORIZON = 300, LEAST_NOISE = 1e-5, HUBER = 1.3;
/* A wrong class gets new weights if it had this probability, and this share of the wrong ones'. A
 * class whose error is less than FAINT times the label's is left as it is. */
static const double RIVAL = 0.02, RIVAL_SHARE = 0.05, FAINT = 0.002;
static const double FADED = 0.5; /* of its first variance */

/* An example moves the means by its whole weight. But one freak weight must not freeze them there,
 * nor drown all that tunes the model. */
typedef struct {
    double weight;
    double certainty; /* the weight, up to MOST_SAY usual ones */
    double say;       /* the same, in usual weights */
} Counting;

static void collect(void *context, const Component *component) {
    Sparse *sparse = context;
    if (fabs(component->value) > 1e-6) {
        sparse->components[sparse->component_count++] = *component;
    }
}

static bool deserves_entry(const Sparse *sparse, const Component *component) {
    if (!component->second) {
        return true;
    }
    uint32_t index = groups_find(&sparse->groups, component->first, component->second);
    if (index == NONE) {
        return groups_take_pairs(&sparse->groups);
    }
    const Group *group = &sparse->groups.groups[index];
    return group->variance.value >= FADED * group->start || component->key % FADED_SAMPLE == 0;
}

/* Whether its entry is still where it was found, when the table had this `room`. */
static bool is_in_place(const Table *table, uint32_t room, const Component *component) {
    const Entry *entry = component->entry;
    return room == table->room && entry && entry < table->entries + table->count &&
           entry->key == component->key;
}

/* Gives the component an entry if there is room. False when memory runs out. */
static bool admit(Sparse *sparse, const Row *row, uint32_t texts, Component *component) {
    component->entry = table_find(&sparse->table, component->key);
    if (component->entry || (component->second && !groups_take_pairs(&sparse->groups) &&
                             !deserves_entry(sparse, component))) {
        return true;
    }
    uint32_t group =
        groups_add(&sparse->groups, component->first, component->second,
                   components_first_variance(sparse, row, texts, component), sparse->steps);
    if (group == NONE) {
        return false;
    }
    component->entry = table_add(&sparse->table, component->key, group);
    sparse->vocabulary += component->entry && source_is_text(component->first);
    return true;
}

static void follow(double *usual, double value, uint64_t steps) {
    *usual +=
        (value - *usual) / (*usual > 0 ? maths_clamp((double)steps + 1, 1, USUAL_HORIZON) : 1);
}

/* Leaves the row's components that have an entry. */
static bool gather(Sparse *sparse, const Row *row) {
    if (!HEAP_RESERVE(sparse->setup->heap, sparse->components, components_most(row))) {
        return false;
    }
    sparse->component_count = 0;
    double length = components_visit(sparse, row, collect, sparse);
    if (length > 0) {
        follow(&sparse->usual_length, length, sparse->steps);
    }
    uint32_t wanted = 0, missing = 0;
    for (uint32_t i = 0; i < sparse->component_count; i++) {
        const Component *component = &sparse->components[i];
        if (component->entry || deserves_entry(sparse, component)) {
            missing += !component->entry;
            sparse->components[wanted++] = *component;
        }
    }
    uint32_t room = sparse->table.room;
    if (!table_make_room(&sparse->table, missing)) {
        return false;
    }
    uint32_t texts = components_texts(row);
    sparse->component_count = 0;
    for (Component *component = sparse->components; component < sparse->components + wanted;
         component++) {
        if (!is_in_place(&sparse->table, room, component) &&
            !admit(sparse, row, texts, component)) {
            return false;
        }
        if (component->entry) {
            sparse->components[sparse->component_count++] = *component;
        }
    }
    return true;
}

/* Sets each output's sum and its variance. A weight that is not there is at the prior. */
static void sum_up(Sparse *sparse) {
    uint32_t count = sparse->setup->outputs->count;
    SparseOutput *outputs = sparse->outputs;
    for (uint32_t o = 0; o < count; o++) {
        outputs[o].sum = outputs[o].variance = 0;
        outputs[o].mark = NONE;
    }
    double at_prior = 0;
    for (uint32_t i = 0; i < sparse->component_count; i++) {
        const Entry *entry = sparse->components[i].entry;
        double x = sparse->components[i].value, first = sparse_group(sparse, entry)->variance.value;
        double prior = 1 / first;
        at_prior += x * x * first;
        const SparseWeight *weight = entry_weights(entry);
        for (const SparseWeight *end = weight + entry->count; weight < end; weight++) {
            SparseOutput *output = &outputs[weight->output];
            double inverse = 1 / (prior * output->noise + weight->precision);
            output->sum += x * inverse * weight->evidence;
            output->variance += x * x * (inverse * output->noise - first);
        }
    }
    for (uint32_t o = 0; o < count; o++) {
        outputs[o].variance = maths_clamp(outputs[o].variance + at_prior, 1e-12, 1e30);
    }
}

static uint32_t plan_numbers(Sparse *sparse, Counting counting, bool robust) {
    uint32_t count = sparse->setup->outputs->count;
    double share = maths_clamp(
        counting.say / maths_clamp((double)sparse->steps + 4, 1, NOISE_HORIZON), 0, 0.5);
    for (uint32_t o = 0; o < count; o++) {
        SparseOutput *output = &sparse->outputs[o];
        double error = maths_clamp(output->wanted - output->sum, -1e6, 1e6), noise = output->noise;
        double doubt = output->variance + noise;
        if (robust) {
            error = maths_clamp(error, -HUBER * sqrt(doubt), HUBER * sqrt(doubt));
        }
        output->sharpening = 1 / (output->variance + noise / counting.certainty);
        output->step = error / (output->variance + noise / counting.weight);
        output->error = counting.say * error / doubt;
        /* The expected square of the noise in this target, given its error. */
        double part = noise / doubt, square = part * (part * error * error + output->variance);
        output->next_noise = maths_clamp(noise + share * (square - noise), LEAST_NOISE, 1e4);
        sparse->learners[o] = o;
    }
    return count;
}

/* Solves step = weight / (1 + exp(margin + reach * step)), by Newton's method on its logarithm. The
 * function is convex there, so from a start above the root no iterate passes it. */
static double implicit_step(double margin, double reach, double weight) {
    double step = fmin(weight / (1 + maths_exp(margin)),
                       (fabs(margin) + maths_log(1 + weight * reach) + 1) / reach);
    for (int i = 0; i < NEWTON_STEPS && reach * step > 1e-4; i++) {
        double odds = maths_exp(maths_clamp(margin + reach * step, -100, 100));
        double excess = maths_log(step * (1 + odds) / weight);
        step *= maths_exp(-excess / (1 + reach * step * odds / (1 + odds)));
        if (excess < 1e-3) {
            break;
        }
    }
    return step;
}

/* Sets each wrong class's `error` to its share of their probability, and returns the label's log
 * odds against them all. */
static double share_out_rivals(SparseOutput *outputs, uint32_t count, uint32_t label) {
    double top = -INFINITY, total = 0;
    for (uint32_t o = 0; o < count; o++) {
        top = o != label && outputs[o].sum > top ? outputs[o].sum : top;
    }
    for (uint32_t o = 0; o < count; o++) {
        outputs[o].error = o == label ? 0 : maths_exp(maths_clamp(outputs[o].sum - top, -40, 0));
        total += outputs[o].error;
    }
    for (uint32_t o = 0; count > 1 && o < count; o++) {
        outputs[o].error /= total;
    }
    /* A class that has been alone so far is taken to have an even chance against the unknown. */
    return maths_clamp(count > 1 ? outputs[label].sum - top - maths_log(total) : outputs[label].sum,
                       -40, 40);
}

static uint32_t plan_classes(Sparse *sparse, uint32_t label, Counting counting) {
    uint32_t count = sparse->setup->outputs->count, learners = 0;
    SparseOutput *outputs = sparse->outputs;
    double margin = share_out_rivals(outputs, count, label), reach = outputs[label].variance;
    for (uint32_t o = 0; o < count; o++) {
        reach += outputs[o].variance * outputs[o].error * outputs[o].error;
    }
    double wrong = 1 / (1 + maths_exp(margin)),
           step = implicit_step(margin, reach, counting.weight);
    for (uint32_t o = 0; o < count; o++) {
        SparseOutput *output = &outputs[o];
        double share = o == label ? 1 : output->error, sign = o == label ? 1 : -1;
        if (o == label || count <= INLINE_WEIGHTS ||
            (share >= RIVAL_SHARE && share * wrong >= RIVAL)) {
            sparse->learners[learners++] = o;
        }
        share = share < FAINT ? 0 : share;
        double after = maths_clamp(share * step / counting.weight, 0, 1),
               curvature = counting.certainty * after * (1 - after);
        output->step = sign * share * step;
        output->error = sign * share * wrong * counting.say;
        /* The rivals' variance is taken to be as large as its own. */
        output->sharpening = curvature / (1 + 2 * curvature * output->variance);
    }
    return learners;
}

static float stored(double value) {
    return fabs(value) < 1e-15 ? 0 : (float)maths_clamp(value, -1e15, 1e15);
}

static void move(SparseWeight *weight, Group *group, double prior, double x,
                 const SparseOutput *output) {
    double noise = output->noise, inverse = 1 / (prior * noise + weight->precision);
    double variance = inverse * noise, mean = inverse * weight->evidence;
    group->variance.gradient += output->error * x * mean * variance * prior;
    group->drift.gradient += output->error * x * weight->trend;
    double step = x * variance * output->step, gain = x * x * output->sharpening;
    double kept = maths_clamp(1 - gain * variance, 1e-6, 1);
    double precision = weight->precision + noise * gain / kept;
    precision *= noise / (noise + group->drift.value * group->variance.value * precision);
    weight->trend = stored(kept * weight->trend + step);
    weight->precision = stored(precision);
    weight->evidence = stored((mean + step) * (prior * noise + precision));
}

typedef struct {
    const Row *row;
    uint32_t learners;
    uint32_t watched; /* the output by which contributions are measured */
    uint32_t label;   /* whose terms are counted; NONE for none */
    double bayes_weight;
} Update;

/* Adds the weights that the row's learners lack. The bias has one for every output. */
static bool complete(Sparse *sparse, const Update *update, uint32_t index) {
    const Component *component = &sparse->components[index];
    Entry *entry = component->entry;
    uint32_t outputs = sparse->setup->outputs->count;
    if (entry->count == outputs) {
        return true;
    }
    for (uint32_t i = 0; i < entry->count; i++) {
        sparse->outputs[entry_weights(entry)[i].output].mark = index;
    }
    bool bias = source_part(component->first) == PART_BIAS;
    for (uint32_t i = 0; i < (bias ? outputs : update->learners); i++) {
        uint32_t o = bias ? i : sparse->learners[i];
        if (sparse->outputs[o].mark != index && entry->count < outputs &&
            (entry->count < INLINE_WEIGHTS || table_has_bytes(&sparse->table)) &&
            !table_add_weight(&sparse->table, entry, o)) {
            return false;
        }
    }
    return true;
}

/* Empty for the terms that reports leave out, since they would only repeat their words. */
static Slice name_to_keep(const Row *row, const Component *component) {
    const Term *term = component->term;
    if (!term || term->kind > TERM_WORD_PAIR || component->entry->name) {
        return (Slice){0};
    }
    Slice name = row_spelling(row, term);
    return term->kind != TERM_WORD_PAIR || words_split_unspaced(name) ? name : (Slice){0};
}

static bool update_component(Sparse *sparse, const Update *update, uint32_t index) {
    const Component *component = &sparse->components[index];
    Entry *entry = component->entry;
    Slice name = name_to_keep(update->row, component);
    if (!table_visit(&sparse->table, entry, name) || !complete(sparse, update, index)) {
        return false;
    }
    Group *group = &sparse->groups.groups[entry->group];
    double x = component->value, prior = 1 / group->variance.value;
    uint32_t counted = source_is_text(component->first) ? update->label : NONE;
    SparseWeight *weight = entry_weights(entry);
    for (const SparseWeight *end = weight + entry->count; weight < end; weight++) {
        SparseOutput *output = &sparse->outputs[weight->output];
        if (weight->output == update->watched) {
            group->contribution += x * weight_mean(weight, sparse->outputs, prior);
        }
        if (output->sharpening != 0 || output->step != 0) {
            move(weight, group, prior, x, output);
        }
        if (weight->output == counted) {
            bayes_count(weight, update->bayes_weight * x);
            output->mass += update->bayes_weight * x;
        }
    }
    return true;
}

/* Of two classes either tells all; of more, the likeliest; of several numbers, each in turn. */
static uint32_t watched_output(const Sparse *sparse) {
    uint32_t count = sparse->setup->outputs->count, best = 0;
    if (!sparse_has_classes(sparse)) {
        return (uint32_t)(sparse->steps % count);
    }
    for (uint32_t o = 1; count > 2 && o < count; o++) {
        best = sparse->outputs[o].sum > sparse->outputs[best].sum ? o : best;
    }
    return best;
}

double sparse_say(const Sparse *sparse, double weight) {
    return sparse->usual_weight > 0 ? maths_clamp(weight / sparse->usual_weight, 1e-9, MOST_SAY)
                                    : 1;
}

bool sparse_learn(Sparse *sparse, const Row *row, const SparseLesson *lesson) {
    double weight = maths_clamp(lesson->weight, 1e-9, MOST_WEIGHT),
           say = sparse_say(sparse, weight);
    Counting counting = {weight, sparse->usual_weight > 0 ? say * sparse->usual_weight : weight,
                         say};
    follow(&sparse->usual_weight, counting.certainty, sparse->steps);
    if (!gather(sparse, row)) {
        return false;
    }
    sum_up(sparse);
    bool classes = sparse_has_classes(sparse);
    Update update = {.row = row,
                     .learners = classes ? plan_classes(sparse, lesson->label, counting)
                                         : plan_numbers(sparse, counting, lesson->robust),
                     .watched = watched_output(sparse),
                     .label = classes && sparse->design.bayes ? lesson->label : NONE,
                     .bayes_weight = weight};
    for (uint32_t i = 0; i < sparse->component_count; i++) {
        if (!update_component(sparse, &update, i)) {
            return false;
        }
    }
    for (uint32_t o = 0; !classes && o < sparse->setup->outputs->count; o++) {
        sparse->outputs[o].noise = sparse->outputs[o].next_noise;
    }
    sparse->steps++;
    bool centred = sparse->setup->outputs->count <= (classes ? 2 : 1);
    for (uint32_t i = 0; i < sparse->component_count; i++) {
        group_finish_row(&sparse->groups.groups[sparse->components[i].entry->group], sparse->steps,
                         centred);
    }
    return true;
}
