#include "testbeds/trial.h"

static Outcome take_turn(const Trial *trial, const Seat *seat, Pupil *pupil, Turn turn) {
    const Environment *environment = trial->environment;
    char name[NUMBER_TEXT_SIZE];
    turn.episode = (Slice){name, number_format_integer((uint64_t)(seat - trial->seat), name)};
    draft_reset(&pupil->x);
    draft_reset(&pupil->available);
    environment->observe(&seat->scene, &pupil->x);
    Random noise = random_start(trial->seed + 0xd157, trial->decisions);
    for (uint32_t i = 0; i < trial->distractors; i++) {
        draft_value(&pupil->x, value_number(random_signed(&noise)));
    }
    if (environment->offer) {
        environment->offer(&seat->scene, &pupil->available);
    }
    return pupil_act(pupil, turn);
}

static bool is_over(const Trial *trial, const Scene *scene) {
    return scene->terminated || scene->steps == trial->environment->limit;
}

/* Sends the seat's reward, starts a new episode if that ended it, and returns the next action. */
static uint32_t decide(Trial *trial, Seat *seat, Pupil *pupil) {
    Scene *scene = &seat->scene;
    if (seat->open) {
        Turn turn = {.rewarded = true,
                     .reward = trial->scale * seat->reward + trial->shift,
                     .terminated = scene->terminated,
                     .truncated = is_over(trial, scene)};
        Outcome outcome = take_turn(trial, seat, pupil, turn);
        if (!outcome.ended) {
            return outcome.decision.action;
        }
    }
    *seat = (Seat){.open = true};
    scene->seed = trial->seed;
    scene->random = random_start(~trial->seed, trial->decisions);
    if (trial->environment->reset) {
        trial->environment->reset(scene);
    }
    return take_turn(trial, seat, pupil, (Turn){0}).decision.action;
}

double trial_run(Trial *trial, Pupil *pupil, uint64_t decisions) {
    double sum = 0, ended = 0;
    for (; decisions > 0; decisions--) {
        Seat *seat = &trial->seat[trial->decisions % trial->seats];
        uint32_t action = decide(trial, seat, pupil);
        seat->scene.clock = trial->decisions++;
        seat->reward = trial->environment->step(&seat->scene, action);
        seat->total += seat->reward;
        seat->scene.steps++;
        if (is_over(trial, &seat->scene)) {
            sum += trial->environment->bandit ? seat->scene.best : seat->total;
            ended++;
        }
    }
    return ended > 0 ? sum / ended : NAN;
}
