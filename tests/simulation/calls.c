#include "simulation/calls.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "algorithms/registry.h"
#include "simulation/examples.h"

const char *const calls_views[] = {"",
                                   "/metrics",
                                   "/metrics/history",
                                   "/metrics/thresholds?span=all",
                                   "/metrics/calibration",
                                   "/events",
                                   "/replacements",
                                   "/features",
                                   "/traces",
                                   "/inputs",
                                   "/inputs/note",
                                   "/inputs/colour",
                                   "/inputs/tags",
                                   "/inputs/shop",
                                   "/experts",
                                   "/layers",
                                   "/pending?limit=3",
                                   "/pending?held=true",
                                   "/pending/3",
                                   "/challengers",
                                   "/decisions",
                                   NULL};

static uint32_t below(Clients *clients, uint32_t bound) {
    return random_below(&clients->random, bound);
}

Request calls_reading(uint32_t name, const char *route) {
    Request request = {.method = "GET"};
    snprintf(request.target, sizeof request.target, "/v1/learners/%c%s", 'a' + name, route);
    return request;
}

/* Sets the method and route, and returns the body, which the twin's request will copy. */
static Buffer *aim(Draw *draw, const char *method, const char *route) {
    for (int side = 0; side < SIDES; side++) {
        draw->requests[side] = calls_reading(draw->name, route);
        draw->requests[side].method = method;
    }
    return &draw->requests[SUBJECT].body;
}

/* Mostly a little later than the last. Some are out of order, and a few are wrong. */
static uint32_t draw_time(Clients *clients) {
    enum { YEAR = 31536000 };
    uint32_t twist = below(clients, 60);
    clients->seconds += below(clients, twist == 2 ? 1000 : 20);
    uint32_t time = FIRST_EVENT_TIME + clients->seconds;
    return twist == 0 ? time + YEAR : twist == 1 ? time - YEAR : twist < 10 ? time - 100 : time;
}

/* Adds a member to the object that has just been written. */
static void add_time(Clients *clients, const Draw *draw, Buffer *out) {
    bool usual = below(clients, 50);
    if (clients->names[draw->name].has_event_clock == usual) {
        out->size--;
        buffer_printf(out, ", \"time\": %u}", draw_time(clients));
    }
}

static void write_examples(Clients *clients, Draw *draw, Form form) {
    static const char *const ROUTES[2][2] = {{"/update", "/update?on_error=skip"},
                                             {"/predict", "/predict?on_error=skip"}};
    static const char *const CHOICE_ROUTES[2][2] = {{"/reward", "/reward?on_error=skip"},
                                                    {"/choose", "/choose?on_error=skip"}};
    bool chooses = clients->names[draw->name].task == TASK_CHOICE;
    /* Now and then a batch is long enough for trees to be fitted. */
    uint32_t longest = form != FORM_PLAIN ? 5 : below(clients, 8) ? 20 : 120;
    uint32_t count = below(clients, 2) ? 0 : 1 + below(clients, longest);
    Buffer *out =
        aim(draw, "POST",
            (chooses && form >= FORM_HELD
                 ? CHOICE_ROUTES
                 : ROUTES)[form == FORM_QUESTION || form == FORM_HELD][below(clients, 2)]);
    bool lines = count && below(clients, 2), array = count && !lines;
    draw->requests[SUBJECT].lines = draw->requests[TWIN].lines = lines;
    for (uint32_t i = 0; i < count || i == 0; i++) {
        buffer_add_text(out, array ? (i ? "," : "[") : "\n");
        if (chooses) {
            examples_write_choice(&clients->random, form, out);
        } else {
            examples_write(&clients->random, form, clients->names[draw->name].has_quantiles, out);
        }
        add_time(clients, draw, out);
    }
    buffer_add_text(out, array ? "]" : "");
}

static void act(Clients *clients, Draw *draw) {
    static const char *const TWISTS[] = {"\"reset\": true",
                                         "\"reward\": 1",
                                         "\"reward\": -0.5",
                                         "\"reward\": 0, \"available\": [0, 2]",
                                         "\"reward\": 2, \"terminated\": true",
                                         "\"reward\": 0.5, \"truncated\": true"};
    Buffer *out = aim(draw, "POST", "/act");
    uint32_t episode = below(clients, 5), twist = below(clients, COUNT_OF(TWISTS) + 2);
    buffer_printf(out, "{\"episode\": %u, %s, ", episode, TWISTS[twist % COUNT_OF(TWISTS)]);
    examples_write_x(&clients->random, 0, out);
    buffer_add_text(out, "}");
}

