#include "api/answer.h"

#include "api/decisions.h"
#include "api/inputs.h"
#include "api/problem.h"
#include "base/json.h"
#include "engine/answers.h"

static void put_prediction(const Model *model, const Prediction *prediction, Buffer *out) {
    /* A class that came with this example or a later one was no part of the prediction. */
    Outputs known = model->outputs;
    known.count = prediction->count;
    Value best =
        known.labelled && known.count ? outputs_label(&known, prediction->best) : (Value){0};
    if (model->task->episodic) {
        json_key(out, "action");
        value_write_json(best, out);
    }
    json_key(out, "prediction");
    if (known.labelled) {
        value_write_json(best, out);
        json_key(out, "probabilities");
    }
    if (known.count) {
        outputs_write_json(&known, prediction->values, 1, out);
    } else {
        json_null(out);
    }
}

void answer_put_forecast(const Model *model, Slice bytes, Buffer *out) {
    Forecast forecast = forecast_read(bytes);
    json_key(out, "prediction");
    fields_write_json(&forecast.said[BY_MODEL], out);
    if (model->outputs.labelled) {
        json_key(out, "probabilities");
        fields_write_json(&forecast.probabilities, out);
    }
}

static void write_shaped_like(const Fields *pattern, const double *values, Buffer *out) {
    Draft draft = {0};
    for (uint32_t i = 0; i < pattern->count; i++) {
        draft_value(&draft, value_number(values[i]));
    }
    Fields fields = draft_fields(&draft, pattern->shape);
    fields.names = pattern->names;
    fields_write_json(&fields, out);
    out->failed |= draft_failed(&draft);
    draft_finish(&draft);
}

/* A forecast has the shape that the target had then, which a restore may since have changed. */
static void put_quantiles(const Model *model, const Answer *answer, Buffer *out) {
    const Quantiles *quantiles = &answer->quantiles;
    if (quantiles->width == 0) {
        json_put_null(out, "quantiles");
        return;
    }
    bool stored = answer->parts & ANSWER_FORECAST;
    Fields then = stored ? forecast_read(answer->forecast).said[BY_MODEL] : (Fields){0};
    json_put_open(out, "quantiles", '[');
    for (size_t i = 0; i < quantiles->count; i++) {
        const double *values = quantiles->values + i * quantiles->width;
        if (stored) {
            write_shaped_like(&then, values, out);
        } else {
            outputs_write_json(&model->outputs, values, 1, out);
        }
    }
    json_close(out, ']');
}

static void put_outcome(const Model *model, const Outcome *outcome, Buffer *out) {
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

/* An empty list is left out. */
static void put_strings(const char *key, Slice list, Buffer *out) {
    if (list.size == 0) {
        return;
    }
    json_put_open(out, key, '[');
    for (Codec codec = codec_reader(list); codec_left(&codec);) {
        Slice text;
        codec_slice(&codec, &text);
        json_string(out, text);
    }
    json_close(out, ']');
}

/* A part has the target's shape; for a label it is one number. */
static void write_part(const Model *model, const double *values, Buffer *out) {
    if (model->outputs.labelled) {
        json_number(out, *values);
    } else {
        outputs_write_json(&model->outputs, values, 1, out);
    }
}

static void put_terms(const Model *model, Slice packed, Buffer *out) {
    json_put_open(out, "terms", '[');
    for (Codec codec = codec_reader(packed); codec_left(&codec);) {
        TermEffect term;
        term_effect_codec(&term, &codec);
        json_open(out, '{');
        json_put_string(out, "input", schema_input_name(&model->schema, term.input));
        inputs_put_term(model, &term, out);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void put_explanation(const Model *model, const Explanation *explanation, Buffer *out) {
    if (explanation->width == 0) {
        json_put_null(out, "explanation");
        return;
    }
    json_put_open(out, "explanation", '{');
    json_key(out, "base");
    write_part(model, explanation->values, out);
    json_put_open(out, "inputs", '{');
    Codec names = codec_reader(explanation->names);
    for (size_t i = 1; i <= explanation->count; i++) {
        Slice name;
        codec_slice(&names, &name);
        json_key_slice(out, name);
        write_part(model, explanation->values + i * explanation->width, out);
    }
    json_close(out, '}');
    if (explanation->has_terms) {
        put_terms(model, explanation->terms, out);
    }
    if (explanation->further.size) {
        json_raw(out, explanation->further);
    }
    json_close(out, '}');
}

static void put_answer(const Model *model, const Answer *answer, Buffer *out) {
    json_put_integer(out, "step", answer->step);
    if (answer->parts & ANSWER_PREDICTION) {
        put_prediction(model, &answer->prediction, out);
    }
    if (answer->parts & ANSWER_FORECAST) {
        answer_put_forecast(model, answer->forecast, out);
    }
    if (answer->parts & ANSWER_QUANTILES) {
        put_quantiles(model, answer, out);
    }
    if (answer->parts & ANSWER_OUTCOME) {
        put_outcome(model, &answer->outcome, out);
    }
    if (answer->parts & ANSWER_DECISION) {
        decisions_put_answer(answer, out);
    }
    if (answer->parts & ANSWER_LOSS) {
        json_put_number(out, "loss", answer->loss);
    }
    if (answer->parts & ANSWER_HELD) {
        json_put_bool(out, "held", true);
    }
    if (answer->parts & ANSWER_NOTES) {
        put_strings("ignored", answer->ignored, out);
        put_strings("warnings", answer->warnings, out);
    }
    if (answer->parts & ANSWER_EXPLANATION) {
        put_explanation(model, &answer->explanation, out);
    }
    if (answer->parts & ANSWER_REASONS) {
        decisions_put_reasons(answer->reasons, out);
    }
}

Status present_answers(Exchange *exchange, const Findings *findings, Error *error) {
    const Model *model = findings->learner->model;
    BatchForm form = exchange->decoder.form;
    Buffer *out = exchange_out(exchange);
    Codec answers = codec_reader(findings->answers);
    exchange->call.reply.media = form == FORM_LINES ? MEDIA_LINES : MEDIA_JSON;
    if (form == FORM_ARRAY) {
        json_open(out, '[');
    }
    for (uint32_t i = 0; codec_left(&answers) && !out->failed; i++) {
        Answer answer;
        json_open(out, '{');
        if (answers_read(&answers, model, &answer, error) == STATUS_OK) {
            put_answer(model, &answer, out);
        } else {
            json_key(out, "error");
            problem_write(error, i, false, out);
        }
        json_close(out, '}');
        if (form == FORM_LINES) {
            buffer_add_byte(out, '\n');
        }
    }
    if (form == FORM_ARRAY) {
        json_close(out, ']');
    }
    return STATUS_OK;
}
