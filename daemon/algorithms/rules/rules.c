/* ELF's kind of model, a weighted sum of rules, with a search by least squares over a window of
 * recent examples. Most steps only extend the window; every so often one also runs a search. */
#include "algorithms/replacements.h"
#include "algorithms/rules/search.h"
#include "algorithms/rules/tracker.h"
#include "base/json.h"

enum { MAX_RULES, WINDOW, SEARCH_EVERY, TRACKING, PARAM_COUNT };
enum { USUAL_INTERVAL = 64, SEARCH_EVERY_MOST = 65536, WINDOW_MOST = 65536 };

static const Param PARAMS[PARAM_COUNT] = {
    [MAX_RULES] = {.name = "max_rules",
                   .type = PARAM_INTEGER,
                   .fallback = 64,
                   .least = 1,
                   .most = RULE_SET_MOST,
                   .meaning = "The most rules held at once, the constant included."},
    [WINDOW] = {.name = "window",
                .type = PARAM_INTEGER,
                .fallback = 4096,
                .least = 2 * WINDOW_BLOCK,
                .most = WINDOW_MOST,
                .meaning = "How many recent examples the rules are fitted to."},
    [SEARCH_EVERY] = {.name = "search_every",
                      .type = PARAM_INTEGER,
                      .fallback = USUAL_INTERVAL,
                      .least = 1,
                      .most = SEARCH_EVERY_MOST,
                      .changeable = true,
                      .meaning = "The usual number of examples between searches for better rules. "
                                 "Fewer learns sooner and costs more."},
    [TRACKING] = {.name = "tracking",
                  .type = PARAM_BOOLEAN,
                  .fallback = 1,
                  .changeable = true,
                  .meaning = "Let the weights follow each example, whenever that has lately "
                             "predicted better than their fit to the window."},
};

/* While the window is short, a search comes each time that it has grown by one part in GROWTH. */
enum { GROWTH = 40, NEW_CLASS_WAIT = 4 };
/* Searches that find nothing stretch the interval, once the window is past its first examples. */
enum { IDLE_MOST = 16, IDLE_STRETCH = 4, IDLE_AFTER = 256 };
/* For each example, in the units of Fit.work: what trying candidates gets, and the most in all. */
enum { SEARCH_WORK = 22000, STEP_WORK = 42000 };

typedef struct {
    RuleSet set;
    Tracker tracker;
    uint32_t wait;    /* steps until the next search */
    uint32_t idle;    /* searches in a row that found no new rule */
    uint32_t classes; /* as of the last search */

    Search search;
    uint64_t fired[RULE_SET_WORDS]; /* by the row last predicted */
    double *values;                 /* scratch, for each output */
    double total_effect;            /* scratch, or negative */
} Rules;

static const Setup *setup_of(const Rules *learner) {
    return learner->set.setup;
}

static void *create(const Setup *setup) {
    Rules *learner = heap_alloc(setup->heap, 1, sizeof *learner);
    return learner && rule_set_init(&learner->set, setup, (uint32_t)setup->params[MAX_RULES],
                                    (uint32_t)setup->params[WINDOW])
               ? learner
               : NULL;
}

static bool grow(void *state) {
    Rules *learner = state;
    const Setup *setup = setup_of(learner);
    learner->total_effect = -1;
    return rule_set_grow(&learner->set) && tracker_grow(&learner->tracker, setup) &&
           HEAP_RESERVE(setup->heap, learner->values, setup->outputs->count);
}

static void forget(void *state, uint32_t input) {
    Rules *learner = state;
    rule_set_forget(&learner->set, input);
    learner->wait = learner->idle = 0;
}

static bool erase(void *state, Erasure *erasure) {
    Rules *learner = state;
    rule_set_erase(&learner->set, erasure);
    learner->wait = learner->idle = 0;
    return true;
}

static void codec(void *state, Codec *stored) {
    Rules *learner = state;
    codec_u32(stored, &learner->wait, WINDOW_MOST + WINDOW_BLOCK);
    codec_u32(stored, &learner->idle, IDLE_MOST);
    codec_u32(stored, &learner->classes, setup_of(learner)->outputs->count);
    tracker_codec(&learner->tracker, stored);
    rule_set_codec(&learner->set, stored);
}

