#include "testbeds/teacher.h"

#include "kernels/kernels.h"

static const double RANDOM_LABEL_SHARE = 0.05;

/* Keeps the teacher's numbers apart from those of a learner with the same seed. */
enum { TEACHER_STREAM = 0x7eac };

void teacher_start(Teacher *teacher, Task task, uint32_t outputs, uint64_t seed) {
    bool regression = task == TASK_REGRESSION;
    *teacher = (Teacher){.task = task,
                         .inputs = regression ? 32 : 16,
                         .features = regression ? 128 : 64,
                         .outputs = outputs,
                         .random = random_start(seed, TEACHER_STREAM)};
    double spread = regression ? sqrt(0.5) : 1;
    for (uint32_t j = 0; j < teacher->features; j++) {
        for (uint32_t i = 0; i < teacher->inputs; i++) {
            teacher->in[i][j] = (float)random_normal(&teacher->random);
        }
        for (uint32_t o = 0; o < outputs; o++) {
            teacher->out[o][j] = (float)(spread * random_normal(&teacher->random));
        }
    }
}

static void evaluate(Teacher *teacher) {
    float *in[TEACHER_INPUTS], *out[] = {teacher->out[0], teacher->out[1]};
    uint32_t index[TEACHER_INPUTS];
    float x[TEACHER_INPUTS], features[TEACHER_FEATURES], result[KERNEL_LANES];
    for (uint32_t i = 0; i < teacher->inputs; i++) {
        in[i] = teacher->in[i];
        index[i] = i;
        x[i] = (float)teacher->x[i];
    }
    kernels->combine(features, &(Selection){in, index, x, teacher->inputs, teacher->features});
    kernels->activate(ACTIVATION_TANH, features, features, teacher->features);
    kernels->project(result, out, teacher->outputs, features, teacher->features);
    for (uint32_t o = 0; o < teacher->outputs; o++) {
        teacher->clean[o] = result[o];
    }
}

void teacher_draw(Teacher *teacher) {
    Random *random = &teacher->random;
    for (uint32_t i = 0; i < teacher->inputs; i++) {
        teacher->x[i] = random_normal(random);
    }
    evaluate(teacher);
    if (teacher->task == TASK_CLASSIFICATION) {
        bool noisy = random_unit(random) < RANDOM_LABEL_SHARE;
        teacher->y[0] = noisy ? random_below(random, 2) : teacher->clean[1] > teacher->clean[0];
        return;
    }
    for (uint32_t o = 0; o < teacher->outputs; o++) {
        teacher->y[o] = teacher->clean[o] + random_normal(random);
    }
}

double teacher_teach(Teacher *teacher, Pupil *pupil) {
    bool regression = teacher->task == TASK_REGRESSION;
    teacher_draw(teacher);
    pupil_numbers(&pupil->x, teacher->x, teacher->inputs);
    pupil_numbers(&pupil->y, teacher->y, regression ? teacher->outputs : 1);
    Prediction prediction = pupil_update(pupil);
    if (!regression) {
        return -maths_log(prediction.count ? prediction.values[(int)teacher->y[0]] : 0.5);
    }
    double sum = 0;
    for (uint32_t o = 0; o < teacher->outputs; o++) {
        double error = (prediction.count ? prediction.values[o] : 0) - teacher->y[o];
        sum += error * error;
    }
    return sum / teacher->outputs;
}
