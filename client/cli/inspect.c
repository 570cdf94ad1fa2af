/* Commands that only read. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/commands.h"
#include "cli/policies.h"
#include "cli/terms.h"

static Exit show_view(Session *session, const char *view, void (*show)(cJSON *)) {
    return session_show(session, coppice_read(session->client, session->name, view, session->reply),
                        show);
}

static Exit get(Session *session, const char *path) {
    return session_check(session,
                         coppice_request(session->client, "GET", path, NULL, session->reply));
}

static Exit get_json(Session *session, const char *path) {
    CHECK(get(session, path));
    return session_check(session, coppice_reply_accept(session->reply, FORM_JSON));
}

enum { PAGE = 100, PAIRS_SHOWN = 20 };

/* A list that the daemon may give in pages. */
typedef struct {
    const char *view;   /* of the learner, or a whole path if it starts with a slash */
    const char *member; /* the reply's array */
    const char *cursor; /* the parameter that takes "next" */
    void (*show)(cJSON *entries);
} Listing;

static void add_parameter(Text *path, const char *name, const char *value) {
    if (value) {
        coppice_text_printf(path, "%c%s=%s", strchr(text_string(path), '?') ? '&' : '?', name,
                            value);
    }
}

/* Moves a page's entries into `all`, and copies its other fields. */
static void merge_page(cJSON *all, cJSON *page, const char *member, double wanted) {
    cJSON *entries = cJSON_GetObjectItemCaseSensitive(all, member);
    cJSON *fresh = cJSON_GetObjectItemCaseSensitive(page, member);
    for (size_t taken = 0; fresh && fresh->child && (double)taken < wanted; taken++) {
        cJSON_AddItemToArray(entries, cJSON_DetachItemViaPointer(fresh, fresh->child));
    }
    cJSON_DeleteItemFromObjectCaseSensitive(all, "next");
    for (const cJSON *field = page->child; field && field->string; field = field->next) {
        if (!cJSON_GetObjectItemCaseSensitive(all, field->string)) {
            cJSON_AddItemToObject(all, field->string, cJSON_Duplicate(field, true));
        }
    }
}

static Exit fetch_page(Session *session, const Listing *listing, cJSON *all, double wanted) {
    const char *next = coppice_json_text(cJSON_GetObjectItemCaseSensitive(all, "next"));
    char limit[NUMBER_SIZE];
    Text path = {0};
    coppice_text_add(&path, listing->view);
    if (listing->cursor) {
        Option first = session_option(session, OPT_AFTER) ? OPT_AFTER : OPT_FROM_STEP;
        add_parameter(&path, listing->cursor, next ? next : session_option(session, first));
        add_parameter(&path, "to", session_option(session, OPT_TO_STEP));
        add_parameter(&path, "feature", session_option(session, OPT_FEATURE));
        add_parameter(&path, "held", session_option(session, OPT_HELD) ? "true" : NULL);
        add_parameter(&path, "limit", coppice_text_number(fmin(wanted, PAGE), limit));
    }
    Exit status = *listing->view != '/'
                      ? session_check(session, coppice_read(session->client, session->name,
                                                            path.data, session->reply))
                      : get_json(session, path.data);
    coppice_text_finish(&path);
    CHECK(status);
    merge_page(all, session_at(session, ""), listing->member, wanted);
    return EXIT_OK;
}

static Exit show_listing(Session *session, Listing listing) {
    double wanted = options_number(&session->arguments, OPT_LIMIT, INFINITY);
    cJSON *all = memory_check(cJSON_CreateObject());
    cJSON *entries = memory_check(cJSON_AddArrayToObject(all, listing.member));
    Exit status;
    int count = 0, before;
    do {
        status = fetch_page(session, &listing, all, wanted - count);
        before = count;
        count = cJSON_GetArraySize(entries);
    } while (status == EXIT_OK && count > before && count < wanted &&
             coppice_json_text(coppice_json_at(all, "/next")));
    if (status == EXIT_OK && session->json) {
        print_json(all);
    } else if (status == EXIT_OK && listing.show) {
        listing.show(entries);
    } else if (status == EXIT_OK) {
        print_table(entries);
    }
    cJSON_Delete(all);
    return status;
}

Exit command_list(Session *session) {
    return show_listing(session, (Listing){"/v1/learners", "learners", "after", NULL});
}

