#include "algorithms/rules/least_squares.h"

enum { EXTREMES_MOST = 80 };

/* A target this many ranges beyond the range of nearly all the others is left out as a fault. */
static const double FENCE = 4;
/* No sample weighs more than this many times the heaviest few. */
static const double WEIGHT_FENCE = 20;
/* The least noise assumed, as a share of the targets' deviation and of their size. Without them,
 * an exact fit would go on to explain its own rounding errors. */
static const double NOISE_FLOOR = 1e-7, SIZE_FLOOR = 1e-14;

/* Ridges, in samples' worth of stiffness. They shrink with the share of the loss that is left, so
 * a target that rules can match is matched exactly, and by one rule where two could share. */
static const double NUMBER_RIDGE = 60;
static const double CLASS_RIDGE = 3, CLASS_RIDGE_LEAST = 0.05;
static const double BINARY_RIDGE_MOST = 1, CLASS_RIDGE_MOST = 0.3;

/* A sure prediction has almost no curvature. Without a floor, a wrong one would ask for an endless
 * step, and a right one would not object to being overturned. */
static const double MISTAKE_CURVATURE = 0.2, SURE_CURVATURE = 0.007;
/* Of the samples that ask less than this of a class, a few stand for the rest. */
static const double FAINT = 0.1;

/* The value of that rank from the top, counting from 1, among sign * values[i * stride]. */
static double ranked(const double *values, size_t stride, uint32_t count, uint32_t rank,
                     double sign) {
    double top[EXTREMES_MOST];
    rank = rank < EXTREMES_MOST ? rank : EXTREMES_MOST;
    for (uint32_t i = 0; i < EXTREMES_MOST; i++) {
        top[i] = -INFINITY;
    }
    for (uint32_t i = 0; i < count; i++) {
        double value = sign * values[i * stride];
        if (value > top[rank - 1]) {
            uint32_t at = rank - 1;
            for (; at > 0 && top[at - 1] < value; at--) {
                top[at] = top[at - 1];
            }
            top[at] = value;
        }
    }
    return sign * top[rank - 1];
}

/* Scales the weights so that they sum to the number of equal samples that would tell as much. */
static void weigh_samples(LeastSquares *problem, RuleSet *set) {
    uint32_t count = set->window.count;
    double *weights = problem->weights, sum = 0, squares = 0;
    for (uint32_t i = 0; i < count; i++) {
        weights[i] = set->window.samples[i].weight;
    }
    double heavy = ranked(weights, 1, count, count < 4 ? 1 : 2 + count / 64, 1);
    for (uint32_t i = 0; i < count; i++) {
        weights[i] = maths_clamp(weights[i] / heavy, 1e-15, WEIGHT_FENCE);
        sum += weights[i];
        squares += weights[i] * weights[i];
    }
    for (uint32_t i = 0; i < count; i++) {
        weights[i] *= sum / squares;
    }
    set->usual_weight = maths_clamp(heavy * squares / sum, 1 / WINDOW_LARGEST, WINDOW_LARGEST);
}

static double fitted(const LeastSquares *problem, const RuleSet *set, uint32_t sample,
                     uint32_t output) {
    double sum = 0;
    for (BitCursor at = least_squares_fired(problem, sample); bits_next(&at);) {
        sum += set->members[at.bit].weights[output];
    }
    return sum;
}

/* Lists the samples inside the fence, with their raw targets as pulls. Returns their weight. */
static double admit_targets(LeastSquares *problem, const RuleSet *set, Part *part) {
    size_t stride = set->setup->outputs->count;
    const double *targets = set->window.targets + part->output;
    uint32_t count = set->window.count, rank = count < 4 ? 1 : 2 + count / 1024;
    double low = ranked(targets, stride, count, rank, -1);
    double high = ranked(targets, stride, count, rank, 1);
    double slack = FENCE * (high - low), sum = 0, total = 0;
    for (uint32_t i = 0; i < count; i++) {
        double target = targets[i * stride];
        float weight = (float)problem->weights[i];
        if (target >= low - slack && target <= high + slack) {
            part->demands[part->count++] = (Demand){target, weight, 0, i};
            sum += weight * (target - low);
            total += weight;
        }
        problem->plain &= weight == 1 && part->count == i + 1;
    }
    part->centre = low + sum / total;
    return total;
}

