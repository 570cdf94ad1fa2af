/* The command that takes a range of steps back, or erases values. */
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"

static const char *text_at(const cJSON *reply, const char *pointer) {
    const char *text = coppice_json_text(coppice_json_at(reply, pointer));
    return text ? text : "";
}

static void show_forgotten(cJSON *reply) {
    bool dry = cJSON_IsTrue(coppice_json_at(reply, "/dry_run"));
    print_line("%s %s examples, %s, which %s the learner at step %s.",
               dry ? "Would forget" : "Forgot", text_at(reply, "/forgotten"),
               cJSON_IsTrue(coppice_json_at(reply, "/exact")) ? "exactly" : "though not exactly",
               dry ? "would leave" : "leaves", text_at(reply, "/step"));
    if (cJSON_GetNumberValue(coppice_json_at(reply, "/pending")) > 0) {
        print_line("Waiting ids that %s: %s", dry ? "would go" : "went",
                   text_at(reply, "/pending"));
    }
    const cJSON *checkpoints = coppice_json_at(reply, "/checkpoints");
    Text list = {0};
    for (const cJSON *id = checkpoints ? checkpoints->child : NULL; id; id = id->next) {
        coppice_text_printf(&list, "%s%.0f", list.size ? ", " : "", cJSON_GetNumberValue(id));
    }
    if (list.size) {
        print_line("The checkpoints that %s, by id: %s", dry ? "would go" : "went",
                   text_string(&list));
    }
    coppice_text_finish(&list);
    const cJSON *warnings = coppice_json_at(reply, "/warnings");
    for (const cJSON *each = warnings ? warnings->child : NULL; each; each = each->next) {
        print_line("Warning: %s.", text_at(each, ""));
    }
}

static Exit forget_values(Session *session, const Record *pairs, unsigned flags) {
    const char *first = record_cell(pairs, 0);
    size_t size = strcspn(first, "=");
    for (size_t i = 1; i < pairs->count; i++) {
        if (strncmp(record_cell(pairs, i), first, size + 1) != 0) {
            return fail(EXIT_USAGE,
                        "every --where must name the same input; forget by one at a time");
        }
    }
    char *input = memory_check(strndup(first, size));
    const char **values = (const char **)memory_check(calloc(pairs->count, sizeof *values));
    for (size_t i = 0; i < pairs->count; i++) {
        values[i] = record_cell(pairs, i) + size + 1;
    }
    coppice_status status = coppice_forget_values(session->client, session->name, input, values,
                                                  pairs->count, flags, session->reply);
    free((void *)values);
    free(input);
    return session_show(session, status, show_forgotten);
}

Exit command_forget(Session *session) {
    const Record *pairs = &session->arguments.values[OPT_WHERE];
    const char *first = session_option(session, OPT_FROM_STEP),
               *last = session_option(session, OPT_TO_STEP);
    unsigned flags = session_option(session, OPT_DRY_RUN) ? COPPICE_DRY_RUN : 0;
    if (pairs->count ? first || last : !first || !last) {
        return fail(EXIT_USAGE, "give either --from and --to, or --where INPUT=VALUE");
    }
    if (pairs->count) {
        return forget_values(session, pairs, flags);
    }
    CHECK(
        session_show(session,
                     coppice_forget_steps(session->client, session->name, strtoull(first, NULL, 10),
                                          strtoull(last, NULL, 10), flags, session->reply),
                     show_forgotten));
    if (!flags) {
        print_note("later steps have moved down; to undo it: coppice restore %s %s", session->name,
                   text_at(session_at(session, ""), "/undo"));
    }
    return EXIT_OK;
}
