/* There is no target: an agent learns from rewards. A score is an episode's return. */
#include "engine/tasks/rules.h"

/* Nothing is recorded, but stored learners have two zeros for each episode. */
static uint32_t record_size(const Outputs *outputs) {
    (void)outputs;
    return 2;
}

static size_t figures(const Outputs *outputs, const Span *span, Predictor by, Figure *out) {
    (void)outputs;
    out[0] = (Figure){"episodes", span->tally.count};
    out[1] = (Figure){"mean_return", span->tally.sums[by].score / span->tally.count};
    return 2;
}

const TaskRules control_rules = {
    .outputs_name = "actions",
    .label_noun = "an action",
    .episodic = true,
    .record_size = record_size,
    .figures = figures,
};
