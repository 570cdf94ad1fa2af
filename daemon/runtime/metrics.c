#include "runtime/metrics.h"

#include "base/maths.h"

/* Errors and sums are capped so that every figure stays finite, whatever the targets. */
static const double LARGEST_VALUE = 1e140, LARGEST_SUM = 1e300, LEAST_PROBABILITY = 1e-15;

enum { MARK_DOUBLES = 2 * PREDICTOR_COUNT };

static bool is_regression(const Metrics *metrics) {
    return metrics->model->setup.task == TASK_REGRESSION;
}

static size_t stride_of(const Metrics *metrics) {
    return MARK_DOUBLES + (is_regression(metrics) ? metrics->model->outputs.count : 2);
}

/* The entry of the ring that is `age` places after the oldest. */
static const double *entry_at(const Metrics *metrics, uint32_t age) {
    return metrics->ring + (metrics->oldest + age) % metrics->held * stride_of(metrics);
}

static bool resize_ring(Metrics *metrics, uint32_t window) {
    Heap *heap = metrics->model->setup.heap;
    uint32_t kept = metrics->held < window ? metrics->held : window;
    size_t stride = stride_of(metrics);
    double *ring = heap_alloc(heap, kept * stride, sizeof *ring);
    if (!ring) {
        return false;
    }
    for (uint32_t i = 0; i < kept; i++) {
        memcpy(ring + i * stride, entry_at(metrics, metrics->held - kept + i),
               stride * sizeof *ring);
    }
    heap_free(heap, metrics->ring);
    metrics->ring = ring;
    metrics->held = kept;
    metrics->oldest = 0;
    metrics->window = window;
    return true;
}

bool metrics_grow(Metrics *metrics) {
    const Model *model = metrics->model;
    uint32_t window = (uint32_t)model->params.common[COMMON_METRICS_WINDOW];
    return HEAP_RESERVE(model->setup.heap, metrics->outputs, model->outputs.count) &&
           HEAP_RESERVE(model->setup.heap, metrics->scratch,
                        (PREDICTOR_COUNT + 1) * model->outputs.count) &&
           (window == metrics->window || resize_ring(metrics, window));
}

void metrics_baselines(const Metrics *metrics, uint32_t label, uint32_t classes,
                       Guess guesses[PREDICTOR_COUNT]) {
    if (!is_regression(metrics)) {
        /* Laplace's rule, so that a declared class is never impossible. */
        double share = label < classes ? (metrics->outputs[label].prior + 1) /
                                             (double)(metrics->learned + classes)
                                       : 0;
        guesses[BY_PRIOR] = (Guess){.label = metrics->commonest, .probability = share};
        guesses[BY_LAST_LABEL] = (Guess){.label = metrics->last_label, .probability = 1};
        return;
    }
    uint32_t count = metrics->model->outputs.count;
    double *means = metrics->scratch + BY_PRIOR * count,
           *lasts = metrics->scratch + BY_LAST_LABEL * count;
    for (uint32_t o = 0; o < count; o++) {
        means[o] = metrics->outputs[o].prior;
        lasts[o] = metrics->outputs[o].last;
    }
    guesses[BY_PRIOR].values = means;
    guesses[BY_LAST_LABEL].values = lasts;
}

static void tally_add(Tally *tally, const Mark marks[PREDICTOR_COUNT]) {
    tally->count++;
    for (size_t by = 0; by < PREDICTOR_COUNT; by++) {
        Mark *sum = &tally->sums[by];
        sum->score = maths_clamp(sum->score + marks[by].score, -LARGEST_SUM, LARGEST_SUM);
        sum->loss = maths_clamp(sum->loss + marks[by].loss, 0, LARGEST_SUM);
    }
}

/* Counts the marks, and returns the rest of their entry in the ring. */
static double *record(Metrics *metrics, const Mark marks[PREDICTOR_COUNT]) {
    size_t stride = stride_of(metrics), place = metrics->oldest;
    if (metrics->held < metrics->window) {
        if (!HEAP_RESERVE(metrics->model->setup.heap, metrics->ring,
                          (metrics->held + 1) * stride)) {
            return NULL;
        }
        place = metrics->held++;
    } else {
        metrics->oldest = place + 1 == metrics->held ? 0 : metrics->oldest + 1;
    }
    tally_add(&metrics->all, marks);
    tally_add(&metrics->interval, marks);
    double *entry = metrics->ring + place * stride;
    memcpy(entry, marks, PREDICTOR_COUNT * sizeof *marks);
    return entry + MARK_DOUBLES;
}

static double bounded(double value) {
    return maths_clamp(value, -LARGEST_VALUE, LARGEST_VALUE);
}

static Mark mark_numbers(const double *truth, const double *guess, uint32_t count) {
    Mark sum = {0};
    for (uint32_t o = 0; o < count; o++) {
        double gap = bounded(guess[o] - truth[o]);
        sum.score += fabs(gap);
        sum.loss += gap * gap;
    }
    return (Mark){sum.score / count, sum.loss / count};
}

