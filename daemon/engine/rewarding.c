#include "engine/rewarding.h"

#include "engine/decisions.h"
#include "engine/pass.h"
#include "engine/pending.h"

static const char STILL_WAITS[] =
    "a decision with this id is waiting for its reward, and will be learned as well; the reward "
    "for the learner's own choice goes to .../reward";
static const char REPEATED[] =
    "an earlier decision in this batch has the same id, and both were learned; send each once";

/* Lays the rewards that were sent over those that a decision holds. */
static Status merge(const Example *held, const Example *sent, Draft *rewards, Error *error) {
    Outing outing;
    outing_read(held, &outing);
    uint32_t slots = outing.slate.slots;
    if (sent->y.shape == SHAPE_SCALAR && slots > 1) {
        return error_invalid(error, "missing_field",
                             "slot is required, since id \"%.*s\" filled %u; send the index in its "
                             "choices, from 0, or an array of rewards",
                             SLICE_ARGS(sent->id), slots);
    }
    if (sent->y.count > slots) {
        return error_invalid(error, "unknown_slot",
                             "id \"%.*s\" has no slot %u; slots count from 0, and its last is %u",
                             SLICE_ARGS(sent->id), sent->y.count - 1, slots - 1);
    }
    Codec values = codec_reader(sent->y.values);
    for (uint32_t slot = 0; slot < slots; slot++) {
        Value value = value_read(&values);
        bool kept = value.kind == VALUE_MISSING && !isnan(outing.rewards[slot]);
        draft_value(rewards, kept ? value_number(outing.rewards[slot]) : value);
    }
    return draft_failed(rewards) ? error_no_memory(error) : STATUS_OK;
}

static Status emit(const Pass *pass, const Example *decision, Error *error) {
    return work_emit(pass->work, &(Event){EVENT_UPDATE, .example = *decision}, &(Consequence){0},
                     error);
}

/* Keeps the rewards with their decision, or learns it and those that waited for it. */
static Status settle(Pass *pass, Example decision, Error *error) {
    bool held;
    TRY(waiting_label(&pass->waiting, &decision, &held, error));
    if (held) {
        return STATUS_OK;
    }
    Backing backing = {0};
    Status status = !decisions_finish(pass->work->learner, &decision, &backing)
                        ? error_no_memory(error)
                    : pass->plan ? STATUS_OK
                                 : emit(pass, &decision, error);
    backing_finish(&backing);
    return status ? status : waiting_end_rewarded(&pass->waiting, error);
}

/* What the time brings due is learned first, unless that may be this very decision: a correction
 * must then reach it before. */
static Status pay(Pass *pass, const Example *sent, Example decision, Draft *rewards, Error *error) {
    bool corrects = pending_is_labelled(&decision), taught;
    TRY(decisions_check(pass->model, &decision, pass->plan, error));
    TRY(merge(&decision, sent, rewards, error));
    decision.id = sent->id;
    decision.y = draft_fields(rewards, SHAPE_ARRAY);
    if (corrects) {
        TRY(settle(pass, decision, error));
        return waiting_advance(&pass->waiting, sent, &taught, error);
    }
    TRY(waiting_advance(&pass->waiting, sent, &taught, error));
    TRY(taught ? decisions_check(pass->model, &decision, pass->plan, error) : STATUS_OK);
    return settle(pass, decision, error);
}

static Status reward_one(Pass *pass, Example *example, Error *error) {
    TRY(waiting_check_time(&pass->waiting, example, error));
    Example decision = waiting_find(&pass->waiting, example);
    if (decision.slate.size == 0) {
        return waiting_not_found(pass->work->learner, example->id,
                                 "if rewards take longer than params.pending_ttl, raise that",
                                 error);
    }
    Draft rewards = {0};
    Status status = pay(pass, example, decision, &rewards, error);
    draft_finish(&rewards);
    if (status == STATUS_OK && !pass->plan) {
        bool held = waiting_find(&pass->waiting, &(Example){.id = example->id}).slate.size;
        answers_add(&pass->work->result->answers, pass->model,
                    &(Answer){.parts = ANSWER_DECISION | (held ? ANSWER_HELD : 0),
                              .step = pass->model->step,
                              .id = example->id});
    }
    return status;
}

Status rewarding_reward(const Work *work, Error *error) {
    return pass_run_whole(work, reward_one, reward_one, error);
}

static Status admit(Pass *pass, Example *example, Error *error) {
    bool taught;
    TRY(pass_require_slate(example, error));
    TRY(waiting_check_time(&pass->waiting, example, error));
    TRY(decisions_check(pass->model, example, pass->plan, error));
    TRY(waiting_advance(&pass->waiting, example, &taught, error));
    return taught ? decisions_check(pass->model, example, pass->plan, error) : STATUS_OK;
}

/* Only the ids that wait are indexed, so one that an earlier call taught goes unnoticed. */
static bool warn_if_repeated(Pass *pass, Slice id, Answer *answer) {
    if (waiting_find(&pass->waiting, &(Example){.id = id}).slate.size) {
        return annotation_warn(&pass->annotation, STILL_WAITS, answer);
    }
    uint32_t count = pass->logged.count;
    uint32_t index = dictionary_add(&pass->logged, &pass->annotation.heap, id);
    return index != NONE &&
           (index == count || annotation_warn(&pass->annotation, REPEATED, answer));
}

static Status learn_one(Pass *pass, Example *example, Error *error) {
    Model *model = pass->model;
    char id[MADE_ID_SIZE];
    bool named = example->id.size;
    TRY(admit(pass, example, error));
    pass_give_id(pass, example, 0, id);
    TRY(emit(pass, example, error));
    input_watch_add(&pass->work->learner->input_watch, model);
    Answer answer = {.parts = ANSWER_DECISION, .step = model->step, .id = example->id};
    if (!annotation_note(&pass->annotation, model, false, &answer) ||
        !annotation_note_candidate(&pass->annotation, model, (Slice){0}, &answer) ||
        (named && !warn_if_repeated(pass, example->id, &answer))) {
        return error_no_memory(error);
    }
    answers_add(&pass->work->result->answers, model, &answer);
    return STATUS_OK;
}

Status rewarding_learn_log(const Work *work, Error *error) {
    return pass_run_whole(work, admit, learn_one, error);
}
