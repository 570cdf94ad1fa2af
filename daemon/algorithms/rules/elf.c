/* ELF: section 2 of Utgoff, "ELF: An Evaluation Function Learner That Constructs Its Own
 * Features", Technical Report 96-65, University of Massachusetts (1996).
 *
 * The prediction is the sum of the weights of the features that cover the example. The weights
 * follow the Widrow-Hoff rule. Whenever they and the error have settled, the most warped feature
 * is copied, and the copy is narrowed by one level. */
#include "algorithms/algorithm.h"
#include "algorithms/replacements.h"
#include "algorithms/rules/elf_matrix.h"
#include "algorithms/rules/wording.h"
#include "base/json.h"
#include "base/maths.h"

enum { STEP_SIZE, DELETE_BELOW, MAX_FEATURES, PARAM_COUNT };

static const Param PARAMS[PARAM_COUNT] = {
    [STEP_SIZE] = {.name = "step_size",
                   .type = PARAM_NUMBER,
                   .fallback = 0.5,
                   .least = 0,
                   .most = 1,
                   .changeable = true,
                   .meaning = "The share of an example's error that one update corrects."},
    [DELETE_BELOW] = {.name = "delete_below",
                      .type = PARAM_NUMBER,
                      .fallback = 0.001,
                      .least = 0,
                      .most = 1e100,
                      .changeable = true,
                      .meaning = "A feature is deleted if its weight stays this near to 0 from one "
                                 "specialisation to the next. 0 switches deletion off."},
    [MAX_FEATURES] = {.name = "max_features",
                      .type = PARAM_INTEGER,
                      .fallback = 256,
                      .least = 1,
                      .most = LIMIT_FEATURES,
                      .meaning = "The most features held at once, the constant included."},
};

/* The paper waits five steps for each bit of each feature. */
enum { PATIENCE = 5, COVERAGE_HORIZON = 1000 };

static const double WEIGHT_LIMIT = 1e150;

/* An error this many times any recent target is a fault in the data, unless such errors keep
 * coming. */
static const double ABSURD = 1e3, PEAK_DECAY = 0.9999;
enum { ABSURD_STRIKES = 3, STRIKE_STEPS = 100 };

typedef struct {
    Matrix matrix;
    uint64_t id, born;
    uint32_t slot;
    double weight, lowest, highest; /* and the range it has had since the last specialisation */
    double coverage;
    bool matched; /* by the row last predicted */
    double warp;  /* scratch */
} ElfFeature;

typedef struct {
    const Setup *setup;
    Domain domain;
    ElfFeature *features; /* the most general one first; those past `held` own no memory */
    uint32_t count, held;
    uint64_t next_id;
    uint64_t since_extreme, since_least; /* the paper's nsnmm and nsnme */
    double least_error;
    double peak;         /* the largest recent target */
    uint32_t suspicion;  /* rises with each absurd target, and falls with each step */
    uint64_t patience;   /* at most the true threshold, which is costly to count */
    MatrixBit *taken;    /* scratch */
    double total_effect; /* scratch, or negative */
} Elf;

static const Schema *schema_of(const Elf *elf) {
    return elf->setup->schema;
}

static bool hold(Elf *elf, uint32_t count) {
    Heap *heap = elf->setup->heap;
    if (!HEAP_RESERVE(heap, elf->features, count) || !HEAP_RESERVE(heap, elf->taken, count)) {
        return false;
    }
    for (; elf->held < count; elf->held++) {
        if (!matrix_grow(&elf->features[elf->held].matrix, schema_of(elf))) {
            return false;
        }
    }
    return true;
}

static void *create(const Setup *setup) {
    Elf *elf = heap_alloc(setup->heap, 1, sizeof *elf);
    if (!elf) {
        return NULL;
    }
    *elf = (Elf){.setup = setup,
                 .domain.schema = setup->schema,
                 .count = 1,
                 .next_id = 1,
                 .least_error = WEIGHT_LIMIT,
                 .total_effect = -1};
    if (!hold(elf, 1)) {
        return NULL;
    }
    elf->features[0].coverage = 1;
    return elf;
}

static bool grow(void *state) {
    Elf *elf = state;
    for (uint32_t i = 0; i < elf->held; i++) {
        if (!matrix_grow(&elf->features[i].matrix, schema_of(elf))) {
            return false;
        }
    }
    return true;
}

/* Keeps the order of the rest, and the feature's memory for a later one. */
static void delete_feature(Elf *elf, uint32_t index) {
    ElfFeature deleted = elf->features[index];
    elf->count--;
    memmove(&elf->features[index], &elf->features[index + 1],
            (elf->count - index) * sizeof deleted);
    elf->features[elf->count] = deleted;
}

