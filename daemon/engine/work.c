#include "engine/work.h"

#include "engine/samples.h"

Status work_emit(const Work *work, Event *event, Consequence *consequence, Error *error) {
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

Status work_emit_ledger(const Work *work, Ledger ledger, Error *error) {
    if (memcmp(&work->learner->ledger, &ledger, sizeof ledger) == 0) {
        return STATUS_OK;
    }
    return work_emit(work, &(Event){EVENT_LEDGER, .ledger = ledger}, &(Consequence){0}, error);
}
