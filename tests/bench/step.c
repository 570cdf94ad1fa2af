/* Times one 32-128-1 backprop step of generate_and_test on each kernel tier, from packed inputs to
 * updated weights, and the least that its arithmetic and its memory traffic allow.
 * Usage: step ROUNDS. Prints a name and nanoseconds of CPU time for each round. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/random.h"
#include "engine/model.h"
#include "kernels/kernels.h"

enum { INPUTS = 32, FEATURES = 128, EXAMPLES = 256, STEPS = 20000 };
enum { WEIGHTS = (INPUTS + 2) * FEATURES }; /* with the biases and the output weights */

extern const Kernels kernels_scalar;

static Draft inputs[EXAMPLES], targets[EXAMPLES];

static void make_examples(void) {
    Random random = random_start(1, 0);
    for (size_t i = 0; i < EXAMPLES; i++) {
        double sum = 0;
        for (int j = 0; j < INPUTS; j++) {
            char name[16];
            double value = random_normal(&random);
            snprintf(name, sizeof name, "x%d", j);
            draft_add(&inputs[i], slice_of(name), value_number(value));
            sum += j % 2 ? value : fabs(value);
        }
        draft_value(&targets[i], value_number(sum));
    }
}

static double cpu_nanoseconds(void) {
    return 1e9 * clock_read(CLOCK_THREAD_CPUTIME_ID);
}

static double time_steps(void) {
    Heap heap = {0};
    Model *model = NULL;
    Error error;
    Definition definition = {.task = TASK_REGRESSION, .algorithm = slice_of("generate_and_test")};
    Status status = model_create(&heap, &definition, &model, &error);
    double start = cpu_nanoseconds();
    for (size_t i = 0; status == STATUS_OK && i < STEPS; i++) {
        Example example = {.x = draft_fields(&inputs[i % EXAMPLES], SHAPE_OBJECT),
                           .y = draft_fields(&targets[i % EXAMPLES], SHAPE_SCALAR),
                           .weight = 1};
        status = model_update(model, &example, &(Prediction){0}, &error);
    }
    double each = (cpu_nanoseconds() - start) / STEPS;
    if (status != STATUS_OK) {
        fprintf(stderr, "step: %s\n", error.detail);
        exit(EXIT_FAILURE);
    }
    heap_finish(&heap);
    return each;
}

#ifdef __x86_64__
#define WIDEST __attribute__((target_clones("avx2", "default")))
#else
#define WIDEST
#endif

/* Adam needs an exact square root and a division for every weight, and they share one unit. */
WIDEST static void divide(float *values) {
    for (size_t i = 0; i < WEIGHTS; i++) {
        values[i] = 3.0f / sqrtf(values[i]);
    }
}

/* It also reads and writes every weight and its two moments. */
WIDEST static void touch(float *values) {
    for (size_t i = 0; i < 3 * WEIGHTS; i++) {
        values[i] += 1.0f;
    }
}

static double time_limit(void (*pass)(float *)) {
    static _Alignas(32) float values[3 * WEIGHTS];
    touch(values);
    double start = cpu_nanoseconds();
    for (size_t i = 0; i < STEPS; i++) {
        pass(values);
        __asm__ volatile("" : : "r"(values) : "memory"); /* or the compiler merges the passes */
    }
    return (cpu_nanoseconds() - start) / STEPS;
}

int main(int argc, char **argv) {
    make_examples();
    for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 1; round > 0; round--) {
        kernels = &kernels_scalar;
        printf("scalar %.0f\n", time_steps());
        for (size_t i = 0; kernels_tier(i); i++) {
            kernels = kernels_tier(i);
            printf("%s %.0f\n", kernels->name, time_steps());
        }
        printf("arithmetic %.0f\nmemory %.0f\n", time_limit(divide), time_limit(touch));
    }
    return EXIT_SUCCESS;
}
