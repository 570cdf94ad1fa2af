#include "reader/frame.h"

#include <cJSON.h>
#include <string.h>

/* A learner that has met this array or object in a row will meet it in another. */
static bool is_known(const ReaderOptions *options, const char *name) {
    size_t size = strlen(name);
    for (size_t i = 0; i < options->expected->count; i++) {
        const char *input = record_cell(options->expected, i);
        if (!strncmp(input, name, size) && input[size] == '.') {
            return true;
        }
    }
    return record_has(&options->roles[ROLE_TAGS], name);
}

void frame_check(const Record *members, const ReaderOptions *options, Problem *problem) {
    const char *rows = NULL; /* a member that is a list of rows */
    size_t count = members->count / 3, alike = 0;
    int length = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = record_cell(members, 3 * i);
        cJSON *value = cJSON_Parse(record_cell(members, 3 * i + 1));
        const cJSON *first = value ? value->child : NULL;
        /* An example of the API has an "x", and so may a table; pandas numbers its rows. */
        bool is_example = !strcmp(name, "x") && !options->targets->count &&
                          !(first && first->string && !strcmp(first->string, "0"));
        if (is_example || is_known(options, name)) {
            cJSON_Delete(value);
            return;
        }
        length = i ? length : cJSON_GetArraySize(value);
        alike += first && cJSON_GetArraySize(value) == length;
        rows = cJSON_IsArray(value) && first && first->child && first->next ? name : rows;
        cJSON_Delete(value);
    }
    bool has_target =
        options->targets->count && record_has(members, record_cell(options->targets, 0));
    if (alike == count && length >= 2 && (count >= 2 || length > 2) && !rows) {
        problem_fill(
            problem, members->line,
            "this is a whole table in one JSON object, but each line must be one row; from "
            "pandas, write it with to_json(orient=\"records\", lines=True) or to_csv()");
    } else if (rows && (!has_target || record_has(members, "columns"))) {
        problem_fill(problem, members->line,
                     "the rows are all inside \"%.80s\", but each line must be one row; use jq -c "
                     "'.\"%.80s\"[]' FILE, or pandas' to_json(orient=\"records\", lines=True)",
                     rows, rows);
    }
}