static void teach(Clients *clients, Draw *draw, Form form) {
    if (clients->names[draw->name].task == TASK_CONTROL && below(clients, 20)) {
        act(clients, draw);
    } else {
        write_examples(clients, draw, form);
    }
}

static void update(Clients *clients, Draw *draw) {
    teach(clients, draw, FORM_PLAIN);
}

static void hold(Clients *clients, Draw *draw) {
    teach(clients, draw, FORM_HELD);
}

static void label(Clients *clients, Draw *draw) {
    teach(clients, draw, FORM_LABEL);
}

static void evaluate(Clients *clients, Draw *draw) {
    Buffer *out = aim(draw, "POST", "/evaluate");
    buffer_add_text(out, "{\"decisions\": [");
    for (uint32_t id = 1; id <= 8; id++) {
        buffer_printf(out, "{\"id\": %u, \"choice\": %s}%s", id, below(clients, 2) ? "0" : "\"b\"",
                      id < 8 ? ", " : "]}");
    }
}

static void predict(Clients *clients, Draw *draw) {
    if (clients->names[draw->name].task == TASK_CHOICE && below(clients, 2)) {
        evaluate(clients, draw);
    } else {
        write_examples(clients, draw, FORM_QUESTION);
    }
}

static void drop_pending(Clients *clients, Draw *draw) {
    char route[32];
    snprintf(route, sizeof route, "/pending/%u", 1 + below(clients, 12));
    aim(draw, "DELETE", route);
}

static void set_time(Clients *clients, Draw *draw) {
    clients->seconds += below(clients, 400);
    buffer_printf(aim(draw, "PATCH", ""), "{\"time\": %u}", draw_time(clients));
}

static void look(Clients *clients, Draw *draw) {
    aim(draw, "GET", calls_views[below(clients, COUNT_OF(calls_views) - 1)]);
}

/* Time moves in hundreds of seconds, so no retry of an expiry falls on the other side of one. */
static void write_waiting(Clients *clients, Task task, Buffer *out) {
    uint32_t hundreds = below(clients, 8), most = 1 + below(clients, 8);
    buffer_printf(out, "\"pending_ttl\": %u, \"pending_max\": %u, \"%s\": %s", 150 + 100 * hundreds,
                  most, TASKS(task) & TASKS_SUPERVISED ? "default_y" : "default_reward",
                  below(clients, 2) ? "0" : "null");
    if (task == TASK_CHOICE) {
        buffer_printf(out, ", \"follow\": %g", below(clients, 3) / 2.0);
    }
    if (task != TASK_CONTROL) {
        uint32_t delay = below(clients, task == TASK_CHOICE ? 16 : 8);
        if (delay < 5) {
            buffer_printf(out, ", \"label_delay\": %u", 150 + 100 * delay);
        } else {
            buffer_add_text(out, ", \"label_delay\": null");
        }
    }
}

/* Whole multiples of these intervals never fall in the pause that ends a passing of time. */
static void write_retention(Clients *clients, Buffer *out) {
    static const char *const HISTORY[] = {"0", "400", "2000", "1e9"}, *const EVERY[] = {"null",
                                                                                        "300"};
    const char *history = HISTORY[below(clients, COUNT_OF(HISTORY))];
    buffer_printf(out, ", \"keep_history\": %s, \"checkpoint_every\": %s, \"checkpoint_keep\": 2",
                  history, EVERY[below(clients, COUNT_OF(EVERY))]);
}

#define TEXT_AND_TAGS                                                                              \
    "\"inputs\": [{\"name\": \"note\", \"type\": \"text\"}, {\"name\": \"tags\", \"type\": "       \
    "\"tags\"}]"

