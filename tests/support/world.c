#include "support/world.h"

#include <stdio.h>

#include "base/random.h"

typedef struct {
    Fields x;
    double number;
    uint32_t answer;
    Random random;
} Scene;

static const double NUMBER_VARIANCE = 9 * 2.0 / 3 + 16 * 2.0 / 9, FIXED_ANSWER_ERROR = 5.0 / 9;

static Scene scene_of(const World *world) {
    static const char *const COLOURS[] = {"red", "green", "blue"};
    Scene scene = {.random = random_start(1, world->time)};
    int a = (int)random_below(&scene.random, 3) - 1;
    uint32_t c = random_below(&scene.random, 3);
    scene.number = 10 + 3 * a + (c == 0 ? 4 : 0);
    scene.answer = a < 0 ? 0 : c == 0 ? 1 : 2;
    char more[128] = "";
    uint32_t draw = random_below(&scene.random, 1000);
    if (world->messy && draw % 5) {
        snprintf(more, sizeof more, "n=%g when=2024-05-0%uT09:00Z mixed=%s late%d=v%u",
                 (draw % 23) * 12.5, 1 + draw % 7, draw % 3 ? (draw % 2 ? "2" : "true") : "more",
                 world->time > 90, draw % (1 + (unsigned)(world->time / 40 % 12)));
    }
    scene.x = object("c=%s a=%d %s", COLOURS[c], a, more);
    scene.x = world->reversed ? reversed(&scene.x) : scene.x;
    return scene;
}

Fields world_inputs(const World *world) {
    return scene_of(world).x;
}

static Status update(World *world, Subject *subject, Scene *scene) {
    static const double WEIGHTS[] = {1, 1, 1, 1, 1, 0.25, 3, 0};
    const Model *model = subject->model;
    bool regression = model->setup.task == TASK_REGRESSION;
    Example example = {.x = scene->x, .weight = 1};
    if (world->messy) {
        example.weight = WEIGHTS[random_below(&scene->random, COUNT_OF(WEIGHTS))];
        scene->number += random_normal(&scene->random);
        /* More classes than one vector's lanes, and the last of them late. */
        scene->answer = world->time % 20 == 19 ? 3 + world->time / 20 % 8 : scene->answer;
    }
    example.y = regression ? scalar("%.17g", scene->number) : scalar("%u", scene->answer);
    if (regression && world->messy && !model->algorithm->single_output) {
        example.y = object("v=%.17g u=%u", scene->number, scene->answer);
        example.y = world->reversed ? reversed(&example.y) : example.y;
    }
    Prediction prediction;
    TRY(subject_try_update(subject, example, &prediction));
    world->sound = subject_is_sound(subject, prediction);
    if (prediction.count == 0) {
        world->loss = 1;
    } else if (regression) {
        double gap = prediction.values[prediction.count - 1] - scene->number;
        world->loss = gap * gap / NUMBER_VARIANCE;
    } else {
        uint32_t right = outputs_find(&model->outputs, fields_first(&example.y));
        world->loss = (prediction.best != right) / FIXED_ANSWER_ERROR;
    }
    return STATUS_OK;
}

static Status act(World *world, Subject *subject, Scene *scene) {
    size_t index = world->time % WORLD_EPISODES;
    bool open = world->episodes[index].open;
    uint32_t fate = world->endless ? NONE : random_below(&scene->random, world->messy ? 12 : 2);
    Turn turn = {.episode = {&"abc"[index], 1},
                 .x = scene->x,
                 .reward = open ? world->episodes[index].reward : 0,
                 .rewarded = open && fate != 3,
                 .terminated = open && fate == 0,
                 .truncated = open && fate == 2,
                 .reset = fate == 3,
                 .available = fate == 4 ? array("2 0") : (Fields){0}};
    Outcome outcome;
    TRY(subject_try_act(subject, turn, &outcome));
    const Decision *decision = &outcome.decision;
    world->episodes[index].open = !outcome.ended;
    world->episodes[index].reward = decision->action == scene->answer;
    world->sound = outcome.ended ||
                   (subject_is_sound(subject, (Prediction){subject->model->outputs.count,
                                                           .values = decision->probabilities}) &&
                    isfinite(decision->value) && decision->probabilities[decision->action] > 0 &&
                    (fate != 4 || decision->probabilities[1] == 0));
    if (!outcome.ended) {
        world->loss = (decision->action != scene->answer) / FIXED_ANSWER_ERROR;
    }
    return STATUS_OK;
}

static Status choose(World *world, Subject *subject, Scene *scene) {
    static const char *const PASSING[] = {"p", "q", "red", "s", "t"};
    Offer offer = plain_offer(scene->x);
    Candidate candidates[4] = {offer.candidates[0], offer.candidates[1], offer.candidates[2]};
    offer.candidates = candidates;
    if (world->messy) {
        uint32_t age = (uint32_t)(world->time / 30 % COUNT_OF(PASSING));
        Fields x = object("size=%u c=%s", age, age % 2 ? "blue" : "grey");
        candidates[offer.count++] =
            (Candidate){slice_of(PASSING[age]), .x = world->reversed ? reversed(&x) : x};
    }
    Appraisal appraisals[COUNT_OF(candidates)];
    uint32_t chosen;
    TRY(subject_try_choose(subject, &offer, appraisals, &chosen));
    world->sound = true;
    for (const Appraisal *one = appraisals; one < appraisals + offer.count; one++) {
        world->sound &=
            isfinite(one->reward + one->score + one->doubt) && one->weight >= 0 && one->weight <= 1;
    }
    world->loss = (chosen != scene->answer) / FIXED_ANSWER_ERROR;
    double extra = world->messy ? (chosen == 3) * 0.8 + 0.2 * random_normal(&scene->random) : 0;
    return subject_try_reward(subject, scene->x, &candidates[chosen],
                              (chosen == scene->answer) + extra);
}

Status world_try_step(World *world, Subject *subject) {
    Scene scene = scene_of(world);
    TRY(subject->model->algorithm->chooser ? choose(world, subject, &scene)
        : subject->episodes                ? act(world, subject, &scene)
                                           : update(world, subject, &scene));
    world->time++;
    return STATUS_OK;
}

double world_run(World *world, Subject *subject, int steps) {
    double sum = 0;
    for (int i = 0; i < steps; i++) {
        REQUIRE(world_try_step(world, subject) == STATUS_OK, "%s: %s", subject->title,
                subject->error.detail);
        EXPECT(subject, world->sound, "at call %d", (int)world->time);
        sum += world->loss;
    }
    return sum / (steps ? steps : 1);
}
