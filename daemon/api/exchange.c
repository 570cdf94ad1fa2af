#include "api/exchange.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "api/afterword.h"
#include "api/inputs.h"
#include "api/problem.h"
#include "api/routes.h"
#include "api/thresholds.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"

enum { LIGHT_BODY = 16 * 1024, DEFAULT_LIMIT = 1000, MOST_LIMIT = 1000000 };
enum { SNAPSHOT_BYTES = 2000 << 20, STRANGER_BYTES = 4096 };

static Status present(Call *call, const Findings *findings, Error *error) {
    Exchange *exchange = CONTAINER_OF(call, Exchange, call);
    Buffer *digest = &call->reply.digest;
    TRY(exchange->route->present(exchange, findings, error));
    if (call->args.key.size && call->reply.body.size > LARGEST_KEPT_REPLY && findings->learner) {
        json_open(digest, '{');
        json_put_integer(digest, "step", findings->learner->model->step);
        json_put_integer(digest, "count", call->args.command.count);
        json_put_bool(digest, "replayed", true);
        json_close(digest, '}');
    }
    return STATUS_OK;
}

void exchange_init(Exchange *exchange, Site *site, void (*finished)(Call *call)) {
    Budget *budget = runtime_budget(site->runtime);
    *exchange = (Exchange){.site = site, .body.budget = budget};
    call_init(&exchange->call, budget);
    exchange->call.present = present;
    exchange->call.finished = finished;
    exchange_reset(exchange);
}

void exchange_reset(Exchange *exchange) {
    call_reset(&exchange->call);
    exchange->call.args.limit = DEFAULT_LIMIT;
    exchange->call.args.to = INT64_MAX;
    buffer_reset(&exchange->body);
    decoder_reset(&exchange->decoder);
    exchange->route = NULL;
    exchange->span = -1;
    exchange->lines = exchange->has_output = false;
    exchange->word[0] = exchange->allow[0] = exchange->challenger[0] = '\0';
    exchange->content_type = NULL;
}

void exchange_finish(Exchange *exchange) {
    call_finish(&exchange->call);
    buffer_finish(&exchange->body);
    decoder_finish(&exchange->decoder);
}

/* Undoes percent-encoding into `room` bytes. False if the result is too long, or holds a NUL. */
static bool unescape(Slice text, char *out, size_t room) {
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '%' && i + 2 < text.size && isxdigit((unsigned char)text.data[i + 1]) &&
            isxdigit((unsigned char)text.data[i + 2])) {
            byte = (char)strtol((char[]){text.data[i + 1], text.data[i + 2], '\0'}, NULL, 16);
            i += 2;
        }
        if (byte == '\0' || size + 1 == room) {
            out[0] = '\0';
            return false;
        }
        out[size++] = byte;
    }
    out[size] = '\0';
    return true;
}

static bool read_integer(Slice text, uint64_t *value) {
    *value = 0;
    for (size_t i = 0; i < text.size && i < 18; i++) {
        if (!isdigit((unsigned char)text.data[i])) {
            return false;
        }
        *value = *value * 10 + (uint64_t)(text.data[i] - '0');
    }
    return text.size >= 1 && text.size <= 18;
}

static Status read_name(const char *what, Slice text, char out[LIMIT_NAME_BYTES + 1],
                        Error *error) {
    if (unescape(text, out, LIMIT_NAME_BYTES + 1)) {
        return STATUS_OK;
    }
    return error_invalid(error, "invalid_name", "%s is at most %d bytes, with no NUL", what,
                         LIMIT_NAME_BYTES);
}

static Status read_plain_name(const char *whose, Slice text, char out[NAME_BYTES + 1],
                              Error *error) {
    if (!text.data || (unescape(text, out, NAME_BYTES + 1) && call_name_is_valid(slice_of(out)))) {
        return STATUS_OK;
    }
    return error_invalid(error, "invalid_name",
                         "a %s's name is 1 to 128 of A-Z a-z 0-9 . _ - and starts with a letter or "
                         "digit; \"%.*s\" is not",
                         whose, SLICE_ARGS(text));
}

static Status read_parts(Exchange *exchange, const PathParts *parts, Error *error) {
    Call *call = &exchange->call;
    TRY(read_plain_name("learner", parts->name, call->name, error));
    TRY(read_plain_name("challenger", parts->challenger, exchange->challenger, error));
    if (exchange->route->text_id) {
        return read_name("an id", parts->id, exchange->input, error);
    }
    if (parts->id.data && !read_integer(parts->id, &call->args.id)) {
        return error_set(error, STATUS_NOT_FOUND, "not_found",
                         "\"%.*s\" is not an id; ids are integers", SLICE_ARGS(parts->id));
    }
    if (parts->file.data) {
        unescape(parts->file, exchange->word, sizeof exchange->word);
    }
    if (parts->input.data) {
        call->args.limit = USUAL_TERMS;
        return read_name("an input's name", parts->input, exchange->input, error);
    }
    return STATUS_OK;
}