static void create(Clients *clients, Draw *draw) {
    static const struct {
        const char *name;
        double value;
    } SMALL[] = {{"features", 4},
                 {"window", 64},
                 {"search_every", 16},
                 {"entries", 256},
                 {"replacement_rate", 0.05},
                 {"maturity", 5}};
    uint32_t rows = 0;
    while (registry_at(rows)) {
        rows++;
    }
    /* The first row is the default learner, which has the most to lose. */
    const Algorithm *algorithm = registry_at(below(clients, 5) ? below(clients, rows) : 0);
    if (below(clients, 10) == 0) { /* a task that has one row would seldom come */
        registry_find(slice_of(""), 0, TASK_CHOICE, &algorithm, &(Error){0});
    }
    Task task;
    do {
        task = below(clients, TASK_COUNT);
    } while (!(algorithm->tasks & TASKS(task)));
    Buffer *out = aim(draw, "PUT", "");
    buffer_printf(out,
                  "{\"algorithm\": \"%s\", \"revision\": %u, \"task\": \"%s\", %s\"params\": "
                  "{\"trace_every\": %u, \"trace_keep\": 4, \"metrics_window\": 8, ",
                  algorithm->name, algorithm->revision, task_names[task],
                  task == TASK_CONTROL ? "\"actions\": [0, 1, 2], " : "", 2 + below(clients, 9));
    for (size_t i = 0; i < COUNT_OF(SMALL); i++) {
        if (params_find(algorithm->params, task, slice_of(SMALL[i].name))) {
            buffer_printf(out, "\"%s\": %g, ", SMALL[i].name, SMALL[i].value);
        }
    }
    write_waiting(clients, task, out);
    write_retention(clients, out);
    buffer_add_text(out, "}");
    if (task != TASK_CONTROL && below(clients, 3) == 0) {
        buffer_add_text(out, ", \"clock\": \"event\"");
    }
    if (below(clients, algorithm->reads_terms ? 2 : 20) == 0) {
        buffer_add_text(out, ", " TEXT_AND_TAGS);
    }
    buffer_add_text(out, "}");
}

static void patch(Clients *clients, Draw *draw) {
    static const char *const PATCHES[] = {
        "{\"frozen\": true}",
        "{\"frozen\": false, \"classes_closed\": true}",
        ("{\"frozen\": false, " TEXT_AND_TAGS "}"),
        "{\"frozen\": false, \"params\": {\"robust\": true}}",
        "{\"frozen\": false, \"params\": {\"metrics_window\": 3, \"trace_keep\": 2}}",
        "{\"frozen\": false, \"inputs\": [{\"name\": \"size\", \"type\": \"category\"}]}",
        "{\"frozen\": false, \"inputs\": [{\"name\": \"colour\", \"type\": \"ignore\"}]}"};
    Buffer *out = aim(draw, "PATCH", "");
    uint32_t which = below(clients, 2 * COUNT_OF(PATCHES));
    if (which < COUNT_OF(PATCHES)) {
        buffer_add_text(out, PATCHES[which]);
        return;
    }
    buffer_add_text(out, "{\"frozen\": false, \"params\": {");
    write_waiting(clients, clients->names[draw->name].task, out);
    if (below(clients, 3) == 0) {
        write_retention(clients, out);
    }
    buffer_add_text(out, "}}");
}

/* Returns the body, as aim does. */
static Buffer *aim_at_challenger(Clients *clients, Draw *draw, const char *method,
                                 const char *rest) {
    static const char *const CHALLENGERS[] = {"x", "x", "x", "y", "previous"};
    char route[64];
    snprintf(route, sizeof route, "/challengers/%s%s",
             CHALLENGERS[below(clients, COUNT_OF(CHALLENGERS))], rest);
    return aim(draw, method, route);
}

static void challenge(Clients *clients, Draw *draw) {
    static const char *const CHALLENGES[] = {
        "{}", "{\"from\": \"champion\", \"params\": {\"auto_promote\": true}}",
        "{\"algorithm\": \"adaptive\", \"revision\": 1, \"params\": {\"features\": 4}}",
        ("{\"algorithm\": \"linear\", " TEXT_AND_TAGS "}"),
        "{\"seed\": 1, \"inputs\": [{\"name\": \"colour\", \"type\": \"number\"}]}"};
    Buffer *out = aim_at_challenger(clients, draw, "PUT", "");
    buffer_add_text(out, CHALLENGES[below(clients, COUNT_OF(CHALLENGES))]);
}

static void promote(Clients *clients, Draw *draw) {
    aim_at_challenger(clients, draw, "POST", "/promote");
}

