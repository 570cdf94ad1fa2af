/* Faults that users of other online learners have reported, tried on every algorithm they can
 * touch. Each comment names the reports; the inputs are ours. */
#include "base/random.h"
#include "support/suite.h"
#include "support/world.h"

static Task task_of(const Subject *subject) {
    return subject->model->setup.task;
}

static double play(Subject *subject, Fields x, uint32_t right, double prize) {
    Outcome outcome;
    Turn turn = {.episode = slice_of("e"), .x = x};
    REQUIRE(subject_try_act(subject, turn, &outcome) == STATUS_OK, "%s", subject->error.detail);
    Prediction chances = {.count = 3, .values = outcome.decision.probabilities};
    EXPECT(subject, subject_is_sound(subject, chances) && isfinite(outcome.decision.value), "(%g)",
           outcome.decision.value);
    double chance = chances.values[right];
    turn.rewarded = turn.terminated = true;
    turn.reward = outcome.decision.action == right ? prize : 0;
    REQUIRE(subject_try_act(subject, turn, &outcome) == STATUS_OK, "%s", subject->error.detail);
    return chance;
}

/* Returns 1 if it chose rightly, and else 0. */
static double pick(Subject *subject, Fields x, uint32_t right, double prize) {
    Offer offer = plain_offer(x);
    Appraisal appraisals[3];
    uint32_t chosen = 0;
    REQUIRE(subject_try_choose(subject, &offer, appraisals, &chosen) == STATUS_OK &&
                subject_try_reward(subject, x, &offer.candidates[chosen],
                                   chosen == right ? prize : 0) == STATUS_OK,
            "%s", subject->error.detail);
    EXPECT(subject, isfinite(appraisals[chosen].reward), "(%g)", appraisals[chosen].reward);
    return chosen == right;
}

/* Teaches that the answer to `x` is high or low, in the terms of the subject's task: the number 11
 * or 9, or the class, action or candidate 1 or 0. Returns a squared error that is 1 for an even
 * guess. */
static double teach(Subject *subject, Fields x, bool high) {
    double chance;
    if (task_of(subject) == TASK_CONTROL) {
        chance = play(subject, x, high, 1);
    } else if (task_of(subject) == TASK_CHOICE) {
        chance = pick(subject, x, high, 1);
    } else if (task_of(subject) == TASK_CLASSIFICATION) {
        Prediction said = subject_update(subject, x, scalar("%d", high));
        uint32_t right = outputs_find(&subject->model->outputs, value_number(high));
        chance = right < said.count ? said.values[right] : 0.5;
    } else {
        Prediction said = subject_update(subject, x, scalar("%d", high ? 11 : 9));
        chance = said.count ? 1 - (said.values[0] - (high ? 11 : 9)) / 2 : 0.5;
    }
    return 4 * (1 - chance) * (1 - chance);
}

static bool coin(int toss) {
    return hash_mix(toss + 1) & 1;
}

static double teach_ordinary(Subject *subject, int from, int to) {
    double sum = 0;
    for (int i = from; i < to; i++) {
        sum += teach(subject, object("a=%d b=%d", 3 + 2 * coin(i), i % 3), coin(i));
    }
    return sum / (to > from ? to - from : 1);
}

static void teach_absurd(Subject *subject, double value, bool as_target) {
    if (!as_target || task_of(subject) == TASK_CLASSIFICATION) {
        teach(subject, object("a=%g b=1", value), true);
    } else if (task_of(subject) == TASK_REGRESSION) {
        subject_update(subject, object("a=3 b=1"), scalar("%g", value));
    } else {
        for (uint32_t action = 0; action < 3; action++) {
            (task_of(subject) == TASK_CHOICE ? pick : play)(subject, object("a=3 b=1"), action,
                                                            value);
        }
    }
}

/* Vowpal Wabbit 537 and 651 */
START_TEST(recovers_from_an_absurd_value) {
    static const double VALUES[] = {5e19, 1e308, -1e308};
    Subject subject;
    subject_create(&subject, registry_case(_i));
    teach_ordinary(&subject, 0, 2500);
    double clean = teach_ordinary(&subject, 2500, 3000);
    subject_finish(&subject);
    for (int trial = 0; trial < 6; trial++) {
        int when = trial < 4 ? 500 : 0;
        subject_create(&subject, registry_case(_i));
        teach_ordinary(&subject, 0, when);
        teach_absurd(&subject, VALUES[trial / 2], trial % 2);
        subject_restart(&subject); /* which refuses a state that is not finite */
        teach_ordinary(&subject, when, 2500);
        double loss = teach_ordinary(&subject, 2500, 3000);
        EXPECT(&subject, loss < 1.5 * clean + 0.1, "(%g, %g) after %g as %s of row %d", loss, clean,
               VALUES[trial / 2], trial % 2 ? "the target" : "an input", when);
        subject_finish(&subject);
    }
}
END_TEST

