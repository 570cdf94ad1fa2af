#include "engine/work.h"

#include "algorithms/replacements.h"
#include "engine/notices.h"
#include "engine/samples.h"

static void raise_alarms(const Learner *learner, const LossAlarms *alarms, Buffer *effects) {
    const Quality *quality = &learner->loss_watch.quality;
    if (alarms->drift) {
        notices_add(effects, NOTICE_DRIFT, learner->model->step, slice_of(""),
                    "the loss rose from %.3g to %.3g", alarms->before, alarms->after);
    }
    if (alarms->below_baseline) {
        notices_add(effects, NOTICE_BELOW_BASELINE, learner->model->step, slice_of(""),
                    "the recent loss is %.3g, and the prior, which ignores the inputs, has %.3g",
                    quality->loss, quality->prior_loss);
    }
}

static void tell_outearned(const Learner *learner, Buffer *effects) {
    Standing standing = duel_standing(&learner->earnings->duel, &learner->earnings->comparison);
    notices_add(effects, NOTICE_BELOW_BASELINE, learner->model->step, slice_of(""),
                "over the last %llu decisions with a baseline, the learner's best picks would have "
                "earned %.3g, and the baseline's %.3g",
                (unsigned long long)standing.window, 0 - standing.loss, 0 - standing.champion_loss);
}

static Status emit(const Work *work, Event *event, Consequence *consequence, Error *error) {
    Result *result = work->result;
    result->changed = true;
    consequence->replacements = work->replacements;
    work->replacements->step = work->learner->model->step + 1;
    if (event->kind == EVENT_CHALLENGER) {
        move_tell(work->learner, &event->move, &result->effects);
    }
    TRY(event_apply(work->learner, event, consequence, error));
    if (!event_write(work->learner, event, &result->events)) {
        return error_no_memory(error);
    }
    if (event->kind == EVENT_UPDATE && !work->learner->earnings) {
        raise_alarms(work->learner, &consequence->alarms, &result->effects);
    } else if (event->kind == EVENT_UPDATE && consequence->outearned) {
        tell_outearned(work->learner, &result->effects);
    }
    if (consequence->sampled) {
        samples_take(work->learner, &consequence->interval, work_now(work), &result->effects);
    }
    return STATUS_OK;
}

/* Challengers must leave their champion room to grow. A learner's size depends on when it was last
 * loaded, so the journal says where they paused. */
static Status pace_challengers(const Work *work, Error *error) {
    size_t room = work->circumstances->challenger_room;
    bool crowded = room && work->learner->heap.bytes > room;
    if (crowded == work->learner->challengers.paused) {
        return STATUS_OK;
    }
    Event event = {EVENT_CHALLENGER, .move.kind = crowded ? MOVE_PAUSE : MOVE_RESUME};
    return emit(work, &event, &(Consequence){0}, error);
}

Status work_emit(const Work *work, Event *event, Consequence *consequence, Error *error) {
    if (work->learner->challengers.count && event->kind == EVENT_UPDATE) {
        TRY(pace_challengers(work, error));
    }
    return emit(work, event, consequence, error);
}

Status work_emit_ledger(const Work *work, Ledger ledger, Error *error) {
    if (memcmp(&work->learner->ledger, &ledger, sizeof ledger) == 0) {
        return STATUS_OK;
    }
    return work_emit(work, &(Event){EVENT_LEDGER, .ledger = ledger}, &(Consequence){0}, error);
}
