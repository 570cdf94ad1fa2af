/* The routes, each as a description of one call. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "lib/internal.h"

static Call call_to(const char *method, const char *learner, const char *path) {
    return (Call){.method = method, .learner = learner ? learner : "", .path = path};
}

static void check_flags(Call *call, unsigned flags, unsigned known) {
    if (flags & ~known) {
        fault_argument(&call->fault, "a flag is unknown to this call, or to this release");
    }
}

/* Sends `body`, and frees it. */
static coppice_status send_text(coppice_client *client, Call call, Text *body,
                                coppice_reply *reply) {
    call.body = text_string(body);
    call.size = body->size;
    if (body->failed) {
        fault_keep(&call.fault, FAULT_NO_MEMORY);
    }
    coppice_status status = coppice_client_call(client, &call, reply);
    coppice_text_finish(body);
    return status;
}

static coppice_status send_bytes(coppice_client *client, Call call, const void *body, size_t size,
                                 coppice_reply *reply) {
    call.body = body;
    call.size = size;
    if (!body) {
        fault_argument(&call.fault, "the definition, change, batch or snapshot is NULL");
    }
    return coppice_client_call(client, &call, reply);
}

static coppice_status send_json(coppice_client *client, Call call, const char *json,
                                coppice_reply *reply) {
    return send_bytes(client, call, json, json ? strlen(json) : 0, reply);
}

static coppice_status send_example(coppice_client *client, Call call,
                                   const coppice_example *example, coppice_reply *reply) {
    Text body = {0};
    call.fault = coppice_example_write(example, &body);
    return send_text(client, call, &body, reply);
}

coppice_status coppice_predict(coppice_client *client, const char *learner,
                               const coppice_example *example, coppice_reply *reply) {
    Call call = call_to("POST", learner, "/predict");
    call.repeatable = true;
    return send_example(client, call, example, reply);
}

coppice_status coppice_update(coppice_client *client, const char *learner,
                              const coppice_example *example, coppice_reply *reply) {
    return send_example(client, call_to("POST", learner, "/update"), example, reply);
}

coppice_status coppice_act(coppice_client *client, const char *learner,
                           const coppice_example *example, coppice_reply *reply) {
    return send_example(client, call_to("POST", learner, "/act"), example, reply);
}

static coppice_status send_batch(coppice_client *client, Call call, const coppice_batch *batch,
                                 unsigned flags, coppice_reply *reply) {
    char path[32];
    snprintf(path, sizeof path, "%s%s", call.path, flags ? "?on_error=skip" : "");
    call.path = path;
    call.sends = call.expects = FORM_LINES;
    check_flags(&call, flags, COPPICE_SKIP_BAD);
    if (!batch) {
        return send_bytes(client, call, NULL, 0, reply);
    }
    fault_keep(&call.fault, batch->lines.failed ? FAULT_NO_MEMORY : batch->fault);
    return send_bytes(client, call, text_string(&batch->lines), batch->lines.size, reply);
}

coppice_status coppice_predict_batch(coppice_client *client, const char *learner,
                                     const coppice_batch *batch, unsigned flags,
                                     coppice_reply *reply) {
    Call call = call_to("POST", learner, "/predict");
    call.repeatable = true;
    return send_batch(client, call, batch, flags, reply);
}

coppice_status coppice_update_batch(coppice_client *client, const char *learner,
                                    const coppice_batch *batch, unsigned flags,
                                    coppice_reply *reply) {
    return send_batch(client, call_to("POST", learner, "/update"), batch, flags, reply);
}

coppice_status coppice_choose(coppice_client *client, const char *learner,
                              const coppice_example *example, coppice_reply *reply) {
    return send_example(client, call_to("POST", learner, "/choose"), example, reply);
}

coppice_status coppice_reward(coppice_client *client, const char *learner,
                              const coppice_example *example, coppice_reply *reply) {
    return send_example(client, call_to("POST", learner, "/reward"), example, reply);
}

coppice_status coppice_choose_batch(coppice_client *client, const char *learner,
                                    const coppice_batch *batch, unsigned flags,
                                    coppice_reply *reply) {
    return send_batch(client, call_to("POST", learner, "/choose"), batch, flags, reply);
}

coppice_status coppice_reward_batch(coppice_client *client, const char *learner,
                                    const coppice_batch *batch, unsigned flags,
                                    coppice_reply *reply) {
    return send_batch(client, call_to("POST", learner, "/reward"), batch, flags, reply);
}