/* Each baseline shrinks to its first score, and each policy to its value, so that a point fits on a
 * line. */
static void show_history(cJSON *points) {
    for (cJSON *point = points->child; point; point = point->next) {
        cJSON *baselines = cJSON_DetachItemFromObjectCaseSensitive(point, "baselines");
        for (const cJSON *one = baselines ? baselines->child : NULL; one; one = one->next) {
            const cJSON *score = coppice_json_at(one, "/accuracy");
            score = score ? score : coppice_json_at(one, "/mae");
            if (score) {
                cJSON_AddItemToObject(cJSON_AddObjectToObject(point, one->string), score->string,
                                      cJSON_Duplicate(score, false));
            }
        }
        cJSON_Delete(baselines);
        cJSON *policies = cJSON_DetachItemFromObjectCaseSensitive(point, "policies");
        for (const cJSON *one = policies ? policies->child : NULL; one; one = one->next) {
            cJSON_AddItemToObject(point, one->string,
                                  cJSON_Duplicate(coppice_json_at(one, "/value"), false));
        }
        cJSON_Delete(policies);
    }
    print_table(points);
}

Exit command_history(Session *session) {
    return show_listing(session, (Listing){"metrics/history", "points", "from", show_history});
}

/* An input may have a thousand levels, so the table gives their number. */
static void show_inputs(cJSON *inputs) {
    for (cJSON *input = inputs->child; input; input = input->next) {
        int levels = cJSON_GetArraySize(coppice_json_at(input, "/levels"));
        cJSON_DeleteItemFromObjectCaseSensitive(input, "levels");
        cJSON_AddNumberToObject(input, "levels", levels);
    }
    print_table(inputs);
}

Exit command_inputs(Session *session) {
    if (session->arguments.operands[1]) {
        return terms_show_input(session, session->arguments.operands[1]);
    }
    if (session_option(session, OPT_CLASS)) {
        return fail(EXIT_USAGE, "--class needs an input, as in: coppice inputs %s INPUT",
                    session->name);
    }
    CHECK(show_listing(session, (Listing){"inputs", "inputs", NULL, show_inputs}));
    if (!session->json) {
        double limit = options_number(&session->arguments, OPT_LIMIT, PAIRS_SHOWN);
        policies_show_pairs(session_at(session, "/pairs"), (int)fmin(limit, PAGE));
    }
    return EXIT_OK;
}

static void show_experts(cJSON *experts) {
    if (experts->child) {
        print_table(experts);
    } else {
        print_note("This learner blends no experts.");
    }
}

Exit command_experts(Session *session) {
    return show_listing(session, (Listing){"experts", "experts", NULL, show_experts});
}

static void show_layers(cJSON *layers) {
    if (layers->child) {
        print_table(layers);
    } else {
        print_note("This learner has no hidden layers.");
    }
}

Exit command_layers(Session *session) {
    return show_listing(session, (Listing){"layers", "layers", NULL, show_layers});
}

/* A detail is too long for a table's cell, so each event has a line. */
static void show_events(cJSON *events) {
    for (const cJSON *event = events->child; event; event = event->next) {
        static const char *const FIELDS[] = {"/id", "/learner", "/step", "/kind", "/detail"};
        const char *texts[sizeof FIELDS / sizeof *FIELDS];
        for (size_t i = 0; i < sizeof FIELDS / sizeof *FIELDS; i++) {
            const char *text = coppice_json_text(coppice_json_at(event, FIELDS[i]));
            texts[i] = text ? text : "";
        }
        double seconds = cJSON_GetNumberValue(coppice_json_at(event, "/time"));
        time_t whole = seconds >= 0 && seconds < 1e11 ? (time_t)seconds : 0;
        char when[32];
        strftime(when, sizeof when, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&whole, &(struct tm){0}));
        print_line("%s  %s  %s, step %s  %s: %s", texts[0], when, texts[1], texts[2], texts[3],
                   texts[4]);
    }
    if (!events->child) {
        print_note("There are no events.");
    }
}

Exit command_events(Session *session) {
    return show_listing(session, (Listing){session->name ? "events" : "/v1/events", "events",
                                           "after", show_events});
}

Exit command_replacements(Session *session) {
    return show_listing(session, (Listing){"replacements", "replacements", "from", NULL});
}