static void state_number(LeastSquares *problem, RuleSet *set, Part *part) {
    double total = admit_targets(problem, set, part), variance = 0, noise = 0;
    Demand *end = part->demands + part->count;
    for (const Demand *demand = part->demands; demand < end; demand++) {
        double gap = demand->pull - part->centre;
        double error = demand->pull - fitted(problem, set, demand->sample, part->output);
        variance += demand->stiffness * gap * gap / total;
        noise += demand->stiffness * error * error / total;
    }
    /* Fitted rules make the residuals smaller than the noise. */
    noise *= total / maths_clamp(total - 2 * rule_set_count(set), total / 4, total);
    noise = noise < variance ? noise : variance;
    set->spreads[part->output] = maths_clamp(sqrt(noise), 0, WINDOW_LARGEST);
    double least = NOISE_FLOOR * sqrt(variance) + SIZE_FLOOR * fabs(part->centre) + 1e-150;
    part->unit = maths_clamp(sqrt(noise), least, INFINITY);
    double unexplained = variance > 0 ? noise / variance : 1;
    part->ridge = NUMBER_RIDGE * unexplained * unexplained;
    problem->unexplained += unexplained / problem->count;
    for (Demand *demand = part->demands; demand < end; demand++) {
        demand->pull = demand->stiffness * ((demand->pull - part->centre) / part->unit);
    }
}

static void score_classes(LeastSquares *problem, const RuleSet *set, uint32_t sample) {
    uint32_t classes = set->setup->outputs->count;
    double *restrict scores = problem->scores;
    memset(scores, 0, classes * sizeof *scores);
    for (BitCursor at = least_squares_fired(problem, sample); bits_next(&at);) {
        const double *weights = set->members[at.bit].weights;
        for (uint32_t o = 0; o < classes; o++) {
            scores[o] += weights[o];
        }
    }
    memcpy(problem->probabilities, scores, classes * sizeof *scores);
    scores_to_probabilities(problem->probabilities, classes);
}

typedef struct {
    double first, second;
} Leaders;

static Leaders find_leaders(const double *probabilities, uint32_t count) {
    Leaders leaders = {0};
    for (const double *at = probabilities; at < probabilities + count; at++) {
        double lesser = *at < leaders.first ? *at : leaders.first;
        leaders.first = *at < leaders.first ? leaders.first : *at;
        leaders.second = lesser < leaders.second ? leaders.second : lesser;
    }
    return leaders;
}

/* Adds what the sample just scored asks of each part. `owed` carries the faint demands that each
 * has skipped. */
static void demand_classes(LeastSquares *problem, const RuleSet *set, uint32_t sample,
                           double *owed) {
    Leaders leaders = find_leaders(problem->probabilities, set->setup->outputs->count);
    double least = SURE_CURVATURE * maths_clamp(4.0 / problem->count, 0, 1);
    for (uint32_t p = 0; p < problem->count; p++) {
        Part *part = &problem->parts[p];
        double own = problem->probabilities[part->output], weight = problem->weights[sample];
        double error = (part->output == set->window.samples[sample].label) - own;
        double size = fabs(error) + least;
        if (size < FAINT) {
            owed[p] += size;
            if (owed[p] < FAINT) {
                continue;
            }
            owed[p] -= FAINT;
            weight *= FAINT / size;
        }
        /* A class and its rival both move to close the same gap, so each goes only its share. */
        double rival = own == leaders.first ? leaders.second : leaders.first;
        double curvature = own * (1 - own + (problem->count > 1 ? rival : 0));
        curvature = least + maths_clamp(curvature, MISTAKE_CURVATURE * fabs(error), 1);
        float stiffness = (float)(weight * curvature);
        double score = maths_clamp(problem->scores[part->output], -1e3, 1e3);
        part->demands[part->count++] =
            (Demand){stiffness * score + weight * error, stiffness, 0, sample};
    }
}