coppice_status coppice_evaluate(coppice_client *client, const char *learner,
                                const coppice_batch *picks, coppice_reply *reply) {
    Call call = call_to("POST", learner, "/evaluate");
    call.repeatable = true;
    if (!picks) {
        return send_bytes(client, call, NULL, 0, reply);
    }
    call.fault = picks->lines.failed ? FAULT_NO_MEMORY : picks->fault;
    Text body = {0};
    coppice_text_add(&body, "{\"decisions\":[");
    for (const char *line = text_string(&picks->lines), *end; (end = strchr(line, '\n'));
         line = end + 1) {
        coppice_text_append(&body, line, (size_t)(end - line));
        coppice_text_add(&body, end[1] ? "," : "");
    }
    coppice_text_add(&body, "]}");
    return send_text(client, call, &body, reply);
}

coppice_status coppice_create(coppice_client *client, const char *learner, const char *definition,
                              coppice_reply *reply) {
    return send_json(client, call_to("PUT", learner, ""), definition, reply);
}

coppice_status coppice_change(coppice_client *client, const char *learner, const char *changes,
                              coppice_reply *reply) {
    return send_json(client, call_to("PATCH", learner, ""), changes, reply);
}

coppice_status coppice_delete(coppice_client *client, const char *learner, coppice_reply *reply) {
    Call call = call_to("DELETE", learner, "");
    return coppice_client_call(client, &call, reply);
}

coppice_status coppice_read(coppice_client *client, const char *learner, const char *view,
                            coppice_reply *reply) {
    char path[1024] = "";
    Call call = call_to("GET", learner, path);
    if (view && *view && snprintf(path, sizeof path, "/%s", view) >= (int)sizeof path) {
        fault_argument(&call.fault, "the name of the view is too long");
    }
    return coppice_client_call(client, &call, reply);
}

/* The call's path is that of a list, and `name` is one of its members. */
static coppice_status send_to_member(coppice_client *client, Call call, const char *name,
                                     coppice_reply *reply) {
    Text path = {0};
    coppice_text_add(&path, call.path);
    coppice_text_escape(&path, name ? name : "");
    call.path = text_string(&path);
    if (path.failed) {
        call.fault = FAULT_NO_MEMORY;
    } else if (!name || !*name) {
        fault_argument(&call.fault, "the name of the input, or the id, is NULL or empty");
    }
    coppice_status status = coppice_client_call(client, &call, reply);
    coppice_text_finish(&path);
    return status;
}

coppice_status coppice_read_input(coppice_client *client, const char *learner, const char *input,
                                  coppice_reply *reply) {
    return send_to_member(client, call_to("GET", learner, "/inputs/"), input, reply);
}

coppice_status coppice_read_pending(coppice_client *client, const char *learner, const char *id,
                                    coppice_reply *reply) {
    return send_to_member(client, call_to("GET", learner, "/pending/"), id, reply);
}

coppice_status coppice_drop_pending(coppice_client *client, const char *learner, const char *id,
                                    coppice_reply *reply) {
    return send_to_member(client, call_to("DELETE", learner, "/pending/"), id, reply);
}

coppice_status coppice_checkpoint(coppice_client *client, const char *learner, const char *label,
                                  coppice_reply *reply) {
    Text body = {0};
    coppice_text_add(&body, label ? "{\"label\":" : "{");
    if (label) {
        coppice_text_quote(&body, label);
    }
    coppice_text_add(&body, "}");
    return send_text(client, call_to("POST", learner, "/checkpoints"), &body, reply);
}

coppice_status coppice_restore(coppice_client *client, const char *learner, uint64_t checkpoint,
                               coppice_reply *reply) {
    return coppice_restore_with(client, learner, checkpoint, 0, reply);
}

coppice_status coppice_restore_with(coppice_client *client, const char *learner,
                                    uint64_t checkpoint, unsigned flags, coppice_reply *reply) {
    char path[64];
    snprintf(path, sizeof path, "/checkpoints/%" PRIu64 "/restore%s", checkpoint,
             flags ? "?drop_keys=true" : "");
    Call call = call_to("POST", learner, path);
    check_flags(&call, flags, COPPICE_DROP_KEYS);
    return send_json(client, call, "", reply);
}

coppice_status coppice_drop_checkpoint(coppice_client *client, const char *learner,
                                       uint64_t checkpoint, coppice_reply *reply) {
    char path[64];
    snprintf(path, sizeof path, "/checkpoints/%" PRIu64, checkpoint);
    Call call = call_to("DELETE", learner, path);
    return coppice_client_call(client, &call, reply);
}

