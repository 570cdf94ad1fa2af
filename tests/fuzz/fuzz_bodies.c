/* An input is a byte that picks the learner, and then requests with ~ between them. Each is a
 * letter of KINDS and a body. */
#include <stdlib.h>

#include "fuzz/target.h"

#define COPY "/v1/learners/b"

static const struct {
    const char *method, *target;
    char letter;
    bool lines;
} KINDS[] = {
    {"POST", SUBJECT "/update", 'u', false},
    {"POST", SUBJECT "/update", 'U', true},
    {"POST", SUBJECT "/update?on_error=skip", 's', false},
    {"POST", SUBJECT "/update?on_error=skip", 'S', true},
    {"POST", SUBJECT "/predict", 'p', false},
    {"POST", SUBJECT "/predict?on_error=skip", 'P', true},
    {"POST", SUBJECT "/act", 'a', false},
    {"POST", SUBJECT "/choose", 'o', false},
    {"POST", SUBJECT "/choose?on_error=skip", 'O', true},
    {"POST", SUBJECT "/reward", 'r', false},
    {"POST", SUBJECT "/reward?on_error=skip", 'R', true},
    {"POST", SUBJECT "/evaluate", 'e', false},
    {"POST", SUBJECT "/checkpoints", 'k', false},
    {"PATCH", SUBJECT, 'm', false},
    {"PUT", SUBJECT "/challengers/c", 'h', false},
    {"POST", SUBJECT "/challengers/c/promote", 'H', false},
    {"POST", SUBJECT "/forget", 'f', false},
    {"PUT", COPY, 'c', false},
};

enum { MOST_REQUESTS = 6 };

/* The body gets an allocation of its own, so that reading past its end is noticed. */
static int send_one(Slice text) {
    size_t kind = 0;
    for (size_t i = 0; text.size && i < COUNT_OF(KINDS); i++) {
        kind = KINDS[i].letter == text.data[0] ? i : kind;
    }
    size_t size = text.size ? text.size - 1 : 0;
    char *body = malloc(size ? size : 1);
    PROMISE(body);
    memcpy(body, text.data + text.size - size, size);
    Request request = {KINDS[kind].method, KINDS[kind].target, .body = {body, size},
                       .lines = KINDS[kind].lines};
    target_compare_decoders(&request);
    int status = target_send(&request);
    free(body);
    return status;
}

static void require_unchanged(const Buffer *before) {
    Buffer now = {0};
    PROMISE(!target_export(&now) || slice_equal(buffer_slice(before), buffer_slice(&now)));
    buffer_finish(&now);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) {
        return 0;
    }
    target_install(data[0]);
    /* With a short pending_ttl or a lower pending_max, the learner changes by itself. */
    bool still = !memmem(data, size, "pending_", 8);
    Buffer before = {0};
    bool known = still && target_export(&before);
    Slice rest = {(const char *)data + 1, size - 1};
    for (int sent = 0; rest.size && sent < MOST_REQUESTS; sent++) {
        if (send_one(target_split(&rest, '~')) < 300) {
            known = still && target_export(&before);
        } else if (known) {
            require_unchanged(&before);
        }
    }
    target_call("DELETE", COPY, NULL);
    if (known) {
        /* A state that can be saved but not loaded would be lost two checkpoints later. */
        int status =
            target_send(&(Request){"PUT", COPY "/snapshot", .body = buffer_slice(&before)});
        PROMISE(status == 201 || status == 507);
        target_call("DELETE", COPY, NULL);
        rig_unload(target_rig());
        require_unchanged(&before); /* the journal must lead to the same bits */
    }
    buffer_finish(&before);
    PROMISE(target_call("DELETE", SUBJECT, NULL) == 204);
    return 0;
}
