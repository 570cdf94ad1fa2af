#include "engine/reasons.h"

enum { EXPLAINED_PAIRS = 12 };

void reason_codec(Reason *reason, Codec *codec) {
    codec_slice(codec, &reason->input);
    codec_slice(codec, &reason->candidate_input);
    codec_bytes(codec, &reason->effect, sizeof reason->effect);
}

static bool is_pair(const Share *share) {
    return share->context_input != NONE && share->candidate_input != NONE;
}

/* `by_input` is zeroed, and has a place for the id too, which also takes what is no input's. */
static void write_inputs(const Model *model, const Share *shares, size_t count, double *by_input,
                         Codec *out) {
    uint32_t id = schema_input_count(&model->schema);
    for (size_t i = 0; i < count; i++) {
        uint32_t context = shares[i].context_input, candidate = shares[i].candidate_input;
        double amount = is_pair(&shares[i]) ? shares[i].amount / 2 : shares[i].amount;
        if (context != NONE) {
            by_input[context] += amount;
        }
        if (candidate != NONE || context == NONE) {
            by_input[candidate != NONE ? candidate : id] += amount;
        }
    }
    for (uint32_t input = 0; input <= id; input++) {
        if (by_input[input] != 0) {
            reason_codec(&(Reason){appraisal_input_name(model, input), .effect = by_input[input]},
                         out);
        }
    }
}

static void write_pairs(const Model *model, const Share *shares, size_t count, Codec *out) {
    for (size_t i = 0, written = 0; i < count && written < EXPLAINED_PAIRS; i++) {
        if (is_pair(&shares[i])) {
            reason_codec(&(Reason){appraisal_input_name(model, shares[i].context_input),
                                   appraisal_input_name(model, shares[i].candidate_input),
                                   shares[i].amount},
                         out);
            written++;
        }
    }
}

Status reasons_write(Model *model, const Offer *offer, uint32_t index, Buffer *out, Error *error) {
    Heap heap = {.budget = model->setup.heap->budget};
    Buffer list = {0};
    double *by_input = heap_alloc(&heap, schema_input_count(&model->schema) + 1, sizeof *by_input);
    Status status =
        by_input ? appraisal_explain(model, offer, index, &list, error) : error_no_memory(error);
    if (status == STATUS_OK) {
        const Share *shares = (const Share *)(const void *)list.data;
        write_inputs(model, shares, list.size / sizeof *shares, by_input, &(Codec){.out = out});
        write_pairs(model, shares, list.size / sizeof *shares, &(Codec){.out = out});
    }
    buffer_finish(&list);
    heap_finish(&heap);
    return status == STATUS_OK && out->failed ? error_no_memory(error) : status;
}
