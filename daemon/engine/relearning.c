#include "engine/relearning.h"

#include "engine/decisions.h"
#include "engine/effects.h"
#include "engine/samples.h"

/* The journal has no times, so a sample takes that of the next old one. */
static double time_of_sample(const Relearning *relearning) {
    const Learner *learner = relearning->learner;
    if (learner->lateness.timed) {
        return learner->lateness.time;
    }
    uint64_t step = gaps_open(&relearning->sieve->gaps, learner->model->step - 1) + 1;
    const SampleTime *times = (const SampleTime *)(const void *)relearning->times.data;
    size_t low = 0, high = relearning->times.size / sizeof *times - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (times[middle].step < step) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return times[low].time;
}

/* A long history has far more samples than will be kept. */
static void take_sample(Relearning *relearning, const Tally *interval) {
    const Learner *learner = relearning->learner;
    samples_take(learner, interval, time_of_sample(relearning), &relearning->samples);
    if ((double)++relearning->sample_count > 2 * learner_setting(learner, COMMON_TRACE_KEEP)) {
        relearning->sample_count = samples_thin_taken(learner, &relearning->samples);
    }
}

void relearning_flush(Relearning *relearning) {
    Buffer *effects = &relearning->effects, *replaced = &relearning->replacements.list;
    samples_thin_taken(relearning->learner, &relearning->samples);
    buffer_add_slice(effects, buffer_slice(&relearning->samples));
    samples_thin(relearning->learner, 0, effects);
    effects_add(effects, &(Effect){EFFECT_REPLACEMENTS,
                                   .replacements = replacements_latest(&relearning->replacements)});
    effects->failed |= relearning->samples.failed || replaced->failed;
    relearning->sample_count = relearning->samples.size = replaced->size = 0;
}

static Status apply(Relearning *relearning, Event *event, Error *error) {
    Consequence consequence = {.replacements = &relearning->replacements};
    relearning->replacements.step = relearning->learner->model->step + 1;
    TRY(event_apply(relearning->learner, event, &consequence, error));
    if (consequence.sampled) {
        take_sample(relearning, &consequence.interval);
    }
    return STATUS_OK;
}

/* A late label keeps the prediction that was in fact given for it, and only its step moves. */
static Status update(Relearning *relearning, uint64_t seq, Event *event, Error *error) {
    Example *example = &event->example;
    TRY(!sieve_renumber_example(relearning->sieve, seq, example, &relearning->forecast)
            ? error_no_memory(error)
            : (relearning->learner->earnings ? decisions_check : model_check_update)(
                  relearning->learner->model, example, NULL, error));
    return apply(relearning, event, error);
}

static bool changes_trace_keep(const Learner *learner, const Fields *params) {
    for (FieldCursor at = fields_start(params); fields_next(&at);) {
        if (slice_is(at.name, params_common.params[COMMON_TRACE_KEEP].name)) {
            return at.value.number != learner_setting(learner, COMMON_TRACE_KEEP);
        }
    }
    return false;
}

static Status patch(Relearning *relearning, Event *event, Error *error) {
    TRY(model_check_change(relearning->learner->model, &event->patch.change, error));
    if (changes_trace_keep(relearning->learner, &event->patch.change.params)) {
        relearning_flush(relearning);
    }
    return apply(relearning, event, error);
}

/* A challenger is made from its champion, which is no longer what it was. */
static Status add_challenger(Relearning *relearning, Event *event, Error *error) {
    Learner *learner = relearning->learner;
    Challenge challenge = {0};
    Codec codec = codec_reader(event->move.challenge);
    challenge_codec(&challenge, &codec);
    challenge.definition.labels = (Fields){0}; /* a class may have gone with its examples */
    Heap scratch = {.budget = learner->heap.budget};
    Buffer packed = {0};
    Model *model = NULL;
    Status status = codec_ok(&codec) ? challenge_build(&challenge, learner->model, learner->model,
                                                       &scratch, &model, &(AutoPromote){0}, error)
                                     : error_unsound(error);
    if (status == STATUS_OK) {
        challengers_pack_model(model, &packed);
        event->move.model = buffer_slice(&packed);
    }
    heap_finish(&scratch);
    if (status == STATUS_OK && event->move.schooling.start) {
        status = relearning->tutor(relearning->context, &challenge, &event->move, &packed, error);
    }
    status = status          ? status
             : packed.failed ? error_no_memory(error)
                             : apply(relearning, event, error);
    buffer_finish(&packed);
    return status;
}

static Status relearn(Relearning *relearning, uint64_t seq, Event *event, Error *error) {
    if (event->kind == EVENT_FORGOTTEN || event->kind == EVENT_WHOLE) {
        return STATUS_OK; /* the second is what an earlier forgetting made of the same rows */
    }
    if (!event_suits(relearning->learner, event->kind)) {
        return error_unsound(error);
    }
    if (event->kind == EVENT_UPDATE) {
        return update(relearning, seq, event, error);
    }
    if (event->kind == EVENT_PATCH) {
        return patch(relearning, event, error);
    }
    return event->kind == EVENT_CHALLENGER && event->move.kind == MOVE_ADD
               ? add_challenger(relearning, event, error)
               : apply(relearning, event, error);
}

Status relearning_row(Relearning *relearning, uint64_t seq, Slice body, Error *error) {
    Slice before = buffer_slice(&relearning->names), names = before;
    for (Codec codec = codec_reader(body); codec_left(&codec);) {
        Event event;
        TRY(event_read(&codec, &names, &event, error));
        TRY(relearn(relearning, seq, &event, error));
    }
    if (names.data != before.data) {
        relearning->names.size = 0;
        buffer_add_slice(&relearning->names, names);
    }
    return relearning->names.failed || relearning->samples.failed ? error_no_memory(error)
                                                                  : STATUS_OK;
}

void relearning_finish(Relearning *relearning) {
    Buffer *buffers[] = {&relearning->effects, &relearning->samples, &relearning->names,
                         &relearning->forecast, &relearning->replacements.list};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        buffer_finish(buffers[i]);
    }
}
