#include "algorithms/rules/tracker.h"

#include "base/maths.h"

typedef struct {
    double constant, rules; /* the shares of an error that they take up */
    double keep;            /* what an offset keeps of itself when its rule fires */
} Pace;

static const Pace PACES[RULE_SET_PACES] = {
    {0.003, 0.03, 0.9995}, {0.03, 0.2, 0.995}, {0.2, 0.6, 0.98}, {0.7, 0.3, 0.99}};

static const double DISCOUNT = 0.997;
/* A pace leads only if its loss is under this share of the fitted weights'. */
static const double ADVANTAGE = 0.99;
/* A probability moves at most a quarter as fast as its score. */
static const double CLASS_STEP = 4, LEAST_PROBABILITY = 1e-3;
/* In deviations of the residuals. */
static const double ERROR_LIMIT = 6, OFFSET_LIMIT = 8;

bool tracker_grow(Tracker *tracker, const Setup *setup) {
    return HEAP_RESERVE(setup->heap, tracker->errors, setup->outputs->count);
}

void tracker_codec(Tracker *tracker, Codec *codec) {
    codec_doubles(codec, tracker->losses, COUNT_OF(tracker->losses));
}

uint32_t tracker_leader(const Tracker *tracker) {
    uint32_t leader = TRACKER_FITTED;
    double least = ADVANTAGE * tracker->losses[TRACKER_FITTED];
    for (uint32_t pace = 0; pace < RULE_SET_PACES; pace++) {
        if (tracker->losses[pace] < least) {
            least = tracker->losses[pace];
            leader = pace;
        }
    }
    return leader;
}

void tracker_predict(const RuleSet *set, const uint64_t *fired, uint32_t pace, double *out) {
    uint32_t outputs = set->setup->outputs->count;
    memset(out, 0, outputs * sizeof *out);
    for (BitCursor at = bits_start(fired, RULE_SET_WORDS); bits_next(&at);) {
        for (uint32_t o = 0; o < outputs; o++) {
            out[o] += tracker_weight(&set->members[at.bit], pace, o);
        }
    }
    if (set->setup->task == TASK_CLASSIFICATION) {
        scores_to_probabilities(out, outputs);
    }
}

/* Each of the next two turns a prediction into the step that it calls for, and returns its loss. */

static double judge_classes(const RuleSet *set, const Lesson *lesson, double *values) {
    double loss = -maths_log(maths_clamp(values[lesson->label], LEAST_PROBABILITY, 1));
    for (uint32_t o = 0; o < set->setup->outputs->count; o++) {
        values[o] = CLASS_STEP * ((o == lesson->label) - values[o]);
    }
    return loss;
}

static double judge_numbers(const RuleSet *set, const Lesson *lesson, double *values) {
    double loss = 0;
    for (uint32_t o = 0; o < set->setup->outputs->count; o++) {
        double limit = ERROR_LIMIT * set->spreads[o];
        values[o] = maths_clamp(lesson->values[o] - values[o], -limit, limit);
        loss += limit > 0 ? values[o] / limit * (values[o] / limit) : 0;
    }
    return loss;
}

static double miss_of(const RuleSet *set, const Lesson *lesson, const double *predicted) {
    if (set->setup->task == TASK_CLASSIFICATION) {
        return 1 - predicted[lesson->label];
    }
    double miss = 0;
    for (uint32_t o = 0; o < set->setup->outputs->count; o++) {
        miss += fabs(lesson->values[o] - predicted[o]);
    }
    return miss;
}

/* Keeps a decaying value out of the denormal range, where arithmetic is slow. */
static double settle(double value) {
    return fabs(value) < 1e-200 ? 0 : maths_clamp(value, -WINDOW_LARGEST, WINDOW_LARGEST);
}

static void step(RuleSet *set, const uint64_t *fired, uint32_t pace, double share,
                 const double *errors) {
    Pace about = PACES[pace];
    double count = bits_count(fired, RULE_SET_WORDS), keep = 1 - share * (1 - about.keep);
    for (BitCursor at = bits_start(fired, RULE_SET_WORDS); bits_next(&at);) {
        double rate = share * (about.rules / count + (at.bit ? 0 : about.constant));
        double *offsets = set->members[at.bit].offsets + pace;
        for (size_t o = 0; o < set->setup->outputs->count; o++) {
            offsets[o * RULE_SET_PACES] =
                settle(keep * offsets[o * RULE_SET_PACES] + rate * errors[o]);
        }
    }
}

double tracker_learn(Tracker *tracker, RuleSet *set, const uint64_t *fired, const Lesson *lesson) {
    double share = maths_clamp(lesson->weight / set->usual_weight, 0, 1), miss = 0;
    double keep = 1 - share * (1 - DISCOUNT), *errors = tracker->errors;
    for (uint32_t pace = 0; pace <= TRACKER_FITTED; pace++) {
        tracker_predict(set, fired, pace, errors);
        miss = miss_of(set, lesson, errors);
        double loss = set->setup->task == TASK_CLASSIFICATION ? judge_classes(set, lesson, errors)
                                                              : judge_numbers(set, lesson, errors);
        tracker->losses[pace] = settle(keep * tracker->losses[pace] + share * loss);
        if (pace != TRACKER_FITTED) {
            step(set, fired, pace, share, errors);
        }
    }
    return miss;
}

void tracker_rein_in(RuleSet *set) {
    size_t count = (size_t)set->setup->outputs->count * RULE_SET_PACES;
    for (BitCursor at = rule_set_slots(set); bits_next(&at);) {
        double *offsets = set->members[at.bit].offsets;
        for (size_t i = 0; i < count; i++) {
            double limit = OFFSET_LIMIT * set->spreads[i / RULE_SET_PACES];
            offsets[i] = maths_clamp(offsets[i], -limit, limit);
        }
    }
}
