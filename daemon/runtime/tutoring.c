#include "runtime/tutoring.h"

#include "runtime/kept.h"

static const Criterion NO_STEPS = {.first = 1, .last = 0};

static void go_to_start(Tutoring *tutoring) {
    tutoring->seq = tutoring->oldest.seq;
    sieve_start(&tutoring->sieve, tutoring->oldest.step);
}

Status tutoring_start(Tutoring *tutoring, const Challenge *challenge, Model *champion,
                      const Sieve *forgetting, Error *error) {
    Runtime *runtime = tutoring->runtime;
    Budget *budget = &runtime->overdraft;
    Tutor *tutor = &tutoring->tutor;
    TRY(kept_find_oldest(runtime, tutoring->owner, &tutoring->oldest, error));
    if (tutoring->oldest.id == 0) {
        return STATUS_OK;
    }
    tutoring->sieve =
        (Sieve){forgetting ? forgetting->criterion : &NO_STEPS, .heap.budget = budget};
    tutoring->numbering = forgetting;
    tutoring->rows.budget = tutor->heap.budget = budget;
    tutor->schooling.start = tutoring->oldest.seq;
    go_to_start(tutoring);
    TRY(kept_load(runtime, tutoring->owner, tutoring->oldest.id, &tutor->past, error));
    return tutor_start(tutor, challenge, champion, error);
}

static Status take_chunk(Tutoring *tutoring, uint64_t seq, Error *error) {
    TRY(kept_read(tutoring->runtime, tutoring->owner, tutoring->seq, &tutoring->rows, error));
    KeptRow row;
    for (Codec at = codec_reader(buffer_slice(&tutoring->rows));
         tutoring->seq < seq && kept_next(&tutoring->rows, &at, &row);) {
        tutoring->seq = row.seq;
        if (row.seq > seq) {
            break;
        }
        TRY(tutoring->runtime->abandon
                ? error_stopping(error)
                : sieve_row(&tutoring->sieve, row.seq, row.copy, row.body.size, error));
        TRY(tutoring->numbering ? tutor_row(&tutoring->tutor, tutoring->numbering, row.seq,
                                            (Slice){row.copy, row.body.size}, error)
                                : STATUS_OK);
    }
    return STATUS_OK;
}

Status tutoring_advance(Tutoring *tutoring, uint64_t seq, bool *level, Error *error) {
    *level = tutoring->oldest.id == 0 || (tutoring->numbering && tutoring->seq >= seq);
    if (*level) {
        return STATUS_OK;
    }
    if (tutoring->seq < seq) {
        return take_chunk(tutoring, seq, error);
    }
    tutoring->numbering = &tutoring->sieve;
    go_to_start(tutoring);
    return STATUS_OK;
}

void tutoring_finish(Tutoring *tutoring) {
    tutor_finish(&tutoring->tutor);
    heap_finish(&tutoring->sieve.heap);
    buffer_finish(&tutoring->rows);
}
