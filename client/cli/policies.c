#include "cli/policies.h"

#include <stdio.h>

#include "cli/print.h"
#include "lib/internal.h"

enum { CANDIDATES_SHOWN = 20 };

static void copy(cJSON *row, const char *heading, const cJSON *from, const char *pointer) {
    const cJSON *value = coppice_json_at(from, pointer);
    if (value) {
        cJSON_AddItemToObject(row, heading, cJSON_Duplicate(value, false));
    }
}

static cJSON *add_row(cJSON *table, const char *name, const cJSON *estimate) {
    cJSON *row = memory_check(cJSON_CreateObject());
    cJSON_AddItemToArray(table, row);
    cJSON_AddStringToObject(row, "policy", name);
    copy(row, "decisions", estimate, "/count");
    copy(row, "reward", estimate, "/value");
    copy(row, "low", estimate, "/low");
    copy(row, "high", estimate, "/high");
    copy(row, "effective", estimate, "/effective");
    return row;
}

/* Few learners are ever given a baseline, and those that are not need no word about it. */
static bool is_shown(const cJSON *estimate) {
    return estimate && estimate->string &&
           cJSON_GetNumberValue(coppice_json_at(estimate, "/count")) > 0;
}

static void warn(const char *name, const cJSON *estimate) {
    const char *warning = coppice_json_text(coppice_json_at(estimate, "/warning"));
    if (warning) {
        print_line("Of %s: %s.", name, warning);
    }
}

void policies_show(const cJSON *metrics, const cJSON *own) {
    static const char OWN[] = "your policy";
    const cJSON *all = coppice_json_at(metrics, "/all/policies");
    const cJSON *recent = coppice_json_at(metrics, "/recent/policies");
    cJSON *table = memory_check(cJSON_CreateArray());
    if (own) {
        add_row(table, OWN, own);
    }
    for (const cJSON *one = all ? all->child : NULL; one; one = one->next) {
        if (is_shown(one)) {
            copy(add_row(table, one->string, one), "recent",
                 cJSON_GetObjectItemCaseSensitive(recent, one->string), "/value");
        }
    }
    if (table->child) {
        cJSON *row = add_row(table, "as it ran", coppice_json_at(metrics, "/all"));
        copy(row, "reward", metrics, "/all/mean_reward");
        copy(row, "recent", metrics, "/recent/mean_reward");
        print_table(table);
        print_line("Each reward is a decision's mean, and low to high its 95%% interval.");
    } else {
        print_line("No decision has been learned yet.");
    }
    cJSON_Delete(table);
    double left_out =
        cJSON_GetNumberValue(coppice_json_at(metrics, "/all/policies/greedy/left_out"));
    if (left_out > 0) {
        print_line("The learner's estimates leave out %.0f decision%s for which nothing was drawn.",
                   left_out, left_out == 1 ? "" : "s");
    }
    warn(OWN, own);
    for (const cJSON *one = all ? all->child : NULL; one; one = one->next) {
        if (is_shown(one)) {
            warn(one->string, one);
        }
    }
}

static void show_first(cJSON *rows, int limit, const char *title) {
    int count = cJSON_GetArraySize(rows);
    for (int i = limit; i < count; i++) {
        cJSON_DeleteItemFromArray(rows, limit);
    }
    if (count) {
        printf("\n%s", title);
        printf(count > limit ? " (%d of %d):\n\n" : ":\n\n", limit, count);
        print_table(rows);
    }
}

void policies_show_metrics(cJSON *metrics) {
    static const char *const SHOWN[] = {"mean_reward", "policies",   "all",
                                        "recent",      "candidates", "baselines"};
    policies_show(metrics, NULL);
    show_first(coppice_json_at(metrics, "/candidates"), CANDIDATES_SHOWN,
               "The candidates most chosen lately");
    for (size_t i = 0; i < sizeof SHOWN / sizeof *SHOWN; i++) {
        cJSON_DeleteItemFromObjectCaseSensitive(metrics, SHOWN[i]);
    }
    putchar('\n');
    print_fields(metrics);
}

void policies_show_pairs(cJSON *pairs, int limit) {
    show_first(pairs, limit, "The pairs of inputs that matter most");
}
