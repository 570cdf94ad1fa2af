#include "api/pending.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/answer.h"
#include "api/decisions.h"
#include "base/json.h"
#include "engine/batch.h"
#include "engine/effects.h"
#include "engine/expiry.h"
#include "engine/pending.h"

enum { PLACE_DIGITS = 18 };

Status pending_on_list(Exchange *exchange, Error *error) {
    const char *after = exchange->word;
    if (after[strspn(after, "0123456789")] || strlen(after) > PLACE_DIGITS) {
        return error_invalid(error, "invalid_query", "after must be the next of an earlier page");
    }
    exchange->call.args.from = strtoull(after, NULL, 10);
    return STATUS_OK;
}

Status pending_on_read(Exchange *exchange, Error *error) {
    (void)error;
    buffer_add_text(&exchange->call.packed, exchange->input);
    return STATUS_OK;
}

Status pending_on_drop(Exchange *exchange, Error *error) {
    (void)error;
    Call *call = &exchange->call;
    batch_add_example(&call->packed, &(Example){.weight = 1, .id = slice_of(exchange->input)},
                      &(Slice){0});
    call->args.command = (Command){COMMAND_DROP, .count = 1, .ids = 1};
    return STATUS_OK;
}

/* Nested inputs were flattened when they came, so they are shown by their flat names. */
static void put_inputs(Fields x, Buffer *out) {
    x.shape = x.names.size ? SHAPE_OBJECT : x.shape;
    json_key(out, "x");
    fields_write_json(&x, out);
}

static void put_prediction(const Model *model, const Example *example, bool held, bool with_inputs,
                           Buffer *out) {
    answer_put_forecast(model, example->forecast, out);
    json_key(out, "y");
    fields_write_json(&example->y, out);
    json_put_number(out, "weight", held ? example->weight : NAN);
    if (with_inputs) {
        put_inputs(example->x, out);
    }
}

static void write_id(const Learner *learner, Codec *rows, bool with_inputs, Buffer *out) {
    HeldId held = {0};
    held_id_codec(&held, rows);
    Example example = pending_unpack(held.body);
    json_open(out, '{');
    json_put_string(out, "id", held.id);
    json_put_number(out, "time", example.timed ? example.time : held.since);
    json_put_number(out, "due", held.since + expiry_wait(learner, held.labelled));
    json_put_integer(out, "step", forecast_step(example.forecast));
    json_put_bool(out, "held", held.labelled);
    if (learner->earnings) {
        decisions_put(&example, with_inputs, out);
    } else {
        put_prediction(learner->model, &example, held.labelled, with_inputs, out);
    }
    json_close(out, '}');
}

Status present_pending_ids(Exchange *exchange, const Findings *findings, Error *error) {
    (void)error;
    Buffer *out = exchange_out(exchange);
    json_open(out, '{');
    json_put_open(out, "pending", '[');
    for (Codec rows = codec_reader(findings->rows); codec_ok(&rows) && codec_left(&rows);) {
        write_id(findings->learner, &rows, false, out);
    }
    json_close(out, ']');
    char next[NUMBER_TEXT_SIZE];
    snprintf(next, sizeof next, "%" PRIu64, findings->next);
    json_key(out, "next");
    value_write_json(findings->more ? value_text(slice_of(next)) : (Value){0}, out);
    json_close(out, '}');
    return STATUS_OK;
}

/* Raw inputs are for the tokens that may send them. */
Status present_pending_id(Exchange *exchange, const Findings *findings, Error *error) {
    (void)error;
    Codec rows = codec_reader(findings->rows);
    write_id(findings->learner, &rows, exchange->role >= ROLE_LEARN, exchange_out(exchange));
    return STATUS_OK;
}