/* `rest` follows the challenger's name in the path. */
static coppice_status send_to_challenger(coppice_client *client, Call call, const char *challenger,
                                         const char *rest, coppice_reply *reply) {
    Text path = {0};
    coppice_text_add(&path, "/challengers/");
    coppice_text_escape(&path, challenger ? challenger : "");
    coppice_text_add(&path, rest);
    call.path = text_string(&path);
    if (path.failed) {
        fault_keep(&call.fault, FAULT_NO_MEMORY);
    } else if (!challenger || !*challenger || *challenger == '.') {
        /* A proxy could take ".." for the learner itself, and delete that. */
        fault_argument(&call.fault, "the challenger's name is NULL, empty, or starts with a dot");
    }
    coppice_status status = coppice_client_call(client, &call, reply);
    coppice_text_finish(&path);
    return status;
}

coppice_status coppice_challenge(coppice_client *client, const char *learner,
                                 const char *challenger, const char *definition,
                                 coppice_reply *reply) {
    Call call = call_to("PUT", learner, NULL);
    call.body = definition;
    call.size = definition ? strlen(definition) : 0;
    if (!definition) {
        fault_argument(&call.fault, "the challenger's definition is NULL");
    }
    return send_to_challenger(client, call, challenger, "", reply);
}

coppice_status coppice_promote(coppice_client *client, const char *learner, const char *challenger,
                               coppice_reply *reply) {
    Call call = call_to("POST", learner, NULL);
    call.body = "";
    return send_to_challenger(client, call, challenger, "/promote", reply);
}

coppice_status coppice_drop_challenger(coppice_client *client, const char *learner,
                                       const char *challenger, coppice_reply *reply) {
    return send_to_challenger(client, call_to("DELETE", learner, NULL), challenger, "", reply);
}

/* Closes `body`, sends it, and frees it. */
static coppice_status send_forget(coppice_client *client, Call call, Text *body, unsigned flags,
                                  coppice_reply *reply) {
    check_flags(&call, flags, COPPICE_DRY_RUN);
    coppice_text_add(body, flags ? ",\"dry_run\":true}" : "}");
    return send_text(client, call, body, reply);
}

coppice_status coppice_forget_steps(coppice_client *client, const char *learner, uint64_t first,
                                    uint64_t last, unsigned flags, coppice_reply *reply) {
    Text body = {0};
    coppice_text_printf(&body, "{\"steps\":[%" PRIu64 ",%" PRIu64 "]", first, last);
    return send_forget(client, call_to("POST", learner, "/forget"), &body, flags, reply);
}

coppice_status coppice_forget_values(coppice_client *client, const char *learner, const char *input,
                                     const char *const *values, size_t count, unsigned flags,
                                     coppice_reply *reply) {
    Call call = call_to("POST", learner, "/forget");
    Text body = {0};
    bool given = input && values;
    coppice_text_add(&body, "{\"where\":{");
    coppice_text_quote(&body, given ? input : "");
    coppice_text_add(&body, ":[");
    for (size_t i = 0; given && i < count; i++) {
        given = values[i];
        coppice_text_add(&body, i ? "," : "");
        coppice_text_quote(&body, given ? values[i] : "");
    }
    coppice_text_add(&body, "]}");
    if (!given) {
        fault_argument(&call.fault, "the input or a value to forget is NULL");
    }
    return send_forget(client, call, &body, flags, reply);
}

coppice_status coppice_backup(coppice_client *client, int file, coppice_reply *reply) {
    Call call = {.method = "GET", .path = "/v1/backup", .expects = FORM_BYTES, .file = &file};
    return coppice_client_call(client, &call, reply);
}

coppice_status coppice_export(coppice_client *client, const char *learner, coppice_reply *reply) {
    Call call = call_to("GET", learner, "/snapshot");
    call.expects = FORM_BYTES;
    return coppice_client_call(client, &call, reply);
}

coppice_status coppice_import(coppice_client *client, const char *learner, const void *snapshot,
                              size_t size, coppice_reply *reply) {
    Call call = call_to("PUT", learner, "/snapshot");
    call.sends = FORM_BYTES;
    return send_bytes(client, call, snapshot, size, reply);
}

coppice_status coppice_request(coppice_client *client, const char *method, const char *path,
                               const char *json, coppice_reply *reply) {
    Call call = {.method = method, .path = path, .expects = FORM_BYTES};
    if (!method || !*method || method[strspn(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")] || !path ||
        *path != '/') {
        fault_argument(&call.fault, "a request needs a method in capitals and a path from /");
    }
    return json ? send_json(client, call, json, reply) : coppice_client_call(client, &call, reply);
}
