#include "engine/turns.h"

#include "engine/annotation.h"
#include "engine/expiry.h"
#include "engine/unread.h"

static Status take(const Work *work, const Turn *turn, Consequence *consequence, Error *error) {
    Event event = {EVENT_TURN, .act = {*turn, work->circumstances->now, NONE}};
    return work_emit(work, &event, consequence, error);
}

static Status end_oldest(const Work *work, Slice name, Error *error) {
    double reward = learner_setting(work->learner, COMMON_DEFAULT_REWARD);
    char copy[LIMIT_NAME_BYTES]; /* the episode's own goes before the event is written */
    Turn turn = {.episode = {memcpy(copy, name.data, name.size), name.size}};
    if (isnan(reward)) {
        return work_emit(work, &(Event){EVENT_ABANDON, .act = {turn, 0, NONE}}, &(Consequence){0},
                         error);
    }
    turn.reward = reward;
    turn.rewarded = turn.terminated = true;
    return take(work, &turn, &(Consequence){0}, error);
}

static Status end_overdue(const Work *work, uint32_t most, Error *error) {
    Episodes *episodes = work->learner->episodes;
    Ledger ledger = work->learner->ledger;
    Slice name;
    for (double since; most > 0 && episodes_oldest(episodes, &name, &since) &&
                       expiry_claims(work, since, episodes_count(episodes), &ledger);
         most--) {
        TRY(end_oldest(work, name, error));
    }
    return work_emit_ledger(work, ledger, error);
}

Status turns_expire(const Work *work, Error *error) {
    TRY(end_overdue(work, work->command->count, error));
    double since = NEVER;
    episodes_oldest(work->learner->episodes, &(Slice){0}, &since);
    expiry_set_deadline(work, since, learner_waiting(work->learner));
    return STATUS_OK;
}

static Status answer_turn(const Work *work, const Turn *turn, Outcome outcome, Error *error) {
    const Model *model = work->learner->model;
    Answer answer = {.parts = ANSWER_OUTCOME, .step = model->step, .outcome = outcome};
    Annotation annotation = {0};
    bool noted = turn->terminated || annotation_note(&annotation, model, false, &answer);
    answers_add(&work->result->answers, model, &answer);
    annotation_finish(&annotation);
    return noted ? STATUS_OK : error_no_memory(error);
}

Status turns_act(const Work *work, Error *error) {
    Learner *learner = work->learner;
    if (!learner->episodes) {
        return error_invalid(error, "wrong_task", "act needs a control learner; this one does %s",
                             task_names[learner->model->setup.task]);
    }
    Turn turn = {0};
    Codec codec = codec_reader(work->command->packed);
    turn_codec(&turn, &codec);
    TRY(episodes_check(learner->episodes, &turn, error));
    Consequence consequence;
    Buffer values = {0};
    Status status = unread_blank(learner, &turn.x, &values) ? take(work, &turn, &consequence, error)
                                                            : error_no_memory(error);
    status = status ? status : answer_turn(work, &turn, consequence.outcome, error);
    buffer_finish(&values);
    TRY(status);
    expiry_begin_wait(work);
    return (double)learner_waiting(learner) > learner_setting(learner, COMMON_PENDING_MAX)
               ? end_overdue(work, 1, error)
               : STATUS_OK;
}