/* Vowpal Wabbit 756 */
START_TEST(stays_finite_after_tiny_values) {
    static const double VALUES[] = {1e-30, 1, 5e-324, 0, 1e-300, -1e308, 1e308, 1};
    for (size_t first = 0; first < COUNT_OF(VALUES); first += 2) {
        Subject subject;
        subject_create(&subject, registry_case(_i));
        for (size_t i = first; i < first + 40; i++) {
            teach(&subject, object("a=%g", VALUES[i % COUNT_OF(VALUES)]), coin((int)i));
        }
        subject_restart(&subject);
        subject_finish(&subject);
    }
}
END_TEST

static Status teach_weighted(Subject *subject, double weight) {
    Example example = {.x = object("a=5 b=1"), .weight = weight};
    example.y = scalar(task_of(subject) == TASK_REGRESSION ? "9" : "0");
    return subject_try_update(subject, example, &(Prediction){0});
}

/* Vowpal Wabbit 2241 */
START_TEST(takes_any_weight) {
    Subject subject;
    subject_create(&subject, registry_case(_i));
    teach_ordinary(&subject, 0, 1000);
    uint64_t state = subject_state(&subject);
    double before = subject_predict(&subject, object("a=5 b=1")).values[0];
    ck_assert_int_eq(teach_weighted(&subject, -1), STATUS_INVALID);
    ck_assert_int_eq(teach_weighted(&subject, 0), STATUS_OK);
    ck_assert(subject_state(&subject) == state);
    ck_assert_int_eq(teach_weighted(&subject, 1e-300), STATUS_OK);
    ck_assert_double_eq_tol(subject_predict(&subject, object("a=5 b=1")).values[0], before, 1e-9);
    ck_assert_int_eq(teach_weighted(&subject, 1e12), STATUS_OK);
    ck_assert_int_eq(teach_weighted(&subject, 1e308), STATUS_OK);
    subject_restart(&subject);
    double after = subject_predict(&subject, object("a=5 b=1")).values[0];
    EXPECT(&subject, fabs(after - before) < 20, "(%g, %g)", after, before);
    teach_ordinary(&subject, 1000, 3000);
    double loss = teach_ordinary(&subject, 3000, 3500);
    EXPECT(&subject, loss < 0.2, "(%g)", loss);
    subject_finish(&subject);
}
END_TEST

/* River 854. The target is noise, so the mean scores 1; tracking it online costs a little. */
START_TEST(needs_no_scaling) {
    Subject subject;
    subject_create(&subject, registry_case(_i));
    double sum = 0;
    for (int i = 0; i < 3000; i++) {
        sum += teach(&subject, object("a=%d b=0.001", 1000000 + i), coin(i));
    }
    /* ELF's published step corrects half of each error, which adds a third to pure noise. */
    double bound = strcmp(subject.model->algorithm->name, "elf") == 0 ? 1.4 : 1.1;
    EXPECT(&subject, sum / 3000 < bound, "(%g)", sum / 3000);
    subject_finish(&subject);
}
END_TEST

/* River 585 and 335 */
START_TEST(stays_sane_when_a_constant_moves) {
    Subject subject;
    subject_create(&subject, registry_case(_i));
    for (int i = 0; i < 1000; i++) {
        teach(&subject, object("h=0"), coin(i));
    }
    for (int i = 0; i < 5; i++) {
        double loss = teach(&subject, object("h=1"), coin(i));
        EXPECT(&subject, loss < 16, "(%g)", loss);
    }
    subject_finish(&subject);
}
END_TEST

/* River 732 */
START_TEST(learns_a_small_difference_on_a_large_offset) {
    Subject subject;
    subject_create(&subject, registry_case(_i));
    double sum = 0;
    for (int i = 0; i < 4000; i++) {
        double loss = teach(&subject, object("a=%.17g", 1e9 + 0.001 * (i % 2)), i % 2);
        sum += i >= 3500 ? loss / 500 : 0;
    }
    EXPECT(&subject, sum < 0.25, "(%g)", sum);
    subject_finish(&subject);
}
END_TEST

/* River 733 */
START_TEST(predicts_nothing_before_it_learns) {
    Subject subject;
    subject_create(&subject, registry_case(_i));
    uint32_t outputs = subject.model->outputs.count;
    ck_assert_uint_eq(subject_predict(&subject, object("a=1")).count, 0);
    ck_assert_uint_eq(subject.model->outputs.count, outputs);
    teach(&subject, object("a=1"), true);
    ck_assert_uint_eq(subject_predict(&subject, object("a=1")).count, outputs ? outputs : 1);
    subject_finish(&subject);
}
END_TEST