Status exchange_route(Exchange *exchange, const char *method, const char *path) {
    Error *error = &exchange->call.error;
    PathParts parts;
    const Route *route = exchange->route = routes_find(method, path, &parts);
    if (route) {
        return read_parts(exchange, &parts, error);
    }
    routes_allowed(path, exchange->allow, sizeof exchange->allow);
    if (exchange->allow[0]) {
        return error_set(error, STATUS_WRONG_METHOD, "method_not_allowed",
                         "this path takes %s, not %.16s%s", exchange->allow, method,
                         strstr(exchange->allow, "PATCH")
                             ? "; PUT creates a learner, and POST .../update teaches it"
                             : "");
    }
    return error_set(
        error, STATUS_NOT_FOUND, "not_found",
        "there is no route %.80s; the nearest is %s, and GET /openapi.json lists them all", path,
        routes_nearest(path));
}

static Status read_query_integer(const char *key, const char *value, uint64_t least, uint64_t most,
                                 uint64_t *into, Error *error) {
    if (read_integer(slice_of(value), into) && *into >= least && *into <= most) {
        return STATUS_OK;
    }
    return error_invalid(error, "invalid_query",
                         "%s must be an integer from %" PRIu64 " to %" PRIu64, key, least, most);
}

static const struct {
    const char *key;
    unsigned flag;
} QUERIES[] = {{"on_error", QUERY_ON_ERROR},   {"after", QUERY_AFTER}, {"limit", QUERY_LIMIT},
               {"from", QUERY_STEPS},          {"to", QUERY_STEPS},    {"feature", QUERY_FEATURE},
               {"drop_keys", QUERY_DROP_KEYS}, {"class", QUERY_TERMS}, {"output", QUERY_TERMS},
               {"name", QUERY_TERMS},          {"class", QUERY_CLASS}, {"span", QUERY_SPAN},
               {"after", QUERY_AFTER_ID},      {"held", QUERY_HELD},   {"clone", QUERY_CLONE}};

static Status refuse_query(const Route *route, const char *key, Error *error) {
    Suggestion suggestion = {.typed = slice_of(key)};
    for (size_t i = 0; i < COUNT_OF(QUERIES); i++) {
        if (route->queries & QUERIES[i].flag) {
            text_offer(&suggestion, QUERIES[i].key);
        }
    }
    return error_invalid(error, "invalid_query", "unknown query parameter \"%.40s\"; %s%s", key,
                         suggestion.nearest ? "the nearest is " : "this route takes none",
                         suggestion.nearest ? suggestion.nearest : "");
}

Status exchange_query(Exchange *exchange, const char *key, const char *value) {
    Arguments *args = &exchange->call.args;
    Error *error = &exchange->call.error;
    unsigned flag = 0;
    for (size_t i = 0; i < COUNT_OF(QUERIES); i++) {
        flag |= strcmp(key, QUERIES[i].key) == 0 ? QUERIES[i].flag & exchange->route->queries : 0;
    }
    const uint64_t most = (uint64_t)NUMBER_EXACT_LIMIT;
    switch (flag) {
    case QUERY_ON_ERROR:
        args->command.skip = strcmp(value, "skip") == 0;
        return args->command.skip || strcmp(value, "fail") == 0
                   ? STATUS_OK
                   : error_invalid(error, "invalid_query", "on_error must be skip or fail");
    case QUERY_AFTER:
        return unescape(slice_of(value), exchange->word, sizeof exchange->word)
                   ? STATUS_OK
                   : error_invalid(error, "invalid_query",
                                   "after must be the next of an earlier page");
    case QUERY_LIMIT:
        return read_query_integer(key, value, 1,
                                  exchange->route->queries & QUERY_TERMS ? MOST_TERMS : MOST_LIMIT,
                                  &args->limit, error);
    case QUERY_STEPS:
        return read_query_integer(key, value, 0, most, key[0] == 'f' ? &args->from : &args->to,
                                  error);
    case QUERY_FEATURE:
    case QUERY_CLONE:
        args->has_id = true;
        return read_query_integer(key, value, 0, most, &args->id, error);
    case QUERY_AFTER_ID:
        return read_query_integer(key, value, 0, most, &args->from, error);
    case QUERY_SPAN:
        return thresholds_read_span(exchange, value, error);
    case QUERY_CLASS:
    case QUERY_TERMS:
        exchange->has_output |= key[0] != 'n';
        return read_name(key, slice_of(value), key[0] == 'n' ? exchange->input : exchange->output,
                         error);
    case QUERY_HELD:
        args->held = strcmp(value, "true") == 0;
        return args->held ? STATUS_OK
                          : error_invalid(error, "invalid_query",
                                          "held must be true, or left out for all ids");
    case QUERY_DROP_KEYS:
        args->drop_keys = strcmp(value, "true") == 0;
        return args->drop_keys || strcmp(value, "false") == 0
                   ? STATUS_OK
                   : error_invalid(error, "invalid_query", "drop_keys must be true or false");
    default:
        return exchange->route->queries & QUERY_ANY ? STATUS_OK
                                                    : refuse_query(exchange->route, key, error);
    }
}

