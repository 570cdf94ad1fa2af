/* Calls that carry one example, given by options. */
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/known.h"
#include "cli/policies.h"
#include "cli/terms.h"
#include "reader/tags.h"

/* Leaves `json` empty if the value is missing. */
static void add_input(Text *json, const Known *known, const char *name, const char *value) {
    Spelling date;
    bool is_text = record_has(&known->roles[ROLE_TEXT], name);
    bool is_level = !strcmp(value, "NA") ? record_has(&known->na, name)
                                         : record_has(&known->roles[ROLE_CATEGORY], name) &&
                                               cell_spelling_matters(value, '.');
    if (*value && (is_text || is_level)) {
        coppice_text_quote(json, value);
    } else if (cell_is_missing(value, NULL)) {
        return;
    } else if (record_has(&known->roles[ROLE_TAGS], name)) {
        tags_write(value, 0, json);
    } else if (record_has(&known->roles[ROLE_TIME], name) && !date_is_iso(value) &&
               (date_read(value, ORDER_UNKNOWN, &date) || date_read_compact(value, &date))) {
        coppice_text_add(json, date.json);
    } else {
        (cell_is_code(value) ? coppice_text_quote : session_add_value)(json, value);
    }
}

static void add_inputs(coppice_example *example, const Known *known, const Record *pairs) {
    Text json = {0};
    for (size_t i = 0; i < pairs->count; i++) {
        const char *pair = record_cell(pairs, i), *value = pair + strcspn(pair, "=") + 1;
        char *name = memory_check(strndup(pair, strcspn(pair, "=")));
        coppice_text_cut(&json, 0);
        add_input(&json, known, name, value);
        memory_check(json.failed ? NULL : &json);
        coppice_input_json(example, name, json.size ? json.data : NULL);
        free(name);
    }
    coppice_text_finish(&json);
}

static void add_words(coppice_example *example, const char *field, const Record *words,
                      void (*add)(Text *, const char *), bool always_list) {
    Text json = {0};
    if (words->count == 1 && !always_list) {
        add(&json, record_cell(words, 0));
    } else {
        session_add_list(&json, words, add);
    }
    if (words->count) {
        coppice_example_json(example, field, text_string(&json));
    }
    coppice_text_finish(&json);
}

/* Its JSON if it starts as an object does, and else its id. */
static void add_candidate(Text *json, const char *word) {
    (*word == '{' ? coppice_text_add : coppice_text_quote)(json, word);
}

static Exit add_offer(const Session *session) {
    const Record *values = session->arguments.values, *candidates = &values[OPT_CANDIDATE];
    for (size_t i = 0; i < candidates->count; i++) {
        const char *word = record_cell(candidates, i);
        cJSON *parsed = cJSON_ParseWithOpts(word, NULL, true);
        bool broken = *word == '{' && !parsed;
        cJSON_Delete(parsed);
        if (broken) {
            return fail(EXIT_USAGE, "the candidate %.80s is not valid JSON", word);
        }
    }
    if (candidates->count == 1 && *record_cell(candidates, 0) != '{' &&
        strchr(record_cell(candidates, 0), ',')) {
        print_note("\"%.80s\" is one candidate; for several, write -c before each",
                   record_cell(candidates, 0));
    }
    add_words(session->example, "candidates", candidates, add_candidate, true);
    add_words(session->example, "baseline", &values[OPT_BASELINE], coppice_text_quote, false);
    add_words(session->example, "choice", &values[OPT_CHOICE], coppice_text_quote, false);
    add_words(session->example, "probability", &values[OPT_PROBABILITY], session_add_value, false);
    add_words(session->example, "slots", &values[OPT_SLOTS], session_add_value, false);
    add_words(session->example, "slot", &values[OPT_SLOT], session_add_value, false);
    return EXIT_OK;
}

/* 3.10 may be a number or a level, NA a country, and a|b two tags. Only the learner can tell. */
static bool depends_on_learner(const Record *pairs, const Record *targets) {
    Spelling spelling;
    bool depends = targets->count == 1 && strchr(record_cell(targets, 0), '.');
    for (size_t i = 0; i < pairs->count; i++) {
        const char *value = strchr(record_cell(pairs, i), '=') + 1;
        depends |= !cell_number(value, '.', &spelling) || cell_spelling_matters(value, '.') ||
                   date_read_compact(value, &spelling);
    }
    return depends;
}

static Exit add_values(Session *session) {
    const Record *values = session->arguments.values;
    Known known = {0};
    Exit status = depends_on_learner(&values[OPT_INPUT], &values[OPT_Y])
                      ? known_fetch(&known, session, false)
                      : EXIT_OK;
    const char *task = coppice_json_text(coppice_json_at(known.learner, "/task"));
    bool labels = task && !strcmp(task, "classification");
    add_inputs(session->example, &known, &values[OPT_INPUT]);
    add_words(session->example, "y", &values[OPT_Y], labels ? session_add_label : session_add_value,
              false);
    known_finish(&known);
    return status;
}

