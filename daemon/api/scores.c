#include "api/scores.h"

#include "api/estimates.h"
#include "base/json.h"
#include "engine/curves.h"
#include "runtime/history.h"

static const char *const PREDICTOR_NAMES[PREDICTOR_COUNT] = {"model", "prior", "last_label"};

static void put_figures(const Figure *figures, size_t count, Buffer *out) {
    for (size_t i = 0; i < count; i++) {
        json_put_number(out, figures[i].name, figures[i].value);
    }
}

static void put_span(const Model *model, const Span *span, Predictor by, Buffer *out) {
    const TaskRules *task = model->task;
    Figure figures[MOST_FIGURES];
    json_put_number(out, "count", span->tally.count);
    put_figures(figures, task->figures(&model->outputs, span, by, figures), out);
}

/* `curve` is scratch. */
static void put_classes(const Learner *learner, const Span *span, bool all, Curve *curve,
                        Buffer *out) {
    const Model *model = learner->model;
    const Probabilities *kept = &learner->probabilities;
    Figure figures[MOST_FIGURES];
    json_put_number(out, "brier", curves_brier(kept, all));
    json_put_integer(out, "ranked", kept->held + (all ? kept->retired : 0));
    json_put_open(out, model->task->outputs_name, '{');
    for (uint32_t label = 0; label < model->outputs.count; label++) {
        json_key_slice(out, dictionary_word(&model->outputs.names, label));
        json_open(out, '{');
        put_figures(figures, model->task->label_figures(&span->outputs[label], figures), out);
        out->failed |= !curves_draw(kept, label, all ? REACH_ALL : REACH_RECENT, curve);
        json_put_number(out, "auc", curve->auc);
        json_put_number(out, "average_precision", curve->average_precision);
        json_close(out, '}');
    }
    json_close(out, '}');
}

/* What a reply is written from: one span for a point of history, or all and then recent. */
typedef struct {
    const Learner *learner;
    Span spans[2];
    Curve *curve;
} Report;

static void put_point(const Report *report, Predictor by, Buffer *out) {
    put_span(report->learner->model, &report->spans[0], by, out);
}

static void put_all_and_recent(const Report *report, Predictor by, Buffer *out) {
    const Model *model = report->learner->model;
    for (size_t i = 0; i < 2; i++) {
        json_put_open(out, i ? "recent" : "all", '{');
        put_span(model, &report->spans[i], by, out);
        if (by == BY_MODEL && model->task->label_figures) {
            put_classes(report->learner, &report->spans[i], i == 0, report->curve, out);
        }
        json_close(out, '}');
    }
}

/* Puts the model's scores, and then those of its baselines, if its task has any. */
static void put_scores(const Report *report, void (*put)(const Report *, Predictor, Buffer *),
                       Buffer *out) {
    const Model *model = report->learner->model;
    put(report, BY_MODEL, out);
    json_put_open(out, "baselines", '{');
    for (Predictor by = BY_PRIOR; model->task->target && by < PREDICTOR_COUNT; by++) {
        json_put_open(out, PREDICTOR_NAMES[by], '{');
        put(report, by, out);
        json_close(out, '}');
    }
    json_close(out, '}');
}

static void put_late_labels(const Learner *learner, Buffer *out) {
    static const Clumps NO_CLUMPS;
    const Clumps *clumps = learner->model->clumps ? learner->model->clumps : &NO_CLUMPS;
    LabelCounts labels = learner->lateness.labels;
    labels.rejected += clumps->rejected;
    if (labels.held || labels.rejected || learner->earnings ||
        !isnan(learner_setting(learner, COMMON_LABEL_DELAY))) {
        json_put_integer(out, "held", labels.held);
        json_put_integer(out, "rejected", labels.rejected);
    }
    if (clumps->sorted || clumps_waiting(clumps)) {
        json_put_bool(out, "labels_sorted", clumps->sorted);
        json_put_integer(out, "set_aside", clumps_waiting(clumps));
    }
}

Status present_metrics(Exchange *exchange, const Findings *findings, Error *error) {
    const Learner *learner = findings->learner;
    const Metrics *metrics = &learner->metrics;
    Buffer *out = exchange_out(exchange);
    Heap scratch = {0};
    OutputStats *recent = heap_alloc(&scratch, learner->model->outputs.count, sizeof *recent);
    Curve *curve = heap_alloc(&scratch, 1, sizeof *curve);
    if (!recent || !curve) {
        heap_finish(&scratch);
        return error_no_memory(error);
    }
    Report report = {learner, {metrics_all(metrics), metrics_recent(metrics, recent)}, curve};
    json_open(out, '{');
    json_put_integer(out, "step", learner->model->step);
    if (learner->earnings) {
        estimates_put_earnings(learner, out);
    } else {
        put_scores(&report, put_all_and_recent, out);
    }
    json_put_integer(out, "pending", learner_waiting(learner));
    json_put_integer(out, "expired", learner->ledger.expired);
    json_put_integer(out, "evicted", learner->ledger.evicted);
    put_late_labels(learner, out);
    Leaning leaning = model_leaning(learner->model);
    if (leaning != LEANS_ON_NOTHING) {
        json_put_text(out, "leans_on", leaning == LEANS_ON_LAGS ? "lags" : "echo");
    }
    json_close(out, '}');
    heap_finish(&scratch);
    return STATUS_OK;
}

Status present_history(Exchange *exchange, const Findings *findings, Error *error) {
    (void)error;
    Buffer *out = exchange_out(exchange);
    json_open(out, '{');
    json_put_open(out, "points", '[');
    for (Codec rows = codec_reader(findings->rows); codec_ok(&rows) && codec_left(&rows);) {
        HistoryRow row = {0};
        history_row_whole_codec(&row, &rows);
        json_open(out, '{');
        json_put_integer(out, "step", row.step);
        /* The interval that is still open has no time, since it has not been sampled. */
        json_put_number(out, "time", row.ordinal ? row.time : NAN);
        Report report = {findings->learner, .spans[0].tally = history_tally(&row)};
        if (findings->learner->earnings) {
            estimates_put_point(&report.spans[0].tally, out);
        } else {
            put_scores(&report, put_point, out);
        }
        json_close(out, '}');
    }
    json_close(out, ']');
    json_put_number(out, "next", findings->more ? (double)findings->next : NAN);
    json_close(out, '}');
    return STATUS_OK;
}
