#include "api/layers.h"

#include "base/json.h"

uint32_t layers_split(Slice *network) {
    if (network->size < 3) {
        return 0;
    }
    const char *end = network->data + network->size;
    if (end[-2] != ':' || end[-1] < '1' || end[-1] > '0' + LIMIT_LAYERS) {
        return 0;
    }
    network->size -= 2;
    return (uint32_t)(end[-1] - '0');
}

static void put_sign(Buffer *out, const char *key, double value) {
    json_put_number(out, key, isfinite(value) ? number_shorten(value) : NAN);
}

Status present_layers(Exchange *exchange, const Findings *findings, Error *error) {
    const Model *model = findings->learner->model;
    Buffer *out = exchange_out(exchange), found = {.budget = out->budget};
    if (model->algorithm->layers) {
        model->algorithm->layers(model->state, &found);
    }
    if (found.failed) {
        buffer_finish(&found);
        return error_no_memory(error);
    }
    json_open(out, '{');
    json_put_integer(out, "step", model->step);
    json_put_open(out, "layers", '[');
    for (size_t i = 0; i < found.size / sizeof(LayerSigns); i++) {
        const LayerSigns *signs = (const LayerSigns *)found.data + i;
        json_open(out, '{');
        json_put_text(out, "network", signs->network);
        json_put_integer(out, "layer", signs->layer);
        json_put_integer(out, "features", signs->features);
        json_put_integer(out, "replaced", signs->replaced);
        put_sign(out, "dead", signs->dead);
        put_sign(out, "mean_weight", signs->mean_weight);
        put_sign(out, "effective_rank", signs->effective_rank);
        json_put_integer(out, "rows", signs->rows);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
    buffer_finish(&found);
    return STATUS_OK;
}
