/* The boosted trees, alone and in the blend. */
#include "adaptive/stream.h"
#include "algorithms/trees/booster.h"
#include "algorithms/trees/level_means.h"
#include "support/suite.h"

enum { COLUMNS = 3, LEVEL_COLUMN = 2 };

typedef struct {
    Heap heap;
    Booster booster;
    Random random;
} Rig;

static void rig_start(Rig *rig, bool classes, uint32_t outputs) {
    *rig = (Rig){.random = random_start(1, outputs)};
    ck_assert(booster_init(&rig->booster, &rig->heap, classes, outputs, COLUMNS));
    for (uint32_t column = 0; column < COLUMNS; column++) {
        ck_assert(booster_set_column(&rig->booster, column, column == LEVEL_COLUMN));
    }
}

/* A threshold, a missing value and a scattered set of levels each add 1. */
static float draw_row(Random *random, float *values) {
    values[0] = (float)random_normal(random);
    values[1] = random_below(random, 4) ? (float)random_normal(random) : RING_MISSING;
    values[LEVEL_COLUMN] = (float)random_below(random, 20);
    return (float)((values[0] > 1) + (values[1] == RING_MISSING) +
                   ((int)values[LEVEL_COLUMN] % 3 == 0));
}

static void rig_step(Rig *rig, const float *values, float label, float *said) {
    Booster *booster = &rig->booster;
    if (booster_predict(booster, values, said)) {
        booster_test(booster, &label, 1, 1e6f);
    }
    REQUIRE(booster_keep(booster, values, &label, 1) &&
                booster_work(booster, (RefitOrder){random_bits(&rig->random), 1e6f, true}),
            "out of memory");
}

START_TEST(learns_thresholds_gaps_and_sets_of_levels) {
    Rig rig;
    uint32_t outputs = _i ? 4 : 1;
    rig_start(&rig, _i, outputs);
    int right = 0;
    for (int t = 0; t < 3000; t++) {
        float values[COLUMNS], label = draw_row(&rig.random, values), said[4] = {0}, best = 0;
        rig_step(&rig, values, label, said);
        for (uint32_t o = 0; o < outputs; o++) {
            best = said[o] > said[(int)best] ? (float)o : best;
        }
        right += t >= 2000 && fabsf((_i ? best : said[0]) - label) < 0.25;
    }
    ck_assert_int_gt(right, 960);
    heap_finish(&rig.heap);
}
END_TEST

START_TEST(noise_keeps_the_forest_short_and_each_row_does_little) {
    Rig rig;
    rig_start(&rig, false, 1);
    const Refit *refit = &rig.booster.refit;
    double squares = 0;
    for (int t = 0; t < 40000; t++) {
        float values[COLUMNS], said = 0;
        draw_row(&rig.random, values);
        uint32_t before = refit->plan.rows ? refit_progress(refit) : NONE;
        rig_step(&rig, values, (float)random_normal(&rig.random), &said);
        uint32_t rows_read =
            before == NONE ? 0 : (refit_progress(refit) - before) * refit->plan.rows;
        REQUIRE(rows_read <= 2 * 16384, "at %d", t);
        squares += t >= 2000 ? said * said / 38000 : 0;
    }
    ck_assert_double_lt(squares, 0.005);
    ck_assert_uint_le(rig.booster.forest.tree_count, 24);
    ck_assert_uint_eq(rig.booster.data.ring.count, rig.booster.data.ring.capacity);
    heap_finish(&rig.heap);
}
END_TEST

static Buffer saved(Booster *booster) {
    Buffer bytes = {0};
    booster_codec(booster, &(Codec){.out = &bytes});
    return bytes;
}

/* The ring is made small, so that it wraps round during refits. */
START_TEST(resumes_in_the_middle_of_a_refit) {
    Rig rigs[2];
    int cuts = 0;
    for (int i = 0; i < 2; i++) {
        rig_start(&rigs[i], true, 4);
        rigs[i].booster.data.ring.capacity = 4096;
    }
    for (int t = 0; t < 6000; t++) {
        for (Rig *rig = rigs; rig < rigs + 2; rig++) {
            float values[COLUMNS], said[4], label = draw_row(&rig->random, values);
            rig_step(rig, values, random_below(&rig->random, 8) ? label : 0, said);
        }
        if (rigs[1].booster.refit.plan.rows && rigs[1].booster.refit.since % 8 < 2) {
            Buffer bytes = saved(&rigs[1].booster);
            Codec codec = codec_reader(buffer_slice(&bytes));
            heap_finish(&rigs[1].heap);
            rig_start(&rigs[1], true, 4);
            rigs[1].random = rigs[0].random;
            booster_codec(&rigs[1].booster, &codec);
            REQUIRE(codec_ok(&codec) && codec_left(&codec) == 0, "at %d", t);
            buffer_finish(&bytes);
            cuts += t > 4096;
        }
    }
    ck_assert_int_gt(cuts, 2);
    Buffer plain = saved(&rigs[0].booster), resumed = saved(&rigs[1].booster);
    ck_assert(slice_equal(buffer_slice(&plain), buffer_slice(&resumed)));
    buffer_finish(&plain);
    buffer_finish(&resumed);
    heap_finish(&rigs[0].heap);
    heap_finish(&rigs[1].heap);
}
END_TEST

