/* A target is one or more numbers. A score is the absolute error, and a loss the squared one. */
#include "base/maths.h"
#include "engine/tasks/rules.h"

/* Errors are capped so that every figure stays finite, whatever the targets. */
static double bounded(double value) {
    return maths_clamp(value, -1e140, 1e140);
}

static bool read_target(const Outputs *outputs, const Fields *y, double *room, Lesson *lesson) {
    lesson->values = room;
    if (outputs->count) {
        outputs_numbers(outputs, y, room);
    }
    return outputs->count;
}

static void guess(const Baselines *baselines, const Outputs *outputs, const Prediction *prediction,
                  const Lesson *truth, Guess guesses[PREDICTOR_COUNT]) {
    (void)truth;
    double *means = baselines->scratch + BY_PRIOR * outputs->count,
           *lasts = baselines->scratch + BY_LAST_LABEL * outputs->count;
    for (uint32_t o = 0; o < outputs->count; o++) {
        means[o] = baselines->outputs[o].prior;
        lasts[o] = baselines->outputs[o].last;
    }
    guesses[BY_MODEL].values = prediction->values;
    guesses[BY_MODEL].interval = prediction->interval;
    guesses[BY_PRIOR].values = means;
    guesses[BY_LAST_LABEL].values = lasts;
}

static void forecast(const Baselines *baselines, const Outputs *outputs,
                     const Prediction *prediction, Draft *draft, Buffer *out) {
    Guess guesses[PREDICTOR_COUNT];
    guess(baselines, outputs, prediction, NULL, guesses);
    for (size_t by = 0; by < PREDICTOR_COUNT; by++) {
        forecast_add_outputs(outputs, guesses[by].values, draft, out);
    }
    if (prediction->interval) {
        forecast_add_draft(draft, SHAPE_NONE, out); /* no probabilities, */
        forecast_add_draft(draft, SHAPE_NONE, out); /* and no odds */
        forecast_add_numbers(prediction->interval, 2 * (size_t)outputs->count, out);
    }
}

static bool recall(const Baselines *baselines, const Outputs *outputs, const Forecast *kept,
                   const Fields *y, Guess guesses[PREDICTOR_COUNT]) {
    (void)y;
    for (size_t by = 0; by < PREDICTOR_COUNT; by++) {
        Error unused;
        if (outputs_check_numbers(outputs, &kept->said[by], NULL, &unused) != STATUS_OK) {
            return false;
        }
        double *values = baselines->scratch + by * outputs->count;
        outputs_numbers(outputs, &kept->said[by], values);
        guesses[by] = (Guess){.values = values};
    }
    if (kept->interval.count == 2 * outputs->count) {
        double *interval = baselines->scratch + PREDICTOR_COUNT * outputs->count;
        forecast_numbers(&kept->interval, interval);
        guesses[BY_MODEL].interval = interval;
    }
    return true;
}

static void teach_baselines(Baselines *baselines, const Outputs *outputs, const Lesson *truth) {
    for (uint32_t o = 0; o < outputs->count; o++) {
        OutputStats *stats = &baselines->outputs[o];
        stats->last = truth->values[o];
        stats->prior += (bounded(stats->last) - stats->prior) / (double)baselines->learned;
    }
}

static Mark mark(const Outputs *outputs, const Lesson *truth, const Guess *said) {
    Mark sum = {0};
    for (uint32_t o = 0; o < outputs->count; o++) {
        double gap = bounded(said->values[o] - truth->values[o]);
        sum.score += fabs(gap);
        sum.loss += gap * gap;
    }
    return (Mark){sum.score / outputs->count, sum.loss / outputs->count};
}

static double largest_difference(double usual_loss) {
    return 8 * usual_loss;
}

/* A record is the target. */
static uint32_t record_size(const Outputs *outputs) {
    return outputs->count;
}

static void write_record(const Outputs *outputs, const Lesson *truth, const Guess *said,
                         double *record) {
    (void)said;
    for (uint32_t o = 0; o < outputs->count; o++) {
        record[o] = bounded(truth->values[o]);
    }
}

static void count_record(const Outputs *outputs, const double *record, double count,
                         OutputStats *stats) {
    for (uint32_t o = 0; o < outputs->count; o++) {
        double gap = record[o] - stats[o].mean;
        stats[o].mean += gap / count;
        stats[o].squares += gap * (record[o] - stats[o].mean);
    }
}

static TargetTotals totals(const Outputs *outputs, const Lesson *truth, const Guess *said) {
    const double *interval = said->interval;
    TargetTotals sum = {.bounded = interval ? outputs->count : 0};
    for (uint32_t o = 0; o < outputs->count; o++) {
        double target = truth->values[o];
        sum.predicted += bounded(said->values[o]);
        sum.actual += bounded(target);
        sum.covered += interval && target >= interval[o] && target <= interval[outputs->count + o];
    }
    return sum;
}

static size_t figures(const Outputs *outputs, const Span *span, Predictor by, Figure *out) {
    Mark sum = span->tally.sums[by];
    out[0] = (Figure){"mae", sum.score / span->tally.count};
    out[1] = (Figure){"rmse", sqrt(sum.loss / span->tally.count)};
    if (!span->outputs) {
        return 2;
    }
    double squares = 0;
    for (uint32_t o = 0; o < outputs->count; o++) {
        squares += span->outputs[o].squares;
    }
    out[2] = (Figure){"r2", 1 - sum.loss * outputs->count / squares};
    if (by != BY_MODEL || !span->has_totals) {
        return 3;
    }
    out[3] = (Figure){"total_ratio", span->totals.predicted / span->totals.actual};
    out[4] = (Figure){"coverage", span->totals.covered / span->totals.bounded};
    return 5;
}

static const TargetRules TARGET = {
    .check = outputs_check_numbers,
    .adopt = outputs_adopt_numbers,
    .read = read_target,
    .guess = guess,
    .forecast = forecast,
    .recall = recall,
    .teach_baselines = teach_baselines,
    .mark = mark,
    .largest_difference = largest_difference,
    .record = write_record,
    .count = count_record,
    .totals = totals,
};

const TaskRules regression_rules = {
    .outputs_name = "outputs",
    .target = &TARGET,
    .record_size = record_size,
    .figures = figures,
};
