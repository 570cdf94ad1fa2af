#include "api/catalogue.h"

#include "algorithms/registry.h"
#include "base/json.h"

/* The newest row for a name and a task, or NULL. */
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
    params_clear(task, &values);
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
    bool applies = false;
    for (Task task = 0; task < TASK_COUNT; task++) {
        applies |= row_for(algorithm, task) && param_applies(&param_default_y, task);
    }
    if (!applies) {
        return;
    }
    json_open(out, '{');
    json_put_text(out, "name", param_default_y.name);
    json_put_text(out, "type", "target");
    json_put_null(out, "default");
    json_put_open(out, "defaults", '{');
    for (Task task = 0; task < TASK_COUNT; task++) {
        if (row_for(algorithm, task) && param_applies(&param_default_y, task)) {
            json_put_null(out, task_names[task]);
        }
    }
    json_close(out, '}');
    json_put_bool(out, "changeable", param_default_y.changeable);
    json_put_text(out, "description", param_default_y.meaning);
    json_close(out, '}');
}

/* Ascending. */
static void write_revisions(const char *name, unsigned tasks, Buffer *out) {
    uint32_t newest = 0;
    uint64_t found = 0;
    for (size_t i = 0; registry_at(i); i++) {
        const Algorithm *row = registry_at(i);
        if (strcmp(row->name, name) == 0 && row->tasks & tasks) {
            found |= (uint64_t)1 << row->revision;
            newest = row->revision > newest ? row->revision : newest;
        }
    }
    json_open(out, '[');
    for (uint32_t revision = 1; revision <= newest; revision++) {
        if (found >> revision & 1) {
            json_integer(out, revision);
        }
    }
    json_close(out, ']');
}

static void put_revisions(const char *name, Buffer *out) {
    json_key(out, "revisions");
    write_revisions(name, ~0u, out);
    json_put_open(out, "revisions_by_task", '{');
    for (Task task = 0; task < TASK_COUNT; task++) {
        if (row_for(name, task)) {
            json_key(out, task_names[task]);
            write_revisions(name, TASKS(task), out);
        }
    }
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
    put_revisions(first->name, out);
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

void catalogue_write(Buffer *out) {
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
