#include "algorithms/sparse/sparse.h"

static const double FIRST_NOISE = 0.5;

void sparse_init(Sparse *sparse, const Setup *setup, const Encoder *encoder, SparseDesign design) {
    *sparse = (Sparse){.setup = setup,
                       .encoder = encoder,
                       .design = design,
                       .table = {.heap = setup->heap, .most = design.entries},
                       .groups.heap = setup->heap};
}

bool sparse_grow(Sparse *sparse) {
    uint32_t outputs = sparse->setup->outputs->count;
    if (!HEAP_RESERVE(sparse->setup->heap, sparse->outputs, outputs) ||
        !HEAP_RESERVE(sparse->setup->heap, sparse->learners, outputs)) {
        return false;
    }
    for (uint32_t o = outputs; o > 0 && sparse->outputs[o - 1].noise == 0; o--) {
        sparse->outputs[o - 1].noise = sparse_has_classes(sparse) ? 1 : FIRST_NOISE;
    }
    return true;
}

void sparse_forget(Sparse *sparse, uint32_t input) {
    for (uint32_t place = sparse->table.count; place-- > 0;) {
        if (group_reads(sparse_group(sparse, &sparse->table.entries[place]), input)) {
            table_remove(&sparse->table, place);
        }
    }
    for (uint32_t i = 0; i < sparse->groups.keys.count; i++) {
        if (group_reads(&sparse->groups.groups[i], input)) {
            groups_forget(&sparse->groups, &sparse->groups.groups[i], sparse->steps);
        }
    }
}

void sparse_codec(Sparse *sparse, Codec *codec) {
    uint32_t outputs = sparse->setup->outputs->count;
    codec_u64(codec, &sparse->steps);
    codec_u64(codec, &sparse->vocabulary);
    codec_double(codec, &sparse->usual_weight);
    codec_double(codec, &sparse->usual_length);
    codec_require(codec, sparse->usual_weight >= 0 && sparse->usual_length >= 0);
    for (SparseOutput *output = sparse->outputs; output < sparse->outputs + outputs; output++) {
        codec_double(codec, &output->noise);
        codec_double(codec, &output->mass);
        codec_require(codec, output->noise > 0 && output->mass >= 0);
    }
    groups_codec(&sparse->groups, schema_input_count(sparse->setup->schema), sparse->steps, codec);
    table_codec(&sparse->table, sparse->groups.keys.count, outputs, codec);
}
