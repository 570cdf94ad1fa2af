/* The engine by itself: commands and times in, answers, events and effects out. */
#include "engine/answers.h"
#include "engine/batch.h"
#include "engine/effects.h"
#include "engine/engine.h"
#include "engine/events.h"
#include "support/subject.h"
#include "support/suite.h"

/* A learner with its journal, and with its waiting ids as a store would keep them. */
typedef struct {
    Learner *learner;
    Buffer journal, held;
    Result result; /* of the last command */
    double now;
    uint64_t places; /* given to ids */
    atomic_bool abandon;
    Error error;
} Bench;

static Buffer saved(Learner *learner) {
    Buffer out = {0};
    learner_save(learner, &out);
    return out;
}

static void open_bench(Bench *bench, Definition definition) {
    *bench = (Bench){.result.deadline.due = NEVER, .now = 1e9};
    ck_assert_msg(learner_create(NULL, &definition, &bench->learner, &bench->error) == STATUS_OK,
                  "%s", bench->error.detail);
    Buffer start = saved(bench->learner);
    event_write_bytes(EVENT_WHOLE, buffer_slice(&start), &bench->journal);
    buffer_finish(&start);
}

static void close_bench(Bench *bench) {
    Buffer *buffers[] = {&bench->journal, &bench->held, &bench->result.answers,
                         &bench->result.events, &bench->result.effects};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        buffer_finish(buffers[i]);
    }
    learner_destroy(bench->learner);
}

static void store_effect(Bench *bench, Effect *effect) {
    Buffer rest = {0};
    for (Codec at = codec_reader(buffer_slice(&bench->held)); codec_left(&at);) {
        HeldId held;
        held_id_codec(&held, &at);
        if (!slice_equal(held.id, effect->held.id)) {
            held_id_codec(&held, &(Codec){.out = &rest});
        }
    }
    if (effect->kind == EFFECT_HOLD) {
        effect->held.place = ++bench->places;
        held_id_codec(&effect->held, &(Codec){.out = &rest});
    }
    buffer_finish(&bench->held);
    bench->held = rest;
}

/* Takes `packed` over. */
static Status run(Bench *bench, Command command, Buffer packed) {
    Result *result = &bench->result;
    Circumstances circumstances = {bench->now,
                                   {buffer_slice(&bench->held), .oldest_end = EVERY_PLACE},
                                   .abandon = &bench->abandon};
    command.packed = buffer_slice(&packed);
    result->answers.size = result->events.size = result->effects.size = 0;
    Status status = engine_run(bench->learner, &command, &circumstances, result, &bench->error);
    buffer_finish(&packed);
    TRY(status);
    buffer_add_slice(&bench->journal, buffer_slice(&result->events));
    Effect effect;
    for (Codec at = codec_reader(buffer_slice(&result->effects)); effects_next(&at, &effect);) {
        if (effect.kind == EFFECT_HOLD || effect.kind == EFFECT_RELEASE) {
            store_effect(bench, &effect);
        }
    }
    return STATUS_OK;
}

static Status give(Bench *bench, CommandKind kind, Example *examples, uint32_t count) {
    Buffer packed = {0};
    Slice names = {0};
    for (uint32_t i = 0; i < count; i++) {
        batch_add_example(&packed, &examples[i], &names);
    }
    return run(bench, (Command){kind, .count = count}, packed);
}

static Example example_of(int number) {
    return (Example){object("n=%d word=w%d", number % 7, number % 3), scalar("%d", number % 2), 1,
                     .id = {"", 0}};
}

/* An offer of two candidates; with `logged`, the second was chosen. `room` is empty, and backs it.
 */
static Slice slate_of(bool logged, Buffer *room) {
    Buffer candidates = {0};
    Slice names = {0};
    for (int i = 0; i < 2; i++) {
        Candidate candidate = {slice_of(i ? "b" : "a"), object("price=%d", i), false};
        candidate_codec(&candidate, &names, &(Codec){.out = &candidates});
    }
    slate_pack(
        &(Slate){2, buffer_slice(&candidates), 1, .choices = {logged, {1}}, .chances = {0.5}},
        room);
    buffer_finish(&candidates);
    return buffer_slice(room);
}

static Status teach(Bench *bench, int step) {
    Buffer room = {0};
    Example examples[] = {example_of(step), example_of(3 * step)};
    examples[0].slate = examples[1].slate =
        bench->learner->earnings ? slate_of(true, &room) : (Slice){0};
    Status status = give(bench, COMMAND_UPDATE, examples, 2);
    buffer_finish(&room);
    return status;
}

/* Starts something that waits: an id, a decision or an episode. */
static void begin(Bench *bench, const char *name) {
    Example example = example_of(name[0]);
    Buffer packed = {0};
    example.id = slice_of(name);
    if (bench->learner->earnings) {
        example.slate = slate_of(false, &packed);
        ck_assert_int_eq(give(bench, COMMAND_CHOOSE, &example, 1), STATUS_OK);
        buffer_finish(&packed);
        return;
    }
    if (bench->learner->episodes) {
        turn_codec(&(Turn){example.id, example.x, .reset = true}, &(Codec){.out = &packed});
    }
    ck_assert_int_eq(bench->learner->episodes
                         ? run(bench, (Command){COMMAND_ACT, .count = 1}, packed)
                         : give(bench, COMMAND_PREDICT, &example, 1),
                     STATUS_OK);
}

static uint64_t waiting_at(Bench *bench, double now) {
    bench->now = now;
    ck_assert_int_eq(run(bench, (Command){COMMAND_EXPIRE, .count = 100}, (Buffer){0}), STATUS_OK);
    return learner_waiting(bench->learner);
}

