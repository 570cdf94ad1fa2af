#include "engine/tutor.h"

#include "engine/decisions.h"

Status tutor_start(Tutor *tutor, const Challenge *challenge, Model *champion, Error *error) {
    return challenge_build(challenge, champion, tutor->past->model, &tutor->heap, &tutor->pupil,
                           &(AutoPromote){0}, error);
}

static Status teach(Tutor *tutor, const Example *example, Error *error) {
    Model *leader = tutor->past->model;
    bool chooses = leader->task->chooses;
    if (!model_skim(leader, example)) {
        return error_no_memory(error);
    }
    Status status =
        (chooses ? decisions_check : model_check_update)(tutor->pupil, example, NULL, error);
    if (status == STATUS_INVALID) {
        tutor->schooling.skipped++;
        return STATUS_OK;
    }
    tutor->schooling.learned++;
    TRY(status);
    return chooses ? decisions_teach(tutor->pupil, example, error)
                   : model_follow(tutor->pupil, leader, example, &(Prediction){0}, error);
}

static Status take(Tutor *tutor, const Sieve *numbering, uint64_t seq, Event *event, Error *error) {
    Model *leader = tutor->past->model;
    if (event->kind == EVENT_UPDATE) {
        TRY(sieve_renumber_example(numbering, seq, &event->example, &tutor->forecast)
                ? teach(tutor, &event->example, error)
                : error_no_memory(error));
    } else if (event->kind == EVENT_PATCH) {
        TRY(model_skim_change(leader, &event->patch.change, error));
    }
    return model_align(tutor->pupil, leader) ? STATUS_OK : error_no_memory(error);
}

Status tutor_row(Tutor *tutor, const Sieve *numbering, uint64_t seq, Slice body, Error *error) {
    Slice before = buffer_slice(&tutor->names), names = before;
    for (Codec codec = codec_reader(body); codec_left(&codec);) {
        Event event;
        TRY(event_read(&codec, &names, &event, error));
        TRY(take(tutor, numbering, seq, &event, error));
    }
    if (names.data != before.data) {
        tutor->names.size = 0;
        buffer_add_slice(&tutor->names, names);
    }
    return tutor->names.failed ? error_no_memory(error) : STATUS_OK;
}

Status tutor_hand_over(const Tutor *tutor, const Model *champion, Move *move, Buffer *packed,
                       Error *error) {
    if (!outputs_equal(&tutor->past->model->outputs, &champion->outputs)) {
        return error_set(error, STATUS_CONFLICT, "history_changed",
                         "the kept history does not lead to the learner's classes; start the "
                         "challenger with \"from\": \"empty\"");
    }
    packed->size = 0;
    challengers_pack_model(tutor->pupil, packed);
    move->model = buffer_slice(packed);
    move->schooling = tutor->schooling;
    return packed->failed ? error_no_memory(error) : STATUS_OK;
}

void tutor_finish(Tutor *tutor) {
    learner_destroy(tutor->past);
    heap_finish(&tutor->heap);
    buffer_finish(&tutor->names);
    buffer_finish(&tutor->forecast);
}
