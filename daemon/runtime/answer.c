#include "runtime/answer.h"

#include <stdio.h>

#include "base/json.h"

static void put_null_prediction(const Model *model, Buffer *out) {
    json_put_null(out, "prediction");
    if (model->setup.task != TASK_REGRESSION) {
        json_put_null(out, "probabilities");
    }
}

void answer_prediction(const Model *model, const Prediction *prediction, Buffer *out) {
    const Outputs *outputs = &model->outputs;
    if (model->setup.task == TASK_CONTROL) {
        json_key(out, "action");
        value_write_json(prediction->count ? outputs_label(outputs, prediction->best) : (Value){0},
                         out);
    }
    if (prediction->count == 0) {
        put_null_prediction(model, out);
        return;
    }
    json_key(out, "prediction");
    if (model->setup.task != TASK_REGRESSION) {
        value_write_json(outputs_label(outputs, prediction->best), out);
        json_key(out, "probabilities");
    }
    /* A class that the example itself brought was no part of the prediction. */
    Outputs known = *outputs;
    known.count = prediction->count;
    outputs_write_json(&known, prediction->values, 1, out);
}

void answer_forecast(const Model *model, const Forecast *forecast, Buffer *out) {
    json_key(out, "prediction");
    fields_write_json(&forecast->said[BY_MODEL], out);
    if (model->setup.task != TASK_REGRESSION) {
        json_key(out, "probabilities");
        fields_write_json(&forecast->probabilities, out);
    }
}

void answer_outcome(const Model *model, const Outcome *outcome, Buffer *out) {
    if (outcome->ended) {
        json_put_null(out, "action");
        json_put_number(out, "return", outcome->total);
        return;
    }
    json_key(out, "action");
    value_write_json(outputs_label(&model->outputs, outcome->decision.action), out);
    json_key(out, "probabilities");
    outputs_write_json(&model->outputs, outcome->decision.probabilities, 1, out);
    json_put_number(out, "value", outcome->decision.value);
}

static bool is_ignored(const Model *model, const Slot *slot) {
    if (slot->input == NONE) {
        return true;
    }
    const Input *input = &model->schema.inputs[slot->input];
    return input->count == 0 && input->type != INPUT_IGNORE;
}

void answer_ignored(const Model *model, Buffer *out) {
    bool any = false;
    for (uint32_t i = 0; !model->binder.familiar && i < model->binder.count; i++) {
        const Slot *slot = &model->binder.slots[i];
        if (is_ignored(model, slot)) {
            if (!any) {
                json_put_open(out, "ignored", '[');
            }
            any = true;
            json_string(out, slot->name);
        }
    }
    if (any) {
        json_close(out, ']');
    }
}

void answer_warnings(const Model *model, Buffer *out) {
    if (!model->binder.quoted) {
        return;
    }
    json_put_open(out, "warnings", '[');
    for (const Slot *slot = model->binder.slots; slot < model->binder.slots + model->binder.count;
         slot++) {
        if (slot->quoted) {
            char text[3 * LIMIT_NAME_BYTES];
            snprintf(text, sizeof text,
                     "input \"%.*s\" is a quoted number, read as a quantity; if it is an id or a "
                     "code, declare it in inputs as {\"name\": \"%.*s\", \"type\": \"category\"}",
                     (int)slot->name.size, slot->name.data, (int)slot->name.size, slot->name.data);
            json_string(out, slice_of(text));
        }
    }
    json_close(out, ']');
}

/* A part has the target's shape; for a class it is one number. */
static void write_part(const Model *model, const double *values, size_t stride, Buffer *out) {
    if (model->setup.task == TASK_REGRESSION) {
        outputs_write_json(&model->outputs, values, stride, out);
    } else {
        json_number(out, *values);
    }
}

static bool any_nonzero(const double *values, size_t count, size_t stride) {
    for (size_t i = 0; i < count; i++) {
        if (values[i * stride] != 0) {
            return true;
        }
    }
    return false;
}

/* `table` has a row for each output: every input, the algorithm's own, then the base. */
static void write_contributions(const Model *model, const double *table, uint32_t rows,
                                Buffer *out) {
    uint32_t inputs = schema_input_count(&model->schema);
    const Cell *cell = model->binder.row.cells, *end = cell + model->binder.row.count;
    json_put_open(out, "inputs", '{');
    for (uint32_t input = 0; input <= inputs; input++) {
        bool present = cell < end && cell->input == input;
        cell += present;
        if (present || any_nonzero(table + input, rows, inputs + 2)) {
            const char *own = model->algorithm->own_input;
            json_key_slice(out, input < inputs ? schema_input_name(&model->schema, input)
                                               : slice_of(own ? own : "(other)"));
            write_part(model, table + input, inputs + 2, out);
        }
    }
    json_close(out, '}');
}

void answer_explanation(Model *model, const Prediction *prediction, Buffer *out) {
    if (prediction->count == 0) {
        json_put_null(out, "explanation");
        return;
    }
    bool numbers = model->setup.task == TASK_REGRESSION;
    uint32_t rows = numbers ? prediction->count : 1;
    size_t stride = schema_input_count(&model->schema) + 2;
    Heap scratch = {.budget = model->setup.heap->budget};
    double *table = heap_alloc(&scratch, rows * stride, sizeof *table);
    if (!table) {
        out->failed = true;
        return;
    }
    for (uint32_t i = 0; i < rows; i++) {
        double *row = table + i * stride;
        row[stride - 1] = model->algorithm->explain(model->state, &model->binder.row,
                                                    numbers ? i : prediction->best, row);
    }
    json_put_open(out, "explanation", '{');
    json_key(out, "base");
    write_part(model, table + stride - 1, stride, out);
    write_contributions(model, table, rows, out);
    if (model->algorithm->explain_further) {
        model->algorithm->explain_further(model->state, &model->binder.row, out);
    }
    json_close(out, '}');
    heap_finish(&scratch);
}
