/* An input is lines: a letter (t to require tokens), the method, the path with its query,
 * Authorization, Origin, Host and Idempotency-Key; and then the body. An empty header is absent. */
#include <stdio.h>
#include <stdlib.h>

#include "fuzz/target.h"

enum { MODE, METHOD, TARGET, AUTHORIZATION, ORIGIN, HOST, KEY, LINE_COUNT };

static const Access GUARDED = {
    .tokens = {[ROLE_READ] = {"read-1"}, [ROLE_LEARN] = {"learn-2"}, [ROLE_FULL] = {"full-3"}},
    .has_tokens = true};

static const char *header(const char *line) {
    return line[0] ? line : NULL;
}

/* The most that a header could grant, however it is parsed. */
static Role most_granted(const char *authorization) {
    Role role = ROLE_FULL;
    while (role > ROLE_NONE && !strstr(authorization, GUARDED.tokens[role][0])) {
        role--;
    }
    return role;
}

/* Returns whether anything can have changed. */
static bool send_lines(char *const lines[LINE_COUNT], Slice body) {
    Rig *rig = target_rig();
    bool guarded = lines[MODE][0] == 't';
    rig->access = guarded ? GUARDED : (Access){.loopback = true};
    Credentials credentials = {.authorization = header(lines[AUTHORIZATION]),
                               .origin = header(lines[ORIGIN]),
                               .host = header(lines[HOST])};
    int status = target_send(&(Request){lines[METHOD], lines[TARGET], body,
                                        .key = header(lines[KEY]), .credentials = credentials});
    const Route *route = rig->exchange.route;
    PROMISE(status >= 400 || route);
    PROMISE(status != 405 || rig->exchange.allow[0]);
    PROMISE(status >= 400 || !guarded || most_granted(lines[AUTHORIZATION]) >= route->role);
    bool changed = status < 400 && strcmp(route->method, "GET") != 0;
    rig->access = (Access){0};
    if (status == 201) {
        char made[sizeof "/v1/learners/" + NAME_BYTES];
        PROMISE(call_name_is_valid(slice_of(rig->exchange.call.name)));
        snprintf(made, sizeof made, "/v1/learners/%s", rig->exchange.call.name);
        target_call("DELETE", made, NULL);
    }
    return changed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static bool installed;
    if (!installed) {
        target_install(1);
    }
    Slice rest = {size ? (const char *)data : "", size};
    char *lines[LINE_COUNT];
    for (size_t i = 0; i < LINE_COUNT; i++) {
        Slice line = target_split(&rest, '\n');
        lines[i] = strndup(line.data, line.size);
        PROMISE(lines[i]);
    }
    /* Most inputs change nothing, and the learner can then serve the next one too. */
    installed = !send_lines(lines, rest);
    if (!installed) {
        target_call("DELETE", SUBJECT, NULL);
    }
    for (size_t i = 0; i < LINE_COUNT; i++) {
        free(lines[i]);
    }
    return 0;
}
