#include "api/routes.h"

#include <stdio.h>

#include "api/answer.h"
#include "api/backup.h"
#include "api/catalogue.h"
#include "api/challengers.h"
#include "api/checkpoints.h"
#include "api/decision_log.h"
#include "api/describe.h"
#include "api/estimates.h"
#include "api/forget.h"
#include "api/inputs.h"
#include "api/insight.h"
#include "api/layers.h"
#include "api/logs.h"
#include "api/nodes.h"
#include "api/pending.h"
#include "api/scores.h"
#include "api/telemetry.h"
#include "api/thresholds.h"
#include "base/embedded.h"
#include "base/text.h"

extern const Embedded embedded_web[], embedded_openapi[];

static Slice body_of(const Exchange *exchange) {
    return buffer_slice(&exchange->body);
}

static Status on_predict(Exchange *exchange, Error *error) {
    Call *call = &exchange->call;
    TRY(decode_examples(&exchange->decoder, body_of(exchange), exchange->lines, COMMAND_PREDICT,
                        call, error));
    if (!call->args.command.ids) {
        return STATUS_OK;
    }
    call->operation = &op_predict_and_hold;
    return role_require(exchange->role, ROLE_LEARN, error);
}

static Status on_update(Exchange *exchange, Error *error) {
    Call *call = &exchange->call;
    TRY(decode_examples(&exchange->decoder, body_of(exchange), exchange->lines, COMMAND_UPDATE,
                        call, error));
    call->operation =
        call->args.command.ids || call->args.command.timed ? &op_update_late : &op_update;
    return STATUS_OK;
}

static Status on_act(Exchange *exchange, Error *error) {
    return decode_turn(&exchange->decoder, body_of(exchange), &exchange->call, error);
}

static Status on_choose(Exchange *exchange, Error *error) {
    return decode_examples(&exchange->decoder, body_of(exchange), exchange->lines, COMMAND_CHOOSE,
                           &exchange->call, error);
}

static Status on_reward(Exchange *exchange, Error *error) {
    return decode_examples(&exchange->decoder, body_of(exchange), exchange->lines, COMMAND_REWARD,
                           &exchange->call, error);
}

static Status on_evaluate(Exchange *exchange, Error *error) {
    return decode_policy(&exchange->decoder, body_of(exchange), &exchange->call, error);
}

static Status on_create(Exchange *exchange, Error *error) {
    return decode_origin(body_of(exchange), &exchange->call, error);
}

static Status on_patch(Exchange *exchange, Error *error) {
    return decode_patch(body_of(exchange), &exchange->call, error);
}

static Status on_challenge(Exchange *exchange, Error *error) {
    return decode_challenge(body_of(exchange), slice_of(exchange->challenger), &exchange->call,
                            error);
}

static Status name_challenger(Exchange *exchange, CommandKind kind) {
    exchange->call.args.command.kind = kind;
    buffer_add_text(&exchange->call.packed, exchange->challenger);
    return STATUS_OK;
}

static Status on_dismiss(Exchange *exchange, Error *error) {
    (void)error;
    return name_challenger(exchange, COMMAND_DISMISS);
}

static Status on_promote(Exchange *exchange, Error *error) {
    (void)error;
    return name_challenger(exchange, COMMAND_PROMOTE);
}

static Status on_checkpoint(Exchange *exchange, Error *error) {
    return decode_label(body_of(exchange), &exchange->call, error);
}

static Status on_import(Exchange *exchange, Error *error) {
    (void)error;
    exchange->call.args.snapshot = body_of(exchange);
    return STATUS_OK;
}

static Status on_export(Exchange *exchange, Error *error) {
    (void)error;
    exchange->call.operation = exchange->call.args.has_id ? &op_export_for_clone : &op_export;
    return STATUS_OK;
}

static Status on_list(Exchange *exchange, Error *error) {
    return describe_listing(exchange->site->runtime, slice_of(exchange->word),
                            exchange->call.args.limit, exchange_out(exchange), error);
}

static Status on_algorithms(Exchange *exchange, Error *error) {
    (void)error;
    catalogue_write(exchange_out(exchange));
    return STATUS_OK;
}

static Status on_telemetry(Exchange *exchange, Error *error) {
    (void)error;
    exchange->content_type = "text/plain; version=0.0.4; charset=utf-8";
    telemetry_write(exchange->site->telemetry, exchange->site->runtime, exchange_out(exchange));
    return STATUS_OK;
}

static Status on_openapi(Exchange *exchange, Error *error) {
    (void)error;
    buffer_add_slice(exchange_out(exchange), embedded_openapi[0].bytes);
    return STATUS_OK;
}

