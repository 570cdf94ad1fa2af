#include "engine/work.h"

#include "engine/samples.h"

static Status emit(const Work *work, Event *event, Consequence *consequence, Error *error) {
    Result *result = work->result;
    result->changed = true;
    TRY(event_apply(work->learner, event, consequence, error));
    if (!event_write(work->learner, event, &result->events)) {
        return error_no_memory(error);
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