static void reset_bookkeeping(Elf *elf) {
    for (ElfFeature *feature = elf->features; feature < elf->features + elf->count; feature++) {
        matrix_clear_errors(&feature->matrix, schema_of(elf));
        feature->lowest = feature->highest = feature->weight;
    }
    elf->since_extreme = elf->since_least = elf->patience = 0;
    elf->least_error = WEIGHT_LIMIT;
    elf->total_effect = -1;
}

static void forget(void *state, uint32_t input) {
    Elf *elf = state;
    Condition condition;
    for (uint32_t i = elf->count - 1; i > 0; i--) {
        if (matrix_condition(&elf->features[i].matrix, schema_of(elf), input, &condition)) {
            delete_feature(elf, i);
        }
    }
    reset_bookkeeping(elf);
}

/* A feature that tells the level from all others is its own. */
static bool erase(void *state, Erasure *erasure) {
    Elf *elf = state;
    const Schema *schema = schema_of(elf);
    uint32_t column = erasure_own_column(erasure), before = elf->count;
    for (uint32_t i = elf->count - 1; column != NONE && i > 0; i--) {
        Condition condition;
        if (matrix_condition(&elf->features[i].matrix, schema, erasure->input, &condition) &&
            condition_singles_out(&condition, schema, column)) {
            delete_feature(elf, i);
        }
    }
    if (elf->count != before) {
        reset_bookkeeping(elf);
    }
    return true;
}

static void feature_codec(Elf *elf, ElfFeature *feature, Codec *stored) {
    codec_u64(stored, &feature->id);
    codec_u64(stored, &feature->born);
    codec_u32(stored, &feature->slot, LIMIT_FEATURES - 1);
    codec_double(stored, &feature->weight);
    codec_double(stored, &feature->lowest);
    codec_double(stored, &feature->highest);
    codec_double(stored, &feature->coverage);
    matrix_codec(&feature->matrix, schema_of(elf), stored);
    bool ascending = feature == elf->features || feature[-1].id < feature->id;
    codec_require(stored, ascending && feature->id < elf->next_id &&
                              feature->born <= elf->domain.steps &&
                              fabs(feature->weight) <= WEIGHT_LIMIT && feature->coverage >= 0 &&
                              feature->coverage <= 1);
}

static void codec(void *state, Codec *stored) {
    Elf *elf = state;
    codec_u64(stored, &elf->domain.steps);
    codec_u64(stored, &elf->next_id);
    codec_u64(stored, &elf->since_extreme);
    codec_u64(stored, &elf->since_least);
    codec_double(stored, &elf->least_error);
    codec_double(stored, &elf->peak);
    codec_u32(stored, &elf->suspicion, ABSURD_STRIKES * STRIKE_STEPS);
    uint32_t count = elf->count;
    codec_count(stored, &count, (uint32_t)elf->setup->params[MAX_FEATURES]);
    codec_require(stored, count > 0 && elf->peak >= 0 && elf->domain.steps >> 53 == 0 &&
                              elf->next_id <= elf->domain.steps + 1);
    for (uint32_t i = 0; i < count && codec_ok(stored); i++) {
        if (codec_require(stored, hold(elf, i + 1))) {
            feature_codec(elf, &elf->features[i], stored);
        }
    }
    const Matrix *general = &elf->features[0].matrix;
    size_t words = bits_words(schema_of(elf)->column_count);
    if (codec_require(stored, !general->required_count && !bits_count(general->excluded, words))) {
        elf->count = count;
    }
}

static double evaluate(Elf *elf, const Row *row) {
    double sum = 0;
    for (ElfFeature *feature = elf->features; feature < elf->features + elf->count; feature++) {
        feature->matched = matrix_covers(&feature->matrix, row);
        sum += feature->matched ? feature->weight : 0;
    }
    return sum;
}

static void predict(void *state, const Row *row, double *out) {
    out[0] = evaluate(state, row);
}

static uint32_t free_slot(const Elf *elf) {
    uint64_t used[LIMIT_FEATURES / 64] = {0};
    for (uint32_t i = 0; i < elf->count; i++) {
        bits_put(used, elf->features[i].slot, true);
    }
    uint32_t slot = 0;
    while (bits_test(used, slot)) {
        slot++;
    }
    return slot;
}

/* A bit is not eligible if clearing it would give a feature that exists already. */
static bool choose_bit(Elf *elf, const Matrix *matrix, MatrixBit *bit) {
    uint32_t taken = 0;
    for (uint32_t i = 0; i < elf->count; i++) {
        taken += matrix_specialises(&elf->features[i].matrix, matrix, schema_of(elf),
                                    &elf->taken[taken]);
    }
    return matrix_choose_bit(matrix, &elf->domain, elf->taken, taken, bit);
}

