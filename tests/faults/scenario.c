#include "faults/scenario.h"

#include <check.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "faults/rig.h"

#define L "/v1/learners/"
#define SMALL "\"trace_every\": 1, \"trace_keep\": 2, \"metrics_window\": 2"

/* Two methods are not HTTP's: OPEN starts the runtime, and CLOSE stops it. A # in a target stands
 * for the last checkpoint taken, and an import sends the last export. */
static const struct {
    const char *method, *target, *body;
} STEPS[] = {
    {.method = "OPEN"},
    {"PUT", L "a",
     "{\"task\": \"classification\", \"inputs\": [{\"name\": \"s\", \"levels\": [\"m\"]}],"
     " \"params\": {\"features\": 2, \"pending_max\": 1, \"default_y\": \"no\", " SMALL "}}"},
    {"POST", L "a/update", "{\"x\": {\"n\": 1, \"s\": \"m\"}, \"y\": \"yes\"}"},
    {"POST", L "a/update",
     "[{\"x\": {\"n\": 2, \"c\": {\"d\": \"e\"}}, \"y\": \"no\"}, {\"x\": {\"n\": 3}, \"y\": 7}]"},
    {"POST", L "a/checkpoints", "{\"label\": \"early\"}"},
    {"POST", L "a/predict",
     "[{\"id\": \"i\", \"x\": {\"n\": 4}}, {\"id\": \"j\", \"x\": {\"n\": 5}, \"explain\": true}]"},
    {"GET", L "a/snapshot", ""},
    {"POST", L "a/update", "{\"id\": \"j\", \"y\": \"yes\"}"},
    {"PATCH", L "a", "{\"inputs\": [{\"name\": \"n\", \"type\": \"category\"}]}"},
    {"PUT", L "b", "{\"task\": \"control\", \"actions\": [0, 1], \"params\": {\"features\": 2}}"},
    {"POST", L "b/act", "{\"x\": [1]}"},
    {.method = "CLOSE"},
    {.method = "OPEN"},
    {"POST", L "b/act", "{\"reward\": 1, \"terminated\": true}"},
    {"DELETE", L "b", ""},
    {"POST", L "a/checkpoints/#/restore", ""},
    {"DELETE", L "a/checkpoints/#", ""},
    {"PUT", L "c", "{\"from\": {\"learner\": \"a\"}}"},
    {"PUT", L "b/snapshot", NULL},
    {"GET", L "b/inputs", ""},
    {"GET", L "b/features", ""},
    {"GET", L "b/metrics", ""},
    {"GET", "/v1/learners", ""},
    {.method = "CLOSE"},
};

enum { STEP_COUNT = COUNT_OF(STEPS) };

static atomic_bool armed;
static atomic_size_t events, failures, chosen;
static atomic_bool lasting;

bool scenario_event_fails(void) {
    if (!armed) {
        return false;
    }
    size_t number = ++events;
    bool fails = number == chosen || (lasting && number > chosen);
    failures += fails;
    return fails;
}

typedef struct {
    Rig rig;
    Buffer snapshot;
    unsigned long checkpoint;
} Run;

/* What an undisturbed run gave. */
typedef struct {
    int status[STEP_COUNT];
    Buffer replies[STEP_COUNT];
    Buffer digests[STEP_COUNT]; /* after each step */
} Record;

static int take_step(Run *run, size_t step) {
    const char *method = STEPS[step].method, *pattern = STEPS[step].target;
    if (strcmp(method, "OPEN") == 0) {
        return rig_open(&run->rig, &(Error){0}) == STATUS_OK ? 200 : 503;
    }
    if (strcmp(method, "CLOSE") == 0) {
        rig_close(&run->rig);
        return 200;
    }
    char target[64], key[16];
    const char *mark = strchrnul(pattern, '#');
    snprintf(target, sizeof target, "%.*s%.0lu%s", (int)(mark - pattern), pattern,
             *mark ? run->checkpoint : 0, mark + (*mark != '\0'));
    snprintf(key, sizeof key, "%zu", step);
    Slice body = STEPS[step].body ? slice_of(STEPS[step].body) : buffer_slice(&run->snapshot);
    /* A key sends a call to a worker, so some go without. */
    return rig_send(&run->rig, &(Request){method, target, body, .key = step % 2 ? key : NULL});
}

