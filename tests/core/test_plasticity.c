/* The signs of lost plasticity, on matrices and networks whose answers are known. */
#include <stdlib.h>

#include "algorithms/network/plasticity.h"
#include "algorithms/network/spectrum.h"
#include "algorithms/network/stack.h"
#include "support/subject.h"
#include "support/suite.h"

enum { MOST = 40 };

/* A reflection keeps the singular values, and hides them. */
static void reflect(double *matrix, size_t count, size_t length, size_t across, size_t along,
                    Random *random) {
    double normal[MOST], square = 0;
    for (size_t i = 0; i < length; i++) {
        normal[i] = random_normal(random);
        square += normal[i] * normal[i];
    }
    for (size_t k = 0; k < count; k++) {
        double dot = 0;
        for (size_t i = 0; i < length; i++) {
            dot += normal[i] * matrix[k * across + i * along];
        }
        for (size_t i = 0; i < length; i++) {
            matrix[k * across + i * along] -= 2 * dot / square * normal[i];
        }
    }
}

static const struct {
    size_t rows, columns, rank;
    double first, ratio; /* of each singular value to the one before */
} SPECTRA[] = {{1, 1, 1, 3, 1},         {MOST, MOST, MOST, 1, 1}, {MOST, 7, 7, 1e6, 0.5},
               {7, MOST, 7, 1e-9, 0.5}, {30, MOST, 1, 2, 1},      {MOST, 30, 12, 5, 0.8},
               {2, 2, 2, 1, 0.1},       {9, 9, 0, 1, 1}};

START_TEST(finds_the_effective_rank) {
    size_t rows = SPECTRA[_i].rows, columns = SPECTRA[_i].columns, rank = SPECTRA[_i].rank;
    double matrix[MOST * MOST] = {0}, sum = 0, entropy = 0;
    for (size_t k = 0; k < rank; k++) {
        sum += matrix[k * columns + k] = SPECTRA[_i].first * pow(SPECTRA[_i].ratio, (double)k);
    }
    for (size_t k = 0; k < rank; k++) {
        entropy -= matrix[k * columns + k] / sum * log(matrix[k * columns + k] / sum);
    }
    double *scratch = calloc(spectrum_scratch(rows, columns), sizeof *scratch);
    REQUIRE(scratch, "out of memory");
    Random random = random_start(1, _i);
    for (int round = 0; round < 8; round++) {
        ck_assert_double_eq_tol(spectrum_effective_rank(matrix, rows, columns, scratch),
                                rank ? exp(entropy) : 0, 1e-4);
        reflect(matrix, rows, columns, columns, 1, &random);
        reflect(matrix, columns, rows, 1, columns, &random);
    }
    free(scratch);
}
END_TEST

/* The four corners of a square. */
static const Vector *corner(void *context, uint32_t index) {
    Vector *x = context;
    x->value[1] = (float)(index % 2);
    x->value[2] = (float)(index / 2 % 2);
    return x;
}

START_TEST(measures_each_layer) {
    static const char *const NAMES[] = FEATURE_NETWORKS("main");
    /* Below: each input, one that never fires, and one that always does. Above: all say the same.
     */
    static const float WEIGHTS[2][5][4] = {{{0, 0, -5, 7}, {2, 0, 1, 0}, {0, 2, 1, 0}},
                                           {{0}, {1, 2, 3, 4}, {0}, {0}, {0}}};
    Heap heap = {0};
    Stack stack;
    Vector x = {(uint32_t[]){0, 1, 2}, (float[]){1, 0, 0}, 3};
    NetworkDesign design = {.features = 4, .activation = ACTIVATION_RELU, .networks = 1};
    REQUIRE(stack_init(&stack, &(Setup){.heap = &heap}, &design, 2, NAMES) &&
                stack_grow(&stack, 3, 3, 1) && stack_admit(&stack, &x, true),
            "out of memory");
    for (int n = 0; n < 2; n++) {
        Network *network = &stack.layers[n].network;
        network->steps = 1;
        for (uint32_t column = 0; column < network->columns; column++) {
            memcpy(network_row(network, column), WEIGHTS[n][column], sizeof WEIGHTS[n][column]);
        }
    }
    Buffer found = {0};
    plasticity_measure(stack_first(&stack), "main", &(Probe){corner, &x, 8, 3}, &found);
    ck_assert_uint_eq(found.size, 2 * sizeof(LayerSigns));
    const LayerSigns *signs = (const LayerSigns *)found.data;
    ck_assert(signs[0].layer == 1 && signs[0].rows == 8 && signs[0].dead == 0.5 &&
              signs[0].mean_weight == 6.0 / 8);
    ck_assert(signs[1].layer == 2 && signs[1].dead == 0 && signs[1].mean_weight == 10.0 / 16);
    ck_assert_double_eq_tol(signs[0].effective_rank, 2, 1e-4);
    ck_assert_double_eq_tol(signs[1].effective_rank, 1, 1e-4);
    buffer_finish(&found);
    heap_finish(&heap);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, finds_the_effective_rank, 0, COUNT_OF(SPECTRA));
    tcase_add_test(tests, measures_each_layer);
    return "plasticity";
}
