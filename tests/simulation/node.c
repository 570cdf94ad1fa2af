#include "simulation/node.h"

#include <stdlib.h>

enum { MEMORY = 64 << 20, MOST_STEPS = 100000 };

static bool happens(Node *node, double rate) {
    return rate > 0 && random_unit(&node->random) < rate;
}

/* A call that seems to take long makes a checkpoint due, as a long journal would. */
static double read_clock(clockid_t clock, void *context) {
    Node *node = context;
    if (clock == CLOCK_REALTIME) {
        return node->time->wall;
    }
    node->busy += happens(node, node->fault_rate / 4) ? 0.5 : 1e-4;
    return node->time->steady + node->busy;
}

static Fate choose_fate(Node *node) {
    static const struct {
        Fate fate;
        Fault fault;
    } MISHAPS[] = {{FATE_REFUSED, FAULT_REFUSED},
                   {FATE_UNKNOWN_KEPT, FAULT_UNKNOWN_KEPT},
                   {FATE_UNKNOWN_LOST, FAULT_UNKNOWN_LOST}};
    if (node->dead) {
        return FATE_REFUSED;
    }
    if (node->commits_to_live && --node->commits_to_live == 0) {
        node->dead = true;
        return happens(node, 0.5) ? FATE_DONE : FATE_REFUSED;
    }
    if (!happens(node, node->fault_rate)) {
        return FATE_DONE;
    }
    uint32_t which = random_below(&node->random, COUNT_OF(MISHAPS));
    node->faults[MISHAPS[which].fault]++;
    return MISHAPS[which].fate;
}

static Fate on_commit(const Change *changes, void *context) {
    Node *node = context;
    Fate fate = choose_fate(node);
    for (; changes && (fate == FATE_DONE || fate == FATE_UNKNOWN_KEPT); changes = changes->next) {
        for (Flight *flight = node->flights; flight < node->flights + MOST_IN_FLIGHT; flight++) {
            const Call *call = &flight->exchange.call;
            flight->stored |= changes == &call->change && call->wrote;
        }
    }
    return fate;
}

static bool read_fails(void *context) {
    Node *node = context;
    bool fails = happens(node, node->fault_rate / 4);
    node->faults[FAULT_READ] += fails;
    return fails;
}

static void on_finished(Call *call) {
    Flight *flight = CONTAINER_OF(call, Flight, exchange.call);
    flight->finished = ++flight->node->finished;
    flight->lost = flight->node->dead;
}

static void start(Node *node) {
    RuntimeOptions options = {MEMORY, {read_clock, node}, .stepped = true, .part_bytes = 1024};
    double fault_rate = node->fault_rate;
    Store *store;
    Runtime *runtime;
    Error error;
    node->fault_rate = 0;
    node->commits_to_live = 0;
    node->dead = false;
    if (store_open_memory(node->disk, (MemoryFaults){on_commit, read_fails, node}, &store,
                          &error) ||
        runtime_open(store, &options, &runtime, &error) ||
        site_init(&node->site, runtime, &error)) {
        abort();
    }
    node->fault_rate = fault_rate;
    for (Flight *flight = node->flights; flight < node->flights + MOST_IN_FLIGHT; flight++) {
        flight->node = node;
        exchange_init(&flight->exchange, &node->site, on_finished);
    }
}

static void stop(Node *node) {
    for (size_t i = 0; i < MOST_IN_FLIGHT; i++) {
        exchange_finish(&node->flights[i].exchange);
    }
    runtime_close(node->site.runtime);
    site_finish(&node->site);
}

void node_init(Node *node, const Time *time, Random random, uint64_t *faults) {
    *node = (Node){time, random, memory_disk_create(), .faults = faults};
    start(node);
}

void node_finish(Node *node) {
    stop(node);
    memory_disk_destroy(node->disk);
}

void node_restart(Node *node) {
    node->faults[FAULT_CRASH] += node->dead;
    stop(node);
    start(node);
}

static Status admit(Exchange *exchange, const Request *request) {
    char target[TARGET_BYTES], *query = memcpy(target, request->target, sizeof target);
    TRY(exchange_route(exchange, request->method, strsep(&query, "?")));
    const char *name = strsep(&query, "=");
    TRY(name ? exchange_query(exchange, name, query) : STATUS_OK);
    TRY(request->key[0] ? exchange_key(exchange, request->key) : STATUS_OK);
    exchange->role = ROLE_FULL;
    exchange->lines = request->lines;
    buffer_add_slice(&exchange->body, buffer_slice(&request->body));
    return exchange->body.failed ? error_no_memory(&exchange->call.error) : STATUS_OK;
}

Flight *node_send(Node *node, size_t flight, const Request *request) {
    Flight *own = &node->flights[flight];
    own->finished = 0;
    own->stored = false;
    exchange_reset(&own->exchange);
    if (admit(&own->exchange, request) == STATUS_OK) {
        exchange_run(&own->exchange, false);
    } else {
        on_finished(&own->exchange.call);
    }
    return own;
}

void node_step(Node *node) {
    Budget *budget = runtime_budget(node->site.runtime);
    if (happens(node, node->fault_rate)) {
        node->faults[FAULT_UNLOAD] += budget->reclaim(budget->context);
    } else if (happens(node, 0.4) || !runtime_work(node->site.runtime)) {
        site_flush(&node->site);
    }
}

void node_await(Flight *flight) {
    for (int steps = 0; !flight->finished; steps++) {
        if (steps == MOST_STEPS) {
            abort(); /* it will never be answered */
        }
        node_step(flight->node);
    }
    flight->status = exchange_conclude(&flight->exchange, &(const char *){NULL});
}

Slice node_reply(Flight *flight) {
    return buffer_slice(exchange_out(&flight->exchange));
}

void node_settle(Node *node) {
    for (bool more = true; more;) {
        more = !node->dead && runtime_tick(node->site.runtime);
        site_flush(&node->site);
        while (runtime_work(node->site.runtime)) {
            site_flush(&node->site);
        }
    }
}
