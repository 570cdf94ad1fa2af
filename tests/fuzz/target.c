#include "fuzz/target.h"

#include <stdio.h>
#include <stdlib.h>

#include "algorithms/registry.h"
#include "api/scan.h"

enum { MOST_SPECIMENS = 64 };

static Rig rig;
static Buffer specimens[MOST_SPECIMENS];
static size_t specimen_count;

void target_broken(const char *condition, const char *file, int line) {
    Slice reply = rig_reply(&rig);
    fprintf(stderr, "%s:%d: %s does not hold; the last reply was %.*s\n", file, line, condition,
            (int)(reply.size < 2000 ? reply.size : 2000), reply.data);
    abort();
}

static void finish(void) {
    rig_finish(&rig);
    for (size_t i = 0; i < specimen_count; i++) {
        buffer_finish(&specimens[i]);
    }
}

Rig *target_rig(void) {
    if (!rig.site.runtime) {
        rig_init(&rig);
        PROMISE(rig_open(&rig, &(Error){0}) == STATUS_OK);
        atexit(finish);
    }
    return &rig;
}

static bool is_json(Slice text) {
    Error error;
    Scanner scanner = scan_start(text);
    while (scanner.at < scanner.end) {
        /* A reply may pass the limits on a request, so only its syntax is judged. */
        Status status = scan_value(&scanner, &(Slice){0}, &error);
        if (status != STATUS_OK) {
            return status != STATUS_MALFORMED;
        }
        scan_space(&scanner);
    }
    return true;
}

int target_send(const Request *request) {
    int status = rig_send(target_rig(), request);
    PROMISE(status != 503 || strcmp(rig.exchange.call.error.code, "frozen") == 0);
    PROMISE(!strstr(rig.content_type, "json") || is_json(rig_reply(&rig)));
    return status;
}

int target_call(const char *method, const char *target, const char *body) {
    return target_send(&(Request){method, target, .body = slice_of(body ? body : "")});
}

bool target_export(Buffer *out) {
    int status = target_call("GET", SUBJECT "/snapshot", NULL);
    PROMISE(status == 200 || status == 507);
    buffer_reset(out);
    buffer_add_slice(out, rig_reply(&rig));
    return status == 200;
}

static bool create(const Algorithm *algorithm, Task task, const char *params) {
    char body[512];
    snprintf(body, sizeof body,
             "{\"algorithm\": \"%s\", \"revision\": %u, \"task\": \"%s\", %s"
             "\"params\": {%s\"trace_every\": 2, \"trace_keep\": 4, \"metrics_window\": 4}}",
             algorithm->name, algorithm->revision, task_names[task],
             task == TASK_CONTROL ? "\"actions\": [0, 1], " : "", params);
    return target_call("PUT", SUBJECT, body) == 201;
}

static void add_specimen(const Algorithm *algorithm, Task task) {
    PROMISE(create(algorithm, task, "\"features\": 4, ") ||
            create(algorithm, task, "\"window\": 64, \"search_every\": 16, ") ||
            create(algorithm, task, ""));
    /* The untrained learner too, since its first example fixes shapes. */
    PROMISE(specimen_count + 2 <= MOST_SPECIMENS && target_export(&specimens[specimen_count++]));
    for (int i = 0; i < 30; i++) {
        char body[256];
        snprintf(
            body, sizeof body, "{\"x\": {\"a\": %d, \"b\": %d}, %s\"%s\": %d}", i % 2, i % 3 / 2,
            task == TASK_CHOICE ? "\"candidates\": [0, 1], \"choice\": 1, \"probability\": 0.5, "
                                : "",
            TASKS(task) & TASKS_SUPERVISED ? "y" : "reward", i % 2);
        PROMISE(target_call("POST", task == TASK_CONTROL ? SUBJECT "/act" : SUBJECT "/update",
                            task == TASK_CONTROL && !i ? "{\"x\": {\"a\": 1}}" : body) == 200);
    }
    PROMISE(target_export(&specimens[specimen_count++]));
    PROMISE(target_call("DELETE", SUBJECT, NULL) == 204);
}

void target_install(size_t which) {
    bool first = specimen_count == 0;
    for (size_t row = 0; first && registry_at(row); row++) {
        for (Task task = 0; task < TASK_COUNT; task++) {
            if (registry_at(row)->tasks & TASKS(task)) {
                add_specimen(registry_at(row), task);
            }
        }
    }
    PROMISE(specimen_count > 0);
    Slice snapshot = buffer_slice(&specimens[which % specimen_count]);
    PROMISE(target_send(&(Request){"PUT", SUBJECT "/snapshot", .body = snapshot}) == 201);
}

static void decode(const Request *request, bool cjson_only, Call *call) {
    Decoder decoder = {.cjson_only = cjson_only};
    call_init(call, NULL);
    call->args.command.skip = strstr(request->target, "skip");
    call->error.status = decode_examples(
        &decoder, request->body, request->lines,
        strstr(request->target, "update") ? COMMAND_UPDATE : COMMAND_PREDICT, call, &call->error);
    decoder_finish(&decoder);
}

void target_compare_decoders(const Request *request) {
    Call fast, slow;
    decode(request, false, &fast);
    decode(request, true, &slow);
    PROMISE(fast.error.status == slow.error.status && fast.example == slow.example);
    if (fast.error.status == STATUS_OK) {
        PROMISE(fast.args.command.count == slow.args.command.count &&
                fast.args.command.ids == slow.args.command.ids);
        PROMISE(slice_equal(buffer_slice(&fast.packed), buffer_slice(&slow.packed)));
    } else {
        PROMISE(strcmp(fast.error.detail, slow.error.detail) == 0);
    }
    call_finish(&fast);
    call_finish(&slow);
}

Slice target_split(Slice *rest, char separator) {
    const char *found = memchr(rest->data, separator, rest->size);
    Slice part = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
    size_t passed = part.size + (found != NULL);
    *rest = (Slice){rest->data + passed, rest->size - passed};
    return part;
}
