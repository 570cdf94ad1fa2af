/* What every algorithm owes its users, checked for each of its tasks, with no exemptions. */
#include <stdlib.h>

#include "base/json.h"
#include "base/random.h"
#include "kernels/kernels.h"
#include "support/allocations.h"
#include "support/suite.h"
#include "support/world.h"

enum { STEPS = 700, MOST_INPUTS = 16 };

static bool has_param(const Model *model, const char *name) {
    ParamTable table = model->algorithm->params;
    for (size_t i = 0; i < table.count; i++) {
        if (strcmp(table.params[i].name, name) == 0) {
            return param_applies(&table.params[i], model->setup.task);
        }
    }
    return false;
}

static const Task DEEP_TASKS[] = {TASK_REGRESSION, TASK_CLASSIFICATION, TASK_CONTROL};

static Definition deep_variant(int index) {
    static const char *const PARAMS[] = {"layers=4 lower_utility=handed_back",
                                         "layers=3 activation=tanh", "layers=2 optimizer=sgd"};
    return (Definition){
        .task = DEEP_TASKS[index],
        .algorithm = slice_of("generate_and_test"),
        .params = object("features=11 replacement_rate=0.02 maturity=20 %s", PARAMS[index]),
        .labels = DEEP_TASKS[index] == TASK_CONTROL ? array("0 1 2") : (Fields){0}};
}

/* Past the registry's cases they repeat, with few features that are replaced often. Then come deep
 * networks. */
static Definition variant(int index) {
    if (index >= 2 * registry_cases()) {
        return deep_variant(index - 2 * registry_cases());
    }
    Definition definition = registry_case(index % registry_cases());
    if (index >= registry_cases()) {
        Subject probe;
        subject_create(&probe, definition);
        definition.params =
            object("%s %s", has_param(probe.model, "features") ? "features=11" : "",
                   has_param(probe.model, "replacement_rate") ? "replacement_rate=0.02" : "");
        definition.seed = 7;
        subject_finish(&probe);
    }
    return definition;
}

static World begin(Subject *subject, Definition definition, int steps) {
    World world = {.messy = true};
    subject_create(subject, definition);
    world_run(&world, subject, steps);
    return world;
}

/* Every reply and the final state, in one number. */
static uint64_t conclude(Subject *subject) {
    uint64_t outcome = subject_state(subject) + subject->replies;
    subject_finish(subject);
    return outcome;
}

static uint64_t plain_run(int index) {
    Subject subject;
    begin(&subject, variant(index), STEPS);
    return conclude(&subject);
}

static void expect_plain_run(Subject *subject, int index) {
    REQUIRE(conclude(subject) == plain_run(index), "%s: differs from its twin", subject->title);
}

static void add_credit(void *to, uint32_t context_input, uint32_t candidate_input, double amount) {
    buffer_add(to, (double[]){context_input, candidate_input, amount}, 3 * sizeof(double));
}

static void report_choice(Subject *subject, Fields x, Buffer *out) {
    Model *model = subject->model;
    const Chooser *chooser = model->algorithm->chooser;
    Offer offer = plain_offer(x);
    if (appraisal_make(model, &offer, (Appraisal[3]){{0}}, &subject->error) == STATUS_OK) {
        Option last = {offer.candidates[2].id, &model->candidate.binder.row};
        chooser->explain(model->state, &last, 1, &(Credit){add_credit, out});
    }
    chooser->utilities(model->state, &(Credit){add_credit, out});
}

/* Asks for every report, and returns a hash of the answers. */
static uint64_t report(Subject *subject, Fields x) {
    Model *model = subject->model;
    const Algorithm *algorithm = model->algorithm;
    Buffer out = {0};
    Feature feature;
    for (uint32_t i = 0; algorithm->feature(model->state, i, &feature); i++) {
        json_put_integer(&out, feature.network, feature.id);
        json_put_number(&out, "utility", feature.utility);
        json_put_integer(&out, "age", feature.age);
        algorithm->describe(model->state, i, i % 16 == 0, &out);
    }
    Buffer layers = {0};
    if (algorithm->layers) {
        algorithm->layers(model->state, &layers);
    }
    for (size_t i = 0; i < layers.size / sizeof(LayerSigns); i++) {
        const LayerSigns *signs = (const LayerSigns *)layers.data + i;
        buffer_add(&out, (double[]){signs->dead, signs->mean_weight, signs->effective_rank},
                   3 * sizeof(double));
    }
    buffer_finish(&layers);
    double *by_input = calloc(2 * (size_t)(LIMIT_INPUTS + 1), sizeof *by_input);
    REQUIRE(by_input, "out of memory");
    size_t size = (schema_input_count(&model->schema) + 1) * sizeof *by_input;
    Prediction prediction = {0};
    algorithm->importance(model->state, by_input);
    buffer_add(&out, by_input, size);
    if (algorithm->chooser) {
        report_choice(subject, x, &out);
    } else if (model_predict(model, &x, &prediction, &subject->error) == STATUS_OK &&
               prediction.count) {
        double *shares = by_input + LIMIT_INPUTS + 1;
        json_number(&out, algorithm->explain(model->state, &model->binder.row, 0, shares));
        buffer_add(&out, shares, size);
        if (algorithm->explain_further) {
            algorithm->explain_further(model->state, &model->binder.row, &out);
        }
    }
    uint64_t hash = hash_bytes(0, buffer_slice(&out));
    free(by_input);
    buffer_finish(&out);
    return hash;
}

