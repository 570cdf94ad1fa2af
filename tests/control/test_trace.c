/* The normalised network's gradient, and the eligibility trace that sums it. */
#include "algorithms/control/trace.h"
#include "support/suite.h"

enum { FEATURES = 11, COLUMNS = 3, OUTPUTS = 2 };

static Heap heap;
static Normed normed;
static Network *const network = &normed.network;
static Trace trace;
static uint32_t columns[COLUMNS] = {0, 1, 2}, places[COLUMNS];
static float inputs[COLUMNS] = {1, -0.7f, 1.3f};
static const float SLOPE[KERNEL_LANES] = {0.6f, -1};

static void set_up(void) {
    trace = (Trace){0};
    ck_assert(normed_init(&normed, &(Setup){.heap = &heap}, FEATURES, 0, 0.2f) &&
              network_grow(network, COLUMNS, COLUMNS, OUTPUTS) &&
              network_admit(network, &(Vector){columns, inputs, COLUMNS}, true));
    Random random = random_start(1, 0);
    for (int i = 0; i < OUTPUTS * FEATURES; i++) {
        network->out[i % OUTPUTS][i / OUTPUTS] = (float)random_normal(&random);
    }
}

static void tear_down(void) {
    heap_finish(&heap);
}

/* The function whose gradient SLOPE asks for, on the first `count` columns. */
static double objective(uint32_t count) {
    normed_forward(&normed, &(Vector){columns, inputs, count});
    return SLOPE[0] * network->result[0] + SLOPE[1] * network->result[1];
}

static void add(uint32_t count, float decay) {
    objective(count);
    ck_assert(trace_add(&trace, &normed, SLOPE, decay, places));
}

static double difference(float *weight) {
    const float held = *weight, step = 2e-4f;
    *weight = held + step;
    double above = objective(COLUMNS);
    *weight = held - step;
    double below = objective(COLUMNS);
    *weight = held;
    return (above - below) / (2 * step);
}

START_TEST(sums_the_gradient_of_every_weight) {
    add(COLUMNS, 0.5f);
    add(COLUMNS, 0.5f);
    double size = 0;
    for (uint32_t slot = 0; slot < FEATURES; slot++) {
        for (uint32_t c = 0; c < COLUMNS; c++) {
            double slope = difference(&network->in[c][slot]);
            ck_assert_double_eq_tol(trace.in[c * network->lanes + slot], 1.5 * slope, 0.01);
            size += fabs(slope);
        }
        for (uint32_t o = 0; o < OUTPUTS; o++) {
            double slope = difference(&network->out[o][slot]);
            ck_assert_double_eq_tol(trace.out[o * network->out_width + slot], 1.5 * slope, 0.01);
            size += fabs(slope);
        }
    }
    ck_assert_double_gt(size, 10);
    /* The two biases add the sizes of the two slopes. */
    ck_assert_double_eq_tol(trace_size(&trace, network), 1.5 * (size + 1.6), 0.2);
}
END_TEST

START_TEST(a_new_feature_inherits_no_credit) {
    add(COLUMNS, 1);
    ck_assert(trace.out[4] != 0 && trace.in[4] != 0);
    float neighbour = trace.in[5];
    network_replace(network, 4, 1);
    objective(COLUMNS);
    ck_assert(trace_add(&trace, &normed, (float[KERNEL_LANES]){0}, 1, places));
    ck_assert(trace.out[4] == 0 && trace.out[network->out_width + 4] == 0);
    ck_assert(trace.in[4] == 0 && trace.in[2 * network->lanes + 4] == 0);
    ck_assert(neighbour != 0 && trace.in[5] == neighbour);
}
END_TEST

START_TEST(an_absent_column_fades_and_goes) {
    add(COLUMNS, 0.5f);
    float before = trace.in[2 * (size_t)network->lanes];
    add(COLUMNS - 1, 0.5f);
    ck_assert(before != 0 && trace.in[2 * (size_t)network->lanes] == before / 2);
    for (int i = 0; i < 10; i++) {
        add(COLUMNS - 1, 0.5f);
    }
    ck_assert_uint_eq(trace.count, COLUMNS - 1);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, sums_the_gradient_of_every_weight);
    tcase_add_test(tests, a_new_feature_inherits_no_credit);
    tcase_add_test(tests, an_absent_column_fades_and_goes);
    return "trace";
}
