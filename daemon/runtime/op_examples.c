/* predict and update, singly and in batches, with and without ids. */
#include "base/clock.h"
#include "base/json.h"
#include "runtime/answer.h"
#include "runtime/pending.h"
#include "runtime/problem.h"

enum { LARGEST_REPLY = 512 << 20, BYTES_PER_OUTPUT = 32 };
enum { LARGEST_CHANGE = 768 << 20, CHARGE_STEP = 64 << 10 };

typedef struct {
    Call *call;
    State *state;
    Log log;
    Pending pending;
    Plan plan;
} Work;

/* Handles one example. STATUS_INVALID, _NOT_FOUND and _CONFLICT must leave no trace of it. */
typedef Status Step(Work *work, Example *example, Error *error);

static bool blames_example(Status status) {
    return status != STATUS_FULL && status != STATUS_UNAVAILABLE && status != STATUS_DAMAGED;
}

/* With a sample at every step, a batch writes far more than its body holds. The buffers have no
 * budget of their own, because a checkpoint must get through them even when it is spent. */
static Status charge_change(Call *call, Error *error) {
    size_t size = call->change.writes.size + call->change.entry.size;
    if (size < call->charged + CHARGE_STEP) {
        return STATUS_OK;
    }
    if (size > LARGEST_CHANGE) {
        return error_set(error, STATUS_TOO_LARGE, "batch_too_large",
                         "the batch and its traces pass %d MiB; send smaller batches",
                         LARGEST_CHANGE >> 20);
    }
    if (!budget_take(&call->service->budget, size - call->charged)) {
        return error_no_memory(error);
    }
    call->charged = size;
    return STATUS_OK;
}

static Status each_example(Work *work, Step *step, bool answering, Error *error) {
    Call *call = work->call;
    Buffer *out = &call->reply;
    BatchReader reader = {.codec = codec_reader(buffer_slice(&call->packed))};
    for (uint32_t i = 0; i < call->args.count; i++) {
        Example example;
        Status status = batch_read(&reader, &example, error);
        status = status ? status : step(work, &example, error);
        if (status != STATUS_OK && !(call->args.skip && blames_example(status))) {
            if (call->args.form != FORM_SINGLE && blames_example(status)) {
                error_prefix(error, "example %u: ", i);
                call->example = i;
            }
            return status;
        }
        if (status != STATUS_OK) {
            json_open(out, '{');
            json_key(out, "error");
            problem_write(error, i, out);
            json_close(out, '}');
        }
        if (answering && call->args.form == FORM_LINES) {
            buffer_add_byte(out, '\n');
        }
        if (out->failed || change_failed(&call->change)) {
            return error_no_memory(error);
        }
        TRY(charge_change(call, error));
    }
    return STATUS_OK;
}

static Status answer_each(Work *work, Step *step, Error *error) {
    Call *call = work->call;
    call->media = call->args.form == FORM_LINES ? MEDIA_LINES : MEDIA_JSON;
    if (call->args.form == FORM_ARRAY) {
        json_open(&call->reply, '[');
    }
    pending_init(&work->pending, call, &work->log);
    Status status = each_example(work, step, true, error);
    if (status == STATUS_OK) {
        pending_record(&work->pending);
    }
    pending_finish(&work->pending);
    if (call->args.form == FORM_ARRAY) {
        json_close(&call->reply, ']');
    }
    return status;
}

static Status start(Work *work, Call *call, Error *error) {
    work->call = call;
    work->state = call->learner->state;
    work->log = (Log){.change = &call->change,
                      .now = call->operation->flags & OP_CHANGES ? clock_wall() : 0};
    uint64_t outputs = work->state->model->outputs.count;
    if (call->args.count * outputs * BYTES_PER_OUTPUT > LARGEST_REPLY) {
        return error_set(error, STATUS_TOO_LARGE, "batch_too_large",
                         "with %u outputs the reply would pass %d MiB; send smaller batches",
                         (unsigned)outputs, LARGEST_REPLY >> 20);
    }
    return STATUS_OK;
}

static Status find_held(Work *work, const Example *example, Example *held, Error *error) {
    if (work->state->model->setup.task == TASK_CONTROL) {
        return error_invalid(error, "wrong_task", "a control learner takes no id; use act");
    }
    TRY(pending_find(&work->pending, example->id, held, error));
    if (held->x.shape != SHAPE_NONE && example->x.shape != SHAPE_NONE &&
        fields_fingerprint(&held->x) != fields_fingerprint(&example->x)) {
        return error_set(error, STATUS_CONFLICT, "id_conflict",
                         "id \"%.*s\" is waiting for its label with another x; use a new id",
                         SLICE_ARGS(example->id));
    }
    return STATUS_OK;
}

static void answer_held(Work *work, const Example *held) {
    Buffer *out = &work->call->reply;
    Forecast forecast = forecast_read(held->forecast);
    json_open(out, '{');
    json_put_integer(out, "step", forecast.step);
    answer_forecast(work->state->model, &forecast, out);
    json_close(out, '}');
}

