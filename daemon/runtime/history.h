/* A Tally as the sums of a HistoryRow. */
#ifndef COPPICE_RUNTIME_HISTORY_H
#define COPPICE_RUNTIME_HISTORY_H

#include "engine/tasks/scores.h"
#include "store/rows.h"

_Static_assert(HISTORY_SUMS == 1 + 2 * MARK_COUNT, "a count, and two sums for each mark");

static inline HistoryRow history_row(uint64_t ordinal, uint64_t step, double time, Tally tally) {
    HistoryRow row = {ordinal, step, time, {tally.count}};
    for (size_t by = 0; by < MARK_COUNT; by++) {
        row.sums[1 + 2 * by] = tally.sums[by].score;
        row.sums[2 + 2 * by] = tally.sums[by].loss;
    }
    return row;
}

static inline Tally history_tally(const HistoryRow *row) {
    Tally tally = {.count = row->sums[0]};
    for (size_t by = 0; by < MARK_COUNT; by++) {
        tally.sums[by] = (Mark){row->sums[1 + 2 * by], row->sums[2 + 2 * by]};
    }
    return tally;
}

#endif
