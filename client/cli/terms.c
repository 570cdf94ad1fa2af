#include "cli/terms.h"

#include <string.h>
#include <utf8proc.h>

#include "cli/policies.h"

/* What a summary has room for, and how many terms it chooses them from. */
enum { INPUTS_SHOWN = 5, TEXTS_SHOWN = 2, GROUPS_SHOWN = 8, GROUP_BYTES = 64 };
static const char SUMMARY_TERMS[] = "100";

static const char *text_at(const cJSON *object, const char *pointer) {
    const char *text = coppice_json_text(coppice_json_at(object, pointer));
    return text ? text : "";
}

static double number_at(const cJSON *object, const char *pointer) {
    return cJSON_GetNumberValue(coppice_json_at(object, pointer));
}

/* `limit` and `output` may be NULL. */
static coppice_status fetch(Session *session, const char *input, const char *limit,
                            const char *output) {
    Text view = {0};
    coppice_text_add(&view, "inputs/");
    coppice_text_escape(&view, input);
    if (limit) {
        coppice_text_printf(&view, "?limit=%s", limit);
    }
    if (output) {
        coppice_text_add(&view, limit ? "&class=" : "?class=");
        coppice_text_escape(&view, output);
    }
    coppice_status status =
        coppice_read(session->client, session->name, memory_check(view.failed ? NULL : view.data),
                     session->reply);
    coppice_text_finish(&view);
    return status;
}

void terms_show_below(cJSON *reply, cJSON *holder) {
    cJSON *terms = cJSON_DetachItemFromObjectCaseSensitive(holder, "terms");
    print_fields(reply);
    if (terms && terms->child) {
        putchar('\n');
        print_table(terms);
    }
    cJSON_Delete(terms);
}

static void show_input(cJSON *input) {
    cJSON_DeleteItemFromObjectCaseSensitive(input, "levels");
    terms_show_below(input, input);
}

Exit terms_show_input(Session *session, const char *input) {
    if (!*input) {
        return fail(EXIT_USAGE, "the input's name is empty; see: coppice inputs %s", session->name);
    }
    coppice_status status = fetch(session, input, session_option(session, OPT_LIMIT),
                                  session_option(session, OPT_CLASS));
    if (status == COPPICE_REFUSED && !strcmp(coppice_reply_code(session->reply), "unknown_input")) {
        return fail(EXIT_FAILED, "there is no input \"%s\"; see: coppice inputs %s", input,
                    session->name);
    }
    return session_show(session, status, show_input);
}

/* A class names its own group. An amount has two: what raises it, and what lowers it. */
static void name_group(const cJSON *term, Text *name) {
    const char *output = text_at(term, "/output");
    bool raises = number_at(term, "/effect") > 0;
    coppice_text_cut(name, 0);
    if (coppice_json_at(term, "/class")) {
        coppice_text_printf(name, "%s%s", raises ? "" : "not ", text_at(term, "/class"));
    } else {
        coppice_text_printf(name, "%s%s%s", raises ? "higher" : "lower", *output ? " " : "",
                            output);
    }
}

/* A letter, a digit, a currency or percent sign, or a symbol such as an emoji. */
static bool has_meaning(const char *text) {
    const utf8proc_uint8_t *at = (const utf8proc_uint8_t *)text;
    utf8proc_int32_t point;
    for (utf8proc_ssize_t size; *at && (size = utf8proc_iterate(at, -1, &point)) > 0; at += size) {
        utf8proc_category_t category = utf8proc_category(point);
        if (strchr("LN", *utf8proc_category_string(point)) || category == UTF8PROC_CATEGORY_SC ||
            category == UTF8PROC_CATEGORY_SO || point == '%') {
            return true;
        }
    }
    return false;
}

/* Punctuation and pieces of words help the learner, but tell a reader little. */
static bool is_telling(const cJSON *term) {
    const char *kind = text_at(term, "/kind"), *text = text_at(term, "/text");
    return strncmp(kind, "word", 4) != 0 ? strcmp(kind, "characters") != 0 : has_meaning(text);
}

