/* The scaler, the mixer and the adaptive learner's kernels, each alone. */
#include "adaptive/stream.h"
#include "algorithms/adaptive/mixer.h"
#include "data/scaler.h"
#include "kernels/kernels.h"
#include "support/suite.h"

enum { COUNTER, SPARSE, HEAVY, TWO_LEVELS, SEASONAL, LATE_FLAG, STEADY_SHAPES };

static double draw(int shape, int t, Random *random) {
    double normal = random_normal(random);
    switch (shape) {
    case COUNTER:
        return 1e6 + t;
    case SPARSE:
        return random_below(random, 200) ? 0 : exp(2 * normal);
    case HEAVY:
        return exp(3 * normal);
    case TWO_LEVELS:
        return (t / 700 % 2) * 100 + normal;
    case SEASONAL:
        return sin(t / 1000.0) + 0.001 * normal;
    default:
        return t > 9000;
    }
}

START_TEST(ordinary_streams_are_no_change_of_scale) {
    Scaler scaler = {0};
    Random random = random_start(1, _i);
    for (int t = 0; t < 60000; t++) {
        REQUIRE(!scaler_observe(&scaler, draw(_i, t, &random)), "restarted at %d", t);
    }
}
END_TEST

START_TEST(a_rare_flag_keeps_its_mean_and_deviation) {
    Scaler scaler = {0};
    for (int t = 0; t < 100000; t++) {
        scaler_observe(&scaler, t % 1000 == 500);
    }
    ck_assert_double_eq_tol(scaler.mean, 0.001, 1e-4);
    ck_assert_double_eq_tol(scaler.deviation, sqrt(0.001), 0.003);
}
END_TEST

START_TEST(huge_and_tiny_units_are_standardised) {
    static const double UNITS[] = {1e-100, 1e100};
    Scaler scaler = {0};
    Random random = random_start(2, 0);
    for (int t = 0; t < 2000; t++) {
        scaler_observe(&scaler, UNITS[_i] * (5 + random_normal(&random)));
    }
    ck_assert_double_eq_tol(scaler_scale(&scaler, 7 * UNITS[_i], 5), 2, 0.15);
}
END_TEST

START_TEST(a_stream_that_keeps_changing_scale_settles) {
    Scaler scaler = {0};
    Random random = random_start(3, 0);
    int late_restarts = 0;
    for (int t = 0; t < 40000; t++) {
        double value = random_normal(&random) * (t / 300 % 2 ? 1000 : 1);
        late_restarts += scaler_observe(&scaler, value) && t >= 10000;
    }
    ck_assert_int_le(late_restarts, 3);
}
END_TEST

START_TEST(the_mixer_finds_the_best_weights_of_the_terms_that_are_there) {
    enum { TERMS = 4, ABSENT = 1 };
    Heap heap = {0};
    Mixer mixer;
    ck_assert(mixer_init(&mixer, &heap, TERMS, (MixerPace){.decay = 0.9985, .prior = 5}));
    float opinions[TERMS];
    Random random = random_start(4, 0);
    for (int t = 0; t < 2000; t++) {
        float shared = (float)random_normal(&random), sum = 0;
        for (int i = 0; i < TERMS; i++) {
            opinions[i] = shared + (float)random_normal(&random);
            mixer.terms[i].opinion = i == ABSENT ? NULL : &opinions[i];
        }
        mixer_add(&mixer, 1, &sum);
        double error = sum - (2 * opinions[0] - 0.5 * opinions[3]), curvature = 1;
        mixer_learn(&mixer, 1, &error, &curvature, false, 1);
    }
    ck_assert_double_eq_tol(mixer.terms[0].weight, 2, 0.05);
    ck_assert_double_eq(mixer.terms[ABSENT].weight, 0);
    ck_assert_double_eq_tol(mixer.terms[2].weight, 0, 0.05);
    ck_assert_double_eq_tol(mixer.terms[3].weight, -0.5, 0.05);
    heap_finish(&heap);
}
END_TEST

START_TEST(normalize_gives_unit_size_and_the_same_bits_on_every_tier) {
    uint64_t expected = 0;
    for (size_t tier = 0; kernels_tier(tier); tier++) {
        float in[KERNEL_LANES], out[KERNEL_LANES], moment[KERNEL_LANES] = {0};
        float share[KERNEL_LANES] = {1, 1, 1, 1, 1, 1, 1, 1};
        Random random = random_start(5, 0);
        uint64_t hash = 0;
        double squares = 0;
        for (int t = 0; t < 4000; t++) {
            for (int j = 0; j < KERNEL_LANES; j++) {
                in[j] = (float)(random_normal(&random) * j * j);
            }
            kernels_tier(tier)->normalize(out, in, 4, 0, moment, share, KERNEL_LANES);
            hash = hash_bytes(hash, (Slice){(const char *)out, sizeof out});
            squares += out[0] * out[0] + out[5] * out[5];
        }
        ck_assert_double_eq_tol(squares / 4000, 0.25, 0.01);
        kernels_tier(tier)->normalize(out, in, 4, 1e8f, moment, share, KERNEL_LANES);
        hash = hash_bytes(hash, (Slice){(const char *)out, sizeof out});
        ck_assert_double_eq_tol(out[5] / in[5], 1e-4, 1e-7);
        expected = tier ? expected : hash;
        ck_assert(hash == expected);
    }
}
END_TEST

START_TEST(the_slope_of_hard_swish_matches_finite_differences) {
    for (int i = -20; i < 20; i++) {
        float x = 0.2f * (float)i, in[KERNEL_LANES] = {x, x - 0.01f, x + 0.01f};
        float out[KERNEL_LANES], slope[KERNEL_LANES] = {1};
        kernels->activate(ACTIVATION_HARD_SWISH, out, in, KERNEL_LANES);
        kernels->backpropagate(ACTIVATION_HARD_SWISH, slope, in, KERNEL_LANES);
        ck_assert_double_eq_tol(slope[0], (out[2] - out[1]) / 0.02, 1e-3);
    }
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, ordinary_streams_are_no_change_of_scale, 0, STEADY_SHAPES);
    tcase_add_test(tests, a_rare_flag_keeps_its_mean_and_deviation);
    tcase_add_loop_test(tests, huge_and_tiny_units_are_standardised, 0, 2);
    tcase_add_test(tests, a_stream_that_keeps_changing_scale_settles);
    tcase_add_test(tests, the_mixer_finds_the_best_weights_of_the_terms_that_are_there);
    tcase_add_test(tests, normalize_gives_unit_size_and_the_same_bits_on_every_tier);
    tcase_add_test(tests, the_slope_of_hard_swish_matches_finite_differences);
    return "parts";
}