/* River 369, chantilly 24 */
START_TEST(knows_zero_and_false_as_labels) {
    static const char *const LABELS[] = {"0", "false", "1", "'1'", "sky"};
    Subject subject;
    subject_create(&subject, registry_case(_i));
    for (int i = 0; i < 3000; i++) {
        subject_update(&subject, object("k=k%d", i % 5), scalar("%s", LABELS[i % 5]));
    }
    ck_assert_uint_eq(subject.model->outputs.count, 4);
    for (int i = 0; i < 5; i++) {
        uint32_t best = subject_predict(&subject, object("k=k%d", i)).best;
        Fields expected = scalar("%s", LABELS[i == 3 ? 2 : i]);
        EXPECT(&subject,
               value_equal(outputs_label(&subject.model->outputs, best), fields_first(&expected)),
               "for %s", LABELS[i]);
    }
    subject_finish(&subject);
}
END_TEST

/* Vowpal Wabbit 4692 */
START_TEST(learns_a_late_class_and_keeps_the_others) {
    Subject subject;
    subject_create(&subject, registry_case(_i));
    for (int i = 0; i < 2000; i++) {
        int label = i % (i < 500 ? 2 : 3);
        subject_update(&subject, object("a=%d", label), scalar("%c", 'a' + label));
    }
    for (uint32_t label = 0; label < 3; label++) {
        EXPECT(&subject, subject_predict(&subject, object("a=%u", label)).best == label, "for %u",
               label);
    }
    subject_finish(&subject);
}
END_TEST

/* River 393 and 301 */
START_TEST(accepts_inputs_that_come_and_go) {
    static const char *const ROWS[] = {"a=1 b=2", "a=1", "b=null c=3", " "};
    for (int first = 0; first < 4; first++) {
        Subject subject;
        subject_create(&subject, registry_case(_i));
        for (int i = first; i < first + 300; i++) {
            teach(&subject, object("%s", ROWS[i % 4]), coin(i));
        }
        ck_assert_uint_eq(subject.model->step, 300);
        subject_finish(&subject);
    }
}
END_TEST

/* River 1253. The columns stop growing, and with them the work of a step. */
START_TEST(holds_an_id_column_in_bounded_memory) {
    Subject subject;
    subject_create(&subject, registry_case(_i));
    size_t settled = 0;
    for (int i = 0; i < 20000; i++) {
        teach(&subject, object("user=u%d a=%d", i, coin(i)), coin(i));
        settled = i == 6000 ? subject.heap.bytes : settled;
    }
    /* A model may still add features, but keeping the ids would take far more than this. */
    size_t most = settled + 4 * 14000;
    /* One that reads terms does keep them, within the limits of its tables. */
    most = subject.model->algorithm->reads_terms ? 16 << 20 : most;
    EXPECT(&subject, subject.heap.bytes < most, "(%zu, %zu)", subject.heap.bytes, settled);
    ck_assert_uint_le(subject.model->schema.column_count, 3 + LIMIT_LEVELS + LIMIT_BUCKETS);
    subject_finish(&subject);
}
END_TEST

static void add_for_tasks(TCase *tests, const TTest *test, unsigned tasks) {
    for (int i = 0; i < registry_cases(); i++) {
        if (tasks & TASKS(registry_case(i).task)) {
            tcase_add_loop_test(tests, test, i, i + 1);
        }
    }
}

const char *test_suite(TCase *tests) {
    unsigned all = TASKS_SUPERVISED | TASKS(TASK_CONTROL) | TASKS(TASK_CHOICE);
    add_for_tasks(tests, recovers_from_an_absurd_value, all);
    add_for_tasks(tests, stays_finite_after_tiny_values, all);
    add_for_tasks(tests, takes_any_weight, TASKS_SUPERVISED);
    add_for_tasks(tests, needs_no_scaling, TASKS_SUPERVISED);
    add_for_tasks(tests, stays_sane_when_a_constant_moves, all);
    add_for_tasks(tests, learns_a_small_difference_on_a_large_offset, all);
    add_for_tasks(tests, predicts_nothing_before_it_learns, all & ~TASKS(TASK_CHOICE));
    add_for_tasks(tests, knows_zero_and_false_as_labels, TASKS(TASK_CLASSIFICATION));
    add_for_tasks(tests, learns_a_late_class_and_keeps_the_others, TASKS(TASK_CLASSIFICATION));
    add_for_tasks(tests, accepts_inputs_that_come_and_go, all);
    add_for_tasks(tests, holds_an_id_column_in_bounded_memory, all);
    return "field faults";
}
