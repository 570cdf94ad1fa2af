#include "sparse/examples.h"

#include <stdarg.h>
#include <stdio.h>

void start_learner(Subject *subject, int learner, Task task, Slice inputs) {
    bool linear = learner == LEARNER_LINEAR;
    subject_create(subject, (Definition){.task = task,
                                         .algorithm = slice_of(linear ? "linear" : "adaptive"),
                                         .revision = linear ? 1 : 2,
                                         .inputs = inputs});
}

Fields phrase(const char *name, const char *format, ...) {
    static Draft draft;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    draft_reset(&draft);
    draft_add(&draft, slice_of(name), value_text(slice_of(text)));
    return draft_fields(&draft, SHAPE_OBJECT);
}

double miss(Subject *subject, Fields x, double y) {
    Prediction said = subject_update(subject, x, scalar("%.9g", y));
    return fabs(y - (said.count ? said.values[0] : 0));
}

double effect_of(uint32_t item, double deviation) {
    Random random = random_start(77, item);
    return deviation * random_normal(&random);
}

uint32_t input_named(const Subject *subject, const char *name) {
    uint32_t input = dictionary_find(&subject->model->schema.names, slice_of(name));
    REQUIRE(input != NONE, "%s has no input %s", subject->title, name);
    return input;
}