/* Each quantile goes under its level, as in the CSV of a file's predictions. */
static void name_quantiles(cJSON *reply, const Record *levels) {
    cJSON *quantiles = cJSON_DetachItemFromObjectCaseSensitive(reply, "quantiles");
    Text name = {0};
    for (size_t i = 0; quantiles && quantiles->child && i < levels->count; i++) {
        coppice_text_cut(&name, 0);
        coppice_text_printf(&name, "quantile_%s", record_cell(levels, i));
        cJSON_AddItemToObject(reply, text_string(&name), cJSON_DetachItemFromArray(quantiles, 0));
    }
    coppice_text_finish(&name);
    cJSON_Delete(quantiles);
}

/* A row for each candidate, in order of rank. It takes what it shows out of the reply. */
static cJSON *tabulate_ranking(cJSON *reply) {
    enum { SHOWN = 20 };
    static const char *const COLUMNS[][2] = {{"probabilities", "probability"},
                                             {"expected_rewards", "expected_reward"}};
    cJSON *table = memory_check(cJSON_CreateArray()), *id = coppice_json_at(reply, "/ranking/0");
    for (int rank = 0; id && rank < SHOWN; id = id->next, rank++) {
        cJSON *row = memory_check(cJSON_CreateObject());
        cJSON_AddItemToArray(table, row);
        cJSON_AddStringToObject(row, "candidate", coppice_json_text(id));
        for (size_t i = 0; i < 2; i++) {
            const cJSON *values = cJSON_GetObjectItemCaseSensitive(reply, COLUMNS[i][0]);
            cJSON_AddItemToObject(
                row, COLUMNS[i][1],
                cJSON_Duplicate(cJSON_GetObjectItemCaseSensitive(values, coppice_json_text(id)),
                                false));
        }
    }
    if (id) {
        print_note("These are the first %d candidates; --json has them all.", SHOWN);
    }
    cJSON_DeleteItemFromObjectCaseSensitive(reply, "ranking");
    cJSON_DeleteItemFromObjectCaseSensitive(reply, COLUMNS[0][0]);
    cJSON_DeleteItemFromObjectCaseSensitive(reply, COLUMNS[1][0]);
    return table;
}

static void show_choice(cJSON *reply) {
    cJSON *pairs =
        cJSON_DetachItemFromObjectCaseSensitive(coppice_json_at(reply, "/explanation"), "pairs");
    cJSON *table = tabulate_ranking(reply);
    print_fields(reply);
    putchar('\n');
    print_table(table);
    policies_show_pairs(pairs, cJSON_GetArraySize(pairs));
    cJSON_Delete(table);
    cJSON_Delete(pairs);
}

static void show_answer(cJSON *reply) {
    if (coppice_json_at(reply, "/ranking")) {
        show_choice(reply);
    } else {
        terms_show_below(reply, coppice_json_at(reply, "/explanation"));
    }
}

Exit single_send(Session *session, ExampleCall *call) {
    static const struct {
        Option option;
        void (*set)(coppice_example *);
    } flags[] = {{OPT_TERMINATED, coppice_example_terminated},
                 {OPT_TRUNCATED, coppice_example_truncated},
                 {OPT_RESET, coppice_example_reset}};
    const Record *values = session->arguments.values;
    coppice_example *example = session->example;
    CHECK(add_offer(session));
    CHECK(add_values(session));
    session_add_questions(session);
    add_words(example, "weight", &values[OPT_WEIGHT], session_add_value, false);
    add_words(example, "time", &values[OPT_TIME], session_add_value, false);
    add_words(example, "reward", &values[OPT_REWARD], session_add_value, false);
    add_words(example, "available", &values[OPT_AVAILABLE], session_add_label, true);
    if (values[OPT_ID].count) {
        coppice_example_id(example, session_option(session, OPT_ID));
    }
    if (values[OPT_EPISODE].count) {
        coppice_example_episode(example, session_option(session, OPT_EPISODE));
    }
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        if (values[flags[i].option].count) {
            flags[i].set(example);
        }
    }
    coppice_client_next_key(session->client, session_option(session, OPT_KEY));
    CHECK(session_check(session, call(session->client, session->name, example, session->reply)));
    name_quantiles(session_at(session, ""), &values[OPT_QUANTILES]);
    return session_show(session, COPPICE_OK, show_answer);
}

Exit command_update(Session *session) {
    if (!session_option(session, OPT_Y) && !session_option(session, OPT_CANDIDATE)) {
        return fail(EXIT_USAGE, "give the target with -y VALUE; or for a choice learner, the "
                                "candidates with -c, and --choice, --probability and --reward");
    }
    return single_send(session, coppice_update);
}

Exit command_act(Session *session) {
    if (!session_option(session, OPT_EPISODE)) {
        return fail(EXIT_USAGE, "name the episode with --episode NAME");
    }
    return single_send(session, coppice_act);
}
