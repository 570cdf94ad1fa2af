#include "engine/examples.h"

#include "engine/event_time.h"
#include "engine/pass.h"
#include "engine/quantiles.h"
#include "engine/unread.h"

static const char SORTED_LABELS[] =
    "labels are coming sorted, in clumps of one kind, so this one will be learned among the next "
    "others; set params.label_delay to the seconds that labels take, to learn in order of "
    "prediction";

static const char STALE_LAGS[] =
    "rows predicted together all get the lags of the first, which harms the others; to forecast "
    "several rows ahead, make a learner with params.lags 0, and predict with ids so that its "
    "metrics score those forecasts";

static const char STALE_ECHO[] =
    "the learner leans on its latest labels and its metrics look one step ahead, so they flatter "
    "rows predicted together; predict with ids to have such forecasts scored, or set params.echo "
    "to false";

static Status check_quantiles(Pass *pass, const Example *example, Error *error) {
    if (example->quantiles.size == 0) {
        return STATUS_OK;
    }
    TRY(quantiles_check(pass->model, error));
    uint32_t outputs = pass->model->outputs.count ? pass->model->outputs.count : example->y.count;
    pass->numbers += example->quantiles.size / sizeof(double) * outputs;
    return STATUS_OK;
}

static Status find_held(Pass *pass, const Example *example, Example *held, Error *error) {
    if (pass->model->task->episodic) {
        return error_invalid(error, "wrong_task", "a %s learner takes no id; use act",
                             task_names[pass->model->setup.task]);
    }
    *held = waiting_find(&pass->waiting, example);
    if (!unread_blank(pass->work->learner, &held->x, &pass->held_values)) {
        return error_no_memory(error);
    }
    if (held->x.shape != SHAPE_NONE && example->x.shape != SHAPE_NONE &&
        fields_fingerprint(&held->x) != fields_fingerprint(&example->x)) {
        return error_set(error, STATUS_CONFLICT, "id_conflict",
                         "id \"%.*s\" is waiting for its label with another x; use a new id",
                         SLICE_ARGS(example->id));
    }
    return STATUS_OK;
}

/* Gives an example that has just been predicted the forecast that will wait with its id. */
static bool add_forecast(Pass *pass, Example *example, const Prediction *prediction) {
    pass->forecast.size = 0;
    metrics_forecast(&pass->work->learner->metrics, prediction, &pass->forecast);
    if (prediction->count &&
        !challengers_forecast(&pass->work->learner->challengers, &example->x, &pass->forecast)) {
        return false;
    }
    quantiles_keep(pass->model, prediction, example->quantiles, &pass->forecast);
    example->forecast = buffer_slice(&pass->forecast);
    return !pass->forecast.failed;
}

static Status repeat_forecast(Pass *pass, Slice forecast, Slice levels, Error *error) {
    Answer answer = {
        .parts = ANSWER_FORECAST, .step = forecast_read(forecast).step, .forecast = forecast};
    if (levels.size && !quantiles_recall(forecast, levels, &pass->quantiles, &answer)) {
        return error_no_memory(error);
    }
    answers_add(&pass->work->result->answers, pass->model, &answer);
    return STATUS_OK;
}

/* What its time brings due is learned before an id is predicted, but only if the example is sound.
 */
static Status advance_to_prediction(Pass *pass, const Example *example, Error *error) {
    Model *model = pass->model;
    TRY(binder_check(&model->binder, &model->schema, &example->x, NULL, error));
    return waiting_advance(&pass->waiting, example, &(bool){false}, error);
}

/* Once a call, at the first row that is more than a step ahead. Ids silence the echo by themselves,
 * as their labels come late. */
static bool warn_if_ahead(Pass *pass, const Example *example, Answer *answer) {
    Leaning leaning = ++pass->predicted == 2 ? model_leaning(pass->model) : LEANS_ON_NOTHING;
    if (leaning == LEANS_ON_NOTHING || (leaning == LEANS_ON_ECHO && example->id.size)) {
        return true;
    }
    return annotation_warn(&pass->annotation, leaning == LEANS_ON_LAGS ? STALE_LAGS : STALE_ECHO,
                           answer);
}

static Status predict_one(Pass *pass, Example *example, Error *error) {
    Model *model = pass->model;
    Slice levels = example->quantiles;
    TRY(check_quantiles(pass, example, error));
    TRY(example->id.size ? waiting_check_time(&pass->waiting, example, error)
                         : event_time_check(pass->work, NULL, example, error));
    if (example->id.size) {
        Example held;
        TRY(find_held(pass, example, &held, error));
        if (held.x.shape != SHAPE_NONE && example->x.shape != SHAPE_NONE) {
            TRY(waiting_advance(&pass->waiting, example, &(bool){false}, error));
            return repeat_forecast(pass, held.forecast, levels, error);
        }
        TRY(example->timed ? advance_to_prediction(pass, example, error) : STATUS_OK);
    }
    Answer answer;
    answer.parts = ANSWER_PREDICTION;
    answer.step = model->step;
    TRY(model_predict(model, &example->x, &answer.prediction, error));
    input_watch_add(&pass->work->learner->input_watch, model);
    if ((levels.size &&
         !quantiles_predict(model, &answer.prediction, levels, &pass->quantiles, &answer)) ||
        (example->id.size && !add_forecast(pass, example, &answer.prediction)) ||
        !annotation_note(&pass->annotation, model, true, &answer) ||
        !warn_if_ahead(pass, example, &answer) ||
        (example->id.size && !pass_warn_if_stale(pass, example, &answer)) ||
        (example->explain && !annotation_explain(&pass->annotation, model, &answer))) {
        return error_no_memory(error);
    }
    answers_add(&pass->work->result->answers, model, &answer);
    return example->id.size ? waiting_hold(&pass->waiting, example, error) : STATUS_OK;
}