static Mark mark_label(uint32_t truth, const Guess *guess) {
    double loss = guess->probability >= 1
                      ? 0
                      : -maths_log(maths_clamp(guess->probability, LEAST_PROBABILITY, 1));
    return (Mark){truth != NONE && guess->label == truth, loss};
}

/* Counts the rest of an entry into the statistics of `count` examples, of which it is the last. */
static void count_entry(const Metrics *metrics, const double *entry, double count,
                        OutputStats *stats) {
    uint32_t outputs = metrics->model->outputs.count;
    for (uint32_t o = 0; is_regression(metrics) && o < outputs; o++) {
        double gap = entry[o] - stats[o].mean;
        stats[o].mean += gap / count;
        stats[o].squares += gap * (entry[o] - stats[o].mean);
    }
    if (is_regression(metrics)) {
        return;
    }
    double truth = entry[0], guess = entry[1];
    if (truth >= 0 && truth < outputs) {
        stats[(size_t)truth].actual++;
        stats[(size_t)truth].correct += guess == truth;
    }
    if (guess >= 0 && guess < outputs) {
        stats[(size_t)guess].guessed++;
    }
}

Tally metrics_recent(const Metrics *metrics, OutputStats *outputs) {
    Tally tally = {0};
    for (uint32_t age = 0; age < metrics->held; age++) {
        const double *entry = entry_at(metrics, age);
        Mark marks[PREDICTOR_COUNT];
        memcpy(marks, entry, sizeof marks);
        tally_add(&tally, marks);
        count_entry(metrics, entry + MARK_DOUBLES, tally.count, outputs);
    }
    return tally;
}

bool metrics_score(Metrics *metrics, const Lesson *truth, const Guess guesses[PREDICTOR_COUNT],
                   double *loss) {
    Mark marks[PREDICTOR_COUNT];
    for (size_t by = 0; by < PREDICTOR_COUNT; by++) {
        marks[by] = is_regression(metrics) ? mark_numbers(truth->values, guesses[by].values,
                                                          metrics->model->outputs.count)
                                           : mark_label(truth->label, &guesses[by]);
    }
    *loss = marks[BY_MODEL].loss;
    double *entry = record(metrics, marks);
    if (!entry) {
        return false;
    }
    if (is_regression(metrics)) {
        for (uint32_t o = 0; o < metrics->model->outputs.count; o++) {
            entry[o] = bounded(truth->values[o]);
        }
    } else {
        entry[0] = truth->label;
        entry[1] = guesses[BY_MODEL].label;
    }
    count_entry(metrics, entry, metrics->all.count, metrics->outputs);
    return true;
}

bool metrics_score_episode(Metrics *metrics, double total) {
    return record(metrics, (Mark[PREDICTOR_COUNT]){{.score = total}});
}

void metrics_learn(Metrics *metrics, const Lesson *truth) {
    metrics->learned++;
    if (!is_regression(metrics)) {
        metrics->last_label = truth->label;
        if (++metrics->outputs[truth->label].prior > metrics->outputs[metrics->commonest].prior) {
            metrics->commonest = truth->label;
        }
        return;
    }
    for (uint32_t o = 0; o < metrics->model->outputs.count; o++) {
        OutputStats *stats = &metrics->outputs[o];
        stats->last = truth->values[o];
        stats->prior += (bounded(stats->last) - stats->prior) / (double)metrics->learned;
    }
}

static void tally_codec(Tally *tally, Codec *codec) {
    codec_double(codec, &tally->count);
    codec_require(codec, tally->count >= 0 && tally->count < NUMBER_EXACT_LIMIT);
    for (size_t by = 0; by < PREDICTOR_COUNT; by++) {
        codec_double(codec, &tally->sums[by].score);
        codec_double(codec, &tally->sums[by].loss);
    }
}

void metrics_codec(Metrics *metrics, Codec *codec) {
    uint32_t outputs = metrics->model->outputs.count;
    tally_codec(&metrics->all, codec);
    tally_codec(&metrics->interval, codec);
    codec_doubles(codec, (double *)metrics->outputs,
                  outputs * (sizeof(OutputStats) / sizeof(double)));
    codec_u64(codec, &metrics->learned);
    codec_u32(codec, &metrics->commonest, outputs ? outputs - 1 : 0);
    codec_u32(codec, &metrics->last_label, outputs ? outputs - 1 : 0);
    codec_count(codec, &metrics->held, outputs ? metrics->window : 0);
    codec_u32(codec, &metrics->oldest, metrics->held == metrics->window ? metrics->held - 1 : 0);
    size_t doubles = metrics->held * stride_of(metrics);
    if (codec_require(codec,
                      (!codec_reading(codec) || doubles <= codec_left(codec)) &&
                          HEAP_RESERVE(metrics->model->setup.heap, metrics->ring, doubles))) {
        codec_doubles(codec, metrics->ring, doubles);
    }
}