/* An agent goes on exploring, so it is allowed more. */
static void expect_learning(World *world, Subject *subject) {
    double loss, bound = subject->episodes ? 0.5 : 0.1;
    do {
        loss = world_run(world, subject, 2000);
    } while (loss >= bound && world->time < 24000);
    EXPECT(subject, loss < bound, "(%g)", loss);
}

START_TEST(learns) {
    Subject subject;
    World world = {0};
    subject_create(&subject, registry_case(_i));
    expect_learning(&world, &subject);

    double importance[MOST_INPUTS] = {0};
    subject.model->algorithm->importance(subject.model->state, importance);
    EXPECT(&subject, importance[0] > 0 && importance[1] > 0, "(%g)", importance[0]);
    subject_finish(&subject);
}
END_TEST

START_TEST(repeats_by_seed) {
    Subject subject;
    begin(&subject, variant(_i), STEPS);
    expect_plain_run(&subject, _i);
}
END_TEST

START_TEST(ignores_key_order) {
    Subject subject;
    World world = begin(&subject, variant(_i), 0);
    for (int i = 0; i < STEPS; i++) {
        world.reversed = i % 3 != 2;
        world_run(&world, &subject, 1);
    }
    expect_plain_run(&subject, _i);
}
END_TEST

START_TEST(is_unchanged_by_reading) {
    Subject subject;
    World world = begin(&subject, variant(_i), 0);
    for (int i = 0; i < STEPS; i++) {
        subject_predict(&subject, object("a=1e300 c=new%d n=-5e19 unheard=1 when=1999-01-01", i));
        if (i < 5 || i % 37 == 0) {
            report(&subject, world_inputs(&world));
            subject_state(&subject);
        }
        world_run(&world, &subject, 1);
    }
    expect_plain_run(&subject, _i);
}
END_TEST

START_TEST(reads_without_allocating) {
    Subject subject;
    World world = begin(&subject, variant(_i), STEPS);
    subject_predict(&subject, world_inputs(&world));
    allocations_until_failure = SIZE_MAX;
    report(&subject, world_inputs(&world));
    subject_state(&subject);
    size_t blocks = SIZE_MAX - allocations_until_failure - 1; /* one is report's own */
    EXPECT(&subject, blocks == 0, "(%zu)", blocks);
    subject_finish(&subject);
}
END_TEST

START_TEST(resumes_from_any_cut) {
    Subject subject;
    World world = begin(&subject, variant(_i), 0);
    for (int i = 0; i < STEPS; i++) {
        if (i < 140 || i % 13 == 0) {
            subject_restart(&subject);
        }
        world_run(&world, &subject, 1);
    }
    expect_plain_run(&subject, _i);
}
END_TEST

/* By now windows and replay memories have wrapped round. */
START_TEST(resumes_late_in_life) {
    Subject subject, twin;
    World world = begin(&subject, variant(_i), 5500), copy = world;
    Buffer saved = subject_save(&subject);
    ck_assert(subject_load(&twin, buffer_slice(&saved)));
    buffer_finish(&saved);
    twin.replies = subject.replies;
    REQUIRE(report(&subject, world_inputs(&world)) == report(&twin, world_inputs(&world)),
            "%s: reports differ after loading", subject.title);
    world_run(&world, &subject, STEPS);
    world_run(&copy, &twin, STEPS);
    REQUIRE(conclude(&subject) == conclude(&twin), "%s: differs after loading", subject.title);
}
END_TEST

typedef struct {
    CodecStream stream;
    Buffer whole;
} Gathering;

