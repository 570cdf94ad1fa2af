#include "simulation/simulation.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "simulation/calls.h"

enum { ROUNDS = 80, MEMORY_OF_CALLS = 64 };

/* Time moves by multiples of the first. The second outlasts the pause before an expiry is retried.
 */
static const double BEAT = 100, PAUSE = 2, YEARS = 1e8, LONGEST_WAIT = 1000;

typedef struct {
    uint64_t seed;
    bool narrate, broken;
    Totals *totals;
    Random random;
    Time time;
    double leap; /* how far the wall clock is wrong */
    double fault_rate;
    Node nodes[SIDES];
    Clients clients;
    /* Calls that may be sent again. `doubtful` is the last whose outcome its client never saw. */
    Draw past[MEMORY_OF_CALLS];
    size_t past_count, doubtful;
} World;

#define NARRATE(world, ...) ((world)->narrate ? (void)printf(__VA_ARGS__) : (void)0)

static uint32_t below(World *world, uint32_t bound) {
    return random_below(&world->random, bound);
}

static void expect(World *world, bool holds, const char *promise, const Request *request, Slice got,
                   Slice wanted) {
    if (holds || world->broken) {
        return;
    }
    size_t same = 0;
    while (same < got.size && same < wanted.size && got.data[same] == wanted.data[same]) {
        same++;
    }
    size_t from = same > 100 ? same - 100 : 0;
    printf("seed %" PRIu64 ": %s\n  %s %s\n  node: %.*s\n  twin: %.*s\n", world->seed, promise,
           request->method, request->target, (int)fmin((double)(got.size - from), 400),
           got.data + from, (int)fmin((double)(wanted.size - from), 400), wanted.data + from);
    world->broken = true;
}

/* Leaves out the numbers that may differ: memory follows a learner's history, a retried expiry is
 * sampled later, and checkpoint ids are the node's own. */
static Buffer comparable(Slice reply, unsigned flags) {
    static const char *const KEYS[] = {
        "\"memory\":", "\"time\":", "\"id\":", "\"undo\":", "checkpoint ", "\"checkpoints\":["};
    size_t keys = flags & CALL_CHECKPOINTS ? COUNT_OF(KEYS) : 2;
    Buffer out = {0};
    for (const char *at = reply.data, *end = at + reply.size; at < end;) {
        size_t skipped = 0;
        for (size_t i = 0; (*at == '"' || *at == 'c') && !skipped && i < keys; i++) {
            size_t size = strlen(KEYS[i]);
            skipped = size < (size_t)(end - at) && memcmp(at, KEYS[i], size) == 0 ? size : 0;
        }
        buffer_add(&out, at, skipped ? skipped : 1);
        at += skipped ? skipped + strspn(at + skipped, "0123456789.") : 1;
        while (skipped && at[0] == ',' && at[1] >= '0' && at[1] <= '9') { /* in a list of ids */
            buffer_add_byte(&out, ',');
            at += 1 + strspn(at + 1, "0123456789");
        }
    }
    return out;
}

static void count_sights(Totals *totals, Slice reply) {
    static const char *const SIGNS[SIGHT_COUNT] = {[SIGHT_QUANTILES] = "\"quantiles\":[",
                                                   [SIGHT_TOTALS] = "\"total_ratio\":0.",
                                                   [SIGHT_WORDS] = "\"kind\":\"word\"",
                                                   [SIGHT_TAGS] = "\"kind\":\"tag\"",
                                                   [SIGHT_EXPLAINED_TERMS] =
                                                       "\"terms\":[{\"input\"",
                                                   [SIGHT_HELD_LABEL] = "\"held\":true",
                                                   [SIGHT_TIME_LEAP] = "time_leap",
                                                   [SIGHT_RESTORED] = "\"kind\":\"restored\"",
                                                   [SIGHT_REPLACEMENTS] = "\"removed\":",
                                                   [SIGHT_WARNINGS] = "\"warnings\":[",
                                                   [SIGHT_COMPARISON] = "\"low\":-",
                                                   [SIGHT_TUTORING] = "\"history\":1",
                                                   [SIGHT_PROMOTION] = "\"name\":\"previous\"",
                                                   [SIGHT_EXACT] = "\"exact\":true",
                                                   [SIGHT_INEXACT] = "\"exact\":false",
                                                   [SIGHT_BEYOND_HISTORY] = "reaches back to step",
                                                   [SIGHT_SLOTS] = "\"slot_probabilities\":[",
                                                   [SIGHT_ORDER_KEPT] = "rewards now wait",
                                                   [SIGHT_DUEL] = "\"champion\":{\"value\":",
                                                   [SIGHT_EVALUATION] = "\"unknown\":",
                                                   [SIGHT_TREES] = "\"name\":\"trees\",\"share\""};
    for (Sight sight = 0; reply.size && sight < SIGHT_COUNT; sight++) {
        totals->sights[sight] +=
            memmem(reply.data, reply.size, SIGNS[sight], strlen(SIGNS[sight])) != NULL;
    }
}