Exit command_checkpoints(Session *session) {
    return show_listing(session, (Listing){"checkpoints", "checkpoints", NULL, NULL});
}

/* There may be a thousand classes, so their probabilities are left to the id's own page. */
static void show_pending(cJSON *ids) {
    for (cJSON *id = ids->child; id; id = id->next) {
        cJSON_DeleteItemFromObjectCaseSensitive(id, "probabilities");
    }
    print_table(ids);
}

Exit command_pending(Session *session) {
    const char *id = session->arguments.operands[1];
    if (!id) {
        return show_listing(session, (Listing){"pending", "pending", "after", show_pending});
    }
    return session_show(
        session, coppice_read_pending(session->client, session->name, id, session->reply), NULL);
}

/* A new row of `table`: a first column holding `label`, then the fields of `from`. */
static cJSON *add_row(cJSON *table, const char *heading, const char *label, const cJSON *from) {
    cJSON *row = memory_check(cJSON_CreateObject());
    cJSON_AddItemToArray(table, row);
    cJSON_AddStringToObject(row, heading, label ? label : "");
    for (const cJSON *field = from ? from->child : NULL; field; field = field->next) {
        if (field->string && !field->child) {
            cJSON_AddItemToObject(row, field->string, cJSON_Duplicate(field, false));
        }
    }
    return row;
}

/* A row for each sample that has experts, with a column for each one's share. */
static cJSON *tabulate_shares(const cJSON *samples) {
    cJSON *table = memory_check(cJSON_CreateArray());
    for (const cJSON *sample = samples->child; sample; sample = sample->next) {
        const cJSON *experts = coppice_json_at(sample, "/experts");
        cJSON *row = NULL;
        for (const cJSON *one = experts ? experts->child : NULL; one; one = one->next) {
            row = row ? row
                      : add_row(table, "step", coppice_json_text(coppice_json_at(sample, "/step")),
                                NULL);
            cJSON_AddNumberToObject(row, coppice_json_text(coppice_json_at(one, "/name")),
                                    cJSON_GetNumberValue(coppice_json_at(one, "/share")));
        }
    }
    return table;
}

static void show_traces(cJSON *samples) {
    cJSON *table = memory_check(cJSON_CreateArray());
    for (cJSON *sample = samples->child; sample; sample = sample->next) {
        const cJSON *features = coppice_json_at(sample, "/features");
        for (const cJSON *one = features ? features->child : NULL; one; one = one->next) {
            add_row(table, "step", coppice_json_text(coppice_json_at(sample, "/step")), one);
        }
    }
    cJSON *shares = tabulate_shares(samples);
    if (table->child || !shares->child) {
        print_table(table);
    }
    if (shares->child) {
        printf("%sThe experts' shares:\n\n", table->child ? "\n" : "");
        print_table(shares);
    }
    cJSON_Delete(shares);
    cJSON_Delete(table);
}

Exit command_traces(Session *session) {
    return show_listing(session, (Listing){"traces", "samples", "from", show_traces});
}

Exit command_features(Session *session) {
    const char *id = session->arguments.operands[1];
    if (!id) {
        return show_listing(session, (Listing){"features", "features", NULL, NULL});
    }
    if (!*id || strlen(id) > 20 || id[strspn(id, "0123456789")]) {
        return fail(EXIT_USAGE, "\"%s\" is not a feature's id; see: coppice features %s", id,
                    session->name);
    }
    char view[32];
    snprintf(view, sizeof view, "features/%s", id);
    return show_view(session, view, NULL);
}

static void show_learner(cJSON *learner) {
    cJSON *inputs = cJSON_DetachItemFromObjectCaseSensitive(learner, "inputs");
    cJSON *types = cJSON_AddObjectToObject(learner, "inputs");
    for (const cJSON *input = inputs ? inputs->child : NULL; input; input = input->next) {
        cJSON_AddStringToObject(types, coppice_json_text(coppice_json_at(input, "/name")),
                                coppice_json_text(coppice_json_at(input, "/type")));
    }
    print_fields(learner);
    cJSON_Delete(inputs);
}

Exit command_show(Session *session) {
    return show_view(session, NULL, show_learner);
}

