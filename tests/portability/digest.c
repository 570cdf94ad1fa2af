/* Trains every algorithm on a seeded stream, and prints a hash of each saved state. Two CPUs that
 * print the same lines have learned the same bits. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "algorithms/registry.h"
#include "base/random.h"
#include "engine/episodes.h"

enum { STEPS = 600 };

static Status step(Model *model, Episodes *episodes, Random *random, int number, Draft *x, Draft *y,
                   Error *error) {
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
    Fields inputs = draft_fields(x, SHAPE_OBJECT);
    double target = a * (word == 1) + b;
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

static Status digest(const Algorithm *algorithm, Task task, Error *error) {
    Heap heap = {0};
    Draft x = {0}, y = {0};
    for (int action = 0; task == TASK_CONTROL && action < 3; action++) {
        draft_value(&y, value_number(action));
    }
    Definition definition = {.task = task,
                             .algorithm = slice_of(algorithm->name),
                             .revision = algorithm->revision,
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
        printf("%s %s %016" PRIx64 " %08" PRIx32 "\n", algorithm->name, task_names[task],
               hash_bytes(0, buffer_slice(&saved)), hash_checksum(0, buffer_slice(&saved)));
        buffer_finish(&saved);
    }
    draft_finish(&x);
    draft_finish(&y);
    heap_finish(&heap);
    return status;
}

int main(void) {
    for (size_t i = 0; registry_at(i); i++) {
        for (Task task = 0; task < TASK_COUNT; task++) {
            Error error;
            if (registry_at(i)->tasks & TASKS(task) &&
                digest(registry_at(i), task, &error) != STATUS_OK) {
                fprintf(stderr, "%s: %s\n", registry_at(i)->name, error.detail);
                return EXIT_FAILURE;
            }
        }
    }
    return EXIT_SUCCESS;
}
