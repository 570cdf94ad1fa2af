#include "api/thresholds.h"

#include <stdlib.h>

#include "base/json.h"
#include "base/text.h"
#include "engine/curves.h"

static const char *const SPANS[REACH_COUNT + 1] = {"recent", "extended", "all", NULL};

Status thresholds_read_span(Exchange *exchange, const char *value, Error *error) {
    exchange->span = text_find(SPANS, slice_of(value));
    return exchange->span >= 0
               ? STATUS_OK
               : error_invalid(error, "invalid_query", "span must be recent, extended or all");
}

/* NONE if there are no classes. Of equals it takes the last, as "1" or "yes" tends to be. */
static uint32_t rarest_class(const Learner *learner) {
    const OutputStats *stats = learner->metrics.baselines.outputs;
    uint32_t rarest = NONE;
    for (uint32_t label = 0; label < learner->model->outputs.count; label++) {
        rarest = rarest == NONE || stats[label].prior <= stats[rarest].prior ? label : rarest;
    }
    return rarest;
}

static Status find_class(const Exchange *exchange, const Learner *learner, uint32_t *label,
                         Error *error) {
    const Model *model = learner->model;
    if (!model_has_classes(model)) {
        return error_invalid(error, "wrong_task",
                             "a %s learner has no classes; its scores are in GET .../metrics",
                             task_names[model->setup.task]);
    }
    *label = exchange->has_output
                 ? dictionary_find(&model->outputs.names, slice_of(exchange->output))
                 : rarest_class(learner);
    if (exchange->has_output && *label == NONE) {
        return error_invalid(error, "unknown_class",
                             "\"%.*s\" is not among the classes; GET /v1/learners/%s lists them",
                             SLICE_ARGS(slice_of(exchange->output)), exchange->call.name);
    }
    return STATUS_OK;
}

static void put_bins(Curve *curve, Buffer *out) {
    curves_coarsen(curve);
    json_put_open(out, "bins", '[');
    for (const Band *band = curve->bands; band < curve->bands + curve->band_count; band++) {
        json_open(out, '{');
        json_put_number(out, "low", band->low);
        json_put_number(out, "high", band->high);
        json_put_number(out, "predicted", band->predicted / band->count);
        json_put_number(out, "observed", band->members / band->count);
        json_put_number(out, "count", band->count);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void put_thresholds(Curve *curve, Buffer *out) {
    double flagged = curve->count, caught = curve->members;
    json_put_number(out, "auc", curve->auc);
    json_put_number(out, "average_precision", curve->average_precision);
    json_put_open(out, "thresholds", '[');
    for (const Band *band = curve->bands; band < curve->bands + curve->band_count; band++) {
        json_open(out, '{');
        json_put_number(out, "threshold", band->low);
        json_put_number(out, "precision", caught / flagged);
        json_put_number(out, "recall", caught / curve->members);
        json_put_number(out, "flagged", flagged);
        json_close(out, '}');
        flagged -= band->count;
        caught -= band->members;
    }
    json_close(out, ']');
}

static Status present(Exchange *exchange, const Learner *learner, void (*put)(Curve *, Buffer *),
                      Error *error) {
    uint32_t label;
    TRY(find_class(exchange, learner, &label, error));
    const Probabilities *kept = &learner->probabilities;
    Reach reach = exchange->span >= 0 ? (Reach)exchange->span : curves_usual_reach(kept, label);
    Curve *curve = malloc(sizeof *curve);
    if (!curve || !curves_draw(kept, label, reach, curve)) {
        free(curve);
        return error_no_memory(error);
    }
    Buffer *out = exchange_out(exchange);
    json_open(out, '{');
    json_key(out, "class");
    value_write_json(label == NONE ? (Value){0} : outputs_label(&learner->model->outputs, label),
                     out);
    json_put_text(out, "span", SPANS[reach]);
    json_put_number(out, "count", curve->count);
    json_put_number(out, "positives", curve->members);
    put(curve, out);
    json_close(out, '}');
    free(curve);
    return STATUS_OK;
}

Status present_calibration(Exchange *exchange, const Findings *findings, Error *error) {
    return present(exchange, findings->learner, put_bins, error);
}

Status present_thresholds(Exchange *exchange, const Findings *findings, Error *error) {
    return present(exchange, findings->learner, put_thresholds, error);
}
