/* Commands that try another model beside a learner, and put it in the learner's place. */
#include <math.h>
#include <string.h>

#include "cli/commands.h"

#define UPGRADE "upgrade"

static const char *text_at(const cJSON *object, const char *pointer) {
    const char *text = coppice_json_text(coppice_json_at(object, pointer));
    return text ? text : "";
}

static void show_challenger(cJSON *challenger) {
    print_line("Challenger %s: %s revision %s, since step %s", text_at(challenger, "/name"),
               text_at(challenger, "/algorithm"), text_at(challenger, "/revision"),
               text_at(challenger, "/since"));
    if (cJSON_GetNumberValue(coppice_json_at(challenger, "/history")) > 0) {
        print_line("It has learned %s examples of the kept history.",
                   text_at(challenger, "/history"));
    }
}

static Exit start(Session *session, const char *challenger) {
    Text json = {0};
    manage_definition(session, NULL, NULL, &json);
    coppice_status status =
        coppice_challenge(session->client, session->name, challenger, json.data, session->reply);
    coppice_text_finish(&json);
    return session_show(session, status, show_challenger);
}

Exit command_challenge(Session *session) {
    if (session_option(session, OPT_COPY) && session_option(session, OPT_EMPTY)) {
        return fail(EXIT_USAGE, "--copy and --empty exclude each other; give one");
    }
    return start(session, session->arguments.operands[1]);
}

/* A choice learner's losses are only its rewards negated, so the table has those instead. */
static void show_as_rewards(cJSON *one) {
    static const char *const LEFT_OUT[] = {"loss",      "champion_loss", "difference",
                                           "effective", "warning",       "champion"};
    if (*text_at(one, "/warning")) {
        print_note("%s: %s", text_at(one, "/name"), text_at(one, "/warning"));
    }
    cJSON *champion = cJSON_Duplicate(coppice_json_at(one, "/champion/value"), false);
    double low = cJSON_GetNumberValue(coppice_json_at(one, "/difference/low"));
    double high = cJSON_GetNumberValue(coppice_json_at(one, "/difference/high"));
    for (size_t i = 0; i < sizeof LEFT_OUT / sizeof *LEFT_OUT; i++) {
        cJSON_DeleteItemFromObjectCaseSensitive(one, LEFT_OUT[i]);
    }
    cJSON_AddItemToObject(one, "champion", champion);
    cJSON *gain = cJSON_AddObjectToObject(one, "gain");
    cJSON_AddItemToObject(gain, "low",
                          isnan(high) ? cJSON_CreateNull() : cJSON_CreateNumber(0 - high));
    cJSON_AddItemToObject(gain, "high",
                          isnan(low) ? cJSON_CreateNull() : cJSON_CreateNumber(0 - low));
}

/* The definitions would not fit on a line, and the warnings get lines of their own. */
static void show_challengers(cJSON *reply) {
    static const char *const LEFT_OUT[] = {"seed",  "params",  "inputs",
                                           "since", "history", "warnings"};
    cJSON *list = coppice_json_at(reply, "/challengers");
    if (!list || !list->child) {
        print_line("No challengers.");
        return;
    }
    for (cJSON *one = list->child; one; one = one->next) {
        const cJSON *warnings = coppice_json_at(one, "/warnings");
        for (const cJSON *each = warnings ? warnings->child : NULL; each; each = each->next) {
            print_note("%s: %s", text_at(one, "/name"), text_at(each, ""));
        }
        for (size_t i = 0; i < sizeof LEFT_OUT / sizeof *LEFT_OUT; i++) {
            cJSON_DeleteItemFromObjectCaseSensitive(one, LEFT_OUT[i]);
        }
        if (coppice_json_at(one, "/champion")) {
            show_as_rewards(one);
        }
    }
    print_table(list);
}

Exit command_challengers(Session *session) {
    return session_show(session,
                        coppice_read(session->client, session->name, "challengers", session->reply),
                        show_challengers);
}