Status examples_predict(const Work *work, Error *error) {
    return pass_run(work, predict_one, error);
}

/* Retyping, or the first array learned, can leave stored inputs that the learner no longer takes.
 */
static bool is_outdated(Pass *pass, const Fields *x) {
    Model *model = pass->model;
    const InputPlan *before = pass->plan ? &pass->plan->inputs : &(InputPlan){0};
    return binder_check(&model->binder, &model->schema, x, before, &(Error){0}) == STATUS_INVALID;
}

/* Gives a late label the inputs and forecast of its id. An id that is not waiting is taken off. */
static Status join_label(Pass *pass, Example *example, Error *error) {
    Example held = {0};
    Status status = find_held(pass, example, &held, error);
    bool corrected = status == STATUS_CONFLICT && is_outdated(pass, &held.x);
    TRY(corrected ? STATUS_OK : status);
    if (held.x.shape != SHAPE_NONE) {
        example->x = corrected ? example->x : held.x;
        example->forecast = held.forecast;
    } else if (example->x.shape == SHAPE_NONE) {
        return waiting_not_found(pass->work->learner, example->id, "send x with it to learn anyway",
                                 error);
    } else {
        example->id = (Slice){0};
    }
    return STATUS_OK;
}

/* Checks the example and lets its time act. Its label is then `held`, or ready to be learned. */
static Status admit(Pass *pass, Example *example, bool *held, Error *error) {
    *held = false;
    TRY(learner_check_class(pass->work->learner, &example->y, error));
    TRY(check_quantiles(pass, example, error));
    TRY(waiting_check_time(&pass->waiting, example, error));
    TRY(example->id.size ? join_label(pass, example, error) : STATUS_OK);
    TRY(model_check_update(pass->model, example, pass->plan, error));
    if (example->timed) {
        bool taught;
        TRY(waiting_advance(&pass->waiting, example, &taught, error));
        TRY(taught ? model_check_update(pass->model, example, pass->plan, error) : STATUS_OK);
    }
    TRY(example->id.size ? waiting_label(&pass->waiting, example, held, error) : STATUS_OK);
    example->id = (Slice){0}; /* the journal has no use for these */
    example->timed = false;
    return STATUS_OK;
}

static Status check_one(Pass *pass, Example *example, Error *error) {
    return admit(pass, example, &(bool){false}, error);
}

/* They are read before the example is learned, by a prediction of their own, so that the event is
 * the same with or without them. */
static Status take_quantiles(Pass *pass, Example *example, Answer *answer, Error *error) {
    Slice levels = example->quantiles;
    example->quantiles = (Slice){0};
    if (example->forecast.size) {
        return quantiles_recall(example->forecast, levels, &pass->quantiles, answer)
                   ? STATUS_OK
                   : error_no_memory(error);
    }
    Prediction prediction;
    TRY(model_predict(pass->model, &example->x, &prediction, error));
    return quantiles_predict(pass->model, &prediction, levels, &pass->quantiles, answer)
               ? STATUS_OK
               : error_no_memory(error);
}

static Status update_one(Pass *pass, Example *example, Error *error) {
    bool held;
    TRY(admit(pass, example, &held, error));
    Answer answer;
    answer.parts = ANSWER_LOSS | (example->forecast.size ? ANSWER_FORECAST : ANSWER_PREDICTION);
    TRY(example->quantiles.size ? take_quantiles(pass, example, &answer, error) : STATUS_OK);
    if (held) {
        answer.parts |= ANSWER_HELD;
        answer.step = pass->model->step;
        answer.forecast = example->forecast;
        answer.loss = NAN; /* it is scored when it is learned, since it may yet be corrected */
        answers_add(&pass->work->result->answers, pass->model, &answer);
        return STATUS_OK;
    }
    Event event;
    event.kind = EVENT_UPDATE;
    event.example = *example;
    Consequence consequence;
    TRY(work_emit(pass->work, &event, &consequence, error));
    if (example->forecast.size == 0) { /* a late label's inputs were seen when it was predicted */
        input_watch_add(&pass->work->learner->input_watch, pass->work->learner->model);
    }
    answer.step = pass->model->step;
    answer.prediction = consequence.prediction;
    answer.forecast = example->forecast;
    answer.loss = consequence.loss;
    if (!annotation_note(&pass->annotation, pass->model, false, &answer) ||
        (pass->model->set_aside && !annotation_warn(&pass->annotation, SORTED_LABELS, &answer))) {
        return error_no_memory(error);
    }
    answers_add(&pass->work->result->answers, pass->model, &answer);
    return STATUS_OK;
}

Status examples_update(const Work *work, Error *error) {
    return pass_run_whole(work, check_one, update_one, error);
}