/* The most warped feature that has an eligible bit, or NONE. */
static uint32_t choose_parent(Elf *elf, MatrixBit *bit) {
    ElfFeature *features = elf->features;
    for (uint32_t i = 0; i < elf->count; i++) {
        features[i].warp = matrix_warp(&features[i].matrix, &elf->domain);
    }
    for (;;) {
        uint32_t most = 0;
        for (uint32_t i = 1; i < elf->count; i++) {
            most = features[i].warp > features[most].warp ? i : most;
        }
        if (features[most].warp <= 0) {
            return NONE;
        }
        if (choose_bit(elf, &features[most].matrix, bit)) {
            return most;
        }
        features[most].warp = 0;
    }
}

static bool is_idle(const Elf *elf, const ElfFeature *feature) {
    double near = elf->setup->params[DELETE_BELOW];
    return fabs(feature->lowest) < near && fabs(feature->highest) < near;
}

static bool specialise(Elf *elf) {
    MatrixBit bit;
    uint32_t parent = choose_parent(elf, &bit), old = elf->count;
    if (parent != NONE) {
        if (!hold(elf, old + 1)) {
            return false;
        }
        ElfFeature *child = &elf->features[elf->count++];
        *child = (ElfFeature){.matrix = child->matrix, .born = elf->domain.steps};
        matrix_copy(&child->matrix, &elf->features[parent].matrix, schema_of(elf));
        matrix_exclude(&child->matrix, bit);
    }
    for (uint32_t i = old - 1; i > 0; i--) {
        if (is_idle(elf, &elf->features[i])) {
            delete_feature(elf, i);
        }
    }
    if (elf->count > elf->setup->params[MAX_FEATURES]) {
        elf->count--;
    } else if (parent != NONE) {
        ElfFeature *child = &elf->features[elf->count - 1];
        child->id = elf->next_id++;
        child->slot = free_slot(elf);
    }
    reset_bookkeeping(elf);
    return true;
}

static bool feature(void *state, uint32_t index, Feature *found);

static bool specialise_and_report(Elf *elf) {
    Buffer before = replacements_list(elf->setup, feature, elf);
    bool done = specialise(elf);
    replacements_compare(elf->setup, feature, elf, &before);
    elf->total_effect = -1;
    return done;
}

static bool is_stable(Elf *elf) {
    uint64_t calm = elf->since_extreme < elf->since_least ? elf->since_extreme : elf->since_least;
    if (calm > elf->patience) {
        elf->patience = (uint64_t)PATIENCE * elf->count * domain_size(&elf->domain);
    }
    return calm > elf->patience;
}

/* Not in the paper: one wild target would otherwise take many thousands of steps to wash out. */
static bool is_absurd(Elf *elf, double target, double error) {
    elf->suspicion -= elf->suspicion > 0;
    if (elf->peak > 0 && fabs(error) > ABSURD * elf->peak &&
        elf->suspicion < (ABSURD_STRIKES - 1) * STRIKE_STEPS) {
        elf->suspicion += STRIKE_STEPS;
        return true;
    }
    double decayed = elf->peak > 1e-290 ? elf->peak * PEAK_DECAY : 0;
    elf->peak = fabs(target) > decayed ? fabs(target) : decayed;
    return false;
}

/* Returns whether the weight has left the range that it had kept to. */
static bool correct(ElfFeature *feature, const Row *row, double correction) {
    feature->weight = maths_clamp(feature->weight + correction, -WEIGHT_LIMIT, WEIGHT_LIMIT);
    matrix_add_error(&feature->matrix, row, correction);
    bool extreme = feature->weight < feature->lowest || feature->weight > feature->highest;
    feature->lowest = feature->weight < feature->lowest ? feature->weight : feature->lowest;
    feature->highest = feature->weight > feature->highest ? feature->weight : feature->highest;
    return extreme;
}

static void observe_coverage(ElfFeature *feature, uint64_t steps) {
    uint64_t age = steps - feature->born;
    double horizon = (double)(age < COVERAGE_HORIZON ? age : COVERAGE_HORIZON);
    double coverage = feature->coverage + (feature->matched - feature->coverage) / horizon;
    feature->coverage = coverage < 1e-12 ? 0 : coverage;
}

