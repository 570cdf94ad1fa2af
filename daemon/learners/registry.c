#include "learners/registry.h"

#include "base/text.h"

extern const Algorithm adaptive_algorithm, adaptive_agent_algorithm, generate_and_test_algorithm,
    generate_and_test_agent_algorithm, elf_algorithm, rules_algorithm;

/* The first row that does a task is its default. */
static const Algorithm *const ALGORITHMS[] = {
    &adaptive_algorithm,
    &adaptive_agent_algorithm,
    &generate_and_test_algorithm,
    &generate_and_test_agent_algorithm,
    &elf_algorithm,
    &rules_algorithm,
};

const Algorithm *registry_at(size_t index) {
    return index < COUNT_OF(ALGORITHMS) ? ALGORITHMS[index] : NULL;
}

Status registry_find(Slice name, Task task, const Algorithm **algorithm, Error *error) {
    Suggestion suggestion = {.typed = name};
    bool known = false;
    for (size_t i = 0; registry_at(i); i++) {
        *algorithm = registry_at(i);
        bool named = name.size == 0 || slice_is(name, (*algorithm)->name);
        if (named && (*algorithm)->tasks & TASKS(task)) {
            return STATUS_OK;
        }
        known |= named;
        text_offer(&suggestion, (*algorithm)->name);
    }
    if (known) {
        return error_invalid(
            error, "unsupported_task",
            "algorithm \"%.*s\" does not do %s; GET /v1/algorithms lists the tasks",
            SLICE_ARGS(name), task_names[task]);
    }
    return error_invalid(error, "unknown_algorithm",
                         "unknown algorithm \"%.*s\"; the nearest is \"%s\"", SLICE_ARGS(name),
                         suggestion.nearest);
}