static void gather(CodecStream *stream, Slice bytes) {
    buffer_add_slice(&((Gathering *)stream)->whole, bytes);
}

static void spoil(CodecStream *stream, Slice spent) {
    (void)stream;
    memset((char *)spent.data, 0xaa, spent.size);
}

START_TEST(saves_and_loads_in_parts) {
    Subject subject;
    begin(&subject, variant(_i), STEPS);
    Buffer plain = {0}, rest = {0}, again = {0};
    Gathering parts = {.stream = {16, .pass = gather}};
    Codec writer = {&rest, .stream = &parts.stream};
    model_save(subject.model, &(Codec){.out = &plain});
    model_save(subject.model, &writer);
    ck_assert(codec_ok(&writer) && rest.size < parts.whole.size);
    buffer_add_slice(&parts.whole, buffer_slice(&rest));
    ck_assert(slice_equal(buffer_slice(&parts.whole), buffer_slice(&plain)));

    Heap heap = {0};
    Model *model;
    Codec reader = codec_reader(buffer_slice(&parts.whole));
    reader.stream = &(CodecStream){1, .pass = spoil};
    ck_assert(
        !model_load(&heap, subject.model->algorithm->revision, &reader, &model, &subject.error));
    model_save(model, &(Codec){.out = &again});
    ck_assert(slice_equal(buffer_slice(&again), buffer_slice(&plain)));
    ck_assert(!slice_equal(buffer_slice(&parts.whole), buffer_slice(&plain)));
    Buffer *buffers[] = {&plain, &rest, &again, &parts.whole};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        buffer_finish(buffers[i]);
    }
    heap_finish(&heap);
    subject_finish(&subject);
}
END_TEST

START_TEST(gives_the_same_bits_on_every_tier) {
    for (size_t tier = 0; kernels_tier(tier); tier++) {
        Subject subject;
        kernels = kernels_tier(tier);
        begin(&subject, variant(_i), STEPS);
        kernels = &kernels_portable;
        expect_plain_run(&subject, _i);
    }
}
END_TEST

static double explained_figure(const Model *model, Prediction prediction, uint32_t output) {
    if (model->setup.task == TASK_REGRESSION) {
        return prediction.values[output];
    }
    double centred = log(prediction.values[output]);
    for (uint32_t i = 0; i < prediction.count; i++) {
        centred -= log(prediction.values[i]) / prediction.count;
    }
    return centred;
}

static void expect_lead_adding_up(Subject *subject, Fields x) {
    Offer offer = plain_offer(x);
    Appraisal made[3];
    Buffer shares = {0};
    ck_assert(appraisal_make(subject->model, &offer, made, &subject->error) == STATUS_OK &&
              appraisal_explain(subject->model, &offer, 1, &shares, &subject->error) == STATUS_OK);
    double lead = made[1].score - (made[0].score + made[1].score + made[2].score) / 3, sum = 0;
    for (size_t i = 0; i < shares.size / sizeof(Share); i++) {
        sum += ((const Share *)shares.data)[i].amount;
    }
    EXPECT(subject, fabs(sum - lead) < 1e-3 * (1 + fabs(lead)), "(%g, %g)", sum, lead);
    buffer_finish(&shares);
}

static void expect_adding_up(Subject *subject, Fields x) {
    Model *model = subject->model;
    if (model->algorithm->chooser) {
        expect_lead_adding_up(subject, x);
    }
    Prediction prediction = subject_predict(subject, x);
    for (uint32_t output = 0; output < prediction.count; output++) {
        double shares[MOST_INPUTS] = {0}, whole = explained_figure(model, prediction, output);
        double sum = model->algorithm->explain(model->state, &model->binder.row, output, shares);
        for (uint32_t input = 0; input <= schema_input_count(&model->schema); input++) {
            sum += shares[input];
        }
        EXPECT(subject, fabs(sum - whole) < 1e-3 * (1 + fabs(whole)), "(%g, %g)", sum, whole);
    }
}

START_TEST(explanations_add_up) {
    Subject subject;
    World world = begin(&subject, variant(_i), 0);
    for (int steps = 1; steps < 1500; steps *= 2) {
        world_run(&world, &subject, steps);
        expect_adding_up(&subject, world_inputs(&world));
        expect_adding_up(&subject, object("a=1e9 c=unheard"));
        expect_adding_up(&subject, object(" "));
    }
    subject_finish(&subject);
}
END_TEST

