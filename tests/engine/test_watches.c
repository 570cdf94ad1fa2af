/* Alarms: none on steady streams, however awkward their values, and one soon after a break. */
#include <stdio.h>

#include "base/random.h"
#include "engine/events.h"
#include "engine/notices.h"
#include "support/notation.h"
#include "support/suite.h"

static double uniform(Random *random) {
    return (random_below(random, 1 << 30) + 0.5) / (1 << 30);
}

static double bell(Random *random) {
    double sum = -1.5;
    for (int i = 0; i < 3; i++) {
        sum += uniform(random);
    }
    return 2 * sum;
}

enum { CENTRED, OFFSET, SKEWED, HEAVY, SPARSE, FLAG, LEVEL, INPUTS };

static const char *const NAMES[INPUTS] = {"centred", "offset", "skewed", "heavy",
                                          "sparse",  "flag",   "level"};

static Value draw(int input, Random *random) {
    static const char LETTERS[] = "aaaaabbbcdef";
    double u = uniform(random), z = bell(random);
    const double numbers[] = {z, 1e6 + z, exp(2 * z), z / u, u < 0.05 ? exp(z) : 0, u < 0.3};
    return input == LEVEL ? value_text((Slice){&LETTERS[(int)(12 * u)], 1})
                          : value_number(numbers[input]);
}

typedef Value Fault(Value value);

static Value hundredfold(Value value) {
    return value.kind == VALUE_TEXT ? value_text(slice_of("A")) : value_number(100 * value.number);
}

static Value absent(Value value) {
    (void)value;
    return (Value){0};
}

static Value worded(Value value) {
    return value.kind == VALUE_TEXT ? value_number(1) : value_text(slice_of("N/A"));
}

static Value zeroed(Value value) {
    (void)value;
    return value_number(0);
}

static Value climbing(Value value) {
    static double count;
    return value_number(value.number + count++);
}

typedef struct {
    Learner *learner;
    Random random;
    int broken;
    Fault *fault;
    char said[256]; /* the last alarm */
} Stream;

/* Returns the number of alarms. */
static int run(Stream *stream, int count, bool learn) {
    Draft draft = {0};
    Buffer effects = {0};
    Error error;
    Learner *learner = stream->learner;
    Event event = {EVENT_UPDATE, .example = {.y = scalar("1"), .weight = 1}};
    bool sound = true;
    for (; count > 0; count--) {
        draft_reset(&draft);
        for (int i = 0; i < INPUTS; i++) {
            Value value = draw(i, &stream->random);
            draft_add(&draft, slice_of(NAMES[i]),
                      stream->fault && i == stream->broken ? stream->fault(value) : value);
        }
        event.example.x = draft_fields(&draft, SHAPE_OBJECT);
        sound &=
            !(learn ? event_apply(learner, &event, &(Consequence){0}, &error)
                    : model_predict(learner->model, &event.example.x, &(Prediction){0}, &error));
        input_watch_add(&learner->input_watch, learner->model);
        input_watch_report(&learner->input_watch, &effects);
    }
    ck_assert(sound);
    int alarms = 0;
    Effect effect;
    for (Codec at = codec_reader(buffer_slice(&effects)); effects_next(&at, &effect); alarms++) {
        snprintf(stream->said, sizeof stream->said, "%.*s", SLICE_ARGS(effect.notice.detail));
    }
    draft_finish(&draft);
    buffer_finish(&effects);
    return alarms;
}

static Stream start(uint64_t seed) {
    Stream stream = {.random = random_start(seed, 0)};
    Definition definition = {.algorithm = slice_of("generate_and_test"),
                             .params = object("features=1")};
    ck_assert_int_eq(learner_create(NULL, &definition, &stream.learner, &(Error){0}), STATUS_OK);
    ck_assert_msg(run(&stream, 1500, true) == 0, "%s", stream.said);
    return stream;
}

/* As after a restart. */
static void forget_watch(Stream *stream) {
    stream->learner->input_watch = (InputWatch){0};
}

START_TEST(steady_inputs_raise_no_alarm) {
    Stream stream = start((uint64_t)_i);
    for (int life = 0; life < 2; life++, forget_watch(&stream)) {
        ck_assert_msg(run(&stream, 25000, false) == 0, "%s", stream.said);
    }
    learner_destroy(stream.learner);
}
END_TEST

START_TEST(a_broken_input_is_named_once_within_2000_predictions) {
    static Fault *const FAULTS[] = {hundredfold, absent, worded};
    Stream stream = start((uint64_t)_i);
    if (_i % 2) {
        forget_watch(&stream);
    }
    stream.broken = _i / 2 % INPUTS;
    stream.fault = FAULTS[_i / 2 / INPUTS];
    ck_assert_int_eq(run(&stream, 2000, false), 1);
    ck_assert_ptr_nonnull(strstr(stream.said, NAMES[stream.broken]));
    ck_assert_msg(run(&stream, 2000, false) == 0, "%s", stream.said);
    learner_destroy(stream.learner);
}
END_TEST