static void drop_challenger(Clients *clients, Draw *draw) {
    aim_at_challenger(clients, draw, "DELETE", "");
}

static void checkpoint(Clients *clients, Draw *draw) {
    (void)clients;
    aim(draw, "POST", "/checkpoints");
}

/* One that no side has, if the clients know of none. */
static const uint64_t *pick_checkpoint(Clients *clients, uint32_t name) {
    static const uint64_t UNKNOWN[SIDES] = {1 << 30, 1 << 30};
    Acquaintance *known = &clients->names[name];
    uint32_t count = known->checkpoint_count;
    return count ? known->checkpoints[below(clients,
                                            count < MOST_CHECKPOINTS ? count : MOST_CHECKPOINTS)]
                 : UNKNOWN;
}

static void aim_at_checkpoint(Clients *clients, Draw *draw, const char *method, const char *rest) {
    const uint64_t *ids = pick_checkpoint(clients, draw->name);
    for (int side = 0; side < SIDES; side++) {
        char route[64];
        snprintf(route, sizeof route, "/checkpoints/%" PRIu64 "%s", ids[side], rest);
        draw->requests[side] = calls_reading(draw->name, route);
        draw->requests[side].method = method;
    }
}

static void restore(Clients *clients, Draw *draw) {
    aim_at_checkpoint(clients, draw, "POST",
                      below(clients, 3) ? "/restore" : "/restore?drop_keys=true");
}

static void drop_checkpoint(Clients *clients, Draw *draw) {
    aim_at_checkpoint(clients, draw, "DELETE", "");
}

static void forget(Clients *clients, Draw *draw) {
    static const char *const VALUES[] = {"\"colour\": [\"c1\", \"c2\"]",
                                         "\"colour\": \"c3\"",
                                         "\"tags\": \"t1\"",
                                         "\"shop\": 77",
                                         "\"candidate.tags\": \"t2\"",
                                         "\"(candidate id)\": 3",
                                         "\"size\": 2.5",
                                         "\"when\": \"soon\""};
    Buffer *out = aim(draw, "POST", "/forget");
    uint32_t first = 1 + below(clients, 1u << below(clients, 7));
    if (below(clients, 2)) {
        buffer_printf(out, "{\"steps\": [%u, %u]", first, first + below(clients, 4));
    } else {
        buffer_printf(out, "{\"where\": {%s}", VALUES[below(clients, COUNT_OF(VALUES))]);
    }
    buffer_add_text(out, below(clients, 5) ? "}" : ", \"dry_run\": true}");
}

static void clone_other(Clients *clients, Draw *draw) {
    draw->other = (draw->name + 1 + below(clients, NAMES - 1)) % NAMES;
    buffer_printf(aim(draw, "PUT", ""), "{\"from\": {\"learner\": \"%c\"}}", 'a' + draw->other);
}

static void export(Clients *clients, Draw *draw) {
    (void)clients;
    aim(draw, "GET", "/snapshot");
}

static void import(Clients *clients, Draw *draw) {
    aim(draw, "PUT", "/snapshot");
    for (int side = 0; side < SIDES; side++) {
        buffer_add_slice(&draw->requests[side].body, buffer_slice(&clients->snapshot[side]));
    }
}

static void delete_learner(Clients *clients, Draw *draw) {
    (void)clients;
    aim(draw, "DELETE", "");
}

static const struct {
    void (*make)(Clients *clients, Draw *draw);
    uint32_t weights[2]; /* for a name that has no learner, and for one that has */
    unsigned flags;
} KINDS[] = {
    {update, {1, 30}, 0},
    {hold, {0, 18}, 0},
    {label, {0, 12}, 0},
    {predict, {1, 12}, 0},
    {drop_pending, {0, 2}, 0},
    {set_time, {0, 1}, CALL_ALONE},
    {look, {1, 8}, 0},
    {create, {12, 1}, CALL_ALONE},
    {clone_other, {3, 0}, CALL_ALONE},
    {import, {4, 1}, CALL_ALONE},
    {export, {0, 2}, CALL_EXPORTS},
    {patch, {0, 4}, CALL_ALONE},
    {challenge, {0, 4}, 0},
    {promote, {0, 4}, 0},
    {drop_challenger, {0, 1}, 0},
    {checkpoint, {0, 4}, CALL_CHECKPOINTS},
    {restore, {0, 4}, CALL_ALONE | CALL_CHECKPOINTS},
    {drop_checkpoint, {0, 1}, CALL_CHECKPOINTS},
    {forget, {0, 5}, CALL_CHECKPOINTS},
    {delete_learner, {1, 2}, CALL_ALONE},
};

