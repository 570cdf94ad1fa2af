#include "engine/events.h"

#include <inttypes.h>

#include "algorithms/replacements.h"
#include "engine/decisions.h"

static bool score_further(Learner *learner, const Example *example, Consequence *consequence) {
    if (isnan(consequence->loss)) {
        consequence->alarms = (LossAlarms){0};
        return probabilities_fit(&learner->probabilities, learner->model);
    }
    consequence->alarms =
        loss_watch_add(&learner->loss_watch, learner->metrics.latest,
                       model_has_classes(learner->model) ? 1 : 0, learner->model->set_aside);
    return probabilities_add(&learner->probabilities, learner->model, example,
                             &consequence->prediction);
}

static Status apply_update(Learner *learner, const Example *example, Consequence *consequence,
                           Error *error) {
    learner->model->setup.replacements = consequence->replacements;
    Status status = model_update(learner->model, example, &consequence->prediction, error);
    learner->model->setup.replacements = NULL;
    TRY(status);
    if (!metrics_score(&learner->metrics, example, &consequence->prediction, &consequence->loss) ||
        !score_further(learner, example, consequence)) {
        return error_no_memory(error);
    }
    return learner->challengers.count ? challengers_update(&learner->challengers, &learner->metrics,
                                                           example, consequence->loss, error)
                                      : STATUS_OK;
}

static Status apply_decision(Learner *learner, const Example *example, Consequence *consequence,
                             Error *error) {
    learner->model->setup.replacements = consequence->replacements;
    Status status = decisions_learn(learner, example, &consequence->outearned, error);
    learner->model->setup.replacements = NULL;
    return status;
}

static Status apply_turn(Learner *learner, Event *event, Consequence *consequence, Error *error) {
    Outcome *outcome = &consequence->outcome;
    learner->model->setup.replacements = consequence->replacements;
    Status status = episodes_act(learner->episodes, &event->act.turn, event->act.time,
                                 event->act.action, outcome, error);
    learner->model->setup.replacements = NULL;
    TRY(status);
    if (!outcome->ended) {
        event->act.action = outcome->decision.action;
        return STATUS_OK;
    }
    return metrics_score_episode(&learner->metrics, outcome->total) ? STATUS_OK
                                                                    : error_no_memory(error);
}

/* Retyping an input ends the features that rest on it. That takes no step of its own. */
static Status apply_change(Model *model, const Definition *change, Replacements *replacements,
                           Error *error) {
    Setup listening = {.replacements = change->inputs.size ? replacements : NULL};
    if (listening.replacements) {
        replacements->step = model->step;
    }
    Buffer before = replacements_list(&listening, model->algorithm->feature, model->state);
    Status status = model_change(model, change, error);
    if (status == STATUS_OK) {
        replacements_compare(&listening, model->algorithm->feature, model->state, &before);
    }
    buffer_finish(&before);
    return status;
}

static Status apply(Learner *learner, Event *event, Consequence *consequence, Error *error) {
    switch (event->kind) {
    case EVENT_UPDATE:
        return (learner->earnings ? apply_decision : apply_update)(learner, &event->example,
                                                                   consequence, error);
    case EVENT_TURN:
    case EVENT_UNDRAWN_TURN:
        return apply_turn(learner, event, consequence, error);
    case EVENT_PATCH:
        learner->frozen = event->patch.frozen;
        TRY(apply_change(learner->model, &event->patch.change, consequence->replacements, error));
        return metrics_grow(&learner->metrics) &&
                       probabilities_fit(&learner->probabilities, learner->model) &&
                       challengers_align(&learner->challengers, learner->model)
                   ? STATUS_OK
                   : error_no_memory(error);
    case EVENT_CLOSE_CLASSES:
        learner->classes_closed = event->classes_closed;
        return STATUS_OK;
    case EVENT_CHALLENGER:
        return move_apply(learner, &event->move, error);
    case EVENT_DROP_EPISODE:
        episodes_drop_oldest(learner->episodes);
        return STATUS_OK;
    case EVENT_ABANDON:
        episodes_drop(learner->episodes, event->act.turn.episode);
        return STATUS_OK;
    case EVENT_GAPS:
        return STATUS_OK;
    case EVENT_TIME:
        learner->lateness.timed = true;
        learner->lateness.time = event->lateness.time;
        return STATUS_OK;
    case EVENT_LABEL_COUNTS:
        learner->lateness.labels = event->lateness.labels;
        return STATUS_OK;
    case EVENT_DRAWS:
        learner->lateness.draws = event->lateness.draws;
        return STATUS_OK;
    default:
        learner->ledger = event->ledger;
        learner->gaps.count = learner->ledger.pending ? learner->gaps.count : 0;
        return STATUS_OK;
    }
}

Status event_apply(Learner *learner, Event *event, Consequence *consequence, Error *error) {
    uint64_t before = learner->model->step;
    TRY(apply(learner, event, consequence, error));
    uint64_t step = learner->model->step;
    consequence->sampled =
        step != before && step % (uint64_t)learner_setting(learner, COMMON_TRACE_EVERY) == 0;
    if (consequence->sampled) {
        learner->samples++;
        consequence->interval = learner->metrics.interval;
        learner->metrics.interval = (Tally){0};
    }
    return STATUS_OK;
}