START_TEST(never_reuses_a_feature_id) {
    Subject subject;
    World world = begin(&subject, variant(_i), 0);
    Heap heap = {0};
    Dictionary ids = {0};
    int *last_seen = NULL;
    for (int round = 1; round <= 60; round++) {
        world_run(&world, &subject, 50);
        Feature feature;
        for (uint32_t i = 0; subject.model->algorithm->feature(subject.model->state, i, &feature);
             i++) {
            uint32_t id = dictionary_add(&ids, &heap, (Slice){(char *)&feature.id, 8});
            REQUIRE(HEAP_RESERVE(&heap, last_seen, ids.count) && last_seen, "out of memory");
            EXPECT(&subject, last_seen[id] == 0 || last_seen[id] == round - 1, "(%d)", round);
            EXPECT(&subject, isfinite(feature.utility) && feature.id < 1ull << 53, "(%u)", i);
            last_seen[id] = round;
        }
    }
    EXPECT(&subject, ids.count > 0, "after %d calls", (int)world.time);
    heap_finish(&heap);
    subject_finish(&subject);
}
END_TEST

static void retype(Subject *subject, const char *name, InputType type) {
    ck_assert_int_eq(subject_try_change(subject, (Definition){.inputs = declared(name, type)}),
                     STATUS_OK);
}

static uint64_t run_with_retyping(int index, bool restarting) {
    static const char *const NAMES[] = {"a", "n", "c", "when", "unheard", "a"};
    static const InputType TYPES[] = {INPUT_CATEGORY, INPUT_IGNORE, INPUT_CATEGORY,
                                      INPUT_TIME,     INPUT_NUMBER, INPUT_NUMBER};
    Subject subject;
    World world = begin(&subject, variant(index), 300);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        retype(&subject, NAMES[i], TYPES[i]);
        double importance[MOST_INPUTS] = {0};
        subject.model->algorithm->importance(subject.model->state, importance);
        double left = importance[dictionary_find(&subject.model->schema.names, slice_of(NAMES[i]))];
        EXPECT(&subject, left == 0, "for the importance of %s", NAMES[i]);
        if (restarting) {
            subject_restart(&subject);
            report(&subject, world_inputs(&world));
        }
        world_run(&world, &subject, 100);
    }
    return conclude(&subject);
}

START_TEST(survives_retyping) {
    ck_assert(run_with_retyping(_i, false) == run_with_retyping(_i, true));
}
END_TEST

START_TEST(relearns_a_retyped_input) {
    Subject subject;
    World world = {0};
    subject_create(&subject, registry_case(_i));
    world_run(&world, &subject, 500);
    retype(&subject, "a", INPUT_CATEGORY);
    expect_learning(&world, &subject);
    subject_finish(&subject);
}
END_TEST

static uint64_t newest_feature(const Model *model) {
    uint64_t newest = 0;
    Feature feature;
    for (uint32_t i = 0; model->algorithm->feature(model->state, i, &feature); i++) {
        newest = feature.id > newest ? feature.id : newest;
    }
    return newest;
}

START_TEST(does_not_allocate_in_steady_state) {
    Subject subject;
    World world = {.endless = true};
    subject_create(&subject, variant(_i));
    world_run(&world, &subject, 9000);
    for (int i = 0; i < 500; i++) {
        uint64_t newest = newest_feature(subject.model);
        size_t before = allocations_made, bytes = subject.heap.bytes;
        world_run(&world, &subject, 1);
        /* A model that is still adding features is not yet steady. */
        bool grew = newest_feature(subject.model) > newest && subject.heap.bytes > bytes;
        EXPECT(&subject, allocations_made == before || grew, "at call %d", (int)world.time);
    }
    subject_finish(&subject);
}
END_TEST

static Status live(Subject *subject, Definition definition) {
    World world = {.messy = true};
    TRY(subject_try_create(subject, definition));
    while (world.time < 200) {
        TRY(world_try_step(&world, subject));
    }
    TRY(subject_try_change(subject, (Definition){.inputs = declared("a", INPUT_CATEGORY)}));
    return world_try_step(&world, subject);
}

START_TEST(fails_cleanly_wherever_memory_runs_out) {
    for (size_t nth = 1;; nth += 1 + nth / 100) {
        Subject subject;
        Definition definition = variant(_i);
        allocations_until_failure = nth;
        Status status = live(&subject, definition);
        bool met = allocations_until_failure == 0;
        allocations_until_failure = 0;
        EXPECT(&subject, status == (met ? STATUS_FULL : STATUS_OK), "at allocation %zu", nth);
        subject_finish(&subject);
        if (!met) {
            ck_assert_uint_gt(nth, 10);
            return;
        }
    }
}
END_TEST