/* Each member of the result is a group, and lists as many of its terms as fit a line. */
static cJSON *group_terms(const cJSON *terms) {
    cJSON *groups = memory_check(cJSON_CreateObject());
    Text name = {0}, line = {0};
    for (const cJSON *term = terms ? terms->child : NULL; term; term = term->next) {
        if (!is_telling(term)) {
            continue;
        }
        name_group(term, &name);
        cJSON *group = cJSON_GetObjectItemCaseSensitive(groups, text_string(&name));
        if (!group && cJSON_GetArraySize(groups) < GROUPS_SHOWN) {
            memory_check(
                cJSON_AddStringToObject(groups, text_string(&name), text_at(term, "/text")));
        } else if (group && strlen(group->valuestring) < GROUP_BYTES) {
            coppice_text_cut(&line, 0);
            coppice_text_printf(&line, "%s, %s", group->valuestring, text_at(term, "/text"));
            memory_check(cJSON_SetValuestring(group, text_string(&line)));
        }
    }
    coppice_text_finish(&name);
    coppice_text_finish(&line);
    return groups;
}

static bool is_read_as(const cJSON *input, const char *way) {
    const cJSON *ways = coppice_json_at(input, "/read_as");
    for (const cJSON *one = ways ? ways->child : NULL; one; one = one->next) {
        if (!strcmp(text_at(one, ""), way)) {
            return true;
        }
    }
    return false;
}

static Exit summarise_terms(Session *session, const cJSON *input, bool kept) {
    const char *name = text_at(input, "/name");
    CHECK(session_check(session, fetch(session, name, SUMMARY_TERMS, NULL)));
    cJSON *groups = group_terms(session_at(session, "/terms"));
    if (groups->child) {
        putchar('\n');
        const char *kind = text_at(session_at(session, "/terms/0"), "/kind");
        bool whole = !strcmp(kind, "level") || !strcmp(kind, "tag");
        print_line("The strongest %ss in \"%s\", by what they point to:", whole ? kind : "word",
                   name);
        putchar('\n');
        print_fields(groups);
        if (kept && cJSON_GetArraySize(groups) == GROUPS_SHOWN) {
            print_line("(for any other: coppice inputs %s INPUT --class NAME)", session->name);
        }
    }
    cJSON_Delete(groups);
    return EXIT_OK;
}

/* The first few inputs that matter, with only what a summary tells of them. */
static cJSON *leading_inputs(const cJSON *inputs) {
    static const char *const fields[] = {"name", "importance", "read_as"};
    cJSON *table = memory_check(cJSON_CreateArray());
    const cJSON *input = inputs ? inputs->child : NULL;
    for (int i = 0; i < INPUTS_SHOWN && number_at(input, "/importance") > 0; i++) {
        cJSON *row = memory_check(cJSON_CreateObject());
        cJSON_AddItemToArray(table, row);
        for (size_t f = 0; f < sizeof fields / sizeof *fields; f++) {
            cJSON_AddItemToObject(
                row, fields[f],
                cJSON_Duplicate(cJSON_GetObjectItemCaseSensitive(input, fields[f]), true));
        }
        input = input ? input->next : NULL;
    }
    return table;
}

Exit terms_summarise(Session *session, bool kept) {
    CHECK(session_check(session,
                        coppice_read(session->client, session->name, "inputs", session->reply)));
    cJSON *inputs = leading_inputs(session_at(session, "/inputs"));
    if (inputs->child) {
        fputs("\nThe inputs that matter most", stdout);
        if (kept) {
            printf(" (for more: coppice inputs %s [INPUT])", session->name);
        }
        puts(":\n");
        print_table(inputs);
    }
    policies_show_pairs(session_at(session, "/pairs"), INPUTS_SHOWN);
    Exit status = EXIT_OK;
    int texts = 0;
    for (const cJSON *input = inputs->child; input && status == EXIT_OK; input = input->next) {
        if ((is_read_as(input, "text") || is_read_as(input, "tags")) && texts++ < TEXTS_SHOWN) {
            status = summarise_terms(session, input, kept);
        }
    }
    cJSON_Delete(inputs);
    return status;
}

void terms_spell(const cJSON *terms, Text *line) {
    for (const cJSON *term = terms ? terms->child : NULL; term; term = term->next) {
        const char *output = text_at(term, "/output");
        coppice_text_printf(line, "%s%s (%s%s%+.3g)", line->size ? ", " : "",
                            text_at(term, "/text"), output, *output ? " " : "",
                            number_at(term, "/effect"));
    }
}
