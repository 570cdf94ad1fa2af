#include "api/telemetry.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "runtime/cluster.h"

static const double BOUNDS[] = {0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025,
                                0.01,    0.025,  0.1,     0.25,   1,     10};
static const int STATUSES[] = {200, 201, 204, 400, 401, 403, 404,
                               405, 409, 413, 422, 431, 503, 507};
enum { LEARNER_SERIES = 100 };

typedef struct {
    _Atomic uint64_t nanoseconds;
    _Atomic uint64_t buckets[COUNT_OF(BOUNDS) + 1]; /* not cumulative */
    _Atomic uint64_t statuses[COUNT_OF(STATUSES)];
} RouteCounts;

struct Telemetry {
    _Atomic uint64_t forwarded;
    _Atomic uint64_t connections;
    const Route *table;
    size_t route_count;
    RouteCounts routes[]; /* and one more, for requests that matched none */
};

Telemetry *telemetry_create(const Route *routes, size_t route_count) {
    Telemetry *telemetry = calloc(1, sizeof(Telemetry) + (route_count + 1) * sizeof(RouteCounts));
    if (telemetry) {
        telemetry->table = routes;
        telemetry->route_count = route_count;
    }
    return telemetry;
}

void telemetry_count(Telemetry *telemetry, const Route *route, int status, double seconds) {
    RouteCounts *counts =
        &telemetry->routes[route ? (size_t)(route - telemetry->table) : telemetry->route_count];
    size_t bucket = 0, code = 0;
    while (bucket < COUNT_OF(BOUNDS) && seconds > BOUNDS[bucket]) {
        bucket++;
    }
    while (code + 1 < COUNT_OF(STATUSES) && STATUSES[code] != status) {
        code++;
    }
    counts->nanoseconds += (uint64_t)(seconds * 1e9);
    counts->buckets[bucket]++;
    counts->statuses[code]++;
}

void telemetry_count_forwarded(Telemetry *telemetry) {
    telemetry->forwarded++;
}

void telemetry_count_connections(Telemetry *telemetry, int change) {
    telemetry->connections += change;
}

static void announce(Buffer *out, const char *name, const char *type, const char *help) {
    buffer_printf(out, "# HELP coppice_%s %s\n# TYPE coppice_%s %s\n", name, help, name, type);
}

static void label_route(const Telemetry *telemetry, size_t index, char labels[128]) {
    const Route *routes = telemetry->table;
    bool known = index < telemetry->route_count;
    snprintf(labels, 128, "method=\"%s\",route=\"%s\"", known ? routes[index].method : "other",
             known ? routes[index].path : "other");
}

static void write_requests(const Telemetry *telemetry, Buffer *out) {
    announce(out, "http_requests_total", "counter", "Requests answered.");
    for (size_t i = 0; i <= telemetry->route_count; i++) {
        char labels[128];
        label_route(telemetry, i, labels);
        for (size_t code = 0; code < COUNT_OF(STATUSES); code++) {
            uint64_t count = telemetry->routes[i].statuses[code];
            if (count) {
                buffer_printf(out, "coppice_http_requests_total{%s,code=\"%d\"} %" PRIu64 "\n",
                              labels, STATUSES[code], count);
            }
        }
    }
}

static void write_histogram(const RouteCounts *counts, const char *labels, Buffer *out) {
    static const char NAME[] = "coppice_http_request_duration_seconds";
    uint64_t total = 0;
    for (size_t bucket = 0; bucket <= COUNT_OF(BOUNDS); bucket++) {
        char bound[NUMBER_TEXT_SIZE] = "+Inf";
        if (bucket < COUNT_OF(BOUNDS)) {
            number_format(BOUNDS[bucket], bound);
        }
        total += counts->buckets[bucket];
        buffer_printf(out, "%s_bucket{%s,le=\"%s\"} %" PRIu64 "\n", NAME, labels, bound, total);
    }
    buffer_printf(out, "%s_sum{%s} %.9f\n%s_count{%s} %" PRIu64 "\n", NAME, labels,
                  (double)counts->nanoseconds / 1e9, NAME, labels, total);
}

static void write_durations(const Telemetry *telemetry, Buffer *out) {
    announce(out, "http_request_duration_seconds", "histogram",
             "Time from the last byte of a request until its reply is ready.");
    for (size_t i = 0; i <= telemetry->route_count; i++) {
        char labels[128];
        label_route(telemetry, i, labels);
        if (telemetry->routes[i].nanoseconds) {
            write_histogram(&telemetry->routes[i], labels, out);
        }
    }
}

enum { STEP, ALARMS, BELOW_BASELINE, LOSS, PRIOR_LOSS, ACCURACY, MAE, MEAN_REWARD, FAMILY_COUNT };