static Status hold(Work *work, Example *example, const Prediction *prediction, Error *error) {
    Buffer forecast = {0};
    metrics_forecast(&work->state->metrics, prediction, &forecast);
    example->forecast = buffer_slice(&forecast);
    Status status =
        forecast.failed ? error_no_memory(error) : pending_hold(&work->pending, example, error);
    buffer_finish(&forecast);
    return status;
}

static Status predict_one(Work *work, Example *example, Error *error) {
    Model *model = work->state->model;
    Buffer *out = &work->call->reply;
    if (example->id.size) {
        Example held;
        TRY(find_held(work, example, &held, error));
        if (held.x.shape != SHAPE_NONE && example->x.shape != SHAPE_NONE) {
            answer_held(work, &held);
            return STATUS_OK;
        }
    }
    Prediction prediction;
    TRY(model_predict(model, &example->x, &prediction, error));
    json_open(out, '{');
    json_put_integer(out, "step", model->step);
    answer_prediction(model, &prediction, out);
    answer_ignored(model, out);
    answer_warnings(model, out);
    if (example->explain) {
        answer_explanation(model, &prediction, out);
    }
    json_close(out, '}');
    return example->id.size ? hold(work, example, &prediction, error) : STATUS_OK;
}

static Status predict(Call *call, Learner *learner, Error *error) {
    (void)learner;
    Work work;
    TRY(start(&work, call, error));
    return answer_each(&work, predict_one, error);
}

/* Retyping, or the first array learned, can leave stored inputs that the learner no longer takes.
 */
static bool is_outdated(Work *work, const Fields *x, const Plan *plan) {
    Model *model = work->state->model;
    const InputPlan *before = plan ? &plan->inputs : &(InputPlan){0};
    return binder_check(&model->binder, &model->schema, x, before, &(Error){0}) == STATUS_INVALID;
}

/* Gives a late label its inputs, checks the example, and ends its id. */
static Status prepare(Work *work, Example *example, Plan *plan, Error *error) {
    Example held = {0};
    if (example->id.size) {
        Status status = find_held(work, example, &held, error);
        bool corrected = status == STATUS_CONFLICT && is_outdated(work, &held.x, plan);
        TRY(corrected ? STATUS_OK : status);
        if (held.x.shape != SHAPE_NONE) {
            example->x = corrected ? example->x : held.x;
            example->forecast = held.forecast;
        } else if (example->x.shape == SHAPE_NONE) {
            return error_set(
                error, STATUS_NOT_FOUND, "unknown_id",
                "id \"%.*s\" is not waiting: it was never predicted, has had its label, "
                "or has expired; send x with it to learn anyway",
                SLICE_ARGS(example->id));
        }
    }
    TRY(model_check_update(work->state->model, example, plan, error));
    return held.x.shape != SHAPE_NONE ? pending_take(&work->pending, example->id, error)
                                      : STATUS_OK;
}

static Status rehearse_one(Work *work, Example *example, Error *error) {
    return prepare(work, example, &work->plan, error);
}

static Status update_one(Work *work, Example *example, Error *error) {
    Model *model = work->state->model;
    Buffer *out = &work->call->reply;
    Prediction prediction;
    double loss;
    TRY(prepare(work, example, NULL, error));
    work->call->learner->touched = true;
    TRY(state_update(work->state, example, &work->log, &prediction, &loss, error));
    json_open(out, '{');
    json_put_integer(out, "step", model->step);
    if (example->forecast.size) {
        Forecast forecast = forecast_read(example->forecast);
        answer_forecast(model, &forecast, out);
    } else {
        answer_prediction(model, &prediction, out);
    }
    json_put_number(out, "loss", loss);
    answer_warnings(model, out);
    json_close(out, '}');
    return STATUS_OK;
}

static Status update(Call *call, Learner *learner, Error *error) {
    Work work;
    TRY(start(&work, call, error));
    /* A batch is learned whole or not at all, so all of it is checked first. */
    if (call->args.count > 1 && !call->args.skip) {
        plan_init(&work.plan, learner->state->model);
        pending_init(&work.pending, call, NULL);
        Status status = each_example(&work, rehearse_one, false, error);
        pending_finish(&work.pending);
        plan_finish(&work.plan);
        TRY(status);
    }
    buffer_room(&call->change.entry, call->packed.size);
    return answer_each(&work, update_one, error);
}

const Operation op_predict = {predict, OP_STATE | OP_BRIEF};
const Operation op_predict_and_hold = {predict, OP_STATE | OP_CHANGES | OP_LEARNS};
const Operation op_update = {update, OP_STATE | OP_CHANGES | OP_LEARNS | OP_BRIEF};
const Operation op_update_late = {update, OP_STATE | OP_CHANGES | OP_LEARNS};
