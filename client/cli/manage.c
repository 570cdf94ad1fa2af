/* Commands that create, change, import and delete learners. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"

/* Starts a member of the object being written. */
static void add_key(Text *json, const char *key, size_t size) {
    char *name = memory_check(strndup(key, size));
    coppice_text_add(json, json->size && json->data[json->size - 1] != '{' ? "," : "");
    coppice_text_quote(json, name);
    coppice_text_add(json, ":");
    free(name);
}

static void add_field(Text *json, const char *key, const char *value,
                      void (*add)(Text *, const char *)) {
    if (value) {
        add_key(json, key, strlen(key));
        add(json, value);
    }
}

static void add_list(Text *json, const char *key, const Record *words) {
    if (words->count) {
        add_key(json, key, strlen(key));
        session_add_list(json, words, session_add_label);
    }
}

static void add_params(Text *json, const Record *pairs) {
    add_field(json, "params", pairs->count ? "{" : NULL, coppice_text_add);
    for (size_t i = 0; i < pairs->count; i++) {
        const char *pair = record_cell(pairs, i), *value = pair + strcspn(pair, "=") + 1;
        cJSON *parsed = cJSON_ParseWithOpts(value, NULL, true);
        add_key(json, pair, strcspn(pair, "="));
        (parsed && !cJSON_IsNumber(parsed) ? coppice_text_add : session_add_value)(json, value);
        cJSON_Delete(parsed);
    }
    coppice_text_add(json, pairs->count ? "}" : "");
}

static void declare(cJSON *inputs, const char *name, const char *type) {
    for (cJSON *input = inputs->child; input; input = input->next) {
        if (!strcmp(input->child->valuestring, name)) {
            cJSON_Delete(cJSON_DetachItemViaPointer(inputs, input));
            break;
        }
    }
    cJSON *input = memory_check(cJSON_CreateObject());
    memory_check(cJSON_AddStringToObject(input, "name", name));
    memory_check(cJSON_AddStringToObject(input, "type", type));
    cJSON_AddItemToArray(inputs, input);
}

static void add_inputs(Text *json, const Record *pairs, const Record *categories) {
    cJSON *inputs = memory_check(cJSON_CreateArray());
    for (size_t i = 0; categories && i < categories->count; i++) {
        declare(inputs, record_cell(categories, i), "category");
    }
    for (size_t i = 0; i < pairs->count; i++) {
        char *name = memory_check(strdup(record_cell(pairs, i))), *type = strrchr(name, '=');
        *type++ = '\0';
        declare(inputs, name, type);
        free(name);
    }
    char *printed = memory_check(cJSON_PrintUnformatted(inputs));
    add_field(json, "inputs", inputs->child ? printed : NULL, coppice_text_add);
    cJSON_free(printed);
    cJSON_Delete(inputs);
}

void manage_definition(const Session *session, const char *task, const Record *categories,
                       Text *json) {
    const Record *values = session->arguments.values;
    coppice_text_add(json, "{");
    add_field(json, "task", task ? task : session_option(session, OPT_TASK), coppice_text_quote);
    add_field(json, "algorithm", session_option(session, OPT_ALGORITHM), coppice_text_quote);
    add_field(json, "revision", session_option(session, OPT_REVISION), coppice_text_add);
    add_field(json, "seed", session_option(session, OPT_SEED), coppice_text_add);
    add_params(json, &values[OPT_PARAM]);
    add_inputs(json, &values[OPT_TYPE], categories);
    add_list(json, "classes", &values[OPT_CLASSES]);
    add_list(json, "actions", &values[OPT_ACTIONS]);
    add_field(json, "time", session_option(session, OPT_TIME), session_add_value);
    add_field(json, "from", session_option(session, OPT_COPY) ? "champion" : NULL,
              coppice_text_quote);
    add_field(json, "from", session_option(session, OPT_EMPTY) ? "empty" : NULL,
              coppice_text_quote);
    if (session_option(session, OPT_CLONE)) {
        add_field(json, "from", "{", coppice_text_add);
        add_field(json, "learner", session_option(session, OPT_CLONE), coppice_text_quote);
        add_field(json, "checkpoint", session_option(session, OPT_CHECKPOINT), coppice_text_add);
        coppice_text_add(json, "}");
    }
    coppice_text_add(json, "}");
    memory_check(json->failed ? NULL : json);
}

bool manage_is_asked(const Session *session) {
    for (Option option = OPT_ALGORITHM; option <= OPT_CLASSES; option++) {
        if (session_option(session, option)) {
            return true;
        }
    }
    return false;
}

