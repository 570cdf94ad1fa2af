#include "api/challengers.h"

#include "api/estimates.h"
#include "base/json.h"
#include "engine/contest.h"

/* The other parameters are the learner's. */
static void put_params(const Challenger *challenger, const Model *champion, Buffer *out) {
    const Model *model = challenger->model;
    ParamTable table = model->algorithm->params;
    json_put_open(out, "params", '{');
    for (size_t i = 0; i < table.count; i++) {
        if (param_applies(&table.params[i], model->setup.task)) {
            json_key(out, table.params[i].name);
            value_write_json(param_value(&table.params[i], model->params.own[i]), out);
        }
    }
    json_put_bool(out, "auto_promote", challenger_auto_promotes(challenger, champion));
    json_close(out, '}');
}

static void put_declared_inputs(const Schema *schema, Buffer *out) {
    json_put_open(out, "inputs", '[');
    for (uint32_t i = 0; i < schema_input_count(schema); i++) {
        if (schema->inputs[i].type != INPUT_AUTO && i != schema->other_keys) {
            json_open(out, '{');
            json_put_string(out, "name", schema_input_name(schema, i));
            json_put_text(out, "type", input_type_names[schema->inputs[i].type]);
            json_close(out, '}');
        }
    }
    json_close(out, ']');
}

static void put_standing(Standing standing, Buffer *out) {
    json_put_integer(out, "window", standing.window);
    json_put_number(out, "loss", standing.loss);
    json_put_number(out, "champion_loss", standing.champion_loss);
    json_put_open(out, "difference", '{');
    json_put_number(out, "low", standing.low);
    json_put_number(out, "high", standing.high);
    json_close(out, '}');
    json_put_text(out, "verdict", verdict_names[standing.verdict]);
}

static void put_warnings(const Challenger *challenger, const Model *champion, Buffer *out) {
    json_put_open(out, "warnings", '[');
    if (challenger_skips_lately(challenger)) {
        Buffer sentence = {0};
        buffer_printf(&sentence,
                      "it has lately skipped examples that the champion took, which holds "
                      "auto_promote back; the last: %s",
                      challenger->refusal);
        json_string(out, buffer_slice(&sentence));
        out->failed |= sentence.failed;
        buffer_finish(&sentence);
    }
    if (challenger_lacks_quantiles(challenger, champion)) {
        json_string(out, slice_of("it has no quantiles, which holds auto_promote back; once it is "
                                  "promoted, calls that ask for them are refused"));
    }
    json_close(out, ']');
}

static void write_challenger(const Challenger *challenger, const Learner *learner, Buffer *out) {
    const Model *model = challenger->model, *champion = learner->model;
    json_open(out, '{');
    json_put_text(out, "name", challenger->name);
    json_put_text(out, "algorithm", model->algorithm->name);
    json_put_integer(out, "revision", model->algorithm->revision);
    json_put_integer(out, "seed", model->setup.seed);
    put_params(challenger, champion, out);
    put_declared_inputs(&model->schema, out);
    json_put_integer(out, "since", challenger->since);
    json_put_integer(out, "history", challenger->history);
    json_put_integer(out, "count", challenger->count);
    json_put_integer(out, "skipped", challenger->skipped);
    put_standing(challenger_standing(challenger), out);
    if (learner->earnings) {
        estimates_put_duel(learner, &challenger->duel, out);
    }
    put_warnings(challenger, champion, out);
    json_close(out, '}');
}

Status present_challengers(Exchange *exchange, const Findings *findings, Error *error) {
    (void)error;
    const Learner *learner = findings->learner;
    Buffer *out = exchange_out(exchange);
    json_open(out, '{');
    json_put_integer(out, "step", learner->model->step);
    json_put_open(out, "challengers", '[');
    for (uint32_t i = 0; i < learner->challengers.count; i++) {
        write_challenger(&learner->challengers.list[i], learner, out);
    }
    json_close(out, ']');
    json_close(out, '}');
    return STATUS_OK;
}

Status present_challenger(Exchange *exchange, const Findings *findings, Error *error) {
    Challenger *challenger;
    TRY(contest_find(findings->learner, slice_of(exchange->challenger), &challenger, error));
    exchange->call.reply.status = findings->created ? 201 : 200;
    write_challenger(challenger, findings->learner, exchange_out(exchange));
    return STATUS_OK;
}
