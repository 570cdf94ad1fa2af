#include "engine/engine.h"

#include "algorithms/replacements.h"
#include "engine/batch.h"
#include "engine/choosing.h"
#include "engine/contest.h"
#include "engine/event_time.h"
#include "engine/examples.h"
#include "engine/expiry.h"
#include "engine/notices.h"
#include "engine/rewarding.h"
#include "engine/samples.h"
#include "engine/turns.h"
#include "engine/waiting.h"

Needs engine_needs(const Learner *learner, const Command *command) {
    return learner->episodes ? (Needs){0} : waiting_needs(learner, command);
}

/* A logged decision's id is only its name, but gets a warning if it is also waiting. */
bool engine_names_ids(const Learner *learner, const Command *command) {
    return command->ids || (command->kind == COMMAND_UPDATE && learner->ledger.pending &&
                            learner->model->task->chooses);
}

static Status check_closure(const Work *work, const Definition *change, Error *error) {
    const Model *model = work->learner->model;
    Closure closure = work->command->closure;
    if (closure == CLASSES_CLOSE && !(model_has_classes(model) && model->outputs.count)) {
        return error_invalid(error, "invalid_field",
                             "classes_closed needs a classifier that has classes; list them in "
                             "\"classes\" when creating it, or first teach it each");
    }
    return closure == CLASSES_OPEN ? STATUS_OK
                                   : learner_check_class(work->learner, &change->default_y, error);
}

static Status apply_closure(const Work *work, Error *error) {
    Closure closure = work->command->closure;
    Event event = {EVENT_CLOSE_CLASSES, .classes_closed = closure == CLASSES_CLOSE};
    return closure == CLASSES_KEEP || event.classes_closed == work->learner->classes_closed
               ? STATUS_OK
               : work_emit(work, &event, &(Consequence){0}, error);
}

/* A patch that changes nothing, as a program may send at every start, is no news. */
static void give_notice(const Work *work, const Event *patch) {
    const Learner *learner = work->learner;
    Closure closure = work->command->closure;
    Buffer list = {0}, *effects = &work->result->effects;
    notices_describe_flag("frozen", learner->frozen, patch->patch.frozen, &list);
    if (closure != CLASSES_KEEP) {
        notices_describe_flag("classes_closed", learner->classes_closed, closure == CLASSES_CLOSE,
                              &list);
    }
    notices_describe_change(learner->model, &patch->patch.change, &list);
    if (work->command->timed) {
        event_time_describe_setting(learner, work->command->latest, &list);
    }
    if (list.size) {
        notices_add(effects, NOTICE_CHANGED, learner->model->step, slice_of(""), "%.*s",
                    (int)list.size, list.data);
    }
    effects->failed |= list.failed;
    buffer_finish(&list);
}

static Status patch(const Work *work, Error *error) {
    Learner *learner = work->learner;
    Freeze freeze = work->command->freeze;
    Event event = {EVENT_PATCH,
                   .patch.frozen = freeze == FREEZE_KEEP ? learner->frozen : freeze == FREEZE_ON};
    Codec codec = codec_reader(work->command->packed);
    definition_codec(&event.patch.change, &codec);
    TRY(model_check_change(learner->model, &event.patch.change, error));
    TRY(check_closure(work, &event.patch.change, error));
    bool timed = work->command->timed;
    TRY(timed ? event_time_check_setting(work, work->command->latest, error) : STATUS_OK);
    give_notice(work, &event);
    TRY(work_emit(work, &event, &(Consequence){0}, error));
    TRY(apply_closure(work, error));
    samples_thin(learner, 0, &work->result->effects);
    if (work->result->deadline.due < NEVER || learner->ledger.pending) {
        work->result->deadline.due = 0; /* a wait or pending_max may have come down */
    }
    TRY(timed ? event_time_set(work, work->command->latest, error) : STATUS_OK);
    return timed && !learner->frozen ? waiting_catch_up(work, error) : STATUS_OK;
}

