#include "api/insight.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"

typedef struct {
    double value;
    uint32_t index;
} Ranked;

static int greatest_first(const void *left, const void *right) {
    const Ranked *a = left, *b = right;
    if (a->value != b->value) {
        return a->value > b->value ? -1 : 1;
    }
    return a->index < b->index ? -1 : 1;
}

static double finite_or_zero(double value) {
    return isfinite(value) ? value : 0;
}

static void put_feature(const Model *model, uint32_t index, bool full, Buffer *out) {
    Feature feature;
    model->algorithm->feature(model->state, index, &feature);
    json_put_integer(out, "id", feature.id);
    json_put_text(out, "network", feature.network);
    json_put_integer(out, "slot", feature.slot);
    json_put_number(out, "utility", number_shorten(finite_or_zero(feature.utility)));
    json_put_integer(out, "age", feature.age);
    model->algorithm->describe(model->state, index, full, out);
}

Status present_features(Exchange *exchange, const Findings *findings, Error *error) {
    const Model *model = findings->learner->model;
    Buffer *out = exchange_out(exchange);
    uint32_t count = 0;
    Feature feature;
    while (model->algorithm->feature(model->state, count, &feature)) {
        count++;
    }
    Ranked *order = calloc(count + 1, sizeof *order);
    if (!order) {
        return error_no_memory(error);
    }
    for (uint32_t i = 0; i < count; i++) {
        model->algorithm->feature(model->state, i, &feature);
        order[i] = (Ranked){finite_or_zero(feature.utility), i};
    }
    qsort(order, count, sizeof *order, greatest_first);
    json_open(out, '{');
    json_put_integer(out, "step", model->step);
    json_put_open(out, "features", '[');
    for (uint32_t i = 0; i < count; i++) {
        json_open(out, '{');
        put_feature(model, order[i].index, false, out);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
    free(order);
    return STATUS_OK;
}

Status present_feature(Exchange *exchange, const Findings *findings, Error *error) {
    const Model *model = findings->learner->model;
    uint64_t id = exchange->call.args.id;
    Feature feature;
    for (uint32_t i = 0; model->algorithm->feature(model->state, i, &feature); i++) {
        if (feature.id == id) {
            json_open(exchange_out(exchange), '{');
            json_put_integer(exchange_out(exchange), "step", model->step);
            put_feature(model, i, true, exchange_out(exchange));
            json_close(exchange_out(exchange), '}');
            return STATUS_OK;
        }
    }
    return error_set(error, STATUS_NOT_FOUND, "unknown_feature",
                     "there is no feature %" PRIu64 " now; if it was replaced, "
                     ".../traces?feature=%" PRIu64 " shows its life",
                     id, id);
}

static void write_trace(const TraceRow *row, Buffer *out) {
    json_open(out, '{');
    json_put_integer(out, "step", row->step);
    json_put_number(out, "time", row->time);
    json_put_open(out, "features", '[');
    for (TraceCursor at = {.rest = row->features}; trace_text_next(&at);) {
        json_open(out, '{');
        json_put_integer(out, "id", at.feature.id);
        json_put_string(out, "network", at.feature.network);
        json_put_integer(out, "slot", at.feature.slot);
        json_put_number(out, "utility", at.feature.utility);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
}

Status present_traces(Exchange *exchange, const Findings *findings, Error *error) {
    (void)error;
    Buffer *out = exchange_out(exchange);
    json_open(out, '{');
    json_put_open(out, "samples", '[');
    for (Codec rows = codec_reader(findings->rows); codec_ok(&rows) && codec_left(&rows);) {
        TraceRow row = {0};
        trace_row_codec(&row, &rows);
        write_trace(&row, out);
    }
    json_close(out, ']');
    json_put_number(out, "next", findings->more ? (double)findings->next : NAN);
    json_close(out, '}');
    return STATUS_OK;
}

static void put_levels(const Input *input, Buffer *out) {
    uint64_t hashed = 0;
    json_put_open(out, "levels", '{');
    for (uint32_t level = 0; level < input->words.count; level++) {
        Slice word = dictionary_word(&input->words, level);
        if (level_is_bucket(word)) {
            hashed += input->levels[level].count;
        } else {
            json_key_slice(out, word);
            json_integer(out, input->levels[level].count);
        }
    }
    json_close(out, '}');
    json_put_integer(out, "hashed", hashed);
}

static void write_input(const Model *model, uint32_t index, double importance, Buffer *out) {
    static const Input OWN = {0};
    bool own = index == schema_input_count(&model->schema) && model->algorithm->own_input;
    const Input *input = own ? &OWN : &model->schema.inputs[index];
    json_open(out, '{');
    json_put_string(out, "name",
                    own ? slice_of(model->algorithm->own_input)
                        : schema_input_name(&model->schema, index));
    json_put_number(out, "importance", importance);
    json_put_text(out, "type", input_type_names[input->type]);
    json_put_integer(out, "count", input->count);
    json_put_integer(out, "numbers", input->numbers);
    json_put_integer(out, "times", input->times);
    json_put_number(out, "mean", input->numbers ? input->mean : NAN);
    json_put_number(out, "deviation", sqrt(input->squares / (double)input->numbers));
    put_levels(input, out);
    json_close(out, '}');
}

Status present_inputs(Exchange *exchange, const Findings *findings, Error *error) {
    const Model *model = findings->learner->model;
    Buffer *out = exchange_out(exchange);
    uint32_t count = schema_input_count(&model->schema);
    Heap scratch = {0};
    double *importance = heap_alloc(&scratch, count + 1, sizeof *importance), total = 0;
    Ranked *order = heap_alloc(&scratch, count + 1, sizeof *order);
    if (!importance || !order) {
        heap_finish(&scratch);
        return error_no_memory(error);
    }
    if (model->trained) {
        model->algorithm->importance(model->state, importance);
    }
    count += model->algorithm->own_input && importance[count] > 0;
    for (uint32_t i = 0; i < count; i++) {
        order[i] = (Ranked){finite_or_zero(importance[i]), i};
        total += order[i].value;
    }
    qsort(order, count, sizeof *order, greatest_first);
    json_open(out, '{');
    json_put_integer(out, "step", model->step);
    json_put_open(out, "inputs", '[');
    for (uint32_t i = 0; i < count; i++) {
        write_input(model, order[i].index, total > 0 ? order[i].value / total : 0, out);
    }
    json_close(out, ']');
    json_close(out, '}');
    heap_finish(&scratch);
    return STATUS_OK;
}
