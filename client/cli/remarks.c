#include "cli/remarks.h"

#include <string.h>

#include "cli/print.h"

/* Fewer rows than this could be in order by chance. No learner has more classes. */
enum { LEAST_ROWS = 30, MOST_LABELS = 1000 };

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
}