static const char *const FAMILIES[FAMILY_COUNT][2] = {
    [STEP] = {"learner_step", "The step of each of the first 100 learners by name."},
    [ALARMS] = {"learner_alarms_total", "Alarms that it has raised."},
    [BELOW_BASELINE] = {"learner_below_baseline",
                        "1 while it does clearly worse than the prior, or than its baseline."},
    [LOSS] = {"learner_loss", "Its log loss or squared error, over about 1,000 examples."},
    [PRIOR_LOSS] = {"learner_baseline_loss", "The prior's loss on the same examples."},
    [ACCURACY] = {"learner_accuracy", "A classifier's accuracy on the same examples."},
    [MAE] = {"learner_mae", "A regressor's mean absolute error on the same examples."},
    [MEAN_REWARD] = {"learner_mean_reward", "What its choices earn, over about 1,000 decisions."},
};

/* A learner's name has no character that a label would need escaped. */
static void write_gauge(Buffer *families, size_t family, const char *name, double value) {
    char text[NUMBER_TEXT_SIZE];
    size_t size = number_format(value, text);
    buffer_printf(&families[family], "coppice_%s{learner=\"%s\"} %.*s\n", FAMILIES[family][0], name,
                  (int)size, text);
}

static void write_learner(const char *name, const Summary *summary, void *context) {
    Buffer *families = context;
    write_gauge(families, STEP, name, (double)summary->step);
    for (size_t kind = 0; kind < ALARM_KIND_COUNT; kind++) {
        buffer_printf(&families[ALARMS], "coppice_%s{learner=\"%s\",kind=\"%s\"} %u\n",
                      FAMILIES[ALARMS][0], name, notice_kind_names[kind], summary->alarms[kind]);
    }
    int task = text_find(task_names, slice_of(summary->task));
    if (!summary->scored || task < 0) {
        return;
    }
    const TaskRules *rules = task_rules((Task)task);
    write_gauge(families, BELOW_BASELINE, name, summary->below_baseline);
    if (rules->chooses) {
        write_gauge(families, MEAN_REWARD, name, summary->quality.score);
        return;
    }
    write_gauge(families, LOSS, name, summary->quality.loss);
    write_gauge(families, PRIOR_LOSS, name, summary->quality.prior_loss);
    write_gauge(families, rules->label_noun ? ACCURACY : MAE, name, summary->quality.score);
}

static void write_learners(Runtime *runtime, Buffer *out) {
    /* Uncharged, since a charge could need the lock that the visit holds. */
    Buffer families[FAMILY_COUNT] = {0};
    runtime_visit(runtime, slice_of(""), LEARNER_SERIES, write_learner, families);
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        announce(out, FAMILIES[i][0], i == ALARMS ? "counter" : "gauge", FAMILIES[i][1]);
        buffer_add_slice(out, buffer_slice(&families[i]));
        out->failed |= families[i].failed;
        buffer_finish(&families[i]);
    }
}

void telemetry_write(Telemetry *telemetry, Runtime *runtime, Buffer *out) {
    RuntimeCounts counts = runtime_counts(runtime);
    const Membership *membership = cluster_membership(runtime);
    const struct {
        const char *name, *help;
        uint64_t value;
    } figures[] = {
        {"learners", "Learners that exist.", counts.learners},
        {"learners_loaded", "Learners in memory.", counts.loaded},
        {"memory_used_bytes", "Bytes charged to the memory budget.", counts.memory},
        {"memory_budget_bytes", "The memory budget.", counts.memory_limit},
        {"http_connections", "Open connections.", telemetry->connections},
        {"storage_failing", "1 while the database refuses writes.", counts.storage_failing},
        {"slots", "Slots that this node has.", cluster_slots_held(runtime)},
        {"lease_held", "0 while this node of a cluster has no lease.",
         !membership || membership_tenure(membership)},
        {"forwarded_total", "Calls passed on to other nodes.", telemetry->forwarded},
        {"steps_total", "Updates and rewards learned.", counts.steps},
        {"replica_calls_total", "Predictions answered by a copy of a busy learner.",
         counts.replica_calls},
        {"loads_total", "Learners read from disk.", counts.loads},
        {"unloads_total", "Idle learners dropped from memory to make room.", counts.unloads},
        {"checkpoints_total", "Checkpoints taken.", counts.checkpoints},
        {"damaged_checkpoints_total", "Damaged checkpoints met while loading.",
         counts.damaged_checkpoints},
        {"damaged_learners_total", "Learners found too damaged to load.", counts.damaged_learners},
        {"commits_total", "Transactions committed.", counts.commits},
        {"committed_calls_total", "Changing calls in those transactions.", counts.changes},
        {"commit_failures_total", "Transactions that failed.", counts.commit_failures},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        announce(out, figures[i].name, strstr(figures[i].name, "_total") ? "counter" : "gauge",
                 figures[i].help);
        buffer_printf(out, "coppice_%s %" PRIu64 "\n", figures[i].name, figures[i].value);
    }
    write_requests(telemetry, out);
    write_durations(telemetry, out);
    announce(out, "events_total", "counter", "Events recorded, of all learners.");
    for (NoticeKind kind = 0; kind < NOTICE_KIND_COUNT; kind++) {
        buffer_printf(out, "coppice_events_total{kind=\"%s\"} %" PRIu64 "\n",
                      notice_kind_names[kind], counts.notices[kind]);
    }
    write_learners(runtime, out);
}