/* How much of their probability the labels would lack if only their frequencies were known. */
static double prior_miss(LeastSquares *problem, const Window *window) {
    uint32_t classes = window->setup->outputs->count;
    double *counts = problem->scores, total = 0, squares = 0;
    memset(counts, 0, classes * sizeof *counts);
    for (uint32_t i = 0; i < window->count; i++) {
        counts[window->samples[i].label] += problem->weights[i];
        total += problem->weights[i];
    }
    for (uint32_t o = 0; o < classes; o++) {
        squares += counts[o] * counts[o];
    }
    return total - squares / total;
}

static void state_classes(LeastSquares *problem, RuleSet *set, Random *random) {
    double owed[LEAST_SQUARES_PARTS], miss = 0;
    for (uint32_t p = 0; p < LEAST_SQUARES_PARTS; p++) {
        owed[p] = FAINT * random_unit(random);
    }
    for (uint32_t i = 0; i < set->window.count; i++) {
        score_classes(problem, set, i);
        demand_classes(problem, set, i, owed);
        miss += problem->weights[i] * (1 - problem->probabilities[set->window.samples[i].label]);
    }
    double prior = prior_miss(problem, &set->window);
    problem->unexplained = prior > 0 && miss < prior ? miss / prior : 1;
    double ridge = maths_clamp(CLASS_RIDGE * problem->unexplained, CLASS_RIDGE_LEAST,
                               problem->count == 1 ? BINARY_RIDGE_MOST : CLASS_RIDGE_MOST);
    for (Part *part = problem->parts; part < problem->parts + problem->count; part++) {
        part->unit = 1;
        part->ridge = part->constant_ridge = ridge;
    }
    for (uint32_t o = 0; o < set->setup->outputs->count; o++) {
        set->spreads[o] = 1;
    }
}

/* Of two classes the first keeps a score of 0, so that a rule's weight is its log odds. */
static void choose_outputs(LeastSquares *problem, const RuleSet *set, Random *random) {
    uint32_t outputs = set->setup->outputs->count;
    uint32_t first = outputs > LEAST_SQUARES_PARTS ? random_below(random, outputs) : 0;
    problem->count = outputs > LEAST_SQUARES_PARTS ? LEAST_SQUARES_PARTS : outputs;
    if (set->setup->task == TASK_CLASSIFICATION && outputs == 2) {
        first = problem->count = 1;
    }
    for (uint32_t p = 0; p < problem->count; p++) {
        problem->parts[p] = (Part){.output = (first + p) % outputs};
    }
}

bool least_squares_state(LeastSquares *problem, RuleSet *set, Random *random) {
    Heap *heap = set->setup->heap;
    size_t room = window_room(&set->window);
    choose_outputs(problem, set, random);
    problem->words = (uint32_t)bits_words(set->most);
    if (!HEAP_RESERVE(heap, problem->fired, room * problem->words) ||
        !HEAP_RESERVE(heap, problem->weights, room) ||
        !HEAP_RESERVE(heap, problem->demands, room * problem->count) ||
        !HEAP_RESERVE(heap, problem->scores, set->setup->outputs->count) ||
        !HEAP_RESERVE(heap, problem->probabilities, set->setup->outputs->count)) {
        return false;
    }
    memset(problem->fired, 0, room * problem->words * sizeof(uint64_t));
    for (BitCursor at = rule_set_slots(set); bits_next(&at);) {
        least_squares_note_slot(problem, set, at.bit, true);
    }
    weigh_samples(problem, set);
    problem->plain = set->setup->task == TASK_REGRESSION;
    problem->unexplained = 0;
    for (uint32_t p = 0; p < problem->count; p++) {
        problem->parts[p].demands = problem->demands + p * room;
        if (set->setup->task == TASK_REGRESSION) {
            state_number(problem, set, &problem->parts[p]);
        }
    }
    if (set->setup->task == TASK_CLASSIFICATION) {
        state_classes(problem, set, random);
    }
    return true;
}

void least_squares_note_slot(LeastSquares *problem, const RuleSet *set, uint32_t slot, bool used) {
    const uint64_t *cover = set->members[slot].rule.cover;
    for (BitCursor at = bits_start(cover, bits_words(set->window.count)); bits_next(&at);) {
        bits_put(problem->fired + (size_t)at.bit * problem->words, slot, used);
    }
}
