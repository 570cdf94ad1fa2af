/* Every tier against the portable one, bit for bit, and the portable one against libm. */
#include "base/random.h"
#include "kernels/kernels.h"
#include "support/subject.h"
#include "support/suite.h"

enum { ROWS = 11, WIDEST = 21 * KERNEL_LANES };

/* All that a kernel reads or writes, so that a stray write shows too. */
typedef struct {
    _Alignas(32) float rows[ROWS][3 * WIDEST];
    float in[WIDEST], out[WIDEST], delta[WIDEST], rate[WIDEST], first[WIDEST], second[WIDEST];
} Memory;

static float awkward(Random *random) {
    static const float SPECIAL[] = {0, -0.0f, 1, -1, 1e-40f, 1e-20f, 60, -61, 89, 2e6f, -2e6f};
    if (random_below(random, 6) == 0) {
        return SPECIAL[random_below(random, COUNT_OF(SPECIAL))];
    }
    return (float)(random_normal(random) * exp(2 * random_normal(random)));
}

static void fill(Memory *memory, Random *random, size_t width) {
    for (size_t j = 0; j < WIDEST; j++) {
        memory->in[j] = awkward(random);
        memory->out[j] = awkward(random);
        memory->delta[j] = awkward(random);
        memory->rate[j] = (float)random_unit(random);
        memory->first[j] = (float)random_unit(random);
        memory->second[j] = j % 5 ? (float)random_unit(random) : 0;
    }
    for (size_t j = 0; j < (size_t)ROWS * 3 * width; j++) {
        bool second_moment = j / ROWS / width == 1;
        memory->rows[j % ROWS][j / ROWS] = second_moment ? fabsf(awkward(random)) : awkward(random);
    }
}

enum { CALLS = 9 + 2 * ACTIVATION_COUNT };

static void call(const Kernels *tier, int which, Memory *memory, size_t count, size_t width) {
    float *rows[ROWS];
    uint32_t index[ROWS];
    for (uint32_t i = 0; i < ROWS; i++) {
        rows[i] = memory->rows[i];
        index[i] = (3 * i + 5) % ROWS;
    }
    Selection selection = {rows, index, memory->in, count, width};
    void (*const steps[])(const Selection *, const float *,
                          const float *) = {tier->sgd, tier->rmsprop, tier->adam};
    if (which < 3) {
        steps[which](&selection, memory->delta, memory->rate);
    } else if (which == 3) {
        tier->combine(memory->out, &selection);
    } else if (which == 4) {
        tier->project(memory->out, rows, count, memory->in, width);
    } else if (which == 5) {
        tier->exponential(memory->out, memory->in, width);
    } else if (which == 6) {
        tier->correct(memory->rate, memory->first, memory->second, 0.003f, width);
    } else if (which == 7) {
        tier->combine_sizes(memory->out, rows, count, memory->in, width);
    } else if (which == 8) {
        tier->project_sizes(memory->out, rows, count, memory->in, width);
    } else if (which % 2) {
        tier->activate((which - 9) / 2, memory->out, memory->in, width);
    } else {
        tier->backpropagate((which - 9) / 2, memory->delta, memory->in, width);
    }
}

static Slice bytes_of(const Memory *memory) {
    return (Slice){(const char *)memory, sizeof *memory};
}

START_TEST(every_tier_matches_the_portable_one) {
    static Memory start, expected, got;
    Random random = random_start(4, _i);
    for (size_t width = KERNEL_LANES; width <= WIDEST; width += KERNEL_LANES) {
        fill(&start, &random, width);
        for (size_t count = 0; count <= ROWS; count++) {
            expected = start;
            call(&kernels_portable, _i, &expected, count, width);
            REQUIRE(!count || !slice_equal(bytes_of(&expected), bytes_of(&start)), "no effect");
            for (size_t tier = 0; kernels_tier(tier); tier++) {
                got = start;
                call(kernels_tier(tier), _i, &got, count, width);
                REQUIRE(slice_equal(bytes_of(&got), bytes_of(&expected)),
                        "%s differs on %zu rows of %zu", kernels_tier(tier)->name, count, width);
            }
        }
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
    tcase_add_loop_test(tests, every_tier_matches_the_portable_one, 0, CALLS);
    tcase_add_test(tests, functions_match_libm);
    tcase_add_test(tests, idle_moments_never_become_denormal);
    tcase_add_test(tests, the_fastest_tier_is_the_default);
    return "kernels";
}
