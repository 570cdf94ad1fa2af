/* An input is a snapshot. Its checksum is repaired, as a forger would, and whatever is accepted is
 * then put to every use. */
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "fuzz/target.h"

/* The inputs of tests/fixtures, whose snapshots seed this target, and some new ones. */
#define X "\"x\": {\"size\": 0.5, \"lit\": true, \"colour\": \"r\"}"
#define NEW_X "\"x\": {\"size\": -40, \"colour\": \"new\", \"other\": 1}"
#define BITS "\"x\": {\"large\": true, \"lit\": false, \"red\": true}"
#define SIXTEEN_TIMES(item) FOUR_TIMES(FOUR_TIMES(item))
#define FOUR_TIMES(item) item "," item "," item "," item

static const char *const USES[][3] = {
    {"GET", SUBJECT},
    {"GET", SUBJECT "/metrics"},
    {"GET", SUBJECT "/metrics/history"},
    {"GET", SUBJECT "/traces"},
    {"GET", SUBJECT "/inputs"},
    {"POST", SUBJECT "/predict?on_error=skip",
     "[{" X ", \"explain\": true}, {" NEW_X ", \"explain\": true}, {" BITS ", \"explain\": true}]"},
    {"POST", SUBJECT "/predict", "{\"id\": \"waiting\", " X "}"},
    {"POST", SUBJECT "/update", "{\"id\": \"waiting\", \"y\": 1}"},
    {"POST", SUBJECT "/update?on_error=skip",
     "[" SIXTEEN_TIMES("{" X ", \"y\": 1}") ", {" NEW_X ", \"y\": 2}, {" BITS ", \"y\": 3}]"},
    {"POST", SUBJECT "/act", "{\"episode\": \"waiting\", \"reward\": 1, " X "}"},
    {"POST", SUBJECT "/act", "{\"reset\": true, " NEW_X "}"},
    {"POST", SUBJECT "/act", "{\"reward\": 1, \"terminated\": true}"},
    {"GET", SUBJECT "/pending/waiting"},
    {"POST", SUBJECT "/choose", "{\"id\": \"waiting\", \"candidates\": [0, 1], \"slots\": 2}"},
    {"POST", SUBJECT "/reward", "{\"id\": \"waiting\", \"reward\": [1, 0]}"},
    {"POST", SUBJECT "/choose",
     "{" X ", \"candidates\": [0, {\"id\": 1, " NEW_X "}], \"explain\": true}"},
    {"GET", SUBJECT "/decisions"},
    {"PATCH", SUBJECT,
     "{\"inputs\": [{\"name\": \"size\", \"type\": \"category\"}],"
     " \"params\": {\"metrics_window\": 3, \"trace_keep\": 2}}"},
    {"POST", SUBJECT "/update", "{" X ", \"y\": 1}"},
    {"GET", SUBJECT "/metrics"},
    {"GET", SUBJECT "/challengers"},
    {"POST", SUBJECT "/challengers/previous/promote"},
    {"POST", SUBJECT "/update", "{" X ", \"y\": 1}"},
    {"PUT", SUBJECT, "{\"task\": \"regression\", \"params\": {\"features\": 6}}"},
};

static void describe_a_feature(void) {
    target_call("GET", SUBJECT "/features", NULL);
    Slice reply = rig_reply(target_rig());
    const char *id = memmem(reply.data, reply.size, "\"id\":", 5);
    if (id) {
        char path[128];
        snprintf(path, sizeof path, SUBJECT "/features/%llu", strtoull(id + 5, NULL, 10));
        target_call("GET", path, NULL);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Buffer forged = {0};
    size_t kept = size > sizeof(uint32_t) ? size - sizeof(uint32_t) : size;
    buffer_add(&forged, data, kept);
    uint32_t checksum = hash_checksum(0, buffer_slice(&forged));
    buffer_add(&forged, &checksum, sizeof checksum);
    int status = target_send(&(Request){"PUT", SUBJECT "/snapshot", .body = buffer_slice(&forged)});
    buffer_finish(&forged);
    PROMISE(status == 201 || status == 422 || status == 507);
    if (status == 201) {
        describe_a_feature();
        for (size_t i = 0; i < COUNT_OF(USES); i++) {
            target_call(USES[i][0], USES[i][1], USES[i][2]);
        }
        rig_unload(target_rig());
        describe_a_feature();
    }
    PROMISE(target_call("DELETE", SUBJECT, NULL) == (status == 201 ? 204 : 404));
    return 0;
}