static bool ends_with(size_t step, const char *suffix) {
    const char *found = STEPS[step].target ? strstr(STEPS[step].target, suffix) : NULL;
    return found && strcmp(found, suffix) == 0;
}

static void remember(Run *run, size_t step) {
    if (ends_with(step, "/checkpoints")) {
        run->checkpoint = strtoul(rig_reply(&run->rig).data + strlen("{\"id\":"), NULL, 10);
    } else if (ends_with(step, "a/snapshot")) {
        buffer_add_slice(&run->snapshot, rig_reply(&run->rig));
    }
}

/* Checkpoint ids may skip, snapshots hold times, and a learner's memory follows its history. */
static Slice comparable_reply(const Run *run, size_t step) {
    bool comparable = ends_with(step, "/update") || ends_with(step, "/predict") ||
                      ends_with(step, "/act") ||
                      (!strcmp(STEPS[step].method, "GET") && !ends_with(step, "/snapshot"));
    return comparable ? rig_reply(&run->rig) : slice_of("");
}

static int add_row(void *out, int count, char **values, char **names) {
    (void)names;
    for (int i = 0; i < count; i++) {
        buffer_printf(out, "%s ", values[i] ? values[i] : "null");
    }
    return 0;
}

/* The rows of a deleted learner go a few at a time. */
#define KEPT "learner NOT IN (SELECT learner FROM purges WHERE checkpoint = 0)"

/* All that a user can see of the learners, and the rows behind them. */
static Buffer digest(Rig *rig) {
    static const char ROWS[] =
        "SELECT name, step, features FROM traces JOIN learners ON learner = id"
        " WHERE checkpoint = 0 ORDER BY 1, 2;"
        "SELECT name, pending.id FROM pending LEFT JOIN learners ON learner = learners.id"
        " WHERE " KEPT ";"
        "SELECT key FROM replies WHERE " KEPT " ORDER BY 1;"
        "SELECT kind, label, step FROM checkpoints WHERE kind != 'auto' AND " KEPT " ORDER BY kind;"
        "PRAGMA integrity_check";
    static const char *const VIEWS[] = {"metrics", "inputs", "features"};
    Buffer out = {0};
    for (const char *name = "abc"; *name; name++) {
        for (size_t i = 0; i < COUNT_OF(VIEWS); i++) {
            char target[64];
            snprintf(target, sizeof target, L "%c/%s", *name, VIEWS[i]);
            rig_call(rig, "GET", target, NULL);
            buffer_add_slice(&out, rig_reply(rig));
        }
    }
    sqlite3 *database;
    ck_assert_int_eq(sqlite3_open_v2(rig->path, &database, SQLITE_OPEN_READONLY, NULL), SQLITE_OK);
    ck_assert_int_eq(sqlite3_exec(database, ROWS, add_row, &out, NULL), SQLITE_OK);
    sqlite3_close(database);
    buffer_add_byte(&out, '\0');
    return out;
}

static Buffer digest_closed(Rig *rig) {
    Error error;
    ck_assert_msg(rig_open(rig, &error) == STATUS_OK, "event %zu: %s", chosen + 0, error.detail);
    Buffer out = digest(rig);
    rig_close(rig);
    return out;
}

/* What a start after kill -9 would find. Closing a descriptor of the database drops SQLite's
 * locks, which matters only to other processes. */
