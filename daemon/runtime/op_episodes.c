/* act, and the sweep that ends whatever has waited too long. */
#include "base/clock.h"
#include "base/json.h"
#include "runtime/answer.h"
#include "runtime/janitor.h"
#include "runtime/pending.h"

/* One sweep ends this many at most, so that calls get their turn during a long backlog. */
enum { SWEEP_LIMIT = 10000 };

static Status end_oldest(State *state, Slice name, Log *log, Error *error) {
    double reward = state->model->params.common[COMMON_DEFAULT_REWARD];
    if (isnan(reward)) {
        state_drop_oldest_episode(state, log);
        return STATUS_OK;
    }
    Turn turn = {.episode = name, .reward = reward, .rewarded = true, .terminated = true};
    return state_act(state, &turn, log->now, log, &(Outcome){0}, error);
}

/* As pending_sweep. */
static Status sweep_episodes(Learner *learner, Log *log, uint64_t most, double *oldest,
                             Error *error) {
    State *state = learner->state;
    const double *settings = state->model->params.common;
    uint64_t ended = 0;
    for (Slice name;; ended++) {
        if (!episodes_oldest(state->episodes, &name, oldest)) {
            *oldest = NEVER;
        }
        bool expired = *oldest + settings[COMMON_PENDING_TTL] <= log->now;
        bool excess = (double)episodes_count(state->episodes) > settings[COMMON_PENDING_MAX];
        if (ended == most || !(expired || excess)) {
            break;
        }
        learner->touched = true;
        ++*(expired ? &state->ledger.expired : &state->ledger.evicted);
        TRY(end_oldest(state, name, log, error));
    }
    if (ended) {
        state_log_ledger(state, log);
    }
    return STATUS_OK;
}

static Status act(Call *call, Learner *learner, Error *error) {
    State *state = learner->state;
    Model *model = state->model;
    if (!state->episodes) {
        return error_invalid(error, "wrong_task", "act needs a control learner; this one does %s",
                             task_names[model->setup.task]);
    }
    Turn turn = {0};
    Codec codec = codec_reader(buffer_slice(&call->packed));
    turn_codec(&turn, &codec);
    TRY(episodes_check(state->episodes, &turn, error));

    Log log = {.change = &call->change, .now = clock_wall()};
    Outcome outcome;
    learner->touched = true;
    TRY(state_act(state, &turn, log.now, &log, &outcome, error));
    json_open(&call->reply, '{');
    json_put_integer(&call->reply, "step", model->step);
    answer_outcome(model, &outcome, &call->reply);
    if (!turn.terminated) {
        answer_warnings(model, &call->reply);
    }
    json_close(&call->reply, '}');

    const double *settings = model->params.common;
    learner->current.due = fmin(learner->current.due, log.now + settings[COMMON_PENDING_TTL]);
    double oldest;
    return (double)episodes_count(state->episodes) > settings[COMMON_PENDING_MAX]
               ? sweep_episodes(learner, &log, 1, &oldest, error)
               : STATUS_OK;
}

static Status sweep_ids(Call *call, Log *log, double *oldest, Error *error) {
    Pending pending;
    pending_init(&pending, call, log);
    Status status = pending_sweep(&pending, SWEEP_LIMIT, oldest, error);
    if (status == STATUS_OK) {
        pending_record(&pending);
    }
    pending_finish(&pending);
    return status;
}

static Status sweep(Call *call, Learner *learner, Error *error) {
    State *state = learner->state;
    Episodes *episodes = state->episodes;
    const double *settings = state->model->params.common;
    Log log = {.change = &call->change, .now = clock_wall()};
    double oldest;
    TRY(episodes ? sweep_episodes(learner, &log, SWEEP_LIMIT, &oldest, error)
                 : sweep_ids(call, &log, &oldest, error));
    bool excess = (double)(episodes ? episodes_count(episodes) : state->ledger.pending) >
                  settings[COMMON_PENDING_MAX];
    learner->current.due = excess ? 0 : fmin(oldest + settings[COMMON_PENDING_TTL], NEVER);
    return STATUS_OK;
}

const Operation op_act = {act, OP_STATE | OP_CHANGES | OP_LEARNS | OP_BRIEF};
const Operation op_sweep = {sweep, OP_STATE | OP_CHANGES | OP_LEARNS};
