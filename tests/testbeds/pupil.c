#include "testbeds/pupil.h"

#include <stdio.h>
#include <stdlib.h>

static void insist(Status status, const Error *error) {
    if (status != STATUS_OK) {
        fprintf(stderr, "testbed: %s\n", error->detail);
        exit(EXIT_FAILURE);
    }
}

static Value read_value(Slice text) {
    double number;
    if (number_parse(text, &number)) {
        return value_number(number);
    }
    bool truth = slice_is(text, "true");
    return truth || slice_is(text, "false") ? value_bool(truth) : value_text(text);
}

static void read_params(const char *words, Draft *params) {
    for (words += strspn(words, " "); *words; words += strspn(words, " ")) {
        size_t name = strcspn(words, "= "), word = strcspn(words, " ");
        size_t skipped = name < word ? name + 1 : word;
        draft_add(params, (Slice){words, name},
                  read_value((Slice){words + skipped, word - skipped}));
        words += word;
    }
}

void pupil_start(Pupil *pupil, Task task, const char *algorithm, uint64_t seed, const char *params,
                 uint32_t labels) {
    *pupil = (Pupil){0};
    Draft settings = {0}, names = {0};
    read_params(params, &settings);
    for (uint32_t label = 0; label < labels; label++) {
        draft_value(&names, value_number(label));
    }
    Definition definition = {.task = task,
                             .algorithm = slice_of(algorithm),
                             .seed = seed,
                             .params = draft_fields(&settings, SHAPE_OBJECT),
                             .labels = labels ? draft_fields(&names, SHAPE_ARRAY) : (Fields){0}};
    Error error;
    insist(model_create(&pupil->heap, &definition, &pupil->model, &error), &error);
    if (task == TASK_CONTROL && !(pupil->episodes = episodes_create(pupil->model))) {
        insist(error_no_memory(&error), &error);
    }
    draft_finish(&settings);
    draft_finish(&names);
}

void pupil_finish(Pupil *pupil) {
    heap_finish(&pupil->heap);
    draft_finish(&pupil->x);
    draft_finish(&pupil->y);
    draft_finish(&pupil->available);
}

void pupil_numbers(Draft *draft, const double *numbers, size_t count) {
    draft_reset(draft);
    for (size_t i = 0; i < count; i++) {
        draft_value(draft, value_number(numbers[i]));
    }
}

static Fields fields_of(const Draft *draft) {
    return draft_fields(draft, draft->names.size ? SHAPE_OBJECT : SHAPE_ARRAY);
}

Prediction pupil_update(Pupil *pupil) {
    Example example = {
        .x = fields_of(&pupil->x),
        .y = draft_fields(&pupil->y, pupil->y.count == 1 ? SHAPE_SCALAR : SHAPE_ARRAY),
        .weight = 1};
    Prediction prediction;
    Error error;
    insist(model_check_update(pupil->model, &example, NULL, &error), &error);
    insist(model_update(pupil->model, &example, &prediction, &error), &error);
    return prediction;
}

Outcome pupil_act(Pupil *pupil, Turn turn) {
    turn.x = fields_of(&pupil->x);
    if (pupil->available.count) {
        turn.available = fields_of(&pupil->available);
    }
    Outcome outcome;
    Error error;
    insist(episodes_check(pupil->episodes, &turn, &error), &error);
    insist(episodes_act(pupil->episodes, &turn, 0, NONE, &outcome, &error), &error);
    return outcome;
}

uint32_t pupil_count_younger(Pupil *pupil, uint64_t age) {
    const Model *model = pupil->model;
    uint32_t count = 0;
    Feature feature;
    for (uint32_t index = 0; model->algorithm->feature(model->state, index, &feature); index++) {
        count += feature.age < age;
    }
    return count;
}