static bool learn(void *state, const Row *row, const Lesson *lesson) {
    Elf *elf = state;
    ElfFeature *end = elf->features + elf->count;
    double target = maths_clamp(lesson->values[0], -WEIGHT_LIMIT, WEIGHT_LIMIT);
    double predicted = 0, matches = 0;
    elf->domain.steps++;
    elf->total_effect = -1;
    for (ElfFeature *feature = elf->features; feature < end; feature++) {
        predicted += feature->matched ? feature->weight : 0;
        matches += feature->matched;
        observe_coverage(feature, elf->domain.steps);
    }
    double error = target - predicted;
    if (is_absurd(elf, target, error)) {
        return true;
    }
    /* However heavy the example, a step goes no further than its target. */
    double share = maths_clamp(elf->setup->params[STEP_SIZE] * lesson->weight, 0, 1);
    bool extreme = false;
    for (ElfFeature *feature = elf->features; feature < end; feature++) {
        extreme |= feature->matched && correct(feature, row, share * error / matches);
    }
    bool least = fabs(error) < elf->least_error;
    elf->least_error = least ? fabs(error) : elf->least_error;
    elf->since_extreme = extreme ? 0 : elf->since_extreme + 1;
    elf->since_least = least ? 0 : elf->since_least + 1;
    return !is_stable(elf) || specialise_and_report(elf);
}

static double effect_of(const ElfFeature *feature) {
    return fabs(feature->weight) * feature->coverage;
}

static bool feature(void *state, uint32_t index, Feature *found) {
    Elf *elf = state;
    if (index >= elf->count) {
        return false;
    }
    if (elf->total_effect < 0) {
        elf->total_effect = 0;
        for (uint32_t i = 0; i < elf->count; i++) {
            elf->total_effect += effect_of(&elf->features[i]);
        }
    }
    const ElfFeature *own = &elf->features[index];
    *found = (Feature){.id = own->id,
                       .network = "main",
                       .slot = own->slot,
                       .utility = elf->total_effect > 0 ? effect_of(own) / elf->total_effect : 0,
                       .age = elf->domain.steps - own->born};
    return true;
}

static void write_rule(const Elf *elf, const ElfFeature *own, Buffer *out) {
    const Schema *schema = schema_of(elf);
    Wording wording = wording_start(schema, out);
    Condition condition;
    for (uint32_t input = 0; input < schema_input_count(schema); input++) {
        if (matrix_condition(&own->matrix, schema, input, &condition)) {
            wording_add(&wording, &condition, NULL);
        }
    }
    wording_finish(&wording);
    json_put_number(out, "weight", own->weight);
}

static void describe(void *state, uint32_t index, bool full, Buffer *out) {
    (void)full;
    const Elf *elf = state;
    const ElfFeature *own = &elf->features[index];
    write_rule(elf, own, out);
    json_put_number(out, "coverage", own->coverage);
    json_put_number(out, "warp", matrix_warp(&own->matrix, &elf->domain));
}

/* Splits `amount` evenly among the inputs that the feature tests; false if it tests none. */
static bool share_out(const Elf *elf, const ElfFeature *own, double amount, double *by_input) {
    const Schema *schema = schema_of(elf);
    uint64_t tested[(LIMIT_INPUTS + 63) / 64];
    size_t words = bits_words(schema_input_count(schema));
    memcpy(tested, own->matrix.required, words * sizeof *tested);
    for (BitCursor at = bits_start(own->matrix.excluded, bits_words(schema->column_count));
         bits_next(&at);) {
        bits_put(tested, schema->columns[at.bit].input, true);
    }
    uint32_t count = bits_count(tested, words);
    for (BitCursor at = bits_start(tested, words); bits_next(&at);) {
        by_input[at.bit] += amount / count;
    }
    return count > 0;
}

static void importance(void *state, double *by_input) {
    const Elf *elf = state;
    for (const ElfFeature *own = elf->features; own < elf->features + elf->count; own++) {
        double deviation = sqrt(own->coverage * (1 - own->coverage));
        share_out(elf, own, fabs(own->weight) * deviation, by_input);
    }
}

static double explain(void *state, const Row *row, uint32_t output, double *by_input) {
    (void)output;
    const Elf *elf = state;
    double base = 0;
    for (const ElfFeature *own = elf->features; own < elf->features + elf->count; own++) {
        if (matrix_covers(&own->matrix, row) && !share_out(elf, own, own->weight, by_input)) {
            base += own->weight;
        }
    }
    return base;
}

static void explain_further(void *state, const Row *row, Buffer *out) {
    const Elf *elf = state;
    json_put_open(out, "rules", '[');
    for (const ElfFeature *own = elf->features; own < elf->features + elf->count; own++) {
        if (matrix_covers(&own->matrix, row)) {
            json_open(out, '{');
            json_put_integer(out, "id", own->id);
            write_rule(elf, own, out);
            json_close(out, '}');
        }
    }
    json_close(out, ']');
}

const Algorithm elf_algorithm = {
    .name = "elf",
    .summary = "A weighted sum of rules over discrete inputs, each made by narrowing another, as "
               "in Utgoff (1996). It needs very many examples.",
    .tasks = TASKS(TASK_REGRESSION),
    .revision = 1,
    .bare_metrics = true,
    .discrete = true,
    .single_output = true,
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
