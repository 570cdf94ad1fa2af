#include "engine/metrics.h"

#include "base/maths.h"

/* Sums are capped so that every figure stays finite, whatever the targets. */
static const double LARGEST_SUM = 1e300;

enum { MARK_DOUBLES = 2 * PREDICTOR_COUNT };
enum { PREDICTED = MARK_DOUBLES, ACTUAL, BOUNDED, COVERED, TOTALS_END };

static bool keeps_totals(const Metrics *metrics) {
    const Model *model = metrics->model;
    return !model->algorithm->bare_metrics && model->task->target && model->task->target->totals;
}

/* One beyond the predictors' is the task's record. */
static size_t marks_in(const Metrics *metrics) {
    return metrics->model->task->chooses ? MARK_COUNT : PREDICTOR_COUNT;
}

static size_t record_start(const Metrics *metrics) {
    return keeps_totals(metrics) ? TOTALS_END : MARK_DOUBLES;
}

static size_t stride_of(const Metrics *metrics) {
    return record_start(metrics) + metrics->model->task->record_size(&metrics->model->outputs);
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
    /* The scratch has room for the truth too. */
    return HEAP_RESERVE(model->setup.heap, metrics->baselines.outputs, model->outputs.count) &&
           HEAP_RESERVE(model->setup.heap, metrics->baselines.scratch,
                        (SCRATCH_ROWS + 1) * model->outputs.count) &&
           (window == metrics->window || resize_ring(metrics, window));
}

static void tally_add(Tally *tally, const Mark *marks, size_t count) {
    tally->count++;
    for (size_t by = 0; by < count; by++) {
        Mark *sum = &tally->sums[by];
        sum->score = maths_clamp(sum->score + marks[by].score, -LARGEST_SUM, LARGEST_SUM);
        sum->loss = maths_clamp(sum->loss + marks[by].loss, 0, LARGEST_SUM);
    }
}

static void add_totals(TargetTotals *totals, const double *entry) {
    totals->predicted =
        maths_clamp(totals->predicted + entry[PREDICTED], -LARGEST_SUM, LARGEST_SUM);
    totals->actual = maths_clamp(totals->actual + entry[ACTUAL], -LARGEST_SUM, LARGEST_SUM);
    totals->bounded += entry[BOUNDED];
    totals->covered += entry[COVERED];
}

static void enter_totals(Metrics *metrics, TargetTotals totals, double *entry) {
    entry[PREDICTED] = totals.predicted;
    entry[ACTUAL] = totals.actual;
    entry[BOUNDED] = totals.bounded;
    entry[COVERED] = totals.covered;
    add_totals(&metrics->totals, entry);
}

/* Counts the marks, and returns their entry in the ring, for the caller to complete. */
static double *enter(Metrics *metrics, const Mark *marks, size_t count) {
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
    memcpy(metrics->latest, marks, sizeof metrics->latest);
    tally_add(&metrics->all, marks, count);
    tally_add(&metrics->interval, marks, count);
    double *entry = metrics->ring + place * stride;
    for (size_t by = 0; by < count; by++) {
        entry[2 * by] = marks[by].score;
        entry[2 * by + 1] = marks[by].loss;
    }
    return entry;
}

Span metrics_all(const Metrics *metrics) {
    return (Span){metrics->all, metrics->baselines.outputs, keeps_totals(metrics), metrics->totals};
}

void metrics_recall(const Metrics *metrics, uint32_t age, Mark marks[MARK_COUNT]) {
    const double *entry = entry_at(metrics, age);
    for (size_t by = 0; by < MARK_COUNT; by++) {
        marks[by] = by < marks_in(metrics) ? (Mark){entry[2 * by], entry[2 * by + 1]} : (Mark){0};
    }
}