static Buffer digest_after_kill(const Rig *rig) {
    Rig copy;
    rig_init(&copy);
    for (const char *const *suffix = (const char *const[]){"", "-wal", NULL}; *suffix; suffix++) {
        char from[sizeof rig->path + 8], to[sizeof from];
        snprintf(from, sizeof from, "%s%s", rig->path, *suffix);
        snprintf(to, sizeof to, "%s%s", copy.path, *suffix);
        int source = open(from, O_RDONLY), sink = open(to, O_WRONLY | O_CREAT, 0600);
        ck_assert_int_ge(sendfile(sink, source, NULL, 1 << 30), 0);
        close(source);
        close(sink);
    }
    Buffer out = digest_closed(&copy);
    rig_finish(&copy);
    return out;
}

static void expect_digest(Buffer actual, const Record *record, size_t step, const char *when) {
    const char *wanted = record->digests[step].data;
    size_t same = 0;
    while (wanted[same] && wanted[same] == actual.data[same]) {
        same++;
    }
    same = same > 60 ? same - 60 : 0;
    ck_assert_msg(strcmp(actual.data, wanted) == 0, "event %zu, step %zu, %s:\n%.300s\nnot\n%.300s",
                  chosen + 0, step, when, actual.data + same, wanted + same);
    buffer_finish(&actual);
}

static void run_undisturbed(Record *record) {
    Run run = {0};
    rig_init(&run.rig);
    for (size_t step = 0; step < STEP_COUNT; step++) {
        record->status[step] = take_step(&run, step);
        ck_assert_msg(record->status[step] < 300, "step %zu: %.*s", step,
                      SLICE_ARGS(rig_reply(&run.rig)));
        remember(&run, step);
        buffer_add_slice(&record->replies[step], comparable_reply(&run, step));
        record->digests[step] = run.rig.site.runtime ? digest(&run.rig) : digest_closed(&run.rig);
    }
    rig_finish(&run.rig);
    buffer_finish(&run.snapshot);
}

static void expect_refusal(Run *run, size_t step, int status, const Record *record) {
    ck_assert_msg(failures && (status == 503 || status == 507), "event %zu, step %zu: %d %.*s",
                  chosen + 0, step, status, SLICE_ARGS(rig_reply(&run->rig)));
    if (run->rig.site.runtime) {
        /* A disk that takes no write at all cannot be made to forget one that it took. */
        if (!lasting) {
            expect_digest(digest_after_kill(&run->rig), record, step - 1, "refused and killed");
        }
        expect_digest(digest(&run->rig), record, step - 1, "refused");
    }
}

/* A refused step must leave no trace, and then succeed as if nothing had happened. */
static void run_disturbed(const Record *record, bool flush_commits) {
    Run run = {0};
    rig_init(&run.rig);
    run.rig.flush_commits = flush_commits;
    events = failures = 0;
    for (size_t step = 0; step < STEP_COUNT; step++) {
        armed = failures == 0;
        int status = take_step(&run, step);
        armed = false;
        if (status != record->status[step]) {
            expect_refusal(&run, step, status, record);
            status = take_step(&run, step);
        }
        Slice reply = comparable_reply(&run, step);
        ck_assert_msg(status == record->status[step] &&
                          slice_equal(reply, buffer_slice(&record->replies[step])),
                      "event %zu, step %zu: %d %.*s", chosen + 0, step, status, (int)reply.size,
                      reply.data);
        remember(&run, step);
    }
    expect_digest(digest_closed(&run.rig), record, STEP_COUNT - 1, "at the end");
    rig_finish(&run.rig);
    buffer_finish(&run.snapshot);
}

size_t scenario_sweep(Sweep sweep) {
    Record record = {0};
    run_undisturbed(&record);
    size_t runs = 0;
    lasting = sweep.lasting;
    for (chosen = 1; run_disturbed(&record, sweep.flush_commits), failures;
         chosen += sweep.stride) {
        runs++;
    }
    for (size_t step = 0; step < STEP_COUNT; step++) {
        buffer_finish(&record.replies[step]);
        buffer_finish(&record.digests[step]);
    }
    return runs;
}