static void compare(World *world, const Request *request, unsigned flags, Flight *subject,
                    Flight *twin) {
    const Call *call = &subject->exchange.call, *other = &twin->exchange.call;
    Slice got = node_reply(subject), wanted = node_reply(twin);
    bool same = subject->status == twin->status && call->replayed == other->replayed &&
                call->undone == other->undone;
    expect(world, same, "a reply has the twin's status", request, got, wanted);
    world->totals->digest = hash_bytes(hash_mix(world->totals->digest + 1), got);
    count_sights(world->totals, got);
    /* The ids of events follow the order of commits, and their details name checkpoints. */
    flags |= strstr(request->target, "/events") ? CALL_CHECKPOINTS : 0;
    if (!slice_equal(got, wanted) && !(flags & CALL_EXPORTS)) {
        Buffer a = comparable(got, flags), b = comparable(wanted, flags);
        expect(world, slice_equal(buffer_slice(&a), buffer_slice(&b)), "a reply is the twin's",
               request, buffer_slice(&a), buffer_slice(&b));
        buffer_finish(&a);
        buffer_finish(&b);
    }
}

static Flight *ask(World *world, int side, const Request *request) {
    Flight *flight = node_send(&world->nodes[side], 0, request);
    node_await(flight);
    return flight;
}

static Flight *ask_both(World *world, const Request *request) {
    Flight *subject = ask(world, SUBJECT, request);
    compare(world, request, 0, subject, ask(world, TWIN, request));
    return subject;
}

static bool met_fault(const Flight *flight) {
    const Error *error = &flight->exchange.call.error;
    return flight->status >= 500 &&
           (strcmp(error->code, "storage_failed") == 0 || strcmp(error->code, "memory_full") == 0);
}

/* Returns whether its client is left without an answer. */
static bool judge(World *world, const Draw *draw, Flight *flight) {
    const Request *request = &draw->requests[SUBJECT];
    const Call *call = &flight->exchange.call;
    Slice reply = node_reply(flight), nothing = slice_of("");
    bool answered = !flight->lost && !met_fault(flight);
    NARRATE(world, "%s %s key=%s %.300s\n  -> %d%s%s %.*s\n", request->method, request->target,
            request->key,
            request->body.size && request->body.data[0] != 'C' ? request->body.data : "",
            flight->status, flight->lost ? " lost" : "", flight->stored ? " stored" : "",
            draw->flags & CALL_EXPORTS ? 0 : (int)fmin((double)reply.size, 300), reply.data);
    if (!flight->lost && !call->unknown) {
        expect(world, flight->status < 300 || !flight->stored, "a refused call is not stored",
               request, reply, nothing);
    }
    world->totals->calls++;
    world->totals->faults[FAULT_MEMORY] += flight->status == 507;
    if (answered || flight->stored) {
        Flight *twin = ask(world, TWIN, &draw->requests[TWIN]);
        expect(world, twin->stored == flight->stored, "a change is stored when the twin's is",
               request, reply, node_reply(twin));
        if (answered) {
            compare(world, request, draw->flags, flight, twin);
            world->totals->repeats += call->replayed;
            world->totals->undone += call->undone;
        }
        if (!world->broken) {
            calls_observe(&world->clients, draw, answered ? flight : NULL, twin);
        }
    }
    return !answered;
}

static void revive(World *world) {
    if (world->nodes[SUBJECT].dead) {
        NARRATE(world, "crash\n");
        node_restart(&world->nodes[SUBJECT]);
    }
    world->nodes[SUBJECT].commits_to_live = 0;
}

static void advance(World *world, double seconds) {
    world->time.wall += seconds;
    world->time.steady += seconds;
    node_settle(&world->nodes[SUBJECT]);
    node_settle(&world->nodes[TWIN]);
}

/* Faults may strike while things expire. A spell without any then lets the node catch up, since a
 * call that overtook an expiry would rightly differ from the twin's. */
