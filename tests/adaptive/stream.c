#include "adaptive/stream.h"

void stream_learner(Subject *subject, const char *algorithm, Task task, uint64_t seed,
                    const char *params) {
    subject_create(subject, (Definition){.task = task,
                                         .algorithm = slice_of(algorithm),
                                         .seed = seed,
                                         .params = object("%s", params)});
}

Fields stream_numbers(const double *values, int count) {
    static Draft drafts[2];
    static int turn;
    Draft *draft = &drafts[turn ^= 1];
    draft_reset(draft);
    for (int i = 0; i < count; i++) {
        draft_value(draft, isnan(values[i]) ? (Value){0} : value_number(values[i]));
    }
    return draft_fields(draft, SHAPE_ARRAY);
}

double stream_regress(Subject *subject, Fields x, double y) {
    Prediction prediction = subject_update(subject, x, stream_numbers(&y, 1));
    return prediction.count ? fabs(prediction.values[0] - y) : 0;
}

bool stream_classify(Subject *subject, Fields x, int label) {
    Prediction prediction = subject_update(subject, x, scalar("%d", label));
    return prediction.count &&
           outputs_label(&subject->model->outputs, prediction.best).number == label;
}

void stream_revision(Subject *subject, uint32_t revision, Task task, const char *params) {
    subject_create(subject, (Definition){.task = task,
                                         .algorithm = slice_of("adaptive"),
                                         .revision = revision,
                                         .params = object("%s", params)});
}

ExpertShare stream_expert(const Subject *subject, const char *name) {
    ExpertShare share, found = {0};
    double sum = 0;
    for (uint32_t i = 0; subject->model->algorithm->expert(subject->model->state, i, &share); i++) {
        found = strcmp(share.name, name) == 0 ? share : found;
        sum += share.share;
    }
    ck_assert_double_eq_tol(sum, 1, 1e-9);
    ck_assert_ptr_nonnull(found.name);
    return found;
}