static Definition impatient(Definition definition) {
    bool rewarded = !task_rules(definition.task)->target;
    definition.params = object("pending_ttl=100 pending_max=3 trace_every=2 %s",
                               rewarded ? "default_reward=1" : "metrics_window=5");
    definition.default_y = rewarded ? (Fields){0} : scalar("1");
    return definition;
}

static Definition of_task(Task task) {
    return impatient(
        (Definition){task, .labels = task == TASK_CONTROL ? array("0 1 2") : (Fields){0}});
}

static Status replay(Bench *bench, Learner **learner) {
    *learner = NULL;
    return events_replay(NULL, buffer_slice(&bench->journal), learner, &bench->error);
}

START_TEST(a_replay_of_the_events_gives_the_live_learner) {
    Bench bench;
    open_bench(&bench, impatient(registry_case(_i)));
    for (int step = 0; step < 40; step++) {
        begin(&bench, (char[]){(char)('a' + step % 9), '\0'});
        ck_assert(bench.learner->episodes || teach(&bench, step) == STATUS_OK);
        waiting_at(&bench, bench.now + (step % 5 ? 10 : 90));
    }
    ck_assert(bench.learner->ledger.expired && bench.learner->ledger.evicted);
    Learner *replayed;
    ck_assert_int_eq(replay(&bench, &replayed), STATUS_OK);
    Buffer live = saved(bench.learner), again = saved(replayed);
    ck_assert(replayed->model->step > 20 && slice_equal(buffer_slice(&live), buffer_slice(&again)));
    buffer_finish(&live);
    buffer_finish(&again);
    learner_destroy(replayed);
    close_bench(&bench);
}
END_TEST

START_TEST(a_replay_takes_the_action_from_the_journal) {
    Bench bench;
    open_bench(&bench, of_task(TASK_CONTROL));
    begin(&bench, "e");
    Answer answer;
    Codec answers = codec_reader(buffer_slice(&bench.result.answers));
    ck_assert_int_eq(answers_read(&answers, bench.learner->model, &answer, &bench.error),
                     STATUS_OK);
    Buffer live = saved(bench.learner);
    /* The event ends with the action, counted from 1. There are three. */
    for (uint32_t action = 0; action <= 3; action++) {
        Learner *replayed;
        bench.journal.data[bench.journal.size - 1] = (char)(action + 1);
        ck_assert_int_eq(replay(&bench, &replayed), action < 3 ? STATUS_OK : STATUS_DAMAGED);
        Buffer again = action < 3 ? saved(replayed) : (Buffer){0};
        ck_assert(slice_equal(buffer_slice(&live), buffer_slice(&again)) ==
                  (action == answer.outcome.decision.action));
        buffer_finish(&again);
        learner_destroy(replayed);
    }
    buffer_finish(&live);
    close_bench(&bench);
}
END_TEST

START_TEST(what_was_stamped_years_ahead_waits_its_time_and_no_longer) {
    Bench bench;
    open_bench(&bench, of_task(_i));
    bench.now = 2e9;
    begin(&bench, "a");
    ck_assert_uint_eq(waiting_at(&bench, 1e9), 1);
    ck_assert_double_eq(bench.result.deadline.due, 1e9 + 100);
    bench.now = 1e9 + 50;
    begin(&bench, "b");
    ck_assert_uint_eq(waiting_at(&bench, 1e9 + 99), 2);
    ck_assert_uint_eq(waiting_at(&bench, 1e9 + 100), 1);
    ck_assert_uint_eq(waiting_at(&bench, 1e9 + 150), 0);
    ck_assert_double_eq(bench.result.deadline.due, NEVER);
    close_bench(&bench);
}
END_TEST

START_TEST(a_clock_that_goes_back_for_a_while_costs_nothing_that_waits) {
    Bench bench;
    open_bench(&bench, of_task(_i));
    begin(&bench, "a");
    ck_assert_uint_eq(waiting_at(&bench, 1000), 1);
    ck_assert_uint_eq(waiting_at(&bench, 1e9 + 99), 1);
    ck_assert_uint_eq(waiting_at(&bench, 1e9 + 100), 0);
    close_bench(&bench);
}
END_TEST

START_TEST(a_bad_batch_changes_nothing_and_an_abandoned_one_owns_up) {
    Bench bench;
    open_bench(&bench, of_task(TASK_REGRESSION));
    Example examples[] = {example_of(1), example_of(2), example_of(3)};
    examples[2].weight = -1;
    ck_assert_int_eq(give(&bench, COMMAND_UPDATE, examples, 3), STATUS_INVALID);
    ck_assert(!bench.result.changed && bench.result.example == 2 && !bench.learner->model->step);
    bench.abandon = true;
    ck_assert_int_eq(give(&bench, COMMAND_UPDATE, examples, 1), STATUS_UNAVAILABLE);
    ck_assert(bench.result.changed && bench.result.example == NONE);
    close_bench(&bench);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, a_replay_of_the_events_gives_the_live_learner, 0, registry_cases());
    tcase_add_test(tests, a_replay_takes_the_action_from_the_journal);
    tcase_add_loop_test(tests, what_was_stamped_years_ahead_waits_its_time_and_no_longer, 0,
                        TASK_COUNT);
    tcase_add_loop_test(tests, a_clock_that_goes_back_for_a_while_costs_nothing_that_waits, 0,
                        TASK_COUNT);
    tcase_add_test(tests, a_bad_batch_changes_nothing_and_an_abandoned_one_owns_up);
    return "engine";
}
