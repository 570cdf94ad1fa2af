/* A target is one label. A score is a hit, and a loss the cross-entropy. */
#include "base/maths.h"
#include "engine/tasks/rules.h"

static const double LEAST_PROBABILITY = 1e-15;

static bool read_target(const Outputs *outputs, const Fields *y, double *room, Lesson *lesson) {
    lesson->values = room;
    lesson->label = outputs_find(outputs, fields_first(y));
    return lesson->label != NONE;
}

/* Laplace's rule, so that a declared class is never impossible. */
static double prior_of(const Baselines *baselines, uint32_t label, uint32_t classes) {
    return (baselines->outputs[label].prior + 1) / (double)(baselines->learned + classes);
}

static void guess(const Baselines *baselines, const Outputs *outputs, const Prediction *prediction,
                  const Lesson *truth, Guess guesses[PREDICTOR_COUNT]) {
    (void)outputs;
    /* A class that the example itself brought was no part of the prediction. */
    bool known = truth->label < prediction->count;
    guesses[BY_MODEL] = (Guess){.label = prediction->best,
                                .probability = known ? prediction->values[truth->label] : 0};
    guesses[BY_PRIOR] =
        (Guess){.label = baselines->commonest,
                .probability = known ? prior_of(baselines, truth->label, prediction->count) : 0};
    guesses[BY_LAST_LABEL] = (Guess){.label = baselines->last_label, .probability = 1};
}

static void forecast(const Baselines *baselines, const Outputs *outputs,
                     const Prediction *prediction, Draft *draft, Buffer *out) {
    Guess guesses[PREDICTOR_COUNT];
    guess(baselines, outputs, prediction, &(Lesson){.label = NONE}, guesses);
    for (size_t by = 0; by < PREDICTOR_COUNT; by++) {
        draft_value(draft, outputs_label(outputs, guesses[by].label));
        forecast_add_draft(draft, SHAPE_SCALAR, out);
    }
    forecast_add_outputs(outputs, prediction->values, draft, out);
    for (uint32_t label = 0; label < outputs->count; label++) {
        draft_value(draft, value_number(prior_of(baselines, label, outputs->count)));
    }
    forecast_add_draft(draft, SHAPE_ARRAY, out);
}

static bool recall(const Baselines *baselines, const Outputs *outputs, const Forecast *kept,
                   const Fields *y, Guess guesses[PREDICTOR_COUNT]) {
    (void)baselines;
    for (size_t by = 0; by < PREDICTOR_COUNT; by++) {
        guesses[by] = (Guess){.label = outputs_find(outputs, fields_first(&kept->said[by])),
                              .probability = by == BY_LAST_LABEL};
    }
    char room[NUMBER_TEXT_SIZE];
    Slice label = value_spelling(fields_first(y), room);
    FieldCursor prior = fields_start(&kept->prior_odds);
    for (FieldCursor at = fields_start(&kept->probabilities);
         fields_next(&at) && fields_next(&prior);) {
        if (slice_equal(at.name, label)) {
            guesses[BY_MODEL].probability = at.value.number;
            guesses[BY_PRIOR].probability = prior.value.number;
        }
    }
    return true;
}

static void teach_baselines(Baselines *baselines, const Outputs *outputs, const Lesson *truth) {
    (void)outputs;
    baselines->last_label = truth->label;
    if (++baselines->outputs[truth->label].prior > baselines->outputs[baselines->commonest].prior) {
        baselines->commonest = truth->label;
    }
}

static Mark mark(const Outputs *outputs, const Lesson *truth, const Guess *said) {
    (void)outputs;
    double loss = said->probability >= 1
                      ? 0
                      : -maths_log(maths_clamp(said->probability, LEAST_PROBABILITY, 1));
    return (Mark){truth->label != NONE && said->label == truth->label, loss};
}

/* Odds of about 150 to 1. It does not shrink with the usual loss, or a run without a rare class
 * would pass for proof that it never comes. */
static double largest_difference(double usual_loss) {
    (void)usual_loss;
    return 5;
}

enum { TRUE_LABEL, GUESSED_LABEL, RECORD_SIZE };

static uint32_t record_size(const Outputs *outputs) {
    (void)outputs;
    return RECORD_SIZE;
}

static void write_record(const Outputs *outputs, const Lesson *truth, const Guess *said,
                         double *record) {
    (void)outputs;
    record[TRUE_LABEL] = truth->label;
    record[GUESSED_LABEL] = said->label;
}

static void count_record(const Outputs *outputs, const double *record, double count,
                         OutputStats *stats) {
    (void)count;
    double truth = record[TRUE_LABEL], guessed = record[GUESSED_LABEL];
    if (truth >= 0 && truth < outputs->count) {
        stats[(size_t)truth].actual++;
        stats[(size_t)truth].correct += guessed == truth;
    }
    if (guessed >= 0 && guessed < outputs->count) {
        stats[(size_t)guessed].guessed++;
    }
}

static size_t figures(const Outputs *outputs, const Span *span, Predictor by, Figure *out) {
    (void)outputs;
    Mark sum = span->tally.sums[by];
    out[0] = (Figure){"accuracy", sum.score / span->tally.count};
    /* Repeating a label gives no probabilities to score. */
    out[1] = (Figure){"log_loss", by == BY_LAST_LABEL ? NAN : sum.loss / span->tally.count};
    return 2;
}

static size_t label_figures(const OutputStats *stats, Figure *out) {
    out[0] = (Figure){"count", stats->actual};
    out[1] = (Figure){"precision", stats->correct / stats->guessed};
    out[2] = (Figure){"recall", stats->correct / stats->actual};
    return 3;
}

static const TargetRules TARGET = {
    .check = outputs_check_label,
    .adopt = outputs_adopt_label,
    .read = read_target,
    .guess = guess,
    .forecast = forecast,
    .recall = recall,
    .teach_baselines = teach_baselines,
    .mark = mark,
    .largest_difference = largest_difference,
    .record = write_record,
    .count = count_record,
};

const TaskRules classification_rules = {
    .outputs_name = "classes",
    .label_noun = "a class",
    .target = &TARGET,
    .record_size = record_size,
    .figures = figures,
    .label_figures = label_figures,
};
