#include "algorithms/adaptive/feature_page.h"

#include "algorithms/network/report.h"
#include "base/json.h"

static void put_row(Network *network, RowKind kind, uint32_t n, uint32_t slot, Buffer *out) {
    const float *row = network_row(network, n * ROW_KINDS + kind);
    json_number(out, row ? row[slot] : 0);
}

/* The rows of one kind, `each` for every input that has any. */
static void put_by_input(Network *network, const Schema *schema, RowKind kind, uint32_t each,
                         uint32_t slot, Buffer *out) {
    uint32_t inputs = network->columns / ROW_KINDS / each;
    for (uint32_t input = 0; input < inputs && input < schema_input_count(schema); input++) {
        bool any = false;
        for (uint32_t n = input * each; n < (input + 1) * each; n++) {
            any |= network->in[n * ROW_KINDS + kind] != NULL;
        }
        if (!any) {
            continue;
        }
        json_key_slice(out, schema_input_name(schema, input));
        if (each == 1) {
            put_row(network, kind, input, slot, out);
            continue;
        }
        json_open(out, '[');
        for (uint32_t n = input * each; n < (input + 1) * each; n++) {
            put_row(network, kind, n, slot, out);
        }
        json_close(out, ']');
    }
}

void feature_page_write(Network *network, const Featuriser *featuriser, uint32_t slot,
                        Buffer *out) {
    const Setup *setup = featuriser->setup;
    report_weights(network, setup, slot, NULL, out);
    json_put_open(out, "knots", '{');
    put_by_input(network, setup->schema, ROW_KNOT, ROW_KNOTS, slot, out);
    json_close(out, '}');
    json_put_open(out, "presence", '{');
    put_by_input(network, setup->schema, ROW_PRESENCE, 1, slot, out);
    json_close(out, '}');
    json_put_open(out, "lags", '{');
    uint32_t lags = featuriser->lags;
    for (uint32_t o = 0; lags && o < network->outputs; o++) {
        char room[NUMBER_TEXT_SIZE];
        json_key_slice(out, outputs_name(setup->outputs, o, room));
        json_open(out, '[');
        for (uint32_t lag = 0; lag < lags; lag++) {
            put_row(network, ROW_OWN, o * lags + lag, slot, out);
        }
        json_close(out, ']');
    }
    json_close(out, '}');
}