static void pass_time(World *world, double seconds) {
    Node *subject = &world->nodes[SUBJECT];
    NARRATE(world, "%g seconds pass, on a clock that is %g wrong\n", seconds, world->leap);
    subject->commits_to_live =
        world->fault_rate > 0 && below(world, 8) == 0 ? 1 + below(world, 3) : 0;
    advance(world, seconds - PAUSE);
    revive(world);
    subject->fault_rate = 0;
    advance(world, PAUSE);
    /* Only a call can show a node that has restarted that its clock has gone back. */
    for (uint32_t name = 0; (world->leap != 0 || world->past_count == 0) && name < NAMES; name++) {
        Request request = calls_reading(name, "/metrics");
        ask_both(world, &request);
    }
    advance(world, 0);
    ask_both(world, &(Request){.method = "GET", .target = "/v1/learners"});
    subject->fault_rate = world->fault_rate;
}

static void forget_calls(World *world) {
    for (size_t i = 0; i < world->past_count && i < MEMORY_OF_CALLS; i++) {
        calls_finish(&world->past[i]);
    }
    world->past_count = world->doubtful = 0;
}

/* The clock leaps by years, either way, or is set right again. A node that restarts meanwhile must
 * trust it and forget its keys, so none from before is sent again. */
static void leap(World *world) {
    double step = world->leap != 0 ? -world->leap : below(world, 3) ? YEARS : -YEARS;
    world->totals->faults[FAULT_CLOCK]++;
    world->leap += step;
    world->time.wall += step;
    forget_calls(world);
    pass_time(world, BEAT);
}

/* A call that was sent before, by preference one that got no answer; or else a new one. */
static size_t next_call(World *world) {
    size_t reach = (size_t)fmin((double)world->past_count, MEMORY_OF_CALLS - 2 * MOST_IN_FLIGHT);
    size_t age =
        world->doubtful ? world->past_count - world->doubtful : below(world, (uint32_t)reach);
    size_t number = world->past_count - 1 - age;
    const Draw *old = &world->past[number % MEMORY_OF_CALLS];
    bool wanted = world->doubtful ? below(world, 4) : old->requests->key[0] && below(world, 3) == 0;
    bool stale = old->flags & CALL_CHECKPOINTS && old->life != world->clients.names[old->name].life;
    world->doubtful = 0;
    if (age < reach && wanted && !stale) {
        return number;
    }
    Draw *draw = &world->past[world->past_count % MEMORY_OF_CALLS];
    if (world->past_count >= MEMORY_OF_CALLS) {
        calls_finish(draw);
    }
    *draw = calls_draw(&world->clients);
    buffer_room(&draw->requests[SUBJECT].body, 1)[0] = '\0'; /* for the narrator */
    return world->past_count++;
}

/* Takes nearly all the memory that is left, and returns how much. */
static size_t squeeze(World *world, Budget *budget) {
    size_t left = budget->limit - budget->used, spared = below(world, 1u << below(world, 18));
    return left > spared && budget_take(budget, left - spared) ? left - spared : 0;
}

/* Sends a few calls at once, and returns whether time must pass after them. */
static bool play_round(World *world) {
    Node *subject = &world->nodes[SUBJECT];
    Budget *budget = runtime_budget(subject->site.runtime);
    size_t numbers[MOST_IN_FLIGHT], count = 0;
    size_t squeezed = world->fault_rate > 0 && below(world, 12) == 0 ? squeeze(world, budget) : 0;
    unsigned busy = 0, reserved = 0; /* sets of names */
    subject->commits_to_live =
        world->fault_rate > 0 && below(world, 10) == 0 ? 1 + below(world, 3) : 0;
    for (uint32_t tries = 1 + below(world, MOST_IN_FLIGHT); tries > 0; tries--) {
        size_t number = next_call(world);
        const Draw *draw = &world->past[number % MEMORY_OF_CALLS];
        unsigned names = 1u << draw->name | 1u << draw->other;
        if (!(names & (draw->flags & CALL_ALONE ? busy : reserved))) {
            busy |= names;
            reserved |= draw->flags & CALL_ALONE ? names : 0;
            numbers[count] = number;
            node_send(subject, count++, &draw->requests[SUBJECT]);
        }
        while (below(world, 3) == 0) {
            node_step(subject);
        }
    }
    uint64_t first = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        node_await(&subject->flights[i]);
        first = subject->flights[i].finished < first ? subject->flights[i].finished : first;
    }
    budget_give(budget, squeezed);
    /* One learner's calls finish in the order in which they ran. */
    for (size_t i = 0; i < count * count; i++) {
        Flight *flight = &subject->flights[i % count];
        size_t number = numbers[i % count];
        if (flight->finished == first + i / count &&
            judge(world, &world->past[number % MEMORY_OF_CALLS], flight)) {
            world->doubtful = number + 1;
        }
    }
    revive(world);
    return reserved;
}

