/* The two experts that the sparse model gives: its regression on words, tags, ids and their pairs,
 * and its naive Bayes on texts. The second only reads what the first keeps, so it follows it in a
 * list. */
#include "algorithms/adaptive/expert.h"
#include "algorithms/sparse/components.h"
#include "algorithms/sparse/reports.h"
#include "data/reading.h"

/* The networks cope with fewer words, levels and whole numbers than these. */
enum { LEAST_WORDS = 3, LEAST_LEVELS = 16, LEAST_CODE_SPAN = 32, LEAST_VALUES = 16 };

static bool has_prose(const Context *context, const Row *row) {
    uint32_t words = 0;
    for (uint32_t i = 0; i < row->term_count && words < LEAST_WORDS; i++) {
        if (row->terms[i].kind == TERM_WORD) {
            const Input *input = &context->setup->schema->inputs[row->terms[i].input];
            words += input->type == INPUT_TEXT || !reading_repeats(input) ? LEAST_WORDS : 1;
        }
    }
    return words >= LEAST_WORDS;
}

static bool has_many_values(const Input *input, TermKind kind) {
    if (kind == TERM_LEVEL) {
        return input->words.count >= LEAST_LEVELS || input->buckets;
    }
    return input->count >= LEAST_VALUES &&
           (kind == TERM_MONTH || input->highest - input->lowest >= LEAST_CODE_SPAN);
}

static bool has_work(const Context *context, const Row *row) {
    for (uint32_t i = 0; i < row->id_count; i++) {
        if (has_many_values(&context->setup->schema->inputs[row->ids[i].input], row->ids[i].kind)) {
            return true;
        }
    }
    return row->term_count &&
           (row->terms[row->term_count - 1].kind < TERM_WORD || has_prose(context, row));
}

static void *create(Context *context) {
    context->sparse = heap_alloc(context->setup->heap, 1, sizeof *context->sparse);
    if (!context->sparse) {
        return NULL;
    }
    sparse_init(context->sparse, context->setup, &context->featuriser.encoder,
                (SparseDesign){SPARSE_USUAL_ENTRIES, .pairs = true, .bayes = true});
    return context;
}

static Sparse *model_of(const void *state) {
    return ((const Context *)state)->sparse;
}

static bool grow(void *state) {
    return sparse_grow(model_of(state));
}

static void forget(void *state, uint32_t input) {
    sparse_forget(model_of(state), input);
}

static bool erase(void *state, Erasure *erasure) {
    return sparse_erase(model_of(state), erasure);
}

static void codec(void *state, Codec *stored) {
    sparse_codec(model_of(state), stored);
}

static void predict(void *state, const Row *row, float *opinion) {
    sparse_predict(model_of(state), row, opinion);
}

static bool learn(void *state, const ExpertLesson *lesson) {
    Context *context = state;
    const ReplayExample *example = &lesson->example;
    bool numbers = context->featuriser.targets;
    for (uint32_t o = 0; numbers && o < context->setup->outputs->count; o++) {
        context->sparse->outputs[o].wanted = loss_wanted(&context->loss, example->label, o);
    }
    return sparse_learn(context->sparse, &example->row,
                        &(SparseLesson){example->weight * lesson->share,
                                        numbers ? 0 : (uint32_t)example->label[0],
                                        numbers && context->setup->params[ADAPTIVE_ROBUST] != 0});
}

static uint32_t feature_count(const void *state) {
    return sparse_feature_count(model_of(state));
}

static void feature(void *state, uint32_t index, Feature *out) {
    sparse_feature(model_of(state), index, out);
}

static void describe(void *state, uint32_t index, Buffer *out) {
    sparse_describe(model_of(state), index, out);
}

static void importance(void *state, double scale, double *by_input) {
    sparse_importance(model_of(state), scale, false, by_input);
}

static double explain(void *state, const Row *row, uint32_t output, double scale,
                      double *by_input) {
    return sparse_explain(model_of(state), row, output, (SparseMix){.regression = scale}, by_input);
}

const Expert sparse_expert = {
    .name = "sparse",
    .has_work = has_work,
    .create = create,
    .grow = grow,
    .forget = forget,
    .erase = erase,
    .codec = codec,
    .predict = predict,
    .learn = learn,
    .feature_count = feature_count,
    .feature = feature,
    .describe = describe,
    .describes_briefly = true,
    .importance = importance,
    .explain = explain,
};

static bool bayes_has_work(const Context *context, const Row *row) {
    return context->sparse && !context->featuriser.targets && has_prose(context, row);
}

static void *bayes_create(Context *context) {
    return context->sparse ? context : NULL;
}

static bool bayes_grow(void *state) {
    return state;
}

static void bayes_forget(void *state, uint32_t input) {
    (void)state, (void)input;
}

static void bayes_codec(void *state, Codec *stored) {
    codec_require(stored, sparse_has_classes(model_of(state)));
}

static void bayes_predict(void *state, const Row *row, float *opinion) {
    const Sparse *sparse = model_of(state);
    uint32_t outputs = sparse->setup->outputs->count;
    /* Its logits share a large offset, which would cost the blend's floats their precision. */
    double mean = 0;
    for (uint32_t o = 0; row->term_count && o < outputs; o++) {
        mean += sparse->outputs[o].bayes / outputs;
    }
    for (uint32_t o = 0; o < outputs; o++) {
        opinion[o] =
            (float)maths_clamp(sparse->outputs[o].bayes - mean, -KERNEL_BOUND, KERNEL_BOUND);
    }
}

static bool bayes_learn(void *state, const ExpertLesson *lesson) {
    (void)lesson;
    return state;
}

/* Its own contributions are not tracked; the regression's on the same texts stand for them. */
static void bayes_importance(void *state, double scale, double *by_input) {
    sparse_importance(model_of(state), scale, true, by_input);
}

static double bayes_explain(void *state, const Row *row, uint32_t output, double scale,
                            double *by_input) {
    return sparse_explain(model_of(state), row, output, (SparseMix){.bayes = scale}, by_input);
}

const Expert bayes_expert = {
    .name = "bayes",
    .has_work = bayes_has_work,
    .create = bayes_create,
    .grow = bayes_grow,
    .forget = bayes_forget,
    .codec = bayes_codec,
    .predict = bayes_predict,
    .learn = bayes_learn,
    .importance = bayes_importance,
    .explain = bayes_explain,
};