Status exchange_key(Exchange *exchange, const char *key) {
    size_t size = strlen(key);
    bool printable = size >= 1 && size <= KEY_BYTES;
    for (size_t i = 0; i < size; i++) {
        printable &= key[i] >= ' ' && key[i] < 0x7f;
    }
    if (!printable) {
        return error_invalid(&exchange->call.error, "invalid_key",
                             "Idempotency-Key must be 1 to %d printable ASCII characters",
                             KEY_BYTES);
    }
    exchange->call.args.key = (Slice){memcpy(exchange->key, key, size + 1), size};
    return STATUS_OK;
}

size_t exchange_body_limit(const Exchange *exchange, size_t usual) {
    /* A route that needs no token takes no body, so strangers cannot fill the budget. */
    return exchange->route->operation == &op_import ? SNAPSHOT_BYTES
           : exchange->route->role == ROLE_NONE     ? STRANGER_BYTES
                                                    : usual;
}

/* It is stored with the reply, so it must not change between releases. */
static uint64_t fingerprint(const Exchange *exchange) {
    const Arguments *args = &exchange->call.args;
    uint64_t hash = args->id << 2 | (uint64_t)args->command.skip << 1 | exchange->lines;
    hash |= (uint64_t)args->drop_keys << 63;
    hash = hash_bytes(hash, slice_of(exchange->route->method));
    hash = hash_bytes(hash, slice_of(exchange->route->path));
    if (exchange->route->text_id) {
        hash = hash_bytes(hash, slice_of(exchange->input));
    }
    hash = exchange->challenger[0] ? hash_bytes(hash, slice_of(exchange->challenger)) : hash;
    return hash_bytes(hash, buffer_slice(&exchange->body));
}

static void run_on_worker(Job *job) {
    exchange_run(CONTAINER_OF(job, Exchange, call.job), true);
}

void exchange_run(Exchange *exchange, bool may_block) {
    const Route *route = exchange->route;
    Runtime *runtime = exchange->site->runtime;
    Call *call = &exchange->call;
    if (!may_block && (!route->light || exchange->body.size > LIGHT_BODY)) {
        call->job.run = run_on_worker;
        runtime_defer(runtime, &call->job);
        return;
    }
    call->operation = route->operation;
    call->args.fingerprint = call->args.key.size ? fingerprint(exchange) : 0;
    Status status = route->handle ? route->handle(exchange, &call->error) : STATUS_OK;
    if (status == STATUS_OK && (call->packed.failed || call->reply.body.failed)) {
        status = error_no_memory(&call->error);
    }
    call->error.status = status;
    if (!call->args.snapshot.data) {
        buffer_reset(&exchange->body); /* the learner may need the room */
    }
    if (status == STATUS_OK && call->operation) {
        runtime_submit(runtime, call, may_block);
    } else {
        call->finished(call);
    }
}

int exchange_conclude(Exchange *exchange, const char **content_type) {
    static const char *const TYPES[] = {[MEDIA_JSON] = "application/json",
                                        [MEDIA_LINES] = "application/x-ndjson",
                                        [MEDIA_BYTES] = "application/octet-stream"};
    Call *call = &exchange->call;
    buffer_reset(&exchange->body);
    call_trim(call);
    if (call->error.status == STATUS_OK) {
        afterword_add(call);
    }
    /* The line feed keeps a shell's prompt off the end of curl's output. */
    if (call->reply.media == MEDIA_JSON && !exchange->content_type && call->reply.body.size) {
        buffer_add_byte(&call->reply.body, '\n');
    }
    if (call->error.status == STATUS_OK && call->reply.body.failed) {
        (void)error_no_memory(&call->error);
    }
    if (call->error.status == STATUS_OK) {
        *content_type = exchange->content_type ? exchange->content_type : TYPES[call->reply.media];
        return call->reply.status;
    }
    buffer_reset(&call->reply.body);
    uint32_t example = exchange->decoder.form == FORM_SINGLE ? NONE : call->example;
    if (example != NONE) {
        error_prefix(&call->error, "example %u: ", example);
    }
    problem_write(&call->error, example, call->unknown, &call->reply.body);
    buffer_add_byte(&call->reply.body, '\n');
    *content_type = "application/problem+json";
    return problem_http_status(call->error.status);
}
