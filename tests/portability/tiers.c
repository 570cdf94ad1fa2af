#include "portability/tiers.h"

#include <math.h>
#include <stdio.h>

#include "base/random.h"
#include "base/slice.h"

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
    } else if (which == TIER_CALLS - 1) {
        tier->normalize(memory->out, memory->in, 4, 1e-8f, memory->rate, memory->first, width);
    } else if (which % 2) {
        tier->activate((which - 9) / 2, memory->out, memory->in, width);
    } else {
        tier->backpropagate((which - 9) / 2, memory->delta, memory->in, width);
    }
}

static Slice bytes_of(const Memory *memory) {
    return (Slice){(const char *)memory, sizeof *memory};
}

const char *tier_fault(const Kernels *tier, int which) {
    static Memory start, expected, got;
    static char fault[80];
    Random random = random_start(4, which);
    for (size_t width = KERNEL_LANES; width <= WIDEST; width += KERNEL_LANES) {
        fill(&start, &random, width);
        for (size_t count = 0; count <= ROWS; count++) {
            expected = got = start;
            call(&kernels_portable, which, &expected, count, width);
            call(tier, which, &got, count, width);
            bool idle = count && slice_equal(bytes_of(&expected), bytes_of(&start));
            if (idle || !slice_equal(bytes_of(&got), bytes_of(&expected))) {
                snprintf(fault, sizeof fault, "call %d of %s %s on %zu rows of %zu", which,
                         tier->name, idle ? "has no effect" : "differs", count, width);
                return fault;
            }
        }
    }
    return NULL;
}
