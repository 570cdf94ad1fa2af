/* The words, tags and levels behind the blend, which only its sparse experts know by name. */
#include "algorithms/adaptive/adaptive.h"
#include "algorithms/sparse/components.h"
#include "algorithms/sparse/reports.h"

extern const Expert sparse_expert, bayes_expert;

static SparseMix mix_for(const Adaptive *learner, uint32_t output) {
    const Scaler *targets = learner->context.featuriser.targets;
    SparseMix mix = {0};
    for (Awake at = {.learner = learner}; adaptive_next(&at);) {
        if (at.expert == &sparse_expert) {
            mix.regression = at.term->weight * (targets ? targets[output].deviation : 1);
        } else if (at.expert == &bayes_expert) {
            mix.bayes = at.term->weight;
        }
    }
    return mix;
}

void insight_explain_terms(void *state, const Row *row, uint32_t output, Ranking *ranking) {
    const Adaptive *learner = state;
    if (learner->context.sparse) {
        sparse_explain_terms(learner->context.sparse, row, output, mix_for(learner, output),
                             ranking);
    }
}

void insight_strongest(void *state, uint32_t input, uint32_t output, Ranking *ranking) {
    const Adaptive *learner = state;
    if (learner->context.sparse) {
        sparse_strongest(learner->context.sparse, input, output, mix_for(learner, output), ranking);
    }
}

bool insight_found_codes(void *state, uint32_t input) {
    const Adaptive *learner = state;
    return learner->context.sparse && components_are_codes(learner->context.sparse, input);
}
