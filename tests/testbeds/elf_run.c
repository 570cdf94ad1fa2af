#include "testbeds/elf_run.h"

#include "base/json.h"
#include "rules/table2.h"

static double teach(Pupil *pupil, Random *random, uint64_t count) {
    double sum = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint32_t point = random_below(random, TARGET_POINTS);
        double y = target_value(&TABLE_2, point);
        target_inputs(point, &pupil->x);
        pupil_numbers(&pupil->y, &y, 1);
        Prediction prediction = pupil_update(pupil);
        double error = y - (prediction.count ? prediction.values[0] : 0);
        sum += error * error;
    }
    return sum / (double)count;
}

static void list_features(const Model *model, Buffer *out) {
    json_open(out, '[');
    Feature feature;
    for (uint32_t index = 0; model->algorithm->feature(model->state, index, &feature); index++) {
        json_open(out, '{');
        json_put_integer(out, "id", feature.id);
        json_put_integer(out, "born", model->step - feature.age);
        model->algorithm->describe(model->state, index, false, out);
        json_close(out, '}');
    }
    json_close(out, ']');
}

void elf_run(Pupil *pupil, uint64_t seed, uint64_t windows, uint64_t window, Buffer *out) {
    Random random = random_start(seed, 0xe1f);
    Buffer curve = {0};
    bool converged = false;
    json_open(&curve, '[');
    json_put_open(out, "models", '[');
    for (uint64_t i = 0; i < windows; i++) {
        double error = teach(pupil, &random, window);
        json_number(&curve, error);
        if (!converged) {
            list_features(pupil->model, out);
        }
        converged |= error < 1e-10;
    }
    json_close(out, ']');
    json_close(&curve, ']');
    json_key(out, "curve");
    json_raw(out, buffer_slice(&curve));
    out->failed |= curve.failed;
    buffer_finish(&curve);
}
