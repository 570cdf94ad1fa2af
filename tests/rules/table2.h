/* Targets of the kind that Utgoff (1996) tests ELF on: weighted sums of features over eight inputs
 * of three levels each. As in the paper, a feature has an octal digit for each input, and the
 * digit's bits 4, 2 and 1 permit the levels 0, 1 and 2. */
#ifndef COPPICE_TESTS_RULES_TABLE2_H
#define COPPICE_TESTS_RULES_TABLE2_H

#include "base/random.h"
#include "data/fields.h"

enum { TARGET_INPUTS = 8, TARGET_LEVELS = 3, TARGET_POINTS = 6561, TARGET_TERMS = 9 };

typedef struct {
    double weight;
    char digits[TARGET_INPUTS + 1];
} Box;

typedef struct {
    uint32_t count;
    Box terms[TARGET_TERMS];
} Target;

static const Target TABLE_2 = {5,
                               {{-783.80916, "76575527"},
                                {699.81335, "77777777"},
                                {-347.47649, "47677356"},
                                {-30.23763, "77377777"},
                                {-18.92694, "67657367"}}};

/* A point is a number below TARGET_POINTS, whose digits in base 3 are the inputs' levels. */
static inline double target_value(const Target *target, uint32_t point) {
    double sum = 0;
    for (const Box *term = target->terms; term < target->terms + target->count; term++) {
        bool covers = true;
        for (uint32_t i = 0, rest = point; i < TARGET_INPUTS; i++, rest /= TARGET_LEVELS) {
            covers &= ((term->digits[i] - '0') & 4 >> rest % TARGET_LEVELS) != 0;
        }
        sum += covers ? term->weight : 0;
    }
    return sum;
}

/* The point as inputs "x0" to "x7" with the levels "a", "b" and "c". `draft` backs the result. */
static inline Fields target_inputs(uint32_t point, Draft *draft) {
    draft_reset(draft);
    for (uint32_t i = 0; i < TARGET_INPUTS; i++, point /= TARGET_LEVELS) {
        char name[2] = {'x', (char)('0' + i)};
        draft_add(draft, (Slice){name, 2}, value_text((Slice){&"abc"[point % TARGET_LEVELS], 1}));
    }
    return draft_fields(draft, SHAPE_OBJECT);
}

/* The constant and `features` more, with weights within 1,000. Each permits four levels in five,
 * about as many as those of Table 2 do. */
static inline Target target_draw(Random *random, uint32_t features) {
    Target target = {.count = features + 1};
    for (uint32_t t = 0; t < target.count; t++) {
        target.terms[t].weight = 1000 * random_signed(random);
        for (uint32_t i = 0; i < TARGET_INPUTS; i++) {
            int digit = 0;
            while (digit == 0) {
                for (int bit = 1; bit <= 4; bit *= 2) {
                    digit |= t == 0 || random_below(random, 5) ? bit : 0;
                }
            }
            target.terms[t].digits[i] = (char)('0' + digit);
        }
    }
    return target;
}

#endif
