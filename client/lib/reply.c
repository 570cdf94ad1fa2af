/* Replies: judging an answer, and reading values out of it. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/internal.h"

coppice_reply *coppice_reply_new(void) {
    return calloc(1, sizeof(coppice_reply));
}

void coppice_reply_free(coppice_reply *reply) {
    if (reply) {
        cJSON_Delete(reply->tree);
        coppice_text_finish(&reply->body);
        coppice_text_finish(&reply->item);
        free(reply);
    }
}

void coppice_reply_clear(coppice_reply *reply) {
    cJSON_Delete(reply->tree);
    coppice_text_cut(&reply->body, 0);
    coppice_text_cut(&reply->item, 0);
    *reply = (coppice_reply){.body = reply->body, .item = reply->item};
}

coppice_status coppice_reply_fail(coppice_reply *reply, coppice_status status, const char *format,
                                  ...) {
    static const char *const codes[] = {
        [COPPICE_REFUSED] = "refused",     [COPPICE_UNREACHABLE] = "unreachable",
        [COPPICE_TIMEOUT] = "timeout",     [COPPICE_TLS] = "tls",
        [COPPICE_BAD_REPLY] = "bad_reply", [COPPICE_BAD_ARGUMENT] = "bad_argument",
        [COPPICE_NO_MEMORY] = "no_memory"};
    va_list values;
    va_start(values, format);
    vsnprintf(reply->error, sizeof reply->error, format, values);
    va_end(values);
    snprintf(reply->code, sizeof reply->code, "%s", codes[status]);
    return status;
}

bool coppice_reply_is_unsure(coppice_reply *reply) {
    const char *outcome = coppice_reply_text(reply, "/outcome");
    return outcome && !strcmp(outcome, "unknown");
}

static coppice_status accept_failure(coppice_reply *reply) {
    int http = reply->http_status;
    const char *code = coppice_reply_text(reply, "/code");
    const char *detail = coppice_reply_text(reply, "/detail");
    /* A gateway that lost the daemon cannot know whether the call was carried out. */
    bool gateway = http == 502 || http == 504;
    if (code && detail) {
        bool unknown = gateway || coppice_reply_is_unsure(reply);
        coppice_status status = unknown ? COPPICE_UNREACHABLE : COPPICE_REFUSED;
        coppice_reply_fail(reply, status, "%s", detail);
        snprintf(reply->code, sizeof reply->code, "%s", code);
        return status;
    }
    if (gateway || http == 503 || http == 429) {
        return coppice_reply_fail(reply, COPPICE_UNREACHABLE,
                                  "a proxy answered HTTP %d in the daemon's place", http);
    }
    return coppice_reply_fail(reply, COPPICE_BAD_REPLY,
                              "the answer was HTTP %d, and not from Coppice; check the URL", http);
}

coppice_status coppice_reply_accept(coppice_reply *reply, Form expected) {
    const char *body = text_string(&reply->body);
    reply->items = reply->body.size > 0;
    if (reply->http_status / 100 != 2) {
        return accept_failure(reply);
    }
    if (expected == FORM_LINES) {
        reply->is_batch = true;
        for (const char *at = body; (at = strchr(at, '\n')) && *++at;) {
            reply->items++;
        }
        coppice_reply_select(reply, 0);
    }
    if (expected != FORM_BYTES && reply->http_status != 204 && !coppice_reply_tree(reply)) {
        return coppice_reply_fail(reply, COPPICE_BAD_REPLY,
                                  "the answer is not JSON, so not from Coppice; check the URL");
    }
    return COPPICE_OK;
}

const char *coppice_reply_error(const coppice_reply *reply) {
    return reply ? reply->error : "there is no reply to hold the cause";
}

const char *coppice_reply_code(const coppice_reply *reply) {
    return reply ? reply->code : "";
}

int coppice_reply_http_status(const coppice_reply *reply) {
    return reply ? reply->http_status : 0;
}

int coppice_reply_undone(const coppice_reply *reply) {
    return reply && reply->undone;
}

const char *coppice_reply_body(const coppice_reply *reply, size_t *size) {
    if (size) {
        *size = reply ? reply->body.size : 0;
    }
    return reply ? text_string(&reply->body) : "";
}