/* Before the deadline it does nothing, so that what expires never depends on who asked. */
static Status expire(const Work *work, Error *error) {
    double now = work->circumstances->now;
    if (expiry_due(work->learner, work->result->deadline, now) > now) {
        return STATUS_OK;
    }
    return work->learner->episodes ? turns_expire(work, error) : waiting_expire(work, error);
}

static Status refuse_task(const Work *work, const char *route, Error *error) {
    return error_invalid(error, "wrong_task",
                         "%s needs a learner with \"task\": \"choice\"; this one does %s", route,
                         task_names[work->learner->model->setup.task]);
}

static Status run(const Work *work, Error *error) {
    bool chooses = work->learner->model->task->chooses;
    switch (work->command->kind) {
    case COMMAND_PREDICT:
        return chooses ? choosing_rank(work, error) : examples_predict(work, error);
    case COMMAND_UPDATE:
        return chooses ? rewarding_learn_log(work, error) : examples_update(work, error);
    case COMMAND_CHOOSE:
        return chooses ? choosing_choose(work, error) : refuse_task(work, "choose", error);
    case COMMAND_REWARD:
        return chooses ? rewarding_reward(work, error) : refuse_task(work, "reward", error);
    case COMMAND_ACT:
        return turns_act(work, error);
    case COMMAND_PATCH:
        return patch(work, error);
    case COMMAND_DROP:
        return waiting_drop(work, error);
    case COMMAND_CHALLENGE:
        return contest_challenge(work, error);
    case COMMAND_DISMISS:
        return contest_dismiss(work, error);
    case COMMAND_PROMOTE:
        return contest_promote(work, error);
    default:
        return expire(work, error);
    }
}

Status engine_run(Learner *learner, const Command *command, const Circumstances *circumstances,
                  Result *result, Error *error) {
    uint64_t samples = learner->samples;
    result->changed = false;
    result->example = NONE;
    Replacements replacements = {0};
    Work work = {learner, command, circumstances, result, &replacements};
    Status status = run(&work, error);
    if (replacements.list.data || replacements.list.failed) {
        effects_add(
            &result->effects,
            &(Effect){EFFECT_REPLACEMENTS, .replacements = replacements_latest(&replacements)});
        result->effects.failed |= replacements.list.failed;
        buffer_finish(&replacements.list);
    }
    TRY(status);
    input_watch_report(&learner->input_watch, &result->effects);
    /* Not after a prediction, whose explanations name the inputs of the model that made them. */
    if (learner->challengers.count && result->changed &&
        (command->kind == COMMAND_UPDATE || command->kind == COMMAND_REWARD ||
         command->kind == COMMAND_EXPIRE)) {
        TRY(contest_settle(&work, error));
    }
    if (learner->samples != samples) {
        samples_thin(learner, samples, &result->effects);
    }
    return result->answers.failed || result->effects.failed ? error_no_memory(error) : STATUS_OK;
}

static uint64_t novelty_of(Model *model, const Fields *x) {
    Error unused;
    bool bound = binder_check(&model->binder, &model->schema, x, NULL, &unused) == STATUS_OK &&
                 binder_bind(&model->binder, &model->schema, x, &unused) == STATUS_OK;
    return bound && model->binder.partial ? x->count : 0;
}

uint64_t engine_novelty(Learner *learner, const Command *command) {
    Model *model = learner->model;
    if (command->kind == COMMAND_ACT && learner->episodes) {
        Turn turn = {0};
        Codec codec = codec_reader(command->packed);
        turn_codec(&turn, &codec);
        return novelty_of(model, &turn.x) + !episodes_is_open(learner->episodes, turn.episode);
    }
    uint64_t novelty = 0;
    BatchReader reader = batch_start(command->packed);
    for (uint32_t i = 0; command->kind == COMMAND_UPDATE && i < command->count; i++) {
        Example example;
        Error unused;
        if (batch_read(&reader, &example, &unused) == STATUS_OK) {
            novelty += novelty_of(model, &example.x) +
                       (model->outputs.labelled &&
                        outputs_find(&model->outputs, fields_first(&example.y)) == NONE);
        }
    }
    return novelty;
}