Span metrics_recent(const Metrics *metrics, OutputStats *outputs) {
    const Model *model = metrics->model;
    Span span = {.outputs = outputs, .has_totals = keeps_totals(metrics)};
    for (uint32_t age = 0; age < metrics->held; age++) {
        const double *entry = entry_at(metrics, age);
        Mark marks[MARK_COUNT];
        metrics_recall(metrics, age, marks);
        tally_add(&span.tally, marks, MARK_COUNT);
        if (span.has_totals) {
            add_totals(&span.totals, entry);
        }
        if (model->task->target) {
            model->task->target->count(&model->outputs, entry + record_start(metrics),
                                       span.tally.count, outputs);
        }
    }
    return span;
}

/* False if there is nothing to score. */
static bool gather_guesses(const Metrics *metrics, const Example *example,
                           const Prediction *prediction, const Lesson *truth,
                           Guess guesses[PREDICTOR_COUNT]) {
    const Outputs *outputs = &metrics->model->outputs;
    const TargetRules *rules = metrics->model->task->target;
    if (example->forecast.size) {
        Forecast forecast = forecast_read(example->forecast);
        return forecast.said[BY_MODEL].shape != SHAPE_NONE && outputs->count &&
               rules->recall(&metrics->baselines, outputs, &forecast, &example->y, guesses);
    }
    if (prediction->count) {
        rules->guess(&metrics->baselines, outputs, prediction, truth, guesses);
    }
    return prediction->count;
}

bool metrics_score(Metrics *metrics, const Example *example, const Prediction *prediction,
                   double *loss) {
    const Outputs *outputs = &metrics->model->outputs;
    const TargetRules *rules = metrics->model->task->target;
    Baselines *baselines = &metrics->baselines;
    if (!metrics_grow(metrics)) {
        return false;
    }
    Lesson truth = {0};
    bool known = rules->read(outputs, &example->y,
                             baselines->scratch + SCRATCH_ROWS * outputs->count, &truth);
    Guess guesses[PREDICTOR_COUNT];
    *loss = NAN;
    if (gather_guesses(metrics, example, prediction, &truth, guesses)) {
        Mark marks[PREDICTOR_COUNT];
        for (size_t by = 0; by < PREDICTOR_COUNT; by++) {
            marks[by] = rules->mark(outputs, &truth, &guesses[by]);
        }
        double *entry = enter(metrics, marks, PREDICTOR_COUNT);
        if (!entry) {
            return false;
        }
        if (keeps_totals(metrics)) {
            enter_totals(metrics, rules->totals(outputs, &truth, &guesses[BY_MODEL]), entry);
        }
        double *record = entry + record_start(metrics);
        rules->record(outputs, &truth, &guesses[BY_MODEL], record);
        rules->count(outputs, record, metrics->all.count, baselines->outputs);
        *loss = marks[BY_MODEL].loss;
    }
    if (known && example->weight > 0) {
        baselines->learned++;
        rules->teach_baselines(baselines, outputs, &truth);
    }
    return true;
}

double metrics_loss(const Metrics *metrics, const Fields *y, const Prediction *prediction,
                    const Forecast *forecast) {
    const Outputs *outputs = &metrics->model->outputs;
    const TargetRules *rules = metrics->model->task->target;
    const Baselines *baselines = &metrics->baselines;
    Lesson truth = {0};
    Guess guesses[PREDICTOR_COUNT];
    rules->read(outputs, y, baselines->scratch + SCRATCH_ROWS * outputs->count, &truth);
    if (forecast ? !rules->recall(baselines, outputs, forecast, y, guesses) : !prediction->count) {
        return NAN;
    }
    if (!forecast) {
        rules->guess(baselines, outputs, prediction, &truth, guesses);
    }
    return rules->mark(outputs, &truth, &guesses[BY_MODEL]).loss;
}