static void act_codec(Event *event, Codec *codec) {
    turn_codec(&event->act.turn, codec);
    codec_double(codec, &event->act.time);
    uint32_t place = codec_reading(codec) ? 0 : event->act.action + 1; /* 0 for NONE */
    if (event->kind != EVENT_UNDRAWN_TURN) {
        codec_u32(codec, &place, LIMIT_OUTPUTS);
    }
    event->act.action = place - 1;
}

void event_codec(Event *event, Slice *names, Codec *codec) {
    switch (event->kind) {
    case EVENT_UPDATE:
    case EVENT_FORGOTTEN:
        example_codec(&event->example, names, codec);
        break;
    case EVENT_TURN:
    case EVENT_UNDRAWN_TURN:
    case EVENT_ABANDON:
        act_codec(event, codec);
        break;
    case EVENT_PATCH:
        definition_codec(&event->patch.change, codec);
        codec_bool(codec, &event->patch.frozen);
        break;
    case EVENT_CLOSE_CLASSES:
        codec_bool(codec, &event->classes_closed);
        break;
    case EVENT_TIME:
        lateness_time_codec(&event->lateness, codec);
        break;
    case EVENT_LABEL_COUNTS:
        label_counts_codec(&event->lateness.labels, codec);
        break;
    case EVENT_DRAWS:
        codec_u64(codec, &event->lateness.draws);
        break;
    case EVENT_CHALLENGER:
        move_codec(&event->move, codec);
        break;
    case EVENT_LEDGER:
        ledger_codec(&event->ledger, codec);
        break;
    case EVENT_WHOLE:
    case EVENT_GAPS:
        codec_slice(codec, &event->bytes);
        break;
    default:
        break;
    }
}

Status event_read(Codec *codec, Slice *names, Event *event, Error *error) {
    uint64_t kind = 0;
    codec_u64(codec, &kind);
    if (kind >= EVENT_KIND_COUNT) {
        return error_newer(error, "a journal event of kind %" PRIu64, kind);
    }
    memset(event, 0, sizeof *event);
    event->kind = (EventKind)kind;
    event_codec(event, names, codec);
    return codec_ok(codec) ? STATUS_OK : error_unsound(error);
}

static Slice names_of(const Learner *learner) {
    return learner ? (Slice){learner->names, learner->names_size} : (Slice){0};
}

/* Remembers an example's names for the next. */
static bool keep_names(Learner *learner, Slice names) {
    if (names.data != learner->names && names.size) {
        if (!HEAP_RESERVE(&learner->heap, learner->names, names.size)) {
            return false;
        }
        memcpy(learner->names, names.data, names.size);
    }
    learner->names_size = names.size;
    return true;
}

bool event_write(Learner *learner, Event *event, Buffer *entry) {
    if (event->kind == EVENT_UPDATE && event->example.forecast.size && !learner->earnings) {
        /* The quantiles that were kept with an id have no part in what its label does. */
        event->example.forecast.size = forecast_read(event->example.forecast).scored_size;
    }
    Slice names = names_of(learner);
    buffer_add_varint(entry, event->kind);
    event_codec(event, &names, &(Codec){.out = entry});
    return keep_names(learner, names) && !entry->failed;
}

void event_write_bytes(EventKind kind, Slice bytes, Buffer *entry) {
    buffer_add_varint(entry, kind);
    codec_slice(&(Codec){.out = entry}, &bytes);
}

bool event_suits(const Learner *learner, EventKind kind) {
    if (kind == EVENT_TURN || kind == EVENT_UNDRAWN_TURN || kind == EVENT_DROP_EPISODE ||
        kind == EVENT_ABANDON) {
        return learner->episodes && (kind != EVENT_DROP_EPISODE || learner_waiting(learner));
    }
    return kind != EVENT_FORGOTTEN && (kind != EVENT_UPDATE || !learner->episodes);
}

static Status replay_event(Learner *learner, Event *event, Slice names, Error *error) {
    if (!learner || !event_suits(learner, event->kind)) {
        return error_unsound(error);
    }
    if (!keep_names(learner, names)) {
        return error_no_memory(error);
    }
    /* It passed this check when it was written, so only an older release can fail it. */
    Status status = event->kind == EVENT_PATCH
                        ? model_check_change(learner->model, &event->patch.change, error)
                        : STATUS_OK;
    if (status == STATUS_INVALID) {
        Error cause = *error;
        return error_newer(error, "a change that this one does not take (%.200s)", cause.detail);
    }
    return status ? status : event_apply(learner, event, &(Consequence){0}, error);
}

Status events_replay(Budget *budget, Slice events, Learner **learner, Error *error) {
    for (Codec codec = codec_reader(events); codec_left(&codec);) {
        Event event;
        Slice names = names_of(*learner);
        TRY(event_read(&codec, &names, &event, error));
        if (event.kind != EVENT_WHOLE) {
            TRY(replay_event(*learner, &event, names, error));
            continue;
        }
        learner_destroy(*learner);
        *learner = NULL;
        TRY(learner_load(budget, event.bytes, learner, error));
    }
    return STATUS_OK;
}