Draw calls_draw(Clients *clients) {
    Draw draw = {.name = below(clients, NAMES)};
    const Acquaintance *known = &clients->names[draw.name];
    uint32_t total = 0;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        total += KINDS[i].weights[known->exists];
    }
    size_t kind = 0;
    for (uint32_t left = below(clients, total); left >= KINDS[kind].weights[known->exists];
         kind++) {
        left -= KINDS[kind].weights[known->exists];
    }
    draw.other = draw.name;
    draw.life = known->life;
    draw.flags = KINDS[kind].flags;
    KINDS[kind].make(clients, &draw);
    Request *requests = draw.requests;
    if (!requests[TWIN].body.size) {
        buffer_add_slice(&requests[TWIN].body, buffer_slice(&requests[SUBJECT].body));
    }
    if (below(clients, 2)) {
        snprintf(requests[SUBJECT].key, sizeof requests->key, "k%u", ++clients->keys);
        memcpy(requests[TWIN].key, requests[SUBJECT].key, sizeof requests->key);
    }
    return draw;
}

void calls_finish(Draw *draw) {
    for (int side = 0; side < SIDES; side++) {
        buffer_finish(&draw->requests[side].body);
    }
}

/* Where the value of a member starts, or NULL. */
static const char *member_of(Flight *flight, const char *key) {
    Slice reply = node_reply(flight);
    const char *found = memmem(reply.data, reply.size, key, strlen(key));
    return found ? found + strlen(key) : NULL;
}

static void note_checkpoint(Acquaintance *known, Flight *subject, Flight *twin) {
    const char *key = member_of(twin, "\"undo\":") ? "\"undo\":" : "\"id\":";
    if (member_of(twin, key) && *member_of(twin, key) != 'n') {
        uint64_t *ids = known->checkpoints[known->checkpoint_count++ % MOST_CHECKPOINTS];
        ids[SUBJECT] = strtoull(member_of(subject, key), NULL, 10);
        ids[TWIN] = strtoull(member_of(twin, key), NULL, 10);
    }
}

static void note_definition(Acquaintance *known, Flight *twin) {
    const char *task_name = member_of(twin, "\"task\":\""),
               *name = member_of(twin, "\"algorithm\":\"");
    uint32_t revision = (uint32_t)strtoul(member_of(twin, "\"revision\":"), NULL, 10);
    for (Task task = 0; task < TASK_COUNT; task++) {
        known->task = strncmp(task_name, task_names[task], 4) == 0 ? task : known->task;
    }
    const Algorithm *algorithm;
    known->exists = true;
    known->has_event_clock = member_of(twin, "\"clock\":\"event\"");
    known->has_quantiles = known->task == TASK_REGRESSION &&
                           registry_find((Slice){name, strcspn(name, "\"")}, revision, known->task,
                                         &algorithm, &(Error){0}) == STATUS_OK &&
                           algorithm->quantiles;
}

void calls_observe(Clients *clients, const Draw *draw, Flight *subject, Flight *twin) {
    Acquaintance *known = &clients->names[draw->name];
    const Call *call = &twin->exchange.call;
    if (twin->status >= 300) {
        return;
    }
    if (draw->flags & CALL_CHECKPOINTS && subject) {
        note_checkpoint(known, subject, twin);
    } else if (draw->flags & CALL_EXPORTS && subject) {
        for (int side = 0; side < SIDES; side++) {
            buffer_reset(&clients->snapshot[side]);
            buffer_add_slice(&clients->snapshot[side], node_reply(side == TWIN ? twin : subject));
        }
    } else if (call->operation == &op_delete && !call->replayed) {
        *known = (Acquaintance){.life = known->life + 1};
    } else if (!call->replayed && ((draw->flags & CALL_ALONE && twin->status == 201) ||
                                   (call->operation == &op_challengers &&
                                    call->args.command.kind == COMMAND_PROMOTE))) {
        note_definition(known, twin);
    }
}
