/* Every tier against the portable one, bit for bit, and the portable one against libm. */
#include "kernels/kernels.h"
#include "portability/tiers.h"
#include "support/subject.h"
#include "support/suite.h"

START_TEST(every_tier_matches_the_portable_one) {
    for (size_t tier = 0; kernels_tier(tier); tier++) {
        const char *fault = tier_fault(kernels_tier(tier), _i);
        REQUIRE(!fault, "%s", fault);
    }
}
END_TEST

START_TEST(functions_match_libm) {
    for (int i = -6000; i < 6000; i++) {
        float x = (float)i / 100.3f, in[KERNEL_LANES] = {x}, out[KERNEL_LANES];
        kernels_portable.exponential(out, in, KERNEL_LANES);
        REQUIRE(fabs(out[0] / exp((double)x) - 1) < 5e-7, "exp(%g) is not %g", x, out[0]);
        const double expected[ACTIVATION_COUNT] = {
            tanh((double)x), 1 / (1 + exp(-(double)x)), fmaxf(x, 0),
            x > 0,           fmax(x, 0.01 * x),         x * fmin(fmax(x / 3.0 + 0.5, 0), 1)};
        for (Activation kind = 0; kind < ACTIVATION_COUNT; kind++) {
            kernels_portable.activate(kind, out, in, KERNEL_LANES);
            REQUIRE(fabs(out[0] - expected[kind]) < 3e-7, "activation %d of %g", kind, x);
        }
    }
}
END_TEST

START_TEST(idle_moments_never_become_denormal) {
    _Alignas(32) float row[3 * KERNEL_LANES] = {0}, delta[KERNEL_LANES] = {1, 1e-6f, -1e3f};
    float *rows[] = {row}, rate[KERNEL_LANES] = {0};
    Selection selection = {rows, (uint32_t[]){0}, (float[]){1}, 1, KERNEL_LANES};
    for (int step = 0; step < 120000; step++) {
        kernels->adam(&selection, delta, rate);
        memset(delta, 0, sizeof delta);
        for (size_t j = 0; j < COUNT_OF(row); j++) {
            REQUIRE(row[j] == 0 || isnormal(row[j]), "%g at step %d", row[j], step);
        }
    }
}
END_TEST

START_TEST(the_fastest_tier_is_the_default) {
    size_t count = 0;
    while (kernels_tier(count)) {
        count++;
    }
#ifdef __x86_64__
    ck_assert_int_eq(count > 1, __builtin_cpu_supports("avx2") != 0);
#endif
    ck_assert_ptr_eq(kernels, kernels_tier(count - 1));
    ck_assert(!kernels_use("unheard"));
    ck_assert(kernels_use("portable"));
    ck_assert_ptr_eq(kernels, &kernels_portable);
    kernels = kernels_tier(count - 1);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, every_tier_matches_the_portable_one, 0, TIER_CALLS);
    tcase_add_test(tests, functions_match_libm);
    tcase_add_test(tests, idle_moments_never_become_denormal);
    tcase_add_test(tests, the_fastest_tier_is_the_default);
    return "kernels";
}