static void compare_all(World *world) {
    for (uint32_t name = 0; name < NAMES; name++) {
        for (const char *const *view = calls_views; *view; view++) {
            Request request = calls_reading(name, *view);
            ask_both(world, &request);
        }
    }
}

/* The twin would share these two faults, so they are checked outright. */
static void check_all_ends(World *world) {
    Node *subject = &world->nodes[SUBJECT];
    for (uint32_t name = 0; name < NAMES; name++) {
        Request request = calls_reading(name, "");
        request.method = "PATCH";
        buffer_add_text(&request.body, "{\"frozen\": false}");
        ask_both(world, &request);
        request.body.size = 0;
        buffer_printf(&request.body, "{\"time\": %g}",
                      FIRST_EVENT_TIME + 4 * YEARS); /* for an event clock */
        ask_both(world, &request);
        buffer_finish(&request.body);
    }
    for (int i = 0; i < 3; i++) {
        pass_time(world, LONGEST_WAIT);
    }
    for (uint32_t name = 0; name < NAMES; name++) {
        static const char NONE_WAITS[] = "\"pending\":0,\"expired\":";
        Request request = calls_reading(name, "/metrics");
        Flight *flight = ask_both(world, &request);
        Slice reply = node_reply(flight);
        const char *found = memmem(reply.data, reply.size, NONE_WAITS, sizeof NONE_WAITS - 1);
        expect(world, found || flight->status == 404, "all that waits expires in the end", &request,
               reply, slice_of(""));
        world->totals->expired += found ? strtoull(found + sizeof NONE_WAITS - 1, NULL, 10) : 0;
    }
    Budget *budget = runtime_budget(subject->site.runtime);
    while (budget->reclaim(budget->context)) {
    }
    for (size_t i = 0; i < MOST_IN_FLIGHT; i++) {
        exchange_reset(&subject->flights[i].exchange);
    }
    expect(world, budget->used == 0, "the budget gets back all that it gave",
           &(Request){.method = ""}, slice_of(""), slice_of(""));
}

static void live(World *world) {
    Node *subject = &world->nodes[SUBJECT];
    subject->fault_rate = world->fault_rate;
    for (int round = 0; round < ROUNDS && !world->broken; round++) {
        if (play_round(world) || below(world, 10) == 0) {
            pass_time(world, BEAT * (1 + below(world, 3)));
        } else if (below(world, world->leap != 0 ? 8 : 60) == 0) {
            leap(world);
        } else if (below(world, 25) == 0) {
            subject->dead = below(world, 2);
            NARRATE(world, subject->dead ? "crash\n" : "restart\n");
            node_restart(subject);
        }
    }
    world->fault_rate = 0;
    pass_time(world, BEAT);
    compare_all(world);
    subject->dead = true;
    node_restart(subject);
    compare_all(world);
    check_all_ends(world);
}

bool simulation_run(uint64_t seed, bool narrate, Totals *totals) {
    static const double FAULT_RATES[] = {0.02, 0.08, 0.25};
    uint64_t twins_faults[FAULT_KIND_COUNT] = {0};
    World *world = calloc(1, sizeof *world);
    if (!world) {
        return false;
    }
    *world = (World){seed,
                     narrate,
                     .totals = totals,
                     .random = random_start(seed, 0),
                     .time.wall = 1.7e9 + BEAT / 4,
                     .clients.random = random_start(seed, 1)};
    world->fault_rate = FAULT_RATES[below(world, COUNT_OF(FAULT_RATES))];
    node_init(&world->nodes[SUBJECT], &world->time, random_start(seed, 2), totals->faults);
    node_init(&world->nodes[TWIN], &world->time, random_start(seed, 3), twins_faults);
    live(world);
    forget_calls(world);
    for (int side = 0; side < SIDES; side++) {
        node_finish(&world->nodes[side]);
        buffer_finish(&world->clients.snapshot[side]);
    }
    bool held = !world->broken;
    free(world);
    return held;
}
