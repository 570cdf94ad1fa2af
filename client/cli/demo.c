/* coppice demo: three generated streams whose rules change every few thousand examples. Each
 * example depends only on its position, so a second run goes on where the first stopped. */
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "cli/commands.h"

enum { SEASON = 4000, STREAMS = 3, HEAD_START = 2000, BATCH_LIMIT = 250 };

static double input(coppice_example *example, const char *name, double low, double high,
                    unsigned short state[3]) {
    double value = round((low + (high - low) * erand48(state)) * 100) / 100;
    coppice_input_number(example, name, value);
    return value;
}

/* Abrupt drift: which faults matter changes with each season. */
static void make_machine(coppice_example *example, size_t step, unsigned short state[3]) {
    static const char *const shifts[] = {"morning", "evening", "night"};
    double heat = input(example, "temperature", 20, 100, state);
    double shake = input(example, "vibration", 0, 10, state);
    double load = input(example, "load", 0, 1, state);
    input(example, "humidity", 20, 80, state);
    size_t shift = (size_t)(3 * erand48(state));
    coppice_input_text(example, "shift", shifts[shift]);
    const double risks[] = {(heat - 20) / 80 * load * 2, shake / 10 + (shift == 2 ? 0.3 : -0.1),
                            fabs(load - shake / 10) * 1.6};
    double risk = risks[step / SEASON % 3] + 0.1 * (erand48(state) - 0.5);
    coppice_target_text(example, risk > 0.8 ? "failing" : risk > 0.45 ? "worn" : "sound");
}

/* Gradual drift: the rush hour creeps round the clock, and the weather's effect swings. */
static void make_demand(coppice_example *example, size_t step, unsigned short state[3]) {
    double phase = (double)step / SEASON;
    double hour = input(example, "hour", 0, 24, state);
    double warmth = input(example, "temperature", -5, 30, state);
    input(example, "wind", 0, 15, state);
    bool wet = erand48(state) < 0.3;
    coppice_input_text(example, "sky", wet ? "rain" : "clear");
    double rush = exp(2 * cos(2 * M_PI * (hour / 24 - phase / 8)) - 2);
    double rides = 90 + 200 * rush * (wet ? 0.4 : 1) + 2.5 * warmth * cos(phase);
    coppice_target_number(example, round(rides + 10 * (erand48(state) - 0.5)));
}

/* No weighted sum of the switches tells the lamp's state, so features must be found, and found
 * again when the wiring changes. */
static void make_switches(coppice_example *example, size_t step, unsigned short state[3]) {
    enum { SWITCHES = 8 };
    bool on[SWITCHES];
    for (size_t i = 0; i < SWITCHES; i++) {
        char name[] = {'s', (char)('1' + i), 0};
        on[i] = erand48(state) < 0.5;
        coppice_input_number(example, name, on[i]);
    }
    size_t first = (step + SEASON / 2) / SEASON * 3;
    bool lit = on[first % SWITCHES] != (on[(first + 1) % SWITCHES] && on[(first + 2) % SWITCHES]);
    coppice_target_text(example, lit ? "lit" : "dark");
}

static const struct {
    const char *name, *definition;
    void (*make)(coppice_example *example, size_t step, unsigned short state[3]);
} streams[STREAMS] = {
    {"demo-machines", "{\"task\":\"classification\"}", make_machine},
    {"demo-rides", "{\"task\":\"regression\"}", make_demand},
    {"demo-switches", "{\"task\":\"classification\",\"algorithm\":\"generate_and_test\"}",
     make_switches},
};

static Exit feed(Session *session, coppice_batch *batch, size_t stream, size_t step, size_t count) {
    coppice_batch_clear(batch);
    for (size_t end = step + count; step < end; step++) {
        /* Neighbouring seeds give like draws, so the position is scrambled first. */
        uint64_t seed = (step * STREAMS + stream + 1) * 0x9e3779b97f4a7c15U;
        seed = (seed ^ seed >> 29) * 0xbf58476d1ce4e5b9U;
        unsigned short state[3] = {(unsigned short)(seed >> 16), (unsigned short)(seed >> 32),
                                   (unsigned short)(seed >> 48)};
        coppice_example_clear(session->example);
        streams[stream].make(session->example, step, state);
        coppice_batch_add(batch, session->example);
    }
    coppice_status status =
        coppice_update_batch(session->client, streams[stream].name, batch, 0, session->reply);
    return session_interrupted() ? EXIT_INTERRUPTED : session_check(session, status);
}

static Exit summarise(Session *session) {
    cJSON *summary = memory_check(cJSON_CreateObject());
    Exit status = EXIT_OK;
    for (size_t i = 0; i < STREAMS && status == EXIT_OK; i++) {
        status = session_check(
            session, coppice_read(session->client, streams[i].name, "metrics", session->reply));
        cJSON_AddItemToObject(summary, streams[i].name,
                              cJSON_Duplicate(session_at(session, ""), true));
    }
    if (status == EXIT_OK && session->json) {
        print_json(summary);
    }
    for (cJSON *one = summary->child; one && status == EXIT_OK && !session->json; one = one->next) {
        print_line("%s", "");
        print_line("%s", one->string);
        inspect_scores(one);
    }
    cJSON_Delete(summary);
    return status;
}

/* The first examples go at full speed, so that the dashboard has something to show at once. */
static Exit run(Session *session, coppice_batch *batch, const size_t starts[STREAMS]) {
    double steps = options_number(&session->arguments, OPT_STEPS, INFINITY);
    double rate = options_number(&session->arguments, OPT_RATE, 200);
    double allowed = session_option(session, OPT_RATE) ? 0 : HEAD_START, then = print_clock();
    for (size_t done = 0; (double)done < steps && !session_interrupted();) {
        double now = print_clock();
        /* Time lost to a sleeping machine is not made up for. */
        allowed = rate > 0 ? allowed + rate * fmin(now - then, 1) : BATCH_LIMIT;
        then = now;
        size_t count = (size_t)fmin(fmin(allowed, BATCH_LIMIT), steps - (double)done);
        for (size_t i = 0; i < STREAMS && count; i++) {
            CHECK(feed(session, batch, i, starts[i] + done, count));
        }
        done += count;
        allowed -= (double)count;
        print_progress(done, steps < 1e15 ? (size_t)steps : 0);
        if (count < BATCH_LIMIT && (double)done < steps) {
            nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
        }
    }
    return EXIT_OK;
}

Exit command_demo(Session *session) {
    size_t starts[STREAMS];
    session_catch_signals();
    for (size_t i = 0; i < STREAMS; i++) {
        CHECK(session_check(session, coppice_create(session->client, streams[i].name,
                                                    streams[i].definition, session->reply)));
        starts[i] = (size_t)fmax(coppice_reply_number(session->reply, "/step"), 0);
    }
    print_note("Feeding %s, %s and %s. Watch them on the daemon's dashboard; Ctrl-C stops.",
               streams[0].name, streams[1].name, streams[2].name);
    coppice_batch *batch = memory_check(coppice_batch_new());
    session_be_patient(session);
    Exit status = run(session, batch, starts);
    coppice_batch_free(batch);
    /* Ctrl-C in a terminal may have stopped the daemon too, so it is asked nothing more. */
    return session_interrupted() ? EXIT_OK : status == EXIT_OK ? summarise(session) : status;
}
