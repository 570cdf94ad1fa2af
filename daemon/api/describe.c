#include "api/describe.h"

#include <stdio.h>

#include "base/json.h"

static void put_params(const Model *model, Buffer *out) {
    Draft draft = {0};
    params_list(model->algorithm->params, model->setup.task, &model->params, false, &draft);
    Fields params = draft_fields(&draft, SHAPE_OBJECT);
    json_put_open(out, "params", '{');
    for (FieldCursor at = fields_start(&params); fields_next(&at);) {
        json_key_slice(out, at.name);
        value_write_json(at.value, out);
    }
    if (model->task->target) {
        json_key(out, "default_y");
        fields_write_json(&model->default_y, out);
    }
    json_close(out, '}');
    out->failed |= draft_failed(&draft);
    draft_finish(&draft);
}

static void put_inputs(const Schema *schema, Buffer *out) {
    json_put_open(out, "inputs", '[');
    for (uint32_t i = 0; i < schema_input_count(schema); i++) {
        json_open(out, '{');
        json_put_string(out, "name", schema_input_name(schema, i));
        json_put_text(out, "type", input_type_names[schema->inputs[i].type]);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void put_outputs(const char *key, const Outputs *outputs, Buffer *out) {
    json_put_open(out, key, '[');
    for (uint32_t i = 0; i < outputs->count; i++) {
        char room[NUMBER_TEXT_SIZE];
        value_write_json(!outputs->labelled ? value_text(outputs_name(outputs, i, room))
                                            : outputs_label(outputs, i),
                         out);
    }
    json_close(out, ']');
}

Status present_learner(Exchange *exchange, const Findings *findings, Error *error) {
    (void)error;
    const Learner *learner = findings->learner;
    const Model *model = learner->model;
    Buffer *out = exchange_out(exchange);
    exchange->call.reply.status = findings->created ? 201 : 200;
    json_open(out, '{');
    json_put_text(out, "name", exchange->call.name);
    json_put_text(out, "task", task_names[model->setup.task]);
    json_put_text(out, "algorithm", model->algorithm->name);
    json_put_integer(out, "revision", model->algorithm->revision);
    json_put_integer(out, "seed", model->setup.seed);
    put_params(model, out);
    put_inputs(&model->schema, out);
    if (!model->task->chooses) {
        put_outputs(model->task->outputs_name, &model->outputs, out);
    }
    if (model_has_classes(model)) {
        json_put_bool(out, "classes_closed", learner->classes_closed);
    }
    json_put_integer(out, "step", model->step);
    json_put_text(out, "clock", learner_has_event_clock(learner) ? "event" : "wall");
    if (learner_has_event_clock(learner)) {
        json_put_number(out, "time", learner->lateness.timed ? learner->lateness.time : NAN);
    }
    json_put_bool(out, "frozen", learner->frozen);
    json_put_integer(out, "memory", learner->heap.bytes);
    json_close(out, '}');
    return STATUS_OK;
}

typedef struct {
    Buffer out; /* uncharged, since a charge could need the lock that the visit holds */
    char last[NAME_BYTES + 1];
} Page;

static void list_one(const char *name, const Summary *summary, void *context) {
    Page *page = context;
    json_open(&page->out, '{');
    json_put_text(&page->out, "name", name);
    json_put_text(&page->out, "task", summary->task);
    json_put_text(&page->out, "algorithm", summary->algorithm);
    json_put_integer(&page->out, "step", summary->step);
    json_put_bool(&page->out, "frozen", summary->frozen);
    json_put_integer(&page->out, "revision", summary->revision);
    json_close(&page->out, '}');
    snprintf(page->last, sizeof page->last, "%s", name);
}

Status describe_listing(Runtime *runtime, Slice after, uint64_t limit, Buffer *out, Error *error) {
    Page page = {0};
    bool more = false;
    Status status = runtime_list(runtime, after, limit, list_one, &page, &more, error);
    json_open(out, '{');
    json_put_open(out, "learners", '[');
    buffer_add_slice(out, buffer_slice(&page.out));
    json_close(out, ']');
    json_key(out, "next");
    value_write_json(more ? value_text(slice_of(page.last)) : (Value){0}, out);
    json_close(out, '}');
    out->failed |= page.out.failed;
    buffer_finish(&page.out);
    return status;
}
