#include "api/insight.h"

#include <inttypes.h>
#include <stdlib.h>

#include "api/layers.h"
#include "api/order.h"
#include "base/json.h"

static void put_place(Slice network, uint64_t slot, double utility, Buffer *out) {
    uint32_t layer = layers_split(&network);
    json_put_string(out, "network", network);
    json_put_integer(out, "slot", slot);
    json_put_number(out, "utility", utility);
    json_put_integer(out, "layer", layer ? layer : 1);
}

static void put_feature(const Model *model, uint32_t index, bool full, Buffer *out) {
    Feature feature;
    model->algorithm->feature(model->state, index, &feature);
    json_put_integer(out, "id", feature.id);
    put_place(slice_of(feature.network), feature.slot,
              number_shorten(finite_or_zero(feature.utility)), out);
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
    order_greatest_first(order, count);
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
                     ".../traces?feature=%" PRIu64 " shows its life, and .../replacements its end",
                     id, id);
}

Status present_experts(Exchange *exchange, const Findings *findings, Error *error) {
    (void)error;
    const Model *model = findings->learner->model;
    const Algorithm *algorithm = model->algorithm;
    Buffer *out = exchange_out(exchange);
    json_open(out, '{');
    json_put_integer(out, "step", model->step);
    json_put_open(out, "experts", '[');
    ExpertShare expert;
    for (uint32_t i = 0; algorithm->expert && algorithm->expert(model->state, i, &expert); i++) {
        json_open(out, '{');
        json_put_integer(out, "id", expert.id);
        json_put_text(out, "name", expert.name);
        json_put_bool(out, "awake", expert.awake);
        json_put_number(out, "weight", number_shorten(finite_or_zero(expert.weight)));
        json_put_number(out, "share", number_shorten(finite_or_zero(expert.share)));
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
    return STATUS_OK;
}

static void write_traced(const TracedFeature *traced, Buffer *out) {
    json_open(out, '{');
    json_put_integer(out, "id", traced->id);
    if (traced->expert) {
        json_put_string(out, "name", traced->network);
        json_put_number(out, "share", traced->utility);
    } else {
        put_place(traced->network, traced->slot, traced->utility, out);
    }
    json_close(out, '}');
}

static void write_trace(const TraceRow *row, Buffer *out) {
    Buffer experts = {0};
    json_open(out, '{');
    json_put_integer(out, "step", row->step);
    json_put_number(out, "time", row->time);
    json_put_open(out, "features", '[');
    for (TraceCursor at = {.rest = row->features}; trace_text_next(&at);) {
        write_traced(&at.feature, at.feature.expert ? &experts : out);
    }
    json_close(out, ']');
    if (experts.size) {
        json_put_open(out, "experts", '[');
        buffer_add_slice(out, buffer_slice(&experts));
        json_close(out, ']');
    }
    json_close(out, '}');
    out->failed |= experts.failed;
    buffer_finish(&experts);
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