START_TEST(a_common_value_leaves_the_bins_to_the_rest) {
    float values[1000];
    for (int i = 0; i < 1000; i++) {
        values[i] = (float)(i < 900 ? 0 : i);
    }
    Bins bins;
    bins_place(&bins, false, 64, values, 1000);
    ck_assert_uint_eq(bins.count, 64);
    ck_assert_uint_eq(bins_find(&bins, RING_MISSING), BIN_MISSING);
    ck_assert_uint_eq(bins_find(&bins, 0), 1);
    ck_assert_uint_eq(bins_find(&bins, 900), 2);
    ck_assert_uint_eq(bins_find(&bins, 1e30f), 63);
}
END_TEST

START_TEST(a_split_of_numbers_takes_the_lowest_bins_and_may_take_the_missing) {
    float values[1000];
    for (int i = 0; i < 1000; i++) {
        values[i] = (float)i;
    }
    Bins bins;
    bins_place(&bins, false, BINS, values, 1000);
    ck_assert_uint_eq(bins.count, BINS);
    Node node = {.set = (uint64_t)_i << BIN_MISSING, .run = 100};
    ck_assert_int_eq(node_takes_second(&node, bins_find(&bins, RING_MISSING)), _i);
    for (int i = 0; i < 1000; i++) {
        REQUIRE(node_takes_second(&node, bins_find(&bins, values[i])) ==
                    (values[i] <= bins.edges[99]),
                "at %d", i);
    }
}
END_TEST

START_TEST(stale_levels_give_way_within_the_limit) {
    Heap heap = {0};
    LevelMeans means = {0};
    for (uint64_t t = 0; t < 500000; t++) {
        uint64_t regular = t % 100 + (t < 200000 ? 0 : 100);
        REQUIRE(level_means_add(&means, &heap, hash_mix(1000 + t), 0, 1) &&
                    (t % 7 || level_means_add(&means, &heap, hash_mix(regular), (float)regular, 1)),
                "out of memory");
    }
    ck_assert_uint_lt(heap.bytes, 1 << 20);
    for (uint64_t regular = 100; regular < 200; regular++) {
        LevelMean level = level_means_find(&means, hash_mix(regular));
        REQUIRE(level.count > 50 && level.mean == regular, "level %d", (int)regular);
    }
    heap_finish(&heap);
}
END_TEST

/* Narrow bands of a skewed number, which the networks' knots cannot tell apart. */
static double error_on_bands(Subject *subject, uint32_t revision) {
    stream_revision(subject, revision, TASK_REGRESSION, "features=32");
    Random random = random_start(2, 0);
    double sum = 0;
    for (int t = 0; t < 3000; t++) {
        double u = random_unit(&random), x[2] = {random_normal(&random), maths_exp(12 * u)};
        double error = stream_regress(subject, stream_numbers(x, 2), 10 * ((int)(6 * u) % 2));
        sum += t >= 2000 ? error / 1000 : 0;
    }
    return sum;
}

START_TEST(trees_lead_the_blend_on_thresholds_and_are_explained) {
    Subject first, second;
    ck_assert_double_lt(error_on_bands(&second, 2), 0.4 * error_on_bands(&first, 1));
    ck_assert_double_gt(stream_expert(&second, "trees").share, 0.7);
    Model *model = second.model;
    double predicted = subject_predict(&second, array("0 20")).values[0], parts[3] = {0};
    double base = model->algorithm->explain(model->state, &model->binder.row, 0, parts);
    ck_assert_double_eq_tol(base + parts[0] + parts[1] + parts[2], predicted, 1e-3);
    ck_assert_double_eq_tol(parts[1], 5, 1);
    double importance[3] = {0};
    model->algorithm->importance(model->state, importance);
    ck_assert_double_gt(importance[1], 10 * importance[0]);
    subject_finish(&first);
    subject_finish(&second);
}
END_TEST

START_TEST(a_young_learner_is_no_larger_than_in_the_first_revision) {
    Subject subjects[2];
    Random random = random_start(3, 0);
    for (int i = 0; i < 2; i++) {
        stream_revision(&subjects[i], i + 1, _i, "");
    }
    for (int t = 0; t < 127; t++) {
        Fields x = object("a=%g b=%g c=k%d", random_unit(&random), random_unit(&random), t % 3);
        subject_update(&subjects[0], x, scalar("%d", t % 2));
        subject_update(&subjects[1], x, scalar("%d", t % 2));
        ck_assert_uint_le(subjects[1].heap.bytes, subjects[0].heap.bytes);
    }
    ck_assert(!stream_expert(&subjects[1], "trees").awake);
    subject_finish(&subjects[0]);
    subject_finish(&subjects[1]);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, learns_thresholds_gaps_and_sets_of_levels, 0, 2);
    tcase_add_test(tests, noise_keeps_the_forest_short_and_each_row_does_little);
    tcase_add_test(tests, resumes_in_the_middle_of_a_refit);
    tcase_add_test(tests, a_common_value_leaves_the_bins_to_the_rest);
    tcase_add_loop_test(tests, a_split_of_numbers_takes_the_lowest_bins_and_may_take_the_missing, 0,
                        2);
    tcase_add_test(tests, stale_levels_give_way_within_the_limit);
    tcase_add_test(tests, trees_lead_the_blend_on_thresholds_and_are_explained);
    tcase_add_loop_test(tests, a_young_learner_is_no_larger_than_in_the_first_revision,
                        TASK_REGRESSION, TASK_CONTROL);
    return "trees";
}