/* Only one of the two models may keep totals, which have a place in every entry of the ring. */
bool metrics_hand_over(Metrics *metrics, const Model *model) {
    Metrics old = *metrics;
    metrics->model = model;
    if (keeps_totals(metrics) == keeps_totals(&old)) {
        return true;
    }
    size_t stride = stride_of(metrics), start = record_start(metrics);
    double *ring = heap_alloc(model->setup.heap, old.held * stride, sizeof *ring);
    if (!ring) {
        return false;
    }
    for (uint32_t age = 0; age < old.held; age++) {
        const double *entry = entry_at(&old, age);
        memcpy(ring + age * stride, entry, MARK_DOUBLES * sizeof *ring);
        memcpy(ring + age * stride + start, entry + record_start(&old),
               (stride - start) * sizeof *ring);
    }
    heap_free(model->setup.heap, old.ring);
    metrics->ring = ring;
    metrics->oldest = 0;
    metrics->totals = (TargetTotals){0};
    return true;
}

bool metrics_score_episode(Metrics *metrics, double total) {
    return enter(metrics, (Mark[PREDICTOR_COUNT]){{.score = total}}, PREDICTOR_COUNT);
}

bool metrics_score_decision(Metrics *metrics, const Mark marks[MARK_COUNT]) {
    return enter(metrics, marks, MARK_COUNT);
}

void metrics_forecast(const Metrics *metrics, const Prediction *prediction, Buffer *out) {
    const Model *model = metrics->model;
    buffer_add_varint(out, model->step);
    if (prediction->count) {
        Draft draft = {0};
        model->task->target->forecast(&metrics->baselines, &model->outputs, prediction, &draft,
                                      out);
        draft_finish(&draft);
    }
}

static void tally_codec(Tally *tally, size_t marks, Codec *codec) {
    codec_double(codec, &tally->count);
    codec_require(codec, tally->count >= 0 && tally->count < NUMBER_EXACT_LIMIT);
    for (size_t by = 0; by < marks; by++) {
        codec_double(codec, &tally->sums[by].score);
        codec_double(codec, &tally->sums[by].loss);
    }
}

static void totals_codec(TargetTotals *totals, Codec *codec) {
    codec_double(codec, &totals->predicted);
    codec_double(codec, &totals->actual);
    codec_double(codec, &totals->bounded);
    codec_double(codec, &totals->covered);
    codec_require(codec, totals->covered >= 0 && totals->covered <= totals->bounded &&
                             totals->bounded < LARGEST_SUM);
}

static void baselines_codec(Baselines *baselines, uint32_t outputs, Codec *codec) {
    for (OutputStats *stats = baselines->outputs; stats < baselines->outputs + outputs; stats++) {
        double *fields[] = {&stats->prior,   &stats->last, &stats->actual, &stats->guessed,
                            &stats->correct, &stats->mean, &stats->squares};
        for (size_t i = 0; i < COUNT_OF(fields); i++) {
            codec_double(codec, fields[i]);
        }
    }
    codec_u64(codec, &baselines->learned);
    codec_u32(codec, &baselines->commonest, outputs ? outputs - 1 : 0);
    codec_u32(codec, &baselines->last_label, outputs ? outputs - 1 : 0);
}

void metrics_codec(Metrics *metrics, Codec *codec) {
    uint32_t outputs = metrics->model->outputs.count;
    tally_codec(&metrics->all, marks_in(metrics), codec);
    tally_codec(&metrics->interval, marks_in(metrics), codec);
    baselines_codec(&metrics->baselines, outputs, codec);
    if (keeps_totals(metrics)) {
        totals_codec(&metrics->totals, codec);
    }
    codec_count(codec, &metrics->held,
                outputs || metrics->model->task->chooses ? metrics->window : 0);
    codec_u32(codec, &metrics->oldest, metrics->held == metrics->window ? metrics->held - 1 : 0);
    size_t doubles = metrics->held * stride_of(metrics);
    if (codec_require(codec,
                      (!codec_reading(codec) || doubles <= codec_left(codec)) &&
                          HEAP_RESERVE(metrics->model->setup.heap, metrics->ring, doubles))) {
        codec_doubles(codec, metrics->ring, doubles);
    }
}