size_t coppice_reply_items(const coppice_reply *reply) {
    return reply ? reply->items : 0;
}

const char *coppice_reply_select(coppice_reply *reply, size_t item) {
    if (item >= coppice_reply_items(reply)) {
        return NULL;
    }
    const char *body = text_string(&reply->body);
    if (!reply->is_batch) {
        return body;
    }
    if (item < reply->selected) {
        reply->selected = reply->offset = 0;
    }
    for (; reply->selected < item; reply->selected++) {
        reply->offset += strcspn(body + reply->offset, "\n") + 1;
    }
    cJSON_Delete(reply->tree);
    reply->tree = NULL;
    coppice_text_cut(&reply->item, 0);
    coppice_text_append(&reply->item, body + reply->offset, strcspn(body + reply->offset, "\n"));
    return reply->item.failed ? NULL : reply->item.data;
}

cJSON *coppice_reply_tree(coppice_reply *reply) {
    if (reply && !reply->tree) {
        const char *json = text_string(reply->is_batch ? &reply->item : &reply->body);
        reply->tree = cJSON_ParseWithOpts(json, NULL, true);
    }
    return reply ? reply->tree : NULL;
}

static bool token_is(const char *token, const char *end, const char *name) {
    for (; token < end; token++, name++) {
        char wanted = *token;
        if (wanted == '~' && (token[1] == '0' || token[1] == '1')) {
            wanted = *++token == '0' ? '~' : '/';
        }
        if (*name != wanted) {
            return false;
        }
    }
    return !*name;
}

static cJSON *child_at(const cJSON *parent, size_t position) {
    cJSON *child = parent->child;
    for (; child && position; position--) {
        child = child->next;
    }
    return child;
}

static cJSON *child_named(const cJSON *parent, const char *token, const char *end) {
    if (cJSON_IsArray(parent)) {
        bool is_index = end > token && token + strspn(token, "0123456789") == end;
        return is_index ? child_at(parent, strtoul(token, NULL, 10)) : NULL;
    }
    cJSON *child = parent->child;
    while (child && !token_is(token, end, child->string)) {
        child = child->next;
    }
    return child;
}

cJSON *coppice_json_at(const cJSON *root, const char *pointer) {
    cJSON *value = (cJSON *)root;
    while (value && pointer && *pointer == '/') {
        const char *token = pointer + 1;
        pointer = token + strcspn(token, "/");
        value = child_named(value, token, pointer);
    }
    return pointer && !*pointer ? value : NULL;
}

const char *coppice_json_text(cJSON *value) {
    if (cJSON_IsBool(value)) {
        return cJSON_IsTrue(value) ? "true" : "false";
    }
    /* cJSON frees a node's string whatever its type, so a number can keep its spelling there. */
    if (cJSON_IsNumber(value) && !value->valuestring) {
        value->valuestring = cJSON_malloc(NUMBER_SIZE);
        if (value->valuestring) {
            coppice_text_number(value->valuedouble, value->valuestring);
        }
    }
    return value ? value->valuestring : NULL;
}

static cJSON *value_at(coppice_reply *reply, const char *pointer) {
    return coppice_json_at(coppice_reply_tree(reply), pointer);
}

double coppice_reply_number(coppice_reply *reply, const char *pointer) {
    const cJSON *value = value_at(reply, pointer);
    return cJSON_IsBool(value) ? cJSON_IsTrue(value) : cJSON_GetNumberValue(value);
}

const char *coppice_reply_text(coppice_reply *reply, const char *pointer) {
    return coppice_json_text(value_at(reply, pointer));
}

size_t coppice_reply_count(coppice_reply *reply, const char *pointer) {
    return (size_t)cJSON_GetArraySize(value_at(reply, pointer));
}

const char *coppice_reply_name(coppice_reply *reply, const char *pointer, size_t member) {
    const cJSON *parent = value_at(reply, pointer);
    const cJSON *child = parent ? child_at(parent, member) : NULL;
    return child ? child->string : NULL;
}

double coppice_reply_probability(coppice_reply *reply, const char *label) {
    return cJSON_GetNumberValue(
        cJSON_GetObjectItemCaseSensitive(value_at(reply, "/probabilities"), label));
}