static Status on_asset(Exchange *exchange, Error *error) {
    static const char *const TYPES[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    const char *name = strchr(exchange->route->path, '{') ? exchange->word : "index.html";
    for (const Embedded *file = embedded_web; file->name; file++) {
        for (size_t i = 0; strcmp(file->name, name) == 0 && i < COUNT_OF(TYPES); i++) {
            if (strstr(name, TYPES[i][0])) {
                exchange->content_type = TYPES[i][1];
                buffer_add_slice(exchange_out(exchange), file->bytes);
                return STATUS_OK;
            }
        }
    }
    return error_set(error, STATUS_NOT_FOUND, "not_found", "the dashboard has no such file");
}

static Status present_nothing(Exchange *exchange, const Findings *findings, Error *error) {
    (void)findings, (void)error;
    exchange->call.reply.status = 204;
    return STATUS_OK;
}

static Status present_snapshot(Exchange *exchange, const Findings *findings, Error *error) {
    (void)findings, (void)error;
    exchange->call.reply.media = MEDIA_BYTES;
    return STATUS_OK;
}

#define L "/v1/learners/{name}"
#define PAGES .queries = (QUERY_STEPS | QUERY_LIMIT)

/* The busiest come first. */
const Route routes[] = {
    {"POST", L "/update", ROLE_LEARN, on_update, &op_update, present_answers, QUERY_ON_ERROR,
     .light = true},
    {"POST", L "/predict", ROLE_READ, on_predict, &op_predict, present_answers, QUERY_ON_ERROR,
     .light = true},
    {"POST", L "/act", ROLE_LEARN, on_act, &op_act, present_answers, .light = true},
    {"POST", L "/choose", ROLE_LEARN, on_choose, &op_predict_and_hold, present_answers,
     QUERY_ON_ERROR, .light = true},
    {"POST", L "/reward", ROLE_LEARN, on_reward, &op_update_late, present_answers, QUERY_ON_ERROR,
     .light = true},
    {"GET", L, ROLE_READ, NULL, &op_inspect, .present = present_learner},
    {"PUT", L, ROLE_FULL, on_create, &op_create, .present = present_learner},
    {"PATCH", L, ROLE_FULL, on_patch, &op_patch, .present = present_learner},
    {"DELETE", L, ROLE_FULL, NULL, &op_delete, .present = present_nothing},
    {"GET", L "/metrics", ROLE_READ, NULL, &op_inspect, .present = present_metrics},
    {"GET", L "/metrics/history", ROLE_READ, NULL, &op_history, present_history, PAGES},
    {"GET", L "/metrics/calibration", ROLE_READ, NULL, &op_inspect, present_calibration,
     .queries = QUERY_CLASS | QUERY_SPAN},
    {"GET", L "/metrics/thresholds", ROLE_READ, NULL, &op_inspect, present_thresholds,
     .queries = QUERY_CLASS | QUERY_SPAN},
    {"GET", L "/events", ROLE_READ, NULL, &op_notices, present_events,
     .queries = QUERY_AFTER_ID | QUERY_LIMIT},
    {"GET", L "/replacements", ROLE_READ, NULL, &op_replacements, present_replacements, PAGES},
    {"GET", L "/features", ROLE_READ, NULL, &op_inspect, .present = present_features},
    {"GET", L "/features/{id}", ROLE_READ, NULL, &op_inspect, .present = present_feature},
    {"GET", L "/layers", ROLE_READ, NULL, &op_inspect, .present = present_layers},
    {"GET", L "/experts", ROLE_READ, NULL, &op_inspect, .present = present_experts},
    {"GET", L "/traces", ROLE_READ, NULL, &op_traces, present_traces, PAGES | QUERY_FEATURE},
    {"GET", L "/inputs", ROLE_READ, NULL, &op_inspect, .present = present_inputs},
    {"GET", L "/inputs/{input}", ROLE_READ, NULL, &op_inspect, present_input,
     .queries = QUERY_LIMIT | QUERY_TERMS},
    {"GET", L "/pending", ROLE_READ, pending_on_list, &op_list_pending, present_pending_ids,
     .queries = QUERY_AFTER | QUERY_LIMIT | QUERY_HELD},
    {"GET", L "/pending/{id}", ROLE_READ, pending_on_read, &op_read_pending, present_pending_id,
     .text_id = true},
    {"DELETE", L "/pending/{id}", ROLE_LEARN, pending_on_drop, &op_drop_pending, present_nothing,
     .text_id = true},
    {"GET", L "/decisions", ROLE_LEARN, decision_log_on_list, &op_decisions, present_decisions,
     .queries = QUERY_AFTER | QUERY_LIMIT},
    {"POST", L "/evaluate", ROLE_READ, on_evaluate, &op_evaluate, .present = present_evaluation},
    {"GET", L "/challengers", ROLE_READ, NULL, &op_inspect, .present = present_challengers},
    {"GET", L "/challengers/{challenger}", ROLE_READ, NULL, &op_inspect,
     .present = present_challenger},
    {"PUT", L "/challengers/{challenger}", ROLE_FULL, on_challenge, &op_challenge,
     .present = present_challenger},
    {"DELETE", L "/challengers/{challenger}", ROLE_FULL, on_dismiss, &op_challengers,
     .present = present_nothing},
    {"POST", L "/challengers/{challenger}/promote", ROLE_FULL, on_promote, &op_challengers,
     .present = present_learner},
    {"GET", L "/checkpoints", ROLE_READ, NULL, &op_checkpoints, .present = present_checkpoints},
    {"POST", L "/checkpoints", ROLE_FULL, on_checkpoint, &op_checkpoint,
     .present = present_checkpoint},
    {"DELETE", L "/checkpoints/{id}", ROLE_FULL, NULL, &op_drop_checkpoint,
     .present = present_nothing},
    {"POST", L "/checkpoints/{id}/restore", ROLE_FULL, NULL, &op_restore, present_restore,
     .queries = QUERY_DROP_KEYS},
    {"POST", L "/forget", ROLE_FULL, forget_on_request, &op_forget, .present = present_forgotten},
    {"GET", L "/snapshot", ROLE_FULL, on_export, &op_export, present_snapshot,
     .queries = QUERY_CLONE},
    {"PUT", L "/snapshot", ROLE_FULL, on_import, &op_import, .present = present_learner},
    {"GET", "/v1/learners", ROLE_READ, on_list, .queries = QUERY_AFTER | QUERY_LIMIT},
    {"GET", "/v1/events", ROLE_READ, logs_list_events, .queries = QUERY_AFTER_ID | QUERY_LIMIT},
    {"GET", "/v1/algorithms", ROLE_READ, .handle = on_algorithms},
    {"GET", "/v1/cluster", ROLE_READ, .handle = nodes_on_list},
    {"GET", "/v1/backup", ROLE_FULL, .handle = backup_on_request},
    {"GET", "/healthz", ROLE_NONE, nodes_on_health, .queries = QUERY_ANY, .light = true},
    {"GET", "/readyz", ROLE_NONE, nodes_on_ready, .queries = QUERY_ANY, .light = true},
    {"GET", "/metrics", ROLE_READ, on_telemetry, .queries = QUERY_ANY},
    {"GET", "/openapi.json", ROLE_READ, .handle = on_openapi},
    /* The dashboard's files hold no data, and must load before it can ask for a token. */
    {"GET", "/", ROLE_NONE, on_asset, .queries = QUERY_ANY},
    {"GET", "/web/{file}", ROLE_NONE, on_asset, .queries = QUERY_ANY},
};

const size_t route_count = COUNT_OF(routes);

static bool matches(const Route *route, const char *path, PathParts *parts) {
    const char *pattern = route->path;
    *parts = (PathParts){0};
    while (*pattern == '{' || (*pattern && *pattern == *path)) {
        if (*pattern != '{') {
            pattern++, path++;
            continue;
        }
        Slice *part = pattern[1] == 'n'   ? &parts->name
                      : pattern[1] == 'f' ? &parts->file
                      : pattern[1] == 'c' ? &parts->challenger
                      : pattern[2] == 'd' ? &parts->id
                                          : &parts->input;
        /* An input's name or an example's id may hold slashes, which some proxies decode. */
        char end = part == &parts->input || (part == &parts->id && route->text_id) ? '\0' : '/';
        *part = (Slice){path, (size_t)(strchrnul(path, end) - path)};
        if (part->size == 0) {
            return false;
        }
        path += part->size;
        pattern = strchrnul(pattern, '/');
    }
    return *pattern == '\0' && *path == '\0';
}

const Route *routes_find(const char *method, const char *path, PathParts *parts) {
    /* libmicrohttpd leaves the body out of the reply to a HEAD. */
    method = strcmp(method, "HEAD") == 0 ? "GET" : method;
    for (const Route *route = routes; route < routes + route_count; route++) {
        if (strcmp(route->method, method) == 0 && matches(route, path, parts)) {
            return route;
        }
    }
    return NULL;
}

const char *routes_nearest(const char *path) {
    static const char LEARNERS[] = "/v1/learners/";
    char general[128];
    if (strncmp(path, LEARNERS, sizeof LEARNERS - 1) == 0 && path[sizeof LEARNERS - 1]) {
        snprintf(general, sizeof general, L "%s", strchrnul(path + sizeof LEARNERS - 1, '/'));
        path = general;
    }
    Suggestion suggestion = {.typed = slice_of(path)};
    for (const Route *route = routes; route < routes + route_count; route++) {
        text_offer(&suggestion, route->path);
    }
    return suggestion.nearest;
}

void routes_allowed(const char *path, char *out, size_t size) {
    out[0] = '\0';
    for (const Route *route = routes; route < routes + route_count; route++) {
        size_t used = strlen(out);
        if (matches(route, path, &(PathParts){0})) {
            snprintf(out + used, size - used, "%s%s", used ? ", " : "",
                     strcmp(route->method, "GET") == 0 ? "GET, HEAD" : route->method);
        }
    }
}
