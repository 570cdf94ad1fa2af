#include "api/checkpoints.h"

#include "base/json.h"

static void put_label(Slice label, Buffer *out) {
    json_key(out, "label");
    value_write_json(label.size ? value_text(label) : (Value){0}, out);
}

Status present_checkpoints(Exchange *exchange, const Findings *findings, Error *error) {
    (void)error;
    Buffer *out = exchange_out(exchange);
    json_open(out, '{');
    json_put_open(out, "checkpoints", '[');
    for (Codec rows = codec_reader(findings->rows); codec_ok(&rows) && codec_left(&rows);) {
        CheckpointRow row = {0};
        checkpoint_row_codec(&row, &rows);
        json_open(out, '{');
        json_put_integer(out, "id", row.id);
        json_put_text(out, "kind", checkpoint_kind_names[row.kind]);
        put_label(row.label, out);
        json_put_integer(out, "step", row.step);
        json_put_number(out, "time", row.time);
        json_put_integer(out, "bytes", row.bytes);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
    return STATUS_OK;
}

Status present_checkpoint(Exchange *exchange, const Findings *findings, Error *error) {
    (void)error;
    Buffer *out = exchange_out(exchange);
    exchange->call.reply.status = 201;
    json_open(out, '{');
    json_put_integer(out, "id", findings->checkpoint);
    json_put_integer(out, "step", findings->learner->model->step);
    put_label(buffer_slice(&exchange->call.packed), out);
    json_close(out, '}');
    return STATUS_OK;
}

Status present_restore(Exchange *exchange, const Findings *findings, Error *error) {
    (void)error;
    Buffer *out = exchange_out(exchange);
    json_open(out, '{');
    json_put_integer(out, "step", findings->learner->model->step);
    json_put_number(out, "undo", findings->checkpoint ? (double)findings->checkpoint : NAN);
    json_close(out, '}');
    return STATUS_OK;
}
