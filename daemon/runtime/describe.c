#include "runtime/describe.h"

#include "algorithms/registry.h"
#include "base/json.h"

static void put_params(const Model *model, Buffer *out) {
    Draft draft = {0};
    Definition definition = model_definition(model, &draft);
    json_put_open(out, "params", '{');
    for (FieldCursor at = fields_start(&definition.params); fields_next(&at);) {
        json_key_slice(out, at.name);
        value_write_json(at.value, out);
    }
    if (model->setup.task != TASK_CONTROL) {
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

void describe_learner(const char *name, const State *state, Buffer *out) {
    const Model *model = state->model;
    json_open(out, '{');
    json_put_text(out, "name", name);
    json_put_text(out, "task", task_names[model->setup.task]);
    json_put_text(out, "algorithm", model->algorithm->name);
    json_put_integer(out, "seed", model->setup.seed);
    put_params(model, out);
    put_inputs(&model->schema, out);
    put_outputs(model->task->outputs_name, &model->outputs, out);
    json_put_integer(out, "step", model->step);
    json_put_bool(out, "frozen", state->frozen);
    json_put_integer(out, "memory", state->heap.bytes);
    json_close(out, '}');
}

/* The registry's row for a name and a task, or NULL. */
static const Algorithm *row_for(const char *name, Task task) {
    const Algorithm *algorithm;
    return registry_find(slice_of(name), 0, task, &algorithm, &(Error){0}) == STATUS_OK ? algorithm
                                                                                        : NULL;
}

/* Finds a parameter of an algorithm for one task, with its default there. */
static const Param *param_for(const char *algorithm, Task task, const char *name, Value *fallback) {
    const Algorithm *row = row_for(algorithm, task);
    if (!row) {
        return NULL;
    }
    ParamValues values;
    params_clear(&values);
    if (row->derive) {
        row->derive(task, values.own);
    }
    params_complete(row->params, &values);
    const ParamTable tables[] = {row->params, params_common};
    for (size_t t = 0; t < COUNT_OF(tables); t++) {
        for (size_t i = 0; i < tables[t].count; i++) {
            const Param *param = &tables[t].params[i];
            if (param_applies(param, task) && strcmp(param->name, name) == 0) {
                *fallback = param_value(param, t ? values.common[i] : values.own[i]);
                return param;
            }
        }
    }
    return NULL;
}

static void put_range(const Param *param, Buffer *out) {
    static const char *const TYPES[] = {"number", "integer", "boolean", "choice"};
    json_put_text(out, "type", TYPES[param->type]);
    if (param->type == PARAM_CHOICE) {
        json_put_open(out, "choices", '[');
        for (const char *const *choice = param->choices; *choice; choice++) {
            json_string(out, slice_of(*choice));
        }
        json_close(out, ']');
    } else if (param->type != PARAM_BOOLEAN) {
        json_put_number(out, "min", param->least);
        json_put_number(out, "max", param->most);
    }
}

/* A parameter is described once, under the first task that has it. */
static void write_param(const char *algorithm, Task task, const char *name, Buffer *out) {
    Value fallback;
    for (Task earlier = 0; earlier < task; earlier++) {
        if (param_for(algorithm, earlier, name, &fallback)) {
            return;
        }
    }
    const Param *param = param_for(algorithm, task, name, &fallback);
    if (!param) {
        return;
    }
    json_open(out, '{');
    json_put_text(out, "name", name);
    put_range(param, out);
    json_key(out, "default");
    value_write_json(fallback, out);
    json_put_open(out, "defaults", '{');
    for (; task < TASK_COUNT; task++) {
        if (param_for(algorithm, task, name, &fallback)) {
            json_key(out, task_names[task]);
            value_write_json(fallback, out);
        }
    }
    json_close(out, '}');
    json_put_bool(out, "changeable", param->changeable);
    json_put_text(out, "description", param->meaning);
    json_close(out, '}');
}

/* It is a target, not a number, so it has no row in a table of parameters. */
static void write_default_y(const char *algorithm, Buffer *out) {
    json_open(out, '{');
    json_put_text(out, "name", "default_y");
    json_put_text(out, "type", "target");
    json_put_null(out, "default");
    json_put_open(out, "defaults", '{');
    for (Task task = 0; task < TASK_CONTROL; task++) {
        if (row_for(algorithm, task)) {
            json_put_null(out, task_names[task]);
        }
    }
    json_close(out, '}');
    json_put_bool(out, "changeable", true);
    json_put_text(
        out, "description",
        "The label of an id that expires or is evicted; with null, nothing is learned from it.");
    json_close(out, '}');
}

static void write_algorithm(const Algorithm *first, Buffer *out) {
    json_open(out, '{');
    json_put_text(out, "name", first->name);
    json_put_text(out, "description", first->summary);
    json_put_bool(out, "default", first == registry_at(0));
    json_put_open(out, "tasks", '[');
    for (Task task = 0; task < TASK_COUNT; task++) {
        if (row_for(first->name, task)) {
            json_string(out, slice_of(task_names[task]));
        }
    }
    json_close(out, ']');
    json_put_open(out, "params", '[');
    for (int common = 0; common <= 1; common++) {
        for (Task task = 0; task < TASK_COUNT; task++) {
            const Algorithm *row = row_for(first->name, task);
            ParamTable table = common || !row ? params_common : row->params;
            for (size_t i = 0; row && i < table.count; i++) {
                write_param(first->name, task, table.params[i].name, out);
            }
        }
    }
    write_default_y(first->name, out);
    json_close(out, ']');
    json_close(out, '}');
}

void describe_algorithms(Buffer *out) {
    json_open(out, '{');
    json_put_open(out, "algorithms", '[');
    for (size_t i = 0; registry_at(i); i++) {
        if (i == 0 || strcmp(registry_at(i)->name, registry_at(i - 1)->name) != 0) {
            write_algorithm(registry_at(i), out);
        }
    }
    json_close(out, ']');
    json_close(out, '}');
}
