#include "algorithms/registry.h"

#include "base/text.h"

extern const Algorithm adaptive_algorithm, adaptive2_algorithm, adaptive_agent_algorithm,
    generate_and_test_algorithm, generate_and_test_agent_algorithm, elf_algorithm, rules_algorithm,
    linear_algorithm, bandit_algorithm;

/* The first row that does a task is its default, so newer revisions come first. */
static const Algorithm *const ALGORITHMS[] = {
    &adaptive2_algorithm,
    &adaptive_algorithm,
    &adaptive_agent_algorithm,
    &generate_and_test_algorithm,
    &generate_and_test_agent_algorithm,
    &elf_algorithm,
    &rules_algorithm,
    &linear_algorithm,
    &bandit_algorithm,
};

const Algorithm *registry_at(size_t index) {
    return index < COUNT_OF(ALGORITHMS) ? ALGORITHMS[index] : NULL;
}

bool registry_has_param(Slice name) {
    bool found = slice_is(name, param_default_y.name);
    for (Task task = 0; task < TASK_COUNT; task++) {
        found = found || params_find(params_common, task, name);
        for (size_t i = 0; registry_at(i); i++) {
            found = found || params_find(registry_at(i)->params, task, name);
        }
    }
    return found;
}

static Status refuse(Slice name, Task task, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; registry_at(i); i++) {
        if (slice_is(name, registry_at(i)->name)) {
            return error_invalid(
                error, "unsupported_task",
                "algorithm \"%.*s\" does not do %s; GET /v1/algorithms lists the tasks",
                SLICE_ARGS(name), task_names[task]);
        }
        text_offer(&suggestion, registry_at(i)->name);
    }
    return error_invalid(error, "unknown_algorithm",
                         "unknown algorithm \"%.*s\"; the nearest is \"%s\"", SLICE_ARGS(name),
                         suggestion.nearest);
}

Status registry_find(Slice name, uint32_t revision, Task task, const Algorithm **algorithm,
                     Error *error) {
    const Algorithm *newest = NULL;
    for (size_t i = 0; registry_at(i); i++) {
        const Algorithm *row = registry_at(i);
        if (!(row->tasks & TASKS(task)) || (name.size && !slice_is(name, row->name))) {
            continue;
        }
        if (revision == 0 || revision == row->revision) {
            *algorithm = row;
            return STATUS_OK;
        }
        newest = newest ? newest : row;
        name = slice_of(row->name);
    }
    if (!newest) {
        return refuse(name, task, error);
    }
    return error_invalid(error, "unknown_revision",
                         "%s has no revision %u for %s; its newest is %u, and GET /v1/algorithms "
                         "lists them",
                         newest->name, revision, task_names[task], newest->revision);
}