Exit command_promote(Session *session) {
    if (session_option(session, OPT_KEY)) {
        coppice_client_next_key(session->client, session_option(session, OPT_KEY));
    }
    CHECK(session_show(session,
                       coppice_promote(session->client, session->name,
                                       session->arguments.operands[1], session->reply),
                       manage_summary));
    print_note(coppice_reply_undone(session->reply)
                   ? "a restore of %s has undone this promotion; repeat it with a new --key"
                   : "the way back is: coppice promote %s previous",
               session->name);
    return EXIT_OK;
}

Exit command_drop_challenger(Session *session) {
    return session_show(session,
                        coppice_drop_challenger(session->client, session->name,
                                                session->arguments.operands[1], session->reply),
                        NULL);
}

/* Whether the daemon has a later revision of the learner's algorithm, for its task. */
static Exit find_later(Session *session, const cJSON *learner, bool *later) {
    CHECK(session_check(
        session, coppice_request(session->client, "GET", "/v1/algorithms", NULL, session->reply)));
    CHECK(session_check(session, coppice_reply_accept(session->reply, FORM_JSON)));
    double revision = cJSON_GetNumberValue(coppice_json_at(learner, "/revision"));
    if (isnan(revision)) {
        return fail(EXIT_FAILED, "this daemon has no revisions; upgrade coppiced first");
    }
    const cJSON *algorithms = session_at(session, "/algorithms");
    for (const cJSON *one = algorithms ? algorithms->child : NULL; one; one = one->next) {
        const cJSON *revisions = cJSON_GetObjectItemCaseSensitive(
            coppice_json_at(one, "/revisions_by_task"), text_at(learner, "/task"));
        if (revisions && !strcmp(text_at(one, "/name"), text_at(learner, "/algorithm"))) {
            for (const cJSON *each = revisions->child; each; each = each->next) {
                *later |= cJSON_GetNumberValue(each) > revision;
            }
        }
    }
    return EXIT_OK;
}

/* An older revision could read prose only as a category, or not at all. */
static void note_kept_types(const Session *session) {
    enum { SHOWN = 5 };
    const cJSON *inputs = session_at(session, "/inputs");
    Text list = {0};
    size_t count = 0;
    for (const cJSON *input = inputs ? inputs->child : NULL; input; input = input->next) {
        const char *type = text_at(input, "/type");
        if ((!strcmp(type, "category") || !strcmp(type, "ignore")) && count++ < SHOWN) {
            coppice_text_printf(&list, "%s%.80s=%s", list.size ? ", " : "", text_at(input, "/name"),
                                type);
        }
    }
    if (count) {
        print_note("it has the declared types %s%s; if one of those is prose, drop the challenger "
                   "and upgrade with --type INPUT=text",
                   text_string(&list), count > SHOWN ? " and more" : "");
    }
    coppice_text_finish(&list);
}

/* The daemon's mend is another name, which this command does not take. */
static Exit start_upgrade(Session *session) {
    Exit status = start(session, UPGRADE);
    if (!strcmp(coppice_reply_code(session->reply), "challenger_exists")) {
        print_note("to start it anew: coppice drop-challenger %s " UPGRADE, session->name);
        print_note("to have it promoted by itself: coppice set %s --param auto_promote=true",
                   session->name);
    }
    return status;
}

static Exit upgrade(Session *session, cJSON *learner) {
    bool later = false;
    CHECK(find_later(session, learner, &later));
    if (!later && session->json) {
        print_line("null");
    } else if (!later) {
        print_line("%s is already on the newest revision of %s.", session->name,
                   text_at(learner, "/algorithm"));
    } else {
        CHECK(start_upgrade(session));
        note_kept_types(session);
        print_note("it learns from every update from now on, and changes no reply; watch it with: "
                   "coppice challengers %s",
                   session->name);
        print_note(cJSON_IsTrue(session_at(session, "/params/auto_promote"))
                       ? "once its verdict is better, it takes over %s by itself"
                       : "once its verdict is better: coppice promote %s " UPGRADE,
                   session->name);
    }
    return EXIT_OK;
}

Exit command_upgrade(Session *session) {
    CHECK(
        session_check(session, coppice_read(session->client, session->name, NULL, session->reply)));
    cJSON *learner = memory_check(cJSON_Duplicate(session_at(session, ""), true));
    Exit status = upgrade(session, learner);
    cJSON_Delete(learner);
    return status;
}
