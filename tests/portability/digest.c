/* Trains every algorithm on a seeded stream, and prints a hash of each saved state. Two CPUs that
 * print the same lines have learned the same bits. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "algorithms/registry.h"
#include "base/random.h"
#include "engine/decisions.h"
#include "portability/tiers.h"

enum { STEPS = 600, CANDIDATES = 3 };

/* Fills `x`, and returns its target. */
static double draw_inputs(Random *random, Draft *x) {
    static const char *const WORDS[] = {"red", "grün", "2024-02-29T17:45:00Z", "1.25"};
    double a = random_below(random, 5), b = random_normal(random);
    uint32_t word = random_below(random, COUNT_OF(WORDS));
    draft_add(x, slice_of("a"), value_number(a));
    draft_add(x, slice_of("b"), value_number(b));
    draft_add(x, slice_of("word"), value_text(slice_of(WORDS[word])));
    char note[64], user[16];
    snprintf(note, sizeof note, "Größe %u ist %s, 東京へ", random_below(random, 300), WORDS[word]);
    snprintf(user, sizeof user, "u%u", random_below(random, 100));
    draft_add(x, slice_of("note"), value_text(slice_of(note)));
    draft_add(x, slice_of("user"), value_text(slice_of(user)));
    return a * (word == 1) + b;
}

static Status step(Model *model, Episodes *episodes, Random *random, int number, Draft *x, Draft *y,
                   Error *error) {
    double target = draw_inputs(random, x);
    Fields inputs = draft_fields(x, SHAPE_OBJECT);
    if (episodes) {
        Turn turn = {.episode = slice_of("e"),
                     .x = inputs,
                     .reward = target,
                     .rewarded = number % 20 > 0,
                     .terminated = number % 20 == 19};
        TRY(episodes_check(episodes, &turn, error));
        return episodes_act(episodes, &turn, number, NONE, &(Outcome){0}, error);
    }
    draft_value(
        y,
        value_number(model->setup.task == TASK_REGRESSION ? target : (target > 0) + (target > 1)));
    Example example = {.x = inputs, .y = draft_fields(y, SHAPE_SCALAR), .weight = 1};
    TRY(model_check_update(model, &example, NULL, error));
    return model_update(model, &example, &(Prediction){0}, error);
}

static void print(const Algorithm *algorithm, Task task, Buffer *saved) {
    printf("%s %s %016" PRIx64 " %08" PRIx32 "\n", algorithm->name, task_names[task],
           hash_bytes(0, buffer_slice(saved)), hash_checksum(0, buffer_slice(saved)));
    buffer_finish(saved);
}

/* Draws two of three candidates, and learns the decision. `drafts` has one for each candidate, one
 * for the context and one for the rewards. */
static Status decide(Learner *learner, Random *random, Heap *heap, Draft drafts[CANDIDATES + 2],
                     Buffer packed[2], Error *error) {
    static const char *const IDS[CANDIDATES] = {"a", "b", "c"};
    Candidate candidates[CANDIDATES];
    double appeals[CANDIDATES], mood = draw_inputs(random, &drafts[CANDIDATES]);
    Slice names = {0};
    for (size_t i = 0; i < CANDIDATES; i++) {
        appeals[i] = draw_inputs(random, &drafts[i]);
        candidates[i] =
            (Candidate){slice_of(IDS[i]), draft_fields(&drafts[i], SHAPE_OBJECT), false};
        candidate_codec(&candidates[i], &names, &(Codec){.out = &packed[0]});
    }
    Slate slate = {CANDIDATES, buffer_slice(&packed[0]), .slots = 2, .baseline = {1, {2}}};
    Offer offer = {draft_fields(&drafts[CANDIDATES], SHAPE_OBJECT), candidates, CANDIDATES};
    Opinion opinion = {.heap = heap};
    TRY(policy_appraise(learner->model, &offer, slate.slots, &opinion, error));
    if (!policy_draw(learner->model, &opinion, &slate, random)) {
        return error_no_memory(error);
    }
    Draft *rewards = &drafts[CANDIDATES + 1];
    for (uint32_t slot = 0; slot < slate.slots; slot++) {
        draft_value(rewards, value_number(fmax(mood * appeals[slate.choices.indexes[slot]], 0)));
    }
    slate_pack(&slate, &packed[1]);
    Example example = {offer.x, draft_fields(rewards, SHAPE_ARRAY), 1,
                       .slate = buffer_slice(&packed[1])};
    return decisions_learn(learner, &example, &(bool){false}, error);
}