static Buffer saved_state(int index) {
    Subject subject;
    begin(&subject, variant(index), 200);
    Buffer saved = subject_save(&subject);
    subject_finish(&subject);
    return saved;
}

START_TEST(fails_cleanly_when_loading_runs_out) {
    Buffer saved = saved_state(_i);
    for (size_t nth = 1, met = true; met; nth++) {
        Subject subject;
        allocations_until_failure = nth;
        bool loaded = subject_load(&subject, buffer_slice(&saved));
        met = allocations_until_failure == 0;
        allocations_until_failure = 0;
        REQUIRE(loaded == !met && subject.heap.exhausted == met, "at allocation %zu", nth);
        subject_finish(&subject);
    }
    buffer_finish(&saved);
}
END_TEST

START_TEST(refuses_a_truncated_state) {
    Buffer saved = saved_state(_i);
    for (size_t cut = 1; cut <= saved.size; cut += 1 + cut / 50) {
        const size_t sizes[] = {cut - 1, saved.size - cut};
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            Subject subject;
            REQUIRE(!subject_load(&subject, (Slice){saved.data, sizes[i]}),
                    "%s loads %zu of %zu bytes", subject.title, sizes[i], saved.size);
            subject_finish(&subject);
        }
    }
    buffer_finish(&saved);
}
END_TEST

/* A damaged state that loads may answer nonsense, but must not crash or hang. */
static bool survives(Slice bytes) {
    Subject subject;
    bool loaded = subject_load(&subject, bytes);
    World world = {.messy = true, .time = 200};
    if (loaded) {
        report(&subject, world_inputs(&world));
        for (int i = 0; i < 12 && world_try_step(&world, &subject) != STATUS_FULL; i++) {
            world.episodes[world.time % WORLD_EPISODES].open ^= !world.sound;
            world.sound = false;
        }
    }
    subject_finish(&subject);
    return loaded;
}

START_TEST(refuses_or_survives_a_mutated_state) {
    static const unsigned char BYTES[] = {0, 1, 0x7e, 0x7f, 0x80, 0xfe, 0xff};
    Buffer saved = saved_state(_i);
    Random random = random_start(2, 0);
    int loaded = 0, rounds = 600;
    for (int round = 0; round < rounds; round++) {
        /* Counts and indexes gather at the two ends; the middle is mostly weights. */
        size_t reach = round % 3 && saved.size > 1500 ? 1500 : saved.size;
        size_t at = random_below(&random, reach);
        char *byte = &saved.data[round % 3 == 1 ? saved.size - 1 - at : at], old = *byte;
        *byte = (char)(round % 2 ? BYTES[random_below(&random, COUNT_OF(BYTES))]
                                 : old ^ 1 << random_below(&random, 8));
        loaded += survives(buffer_slice(&saved));
        *byte = old;
    }
    ck_assert(loaded > 0 && loaded < rounds);
    buffer_finish(&saved);
}
END_TEST

const char *test_suite(TCase *tests) {
    int cases = registry_cases(), variants = 2 * cases + (int)COUNT_OF(DEEP_TASKS);
    const TTest *with_defaults[] = {learns, relearns_a_retyped_input};
    const TTest *with_both[] = {repeats_by_seed,         ignores_key_order,
                                is_unchanged_by_reading, reads_without_allocating,
                                resumes_from_any_cut,    gives_the_same_bits_on_every_tier,
                                explanations_add_up,     never_reuses_a_feature_id,
                                survives_retyping,       saves_and_loads_in_parts};
    const TTest *when_small[] = {resumes_late_in_life,
                                 does_not_allocate_in_steady_state,
                                 fails_cleanly_wherever_memory_runs_out,
                                 fails_cleanly_when_loading_runs_out,
                                 refuses_a_truncated_state,
                                 refuses_or_survives_a_mutated_state};
    for (size_t i = 0; i < COUNT_OF(with_defaults); i++) {
        tcase_add_loop_test(tests, with_defaults[i], 0, cases);
    }
    for (size_t i = 0; i < COUNT_OF(with_both); i++) {
        tcase_add_loop_test(tests, with_both[i], 0, variants);
    }
    for (size_t i = 0; i < COUNT_OF(when_small); i++) {
        tcase_add_loop_test(tests, when_small[i], cases, variants);
    }
    return "every algorithm";
}
