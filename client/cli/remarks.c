#include "cli/remarks.h"

#include <stdlib.h>
#include <string.h>

#include "cli/print.h"

/* Fewer rows than this could be in order by chance. No learner has more classes. */
enum { LEAST_ROWS = 30, MOST_LABELS = 1000 };

enum { SEEN_BITS = 20, RUN = 8 };

static bool was_seen(Repeats *repeats, uint64_t hash) {
    uint32_t *slot = &repeats->seen[hash >> (64 - SEEN_BITS)];
    bool seen = *slot == (uint32_t)hash;
    *slot = (uint32_t)hash;
    return seen;
}

void remarks_see_row(Remarks *remarks, uint64_t hash) {
    Repeats *repeats = &remarks->repeats;
    if (!repeats->seen) {
        repeats->seen = memory_check(calloc(1 << SEEN_BITS, sizeof *repeats->seen));
    }
    uint64_t *recent = repeats->recent, run = hash;
    repeats->as_last += hash == recent[0];
    repeats->as_earlier += hash == recent[REMARKS_RECENT - 1];
    memmove(recent + 1, recent, (REMARKS_RECENT - 1) * sizeof *recent);
    recent[0] = hash;
    for (size_t i = 1; i < RUN; i++) {
        run = run * 0x9e3779b97f4a7c15 + recent[i];
    }
    repeats->fresh += !was_seen(repeats, hash);
    repeats->in_old_runs += was_seen(repeats, run);
    repeats->rows++;
}

/* Where few rows are possible they repeat by chance, but then as often far apart as side by side,
 * and not in long runs. */
static void print_repeats(const Repeats *repeats) {
    bool running = 5 * repeats->as_last > repeats->rows + 10 * repeats->as_earlier;
    bool copied = 5 * repeats->in_old_runs > repeats->rows &&
                  10 * repeats->fresh >= repeats->rows && repeats->fresh >= LEAST_ROWS;
    if (repeats->rows >= LEAST_ROWS && (running || copied)) {
        print_note("Rows repeat: %zu of %zu are copies of %s. A copy is scored after its original "
                   "was learned, so these scores flatter the learner. Unless each is an event of "
                   "its own, remove the copies and learn under a new name.",
                   running ? repeats->as_last : repeats->rows - repeats->fresh, repeats->rows,
                   running ? "the row before" : "earlier rows");
    }
}

void remarks_see_number(Remarks *remarks, double number) {
    remarks->rises += remarks->rows && number > remarks->number;
    remarks->falls += remarks->rows && number < remarks->number;
    remarks->zeros += number == 0;
    remarks->number = number;
    remarks->rows++;
}

void remarks_see_label(Remarks *remarks, const char *label) {
    Record *labels = &remarks->labels;
    remarks->rows++;
    if (remarks->mixed ||
        (labels->count && !strcmp(record_cell(labels, labels->count - 1), label))) {
        return;
    }
    remarks->mixed = labels->count == MOST_LABELS || record_has(labels, label);
    record_add(labels, label, strlen(label));
}

void remarks_print(const Remarks *remarks, bool robust) {
    print_repeats(&remarks->repeats);
    if (remarks->rows < LEAST_ROWS) {
        return;
    }
    if (!remarks->rises != !remarks->falls || (remarks->labels.count > 1 && !remarks->mixed)) {
        print_note("The rows are sorted by their target. A learner follows its latest rows, so "
                   "these scores flatter it. Unless this is their order in time, shuffle them and "
                   "learn under a new name.");
    }
    if (robust && remarks->zeros > remarks->rows / 2 && remarks->zeros < remarks->rows) {
        print_note("Most targets are 0, and predictions lean towards the median. For the mean, "
                   "learn under a new name with --param robust=false.");
    }
}

void remarks_finish(Remarks *remarks) {
    record_finish(&remarks->labels);
    free(remarks->repeats.seen);
}