/* The whole learner, since its estimates are part of what it answers. */
static Status digest_chooser(const Algorithm *algorithm, Task task, Error *error) {
    Definition definition = {task, slice_of(algorithm->name), .revision = algorithm->revision};
    Random random = random_start(1, task);
    Learner *learner;
    TRY(learner_create(NULL, &definition, &learner, error));
    Status status = STATUS_OK;
    for (int number = 0; status == STATUS_OK && number < STEPS / 2; number++) {
        Heap heap = {0};
        Draft drafts[CANDIDATES + 2] = {0};
        Buffer packed[2] = {0};
        status = decide(learner, &random, &heap, drafts, packed, error);
        for (size_t i = 0; i < COUNT_OF(drafts); i++) {
            draft_finish(&drafts[i]);
        }
        buffer_finish(&packed[0]);
        buffer_finish(&packed[1]);
        heap_finish(&heap);
    }
    Buffer saved = {0};
    learner_save(learner, &saved);
    const Takings *all = &learner->earnings->all;
    for (Policy policy = 0; policy < POLICY_COUNT; policy++) {
        Estimate estimate = estimate_from(&all->evidence[policy], &all->tails);
        buffer_add(&saved, (double[]){estimate.low, estimate.high}, 2 * sizeof(double));
    }
    print(algorithm, task, &saved);
    learner_destroy(learner);
    return status;
}

static Status digest(const Algorithm *algorithm, Task task, Fields params, Error *error) {
    Heap heap = {0};
    Draft x = {0}, y = {0};
    for (int action = 0; task == TASK_CONTROL && action < 3; action++) {
        draft_value(&y, value_number(action));
    }
    Definition definition = {.task = task,
                             .algorithm = slice_of(algorithm->name),
                             .revision = algorithm->revision,
                             .params = params,
                             .labels = draft_fields(&y, SHAPE_ARRAY)};
    Model *model = NULL;
    Random random = random_start(1, task);
    Status status = model_create(&heap, &definition, &model, error);
    Episodes *episodes = status == STATUS_OK && algorithm->agent ? episodes_create(model) : NULL;
    for (int number = 0; status == STATUS_OK && number < STEPS; number++) {
        draft_reset(&x);
        draft_reset(&y);
        status = step(model, episodes, &random, number, &x, &y, error);
    }
    if (status == STATUS_OK) {
        Buffer saved = {0};
        model_save(model, &(Codec){.out = &saved});
        if (episodes) {
            episodes_codec(episodes, &(Codec){.out = &saved});
        }
        print(algorithm, task, &saved);
    }
    draft_finish(&x);
    draft_finish(&y);
    heap_finish(&heap);
    return status;
}

static Status digest_deep(const Algorithm *algorithm, Task task, Error *error) {
    Draft params = {0};
    draft_add(&params, slice_of("layers"), value_number(3));
    draft_add(&params, slice_of("features"), value_number(20));
    draft_add(&params, slice_of("replacement_rate"), value_number(0.01));
    draft_add(&params, slice_of("maturity"), value_number(20));
    draft_add(&params, slice_of("lower_utility"), value_text(slice_of("handed_back")));
    Status status = digest(algorithm, task, draft_fields(&params, SHAPE_OBJECT), error);
    draft_finish(&params);
    return status;
}

static Status digest_any(const Algorithm *algorithm, Task task, Error *error) {
    if (algorithm->chooser) {
        return digest_chooser(algorithm, task, error);
    }
    TRY(digest(algorithm, task, (Fields){0}, error));
    return params_find(algorithm->params, task, slice_of("layers"))
               ? digest_deep(algorithm, task, error)
               : STATUS_OK;
}

/* An argument names the tier that must be the one in use. */
int main(int argc, char **argv) {
    const char *fault =
        argc > 1 && strcmp(argv[1], kernels->name) != 0 ? "another tier is in use" : NULL;
    for (int which = 0; !fault && which < TIER_CALLS; which++) {
        fault = tier_fault(kernels, which);
    }
    if (fault) {
        fprintf(stderr, "%s\n", fault);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; registry_at(i); i++) {
        for (Task task = 0; task < TASK_COUNT; task++) {
            Error error;
            if (registry_at(i)->tasks & TASKS(task) &&
                digest_any(registry_at(i), task, &error) != STATUS_OK) {
                fprintf(stderr, "%s: %s\n", registry_at(i)->name, error.detail);
                return EXIT_FAILURE;
            }
        }
    }
    return EXIT_SUCCESS;
}