static void add_scores(cJSON *table, const char *who, const cJSON *scores) {
    for (const cJSON *span = scores ? scores->child : NULL; span; span = span->next) {
        if (span->string && (!strcmp(span->string, "all") || !strcmp(span->string, "recent"))) {
            char label[96];
            snprintf(label, sizeof label, "%s, %s", who, span->string);
            add_row(table, "scores", label, span);
        }
    }
}

void inspect_scores(const cJSON *metrics) {
    cJSON *table = memory_check(cJSON_CreateArray());
    add_scores(table, "learner", metrics);
    const cJSON *baselines = coppice_json_at(metrics, "/baselines");
    for (const cJSON *one = baselines ? baselines->child : NULL; one; one = one->next) {
        char who[64];
        snprintf(who, sizeof who, "baseline %s", one->string ? one->string : "");
        add_scores(table, who, one);
    }
    print_table(table);
    cJSON_Delete(table);
}

void inspect_classes(const cJSON *metrics) {
    const cJSON *classes = coppice_json_at(metrics, "/all/classes");
    const cJSON *recent = coppice_json_at(metrics, "/recent/classes");
    if (!classes || !classes->child) {
        return;
    }
    cJSON *table = memory_check(cJSON_CreateArray());
    for (const cJSON *one = classes->child; one; one = one->next) {
        cJSON_AddItemToObject(
            add_row(table, "class", one->string, one), "recent",
            cJSON_Duplicate(cJSON_GetObjectItemCaseSensitive(recent, one->string), true));
    }
    putchar('\n');
    print_table(table);
    cJSON_Delete(table);
}

static void show_metrics(cJSON *metrics) {
    if (coppice_json_at(metrics, "/policies")) {
        policies_show_metrics(metrics);
        return;
    }
    inspect_scores(metrics);
    inspect_classes(metrics);
    cJSON_DeleteItemFromObjectCaseSensitive(metrics, "all");
    cJSON_DeleteItemFromObjectCaseSensitive(metrics, "recent");
    cJSON_DeleteItemFromObjectCaseSensitive(metrics, "baselines");
    putchar('\n');
    print_fields(metrics);
}

Exit command_metrics(Session *session) {
    return show_view(session, "metrics", show_metrics);
}

/* Descriptions are too long for a table's cell, so each goes under its name. */
static void show_algorithms(cJSON *reply) {
    const cJSON *algorithms = coppice_json_at(reply, "/algorithms");
    for (const cJSON *one = algorithms ? algorithms->child : NULL; one; one = one->next) {
        print_entry(one, "tasks revisions default");
    }
}

static void show_params(const cJSON *params) {
    for (const cJSON *one = params ? params->child : NULL; one; one = one->next) {
        print_entry(one, "type choices min max defaults changeable");
    }
}

Exit command_algorithms(Session *session) {
    CHECK(get_json(session, "/v1/algorithms"));
    if (!session->name) {
        return session_show(session, COPPICE_OK, show_algorithms);
    }
    const cJSON *algorithms = session_at(session, "/algorithms");
    for (cJSON *one = algorithms ? algorithms->child : NULL; one; one = one->next) {
        const char *name = coppice_json_text(coppice_json_at(one, "/name"));
        if (!name || strcmp(name, session->name) != 0) {
            continue;
        }
        if (session->json) {
            print_json(one);
        } else {
            show_params(coppice_json_at(one, "/params"));
        }
        return EXIT_OK;
    }
    return fail(EXIT_FAILED, "there is no algorithm \"%s\"; see: coppice algorithms",
                session->name);
}

Exit command_health(Session *session) {
    CHECK(get_json(session, "/healthz"));
    return session_show(session, COPPICE_OK, NULL);
}

static void show_nodes(cJSON *cluster) {
    print_table(coppice_json_at(cluster, "/nodes"));
}

Exit command_cluster(Session *session) {
    CHECK(get_json(session, "/v1/cluster"));
    return session_show(session, COPPICE_OK, show_nodes);
}

static Exit relay(Session *session, const char *path) {
    CHECK(get(session, path));
    fputs(coppice_reply_body(session->reply, NULL), stdout);
    return EXIT_OK;
}

Exit command_prometheus(Session *session) {
    return relay(session, "/metrics");
}

Exit command_openapi(Session *session) {
    return relay(session, "/openapi.json");
}