static uint32_t pace_of(const Rules *learner) {
    return setup_of(learner)->params[TRACKING] != 0 ? tracker_leader(&learner->tracker)
                                                    : TRACKER_FITTED;
}

static void predict(void *state, const Row *row, double *out) {
    Rules *learner = state;
    rule_set_fire(&learner->set, row, learner->fired);
    tracker_predict(&learner->set, learner->fired, pace_of(learner), out);
}

/* Searches come more often while the window is short, and less often while they find nothing or
 * the problem makes them costly. */
static bool search(Rules *learner) {
    RuleSet *set = &learner->set;
    double interval = maths_clamp((double)set->window.count / GROWTH, 1, USUAL_INTERVAL);
    uint64_t next_id = set->next_id;
    if (!search_run(&learner->search, set, (uint64_t)(interval * SEARCH_WORK))) {
        return false;
    }
    tracker_rein_in(set);
    learner->idle = set->next_id > next_id ? 0 : learner->idle + (learner->idle < IDLE_MOST);
    learner->classes = set->setup->outputs->count;
    interval = maths_clamp((double)learner->search.fit.work / STEP_WORK, interval, INFINITY);
    interval *=
        set->window.count < IDLE_AFTER ? 1 : 1 + (IDLE_STRETCH - 1.0) * learner->idle / IDLE_MOST;
    interval *= set->setup->params[SEARCH_EVERY] / USUAL_INTERVAL;
    /* A young learner never waits longer than it has lived. */
    learner->wait = (uint32_t)maths_clamp(interval, 1, set->window.count);
    return true;
}

static void hasten(Rules *learner, uint32_t wait) {
    learner->wait = learner->wait < wait ? learner->wait : wait;
    learner->idle = 0;
}

static bool feature(void *state, uint32_t index, Feature *found);

static bool search_and_report(Rules *learner) {
    Buffer before = replacements_list(setup_of(learner), feature, learner);
    if (!search(learner)) {
        buffer_finish(&before);
        return false;
    }
    replacements_compare(setup_of(learner), feature, learner, &before);
    learner->total_effect = -1;
    return true;
}

static bool learn(void *state, const Row *row, const Lesson *lesson) {
    Rules *learner = state;
    RuleSet *set = &learner->set;
    learner->total_effect = -1;
    double miss = tracker_learn(&learner->tracker, set, learner->fired, lesson);
    if (!rule_set_remember(set, row, lesson, miss)) {
        return false;
    }
    if (window_has_drifted(&set->window)) {
        rule_set_drop_blocks(set, set->window.count / WINDOW_BLOCK - 1);
        hasten(learner, 0);
    }
    rule_set_drop_blocks(set, window_surplus(&set->window));
    if (learner->classes < set->setup->outputs->count) {
        hasten(learner, NEW_CLASS_WAIT + learner->classes);
    }
    learner->wait -= learner->wait > 0;
    bool lone_class = set->setup->task == TASK_CLASSIFICATION && set->setup->outputs->count == 1;
    return learner->wait > 0 || lone_class || search_and_report(learner);
}

/* Fills learner->values with a rule's weights as they are used. */
static const double *weights_of(Rules *learner, uint32_t slot) {
    uint32_t pace = pace_of(learner);
    for (uint32_t o = 0; o < setup_of(learner)->outputs->count; o++) {
        learner->values[o] = tracker_weight(&learner->set.members[slot], pace, o);
    }
    return learner->values;
}

/* What a rule adds to each output. What it adds to all classes alike has no effect. */
static const double *effects_of(Rules *learner, uint32_t slot) {
    uint32_t outputs = setup_of(learner)->outputs->count;
    const double *weights = weights_of(learner, slot);
    double mean = 0;
    for (uint32_t o = 0; setup_of(learner)->task == TASK_CLASSIFICATION && o < outputs; o++) {
        mean += weights[o] / outputs;
    }
    for (uint32_t o = 0; o < outputs; o++) {
        learner->values[o] -= mean;
    }
    return learner->values;
}

