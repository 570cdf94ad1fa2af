#include "api/inputs.h"

#include "api/order.h"
#include "base/json.h"
#include "engine/appraisal.h"
#include "engine/input_insight.h"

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

/* The algorithm's own input follows the schema's. */
static bool is_own(const Model *model, uint32_t index) {
    return index == schema_input_count(&model->schema);
}

static Slice name_of(const Model *model, uint32_t index) {
    return is_own(model, index) ? slice_of(model->algorithm->own_input)
                                : schema_input_name(&model->schema, index);
}

static void put_input(const Model *model, Ranked ranked, Buffer *out) {
    static const Input OWN = {0};
    bool own = is_own(model, ranked.index);
    const Input *input = own ? &OWN : &model->schema.inputs[ranked.index];
    unsigned ways = own ? 0 : input_read_as(model, ranked.index);
    json_put_string(out, "name", name_of(model, ranked.index));
    json_put_number(out, "importance", ranked.value);
    json_put_text(out, "type", input_type_names[input->type]);
    json_put_open(out, "read_as", '[');
    for (unsigned way = 0; way < READ_AS_COUNT; way++) {
        if (ways >> way & 1) {
            json_string(out, slice_of(read_as_names[way]));
        }
    }
    json_close(out, ']');
    json_put_integer(out, "count", input->count);
    json_put_integer(out, "numbers", input->numbers);
    json_put_integer(out, "times", input->times);
    json_put_integer(out, "texts", input->texts);
    json_put_number(out, "mean", input->numbers ? input->mean : NAN);
    json_put_number(out, "deviation", sqrt(input->squares / (double)input->numbers));
    put_levels(input, out);
}

/* Each input's share of the importance, in the schema's order. NULL when memory runs out. */
static Ranked *weigh(const Model *model, Heap *scratch, uint32_t *count) {
    *count = schema_input_count(&model->schema);
    double *importance = heap_alloc(scratch, *count + 1, sizeof *importance), total = 0;
    Ranked *shares = heap_alloc(scratch, *count + 1, sizeof *shares);
    if (!importance || !shares) {
        return NULL;
    }
    if (model->trained) {
        model->algorithm->importance(model->state, importance);
    }
    *count += model->algorithm->own_input && importance[*count] > 0;
    for (uint32_t i = 0; i < *count; i++) {
        total += finite_or_zero(importance[i]);
    }
    for (uint32_t i = 0; i < *count; i++) {
        shares[i] = (Ranked){total > 0 ? finite_or_zero(importance[i]) / total : 0, i};
    }
    return shares;
}

static Status put_pairs(const Model *model, Buffer *out, Error *error) {
    enum { MOST_PAIRS = 100 };
    Buffer list = {0};
    Status status = appraisal_utilities(model, &list, error);
    Share share;
    json_put_open(out, "pairs", '[');
    for (size_t i = 0, pairs = 0; status == STATUS_OK && pairs < MOST_PAIRS &&
                                  sample_item(buffer_slice(&list), i, &share, sizeof share);
         i++) {
        if (share.context_input != NONE && share.candidate_input != NONE) {
            json_open(out, '{');
            json_put_string(out, "context", appraisal_input_name(model, share.context_input));
            json_put_string(out, "candidate", appraisal_input_name(model, share.candidate_input));
            json_put_number(out, "importance", share.amount);
            json_close(out, '}');
            pairs++;
        }
    }
    json_close(out, ']');
    buffer_finish(&list);
    return status;
}

Status present_inputs(Exchange *exchange, const Findings *findings, Error *error) {
    const Model *model = findings->learner->model;
    Buffer *out = exchange_out(exchange);
    Heap scratch = {0};
    uint32_t count;
    Ranked *shares = weigh(model, &scratch, &count);
    if (!shares) {
        heap_finish(&scratch);
        return error_no_memory(error);
    }
    order_greatest_first(shares, count);
    json_open(out, '{');
    json_put_integer(out, "step", model->step);
    json_put_open(out, "inputs", '[');
    for (uint32_t i = 0; i < count; i++) {
        json_open(out, '{');
        put_input(model, shares[i], out);
        json_close(out, '}');
    }
    json_close(out, ']');
    heap_finish(&scratch);
    TRY(model->task->chooses ? put_pairs(model, out, error) : STATUS_OK);
    json_close(out, '}');
    return STATUS_OK;
}

void inputs_put_term(const Model *model, const TermEffect *term, Buffer *out) {
    const Outputs *outputs = &model->outputs;
    char room[NUMBER_TEXT_SIZE];
    json_put_string(out, "text", term->text);
    json_put_text(out, "kind", term_kind_names[term->kind]);
    json_put_number(out, "effect", term->effect);
    if (outputs->labelled) {
        json_key(out, "class");
        value_write_json(outputs_label(outputs, term->output), out);
    } else if (outputs->count && outputs->shape != SHAPE_SCALAR) {
        json_put_string(out, "output", outputs_name(outputs, term->output, room));
    }
}

/* NONE if the query names none. */
static Status find_output(const Exchange *exchange, const Model *model, uint32_t *output,
                          Error *error) {
    *output = NONE;
    if (!exchange->has_output) {
        return STATUS_OK;
    }
    for (uint32_t i = 0; i < model->outputs.count; i++) {
        char room[NUMBER_TEXT_SIZE];
        if (slice_is(outputs_name(&model->outputs, i, room), exchange->output)) {
            *output = i;
            return STATUS_OK;
        }
    }
    return error_invalid(error, "invalid_query",
                         "\"%.*s\" is not among the learner's %s; GET /v1/learners/%s lists them",
                         SLICE_ARGS(slice_of(exchange->output)), model->task->outputs_name,
                         exchange->call.name);
}

static Status write_input(Exchange *exchange, Model *model, Heap *scratch, Error *error) {
    uint32_t count, index = 0, output, limit = (uint32_t)exchange->call.args.limit;
    Ranked *shares = weigh(model, scratch, &count);
    Ranking ranking = {.list = heap_alloc(scratch, limit, sizeof *ranking.list), .room = limit};
    if (!shares || !ranking.list) {
        return error_no_memory(error);
    }
    while (index < count && !slice_is(name_of(model, index), exchange->input)) {
        index++;
    }
    if (index == count) {
        return error_set(error, STATUS_NOT_FOUND, "unknown_input",
                         "there is no input \"%.*s\"; GET .../inputs lists their names, which "
                         "must be percent-encoded here",
                         SLICE_ARGS(slice_of(exchange->input)));
    }
    TRY(find_output(exchange, model, &output, error));
    if (!is_own(model, index)) {
        input_strongest(model, index, output, &ranking);
    }
    Buffer *out = exchange_out(exchange);
    json_open(out, '{');
    json_put_integer(out, "step", model->step);
    put_input(model, shares[index], out);
    json_put_open(out, "terms", '[');
    for (const TermEffect *term = ranking.list; term < ranking.list + ranking.count; term++) {
        json_open(out, '{');
        inputs_put_term(model, term, out);
        json_put_integer(out, "count", term->count);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
    return STATUS_OK;
}

Status present_input(Exchange *exchange, const Findings *findings, Error *error) {
    Heap scratch = {0};
    Status status = write_input(exchange, findings->learner->model, &scratch, error);
    heap_finish(&scratch);
    return status;
}
