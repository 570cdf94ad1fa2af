#include "algorithms/network/report.h"

#include "base/json.h"

static void put_id_key(const Network *network, uint32_t slot, Buffer *out) {
    char id[NUMBER_TEXT_SIZE];
    json_key_slice(out, (Slice){id, number_format_integer(network_feature_id(network, slot), id)});
}

void report_weights(Network *network, const Setup *setup, uint32_t slot, const char *sole_output,
                    Buffer *out) {
    const float *bias = network_row(network, COLUMN_CONSTANT);
    json_put_number(out, "bias", bias ? bias[slot] : 0);

    json_put_open(out, "inputs", '{');
    Buffer name = {0};
    for (uint32_t j = 0; network->below && j < network->below->design.features; j++) {
        put_id_key(network->below, j, out);
        json_number(out, network->in[1 + j][slot]);
    }
    for (uint32_t column = 0; !network->below && column < setup->schema->column_count; column++) {
        const float *row = network_column(network, column);
        if (row && setup->schema->columns[column].input != NONE) {
            name.size = 0;
            schema_column_name(setup->schema, column, &name);
            json_key_slice(out, buffer_slice(&name));
            json_number(out, row[slot]);
        }
    }
    out->failed |= name.failed;
    buffer_finish(&name);
    json_close(out, '}');

    json_put_open(out, "outputs", '{');
    for (uint32_t j = 0; network->above && j < network->above->design.features; j++) {
        put_id_key(network->above, j, out);
        json_number(out, network->above->in[1 + slot][j]);
    }
    for (uint32_t o = 0; o < network->outputs; o++) {
        char room[NUMBER_TEXT_SIZE];
        json_key_slice(out,
                       sole_output ? slice_of(sole_output) : outputs_name(setup->outputs, o, room));
        json_number(out, network->out[o][slot]);
    }
    json_close(out, '}');
}
