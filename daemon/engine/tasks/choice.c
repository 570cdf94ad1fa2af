/* There is no target, and there are no outputs: each example brings its candidates. A score is a
 * decision's reward. */
#include "engine/tasks/rules.h"

/* The one mark that a decision has beyond an example's. */
static uint32_t record_size(const Outputs *outputs) {
    (void)outputs;
    return 2 * (MARK_COUNT - PREDICTOR_COUNT);
}

static size_t figures(const Outputs *outputs, const Span *span, Predictor by, Figure *out) {
    (void)outputs;
    out[0] = (Figure){"mean_reward", span->tally.sums[by].score / span->tally.count};
    return 1;
}

const TaskRules choice_rules = {
    .outputs_name = "candidates",
    .chooses = true,
    .record_size = record_size,
    .figures = figures,
};