static double size_of(Rules *learner, uint32_t slot) {
    const double *effects = effects_of(learner, slot);
    double size = 0;
    for (uint32_t o = 0; o < setup_of(learner)->outputs->count; o++) {
        size += fabs(effects[o]);
    }
    return size;
}

static double mean_effect(Rules *learner, uint32_t slot) {
    return size_of(learner, slot) * rule_set_coverage(&learner->set, slot);
}

static bool feature(void *state, uint32_t index, Feature *found) {
    Rules *learner = state;
    const RuleSet *set = &learner->set;
    if (index >= rule_set_count(set)) {
        return false;
    }
    if (learner->total_effect < 0) {
        learner->total_effect = 0;
        for (BitCursor at = rule_set_slots(set); bits_next(&at);) {
            learner->total_effect += mean_effect(learner, at.bit);
        }
    }
    uint32_t slot = rule_set_slot(set, index);
    double total = learner->total_effect;
    *found = (Feature){.id = set->members[slot].id,
                       .network = "main",
                       .slot = slot,
                       .utility = total > 0 ? mean_effect(learner, slot) / total : 0,
                       .age = set->steps - set->members[slot].born};
    return true;
}

static void write_member(Rules *learner, uint32_t slot, Buffer *out) {
    const Setup *setup = setup_of(learner);
    rule_write(&learner->set.members[slot].rule, setup->schema, out);
    json_key(out, "weight");
    if (setup->outputs->count) {
        outputs_write_json(setup->outputs, weights_of(learner, slot), 1, out);
    } else {
        json_null(out);
    }
}

static void describe(void *state, uint32_t index, bool full, Buffer *out) {
    (void)full;
    Rules *learner = state;
    uint32_t slot = rule_set_slot(&learner->set, index);
    write_member(learner, slot, out);
    json_put_number(out, "coverage", rule_set_coverage(&learner->set, slot));
}

static void importance(void *state, double *by_input) {
    Rules *learner = state;
    for (BitCursor at = rule_set_slots(&learner->set); bits_next(&at);) {
        double coverage = rule_set_coverage(&learner->set, at.bit);
        rule_share_out(&learner->set.members[at.bit].rule,
                       size_of(learner, at.bit) * sqrt(coverage * (1 - coverage)), by_input);
    }
}

static double explain(void *state, const Row *row, uint32_t output, double *by_input) {
    Rules *learner = state;
    rule_set_fire(&learner->set, row, learner->fired);
    for (BitCursor at = bits_start(learner->fired, RULE_SET_WORDS); bits_next(&at);) {
        rule_share_out(&learner->set.members[at.bit].rule, effects_of(learner, at.bit)[output],
                       by_input);
    }
    return effects_of(learner, 0)[output];
}

static void explain_further(void *state, const Row *row, Buffer *out) {
    Rules *learner = state;
    rule_set_fire(&learner->set, row, learner->fired);
    json_put_open(out, "rules", '[');
    for (BitCursor at = bits_start(learner->fired, RULE_SET_WORDS); bits_next(&at);) {
        json_open(out, '{');
        json_put_integer(out, "id", learner->set.members[at.bit].id);
        write_member(learner, at.bit, out);
        json_close(out, '}');
    }
    json_close(out, ']');
}

const Algorithm rules_algorithm = {
    .name = "rules",
    .summary = "A short weighted sum of rules that a person can read, found by least squares over "
               "the recent examples.",
    .tasks = TASKS_SUPERVISED,
    .revision = 1,
    .bare_metrics = true,
    .params = {PARAMS, PARAM_COUNT},
    .create = create,
    .grow = grow,
    .forget = forget,
    .erase = erase,
    .codec = codec,
    .predict = predict,
    .learn = learn,
    .feature = feature,
    .describe = describe,
    .importance = importance,
    .explain = explain,
    .explain_further = explain_further,
};