void manage_summary(cJSON *learner) {
    const char *revision = coppice_json_text(coppice_json_at(learner, "/revision"));
    print_line(
        "%s: %s by %s%s%s, at step %s%s", coppice_json_text(coppice_json_at(learner, "/name")),
        coppice_json_text(coppice_json_at(learner, "/task")),
        coppice_json_text(coppice_json_at(learner, "/algorithm")), revision ? " revision " : "",
        revision ? revision : "", coppice_json_text(coppice_json_at(learner, "/step")),
        cJSON_IsTrue(coppice_json_at(learner, "/frozen")) ? ", frozen" : "");
}

Exit command_create(Session *session) {
    const char *path = session_option(session, OPT_DEFINITION);
    if (session_option(session, OPT_CHECKPOINT) && !session_option(session, OPT_CLONE)) {
        return fail(EXIT_USAGE, "--checkpoint needs --clone");
    }
    if (!path && !session_option(session, OPT_TASK) && !session_option(session, OPT_CLONE)) {
        return fail(EXIT_USAGE,
                    "give --task classification, regression, control or choice; or --clone");
    }
    Text json = {0};
    manage_definition(session, NULL, NULL, &json);
    Exit status = EXIT_OK;
    if (path && json.size > 2) {
        status = fail(EXIT_USAGE, "--definition stands alone; put the other settings in its file");
    } else if (path) {
        coppice_text_cut(&json, 0);
        status = session_read_file(path, &json);
    }
    if (status == EXIT_OK) {
        status = session_show(
            session, coppice_create(session->client, session->name, json.data, session->reply),
            manage_summary);
    }
    coppice_text_finish(&json);
    return status;
}

static Exit change(Session *session, const char *json) {
    return session_show(session,
                        coppice_change(session->client, session->name, json, session->reply),
                        manage_summary);
}

Exit command_set(Session *session) {
    if (!session_option(session, OPT_PARAM) && !session_option(session, OPT_TYPE) &&
        !session_option(session, OPT_TIME)) {
        return fail(EXIT_USAGE, "nothing to change; give --param, --type or --time");
    }
    Text json = {0};
    manage_definition(session, NULL, NULL, &json);
    Exit status = change(session, json.data);
    coppice_text_finish(&json);
    return status;
}

Exit command_freeze(Session *session) {
    return change(session, "{\"frozen\":true}");
}

Exit command_thaw(Session *session) {
    return change(session, "{\"frozen\":false}");
}

Exit command_close_classes(Session *session) {
    return change(session, "{\"classes_closed\":true}");
}

Exit command_open_classes(Session *session) {
    return change(session, "{\"classes_closed\":false}");
}

Exit command_delete(Session *session) {
    return session_show(session, coppice_delete(session->client, session->name, session->reply),
                        NULL);
}

Exit command_checkpoint(Session *session) {
    const char *label = session_option(session, OPT_LABEL);
    return session_show(
        session, coppice_checkpoint(session->client, session->name, label, session->reply), NULL);
}

typedef coppice_status CheckpointCall(coppice_client *, const char *, uint64_t, coppice_reply *);

static Exit on_checkpoint(Session *session, CheckpointCall *call) {
    const char *id = session->arguments.operands[1];
    if (!*id || id[strspn(id, "0123456789")]) {
        return fail(EXIT_USAGE, "\"%s\" is not a checkpoint's id; see: coppice checkpoints %s", id,
                    session->name);
    }
    return session_show(
        session, call(session->client, session->name, strtoull(id, NULL, 10), session->reply),
        NULL);
}

static coppice_status restore_dropping_keys(coppice_client *client, const char *learner,
                                            uint64_t checkpoint, coppice_reply *reply) {
    return coppice_restore_with(client, learner, checkpoint, COPPICE_DROP_KEYS, reply);
}

Exit command_restore(Session *session) {
    return on_checkpoint(session, session_option(session, OPT_DROP_KEYS) ? restore_dropping_keys
                                                                         : coppice_restore);
}

Exit command_drop_checkpoint(Session *session) {
    return on_checkpoint(session, coppice_drop_checkpoint);
}

Exit command_drop_pending(Session *session) {
    const char *id = session->arguments.operands[1];
    return session_show(
        session, coppice_drop_pending(session->client, session->name, id, session->reply), NULL);
}

Exit command_import(Session *session) {
    const char *path = session->arguments.operands[1];
    if (!path && isatty(STDIN_FILENO)) {
        return fail(EXIT_USAGE, "name the snapshot's file, or pipe it in");
    }
    Text bytes = {0};
    Exit status = session_read_file(path ? path : "-", &bytes);
    if (status == EXIT_OK) {
        status = session_show(
            session,
            coppice_import(session->client, session->name, bytes.data, bytes.size, session->reply),
            manage_summary);
    }
    coppice_text_finish(&bytes);
    return status;
}
