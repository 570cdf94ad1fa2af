/* The sparse model's opinions of a row. */
#include "algorithms/sparse/bayes.h"
#include "algorithms/sparse/components.h"
#include "kernels/kernels.h"

typedef struct {
    Sparse *sparse;
    double known; /* the values of the known terms of texts, summed */
} Summing;

static void add_component(void *context, const Component *component) {
    Summing *summing = context;
    const Entry *entry = component->entry;
    if (!entry) {
        return;
    }
    SparseOutput *outputs = summing->sparse->outputs;
    double prior = 1 / sparse_group(summing->sparse, entry)->variance.value,
           value = component->value;
    summing->known += source_is_text(component->first) ? value : 0;
    const SparseWeight *weight = entry_weights(entry);
    for (const SparseWeight *end = weight + entry->count; weight < end; weight++) {
        outputs[weight->output].sum += value * weight_mean(weight, outputs, prior);
        outputs[weight->output].bayes += value * weight->frequency;
    }
}

void sparse_predict(Sparse *sparse, const Row *row, float *opinion) {
    uint32_t outputs = sparse->setup->outputs->count;
    for (uint32_t o = 0; o < outputs; o++) {
        sparse->outputs[o].sum = sparse->outputs[o].bayes = 0;
    }
    Summing summing = {.sparse = sparse};
    components_visit(sparse, row, add_component, &summing);
    for (uint32_t o = 0; o < outputs; o++) {
        SparseOutput *output = &sparse->outputs[o];
        opinion[o] = fabs(output->sum) < 1e-12
                         ? 0
                         : (float)maths_clamp(output->sum, -KERNEL_BOUND, KERNEL_BOUND);
        output->bayes = sparse->design.bayes && summing.known > 0
                            ? BAYES_TEMPER * (output->bayes - summing.known * bayes_cost(sparse, o))
                            : 0;
    }
}