START_TEST(an_input_that_sticks_or_climbs_for_ever_is_named_once) {
    Stream stream = start(1);
    stream.fault = _i ? climbing : zeroed;
    ck_assert_int_eq(run(&stream, 12000, false), 1);
    ck_assert_ptr_nonnull(strstr(stream.said, _i ? "its mean went" : "stuck at 0"));
    learner_destroy(stream.learner);
}
END_TEST

typedef struct {
    int drifts, falls;
} Alarms;

/* Squared errors of this size, against a prior's of 4; `tail` makes them wilder. */
static Alarms score(LossWatch *watch, Random *random, int count, double size, double tail) {
    Alarms sum = {0};
    for (; count > 0; count--) {
        double z = bell(random), wild = tail > 0 ? exp(tail * bell(random)) : 1;
        Mark marks[PREDICTOR_COUNT] = {{0, size * z * z * wild}, {0, 4 * z * z * wild}};
        LossAlarms alarms = loss_watch_add(watch, marks, 0, false);
        sum.drifts += alarms.drift;
        sum.falls += alarms.below_baseline;
    }
    return sum;
}

START_TEST(a_steady_loss_raises_no_alarm) {
    LossWatch watch = {0};
    Random random = random_start(2, 0);
    Alarms alarms = score(&watch, &random, 500000, 1, _i);
    ck_assert(alarms.drifts == 0 && alarms.falls == 0);
}
END_TEST

START_TEST(a_rise_is_told_once_even_after_a_wild_target) {
    LossWatch watch = {0};
    Random random = random_start(3, 0);
    int drifts = score(&watch, &random, 5000, 1, 0).drifts;
    drifts += score(&watch, &random, 1, 1e300, 0).drifts;
    ck_assert_int_eq(drifts + score(&watch, &random, 10000, 1, 0).drifts, 0);
    ck_assert_int_eq(score(&watch, &random, 400, 3, 0).drifts, 1);
    ck_assert_int_eq(score(&watch, &random, 30000, 3, 0).drifts, 0);
    ck_assert_int_eq(score(&watch, &random, 5000, 8, 0).falls, 1);
    ck_assert(watch.below_baseline && score(&watch, &random, 5000, 1, 0).falls == 0);
    ck_assert(!watch.below_baseline);
}
END_TEST

START_TEST(a_small_rise_shows_in_longer_blocks) {
    LossWatch watch = {0};
    Random random = random_start(4, 0);
    ck_assert_int_eq(score(&watch, &random, 30000, 1, 0).drifts, 0);
    ck_assert_int_eq(score(&watch, &random, 15000, 1.5, 0).drifts, 1);
}
END_TEST

/* As a learner does, it expects more of the class for a while after each case. */
START_TEST(a_rare_class_raises_no_alarm) {
    LossWatch watch = {0};
    Random random = random_start(5, 0);
    double rate = _i ? 1e-3 : 1e-4, excitement = 0;
    int alarms = 0;
    for (int step = 0; step < 1000000; step++) {
        bool rare = uniform(&random) < rate;
        double said = rate * (0.5 + excitement);
        Mark marks[PREDICTOR_COUNT] = {{0, rare ? -log(10 * said) : said},
                                       {0, rare ? -log(rate) : rate}};
        LossAlarms raised = loss_watch_add(&watch, marks, 1, false);
        alarms += raised.drift + raised.below_baseline;
        excitement = rare ? 10 : excitement * (1 - 10 * rate) + 1e-9;
    }
    ck_assert_int_eq(alarms, 0);
}
END_TEST

START_TEST(drawing_level_with_the_prior_ends_the_fall) {
    LossWatch watch = {0};
    Random random = random_start(6, 0);
    ck_assert_int_eq(score(&watch, &random, 2000, 8, 0).falls, 1);
    score(&watch, &random, 6000, 3.9, 0);
    ck_assert(!watch.below_baseline);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, steady_inputs_raise_no_alarm, 0, 3);
    tcase_add_loop_test(tests, a_broken_input_is_named_once_within_2000_predictions, 0,
                        2 * 3 * INPUTS);
    tcase_add_loop_test(tests, an_input_that_sticks_or_climbs_for_ever_is_named_once, 0, 2);
    tcase_add_loop_test(tests, a_steady_loss_raises_no_alarm, 0, 3);
    tcase_add_test(tests, a_rise_is_told_once_even_after_a_wild_target);
    tcase_add_test(tests, a_small_rise_shows_in_longer_blocks);
    tcase_add_loop_test(tests, a_rare_class_raises_no_alarm, 0, 2);
    tcase_add_test(tests, drawing_level_with_the_prior_ends_the_fall);
    return "watches";
}
