/* metrics and metrics/history. */
#include "base/json.h"
#include "runtime/learner.h"

static const char *const PREDICTOR_NAMES[PREDICTOR_COUNT] = {"model", "prior", "last_label"};

static void put_means(const Model *model, const Span *span, Predictor by, Buffer *out) {
    double count = span->tally.count;
    Mark sum = span->tally.sums[by];
    json_put_number(out, "count", count);
    if (model->setup.task == TASK_CONTROL) {
        json_put_number(out, "episodes", count);
        json_put_number(out, "mean_return", sum.score / count);
    } else if (model->setup.task == TASK_CLASSIFICATION) {
        json_put_number(out, "accuracy", sum.score / count);
        /* Repeating a label gives no probabilities to score. */
        json_put_number(out, "log_loss", by == BY_LAST_LABEL ? NAN : sum.loss / count);
    } else {
        json_put_number(out, "mae", sum.score / count);
        json_put_number(out, "rmse", sqrt(sum.loss / count));
    }
    if (model->setup.task == TASK_REGRESSION && span->outputs) {
        double squares = 0;
        for (uint32_t o = 0; o < model->outputs.count; o++) {
            squares += span->outputs[o].squares;
        }
        json_put_number(out, "r2", 1 - sum.loss * model->outputs.count / squares);
    }
}

static void put_classes(const Outputs *outputs, const OutputStats *stats, Buffer *out) {
    json_put_open(out, "classes", '{');
    for (uint32_t label = 0; label < outputs->count; label++) {
        json_key_slice(out, dictionary_word(&outputs->names, label));
        json_open(out, '{');
        json_put_number(out, "count", stats[label].actual);
        json_put_number(out, "precision", stats[label].correct / stats[label].guessed);
        json_put_number(out, "recall", stats[label].correct / stats[label].actual);
        json_close(out, '}');
    }
    json_close(out, '}');
}

static void put_spans(const Model *model, const Span spans[2], Predictor by, Buffer *out) {
    for (size_t i = 0; i < 2; i++) {
        json_put_open(out, i ? "recent" : "all", '{');
        put_means(model, &spans[i], by, out);
        if (by == BY_MODEL && model->setup.task == TASK_CLASSIFICATION) {
            put_classes(&model->outputs, spans[i].outputs, out);
        }
        json_close(out, '}');
    }
}

static Status metrics(Call *call, Learner *learner, Error *error) {
    const State *state = learner->state;
    const Model *model = state->model;
    Buffer *out = &call->reply;
    Heap scratch = {0};
    OutputStats *recent = heap_alloc(&scratch, model->outputs.count, sizeof *recent);
    if (!recent) {
        return error_no_memory(error);
    }
    const Span spans[2] = {{state->metrics.all, state->metrics.baselines.outputs},
                           {metrics_recent(&state->metrics, recent), recent}};
    json_open(out, '{');
    json_put_integer(out, "step", model->step);
    put_spans(model, spans, BY_MODEL, out);
    json_put_open(out, "baselines", '{');
    for (Predictor by = BY_PRIOR; model->task->target && by < PREDICTOR_COUNT; by++) {
        json_put_open(out, PREDICTOR_NAMES[by], '{');
        put_spans(model, spans, by, out);
        json_close(out, '}');
    }
    json_close(out, '}');
    json_put_integer(out, "pending",
                     state->episodes ? episodes_count(state->episodes) : state->ledger.pending);
    json_put_integer(out, "expired", state->ledger.expired);
    json_put_integer(out, "evicted", state->ledger.evicted);
    json_close(out, '}');
    heap_finish(&scratch);
    return STATUS_OK;
}

static void write_point(const Model *model, uint64_t step, double time, Tally tally, Buffer *out) {
    Span span = {.tally = tally};
    json_open(out, '{');
    json_put_integer(out, "step", step);
    json_put_number(out, "time", time);
    put_means(model, &span, BY_MODEL, out);
    json_put_open(out, "baselines", '{');
    for (Predictor by = BY_PRIOR; model->task->target && by < PREDICTOR_COUNT; by++) {
        json_put_open(out, PREDICTOR_NAMES[by], '{');
        put_means(model, &span, by, out);
        json_close(out, '}');
    }
    json_close(out, '}');
    json_close(out, '}');
}

static Status history(Call *call, Learner *learner, Error *error) {
    const State *state = learner->state;
    const Arguments *args = &call->args;
    Buffer *out = &call->reply;
    uint64_t written = 0, last = UINT64_MAX, step = state->model->step;
    double next = NAN;
    learner_settle(learner);
    json_open(out, '{');
    json_put_open(out, "points", '[');
    Cursor rows = learner_read(learner, READ_HISTORY,
                               ARGS(INTEGER(0), INTEGER(args->from), INTEGER(args->to)));
    while (isnan(next) && cursor_next(&rows)) {
        last = cursor_integer(&rows, 1);
        Tally tally = {.count = cursor_real(&rows, 3)};
        for (int by = 0; by < PREDICTOR_COUNT; by++) {
            tally.sums[by] = (Mark){cursor_real(&rows, 4 + 2 * by), cursor_real(&rows, 5 + 2 * by)};
        }
        if (written++ == args->limit) {
            next = (double)last;
        } else {
            write_point(state->model, last, cursor_real(&rows, 2), tally, out);
        }
    }
    /* The interval that is still open comes last. It has no time, since it has not been sampled. */
    if (isnan(next) && state->metrics.interval.count > 0 && step != last && step >= args->from &&
        step <= args->to) {
        if (written == args->limit) {
            next = (double)step;
        } else {
            write_point(state->model, step, NAN, state->metrics.interval, out);
        }
    }
    json_close(out, ']');
    json_put_number(out, "next", next);
    json_close(out, '}');
    return cursor_close(&rows, error);
}

const Operation op_metrics = {metrics, OP_STATE};
const Operation op_history = {history, OP_STATE};
