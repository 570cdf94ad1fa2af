#include "rules/driver.h"

#include <stdio.h>
#include <stdlib.h>

/* Check reports every passed assertion to its parent process, which is too slow for each step. */
static void expect(Status status, const Error *error) {
    if (status != STATUS_OK) {
        ck_abort_msg("%s", error->detail);
    }
}

void driver_start(Driver *driver, const char *algorithm, Task task, const char *param,
                  double value) {
    *driver = (Driver){0};
    if (param) {
        draft_add(&driver->x, slice_of(param), value_number(value));
    }
    Definition definition = {.task = task,
                             .algorithm = slice_of(algorithm),
                             .params = draft_fields(&driver->x, SHAPE_OBJECT)};
    Error error;
    expect(model_create(&driver->heap, &definition, &driver->model, &error), &error);
}

void driver_finish(Driver *driver) {
    heap_finish(&driver->heap);
    draft_finish(&driver->x);
    draft_finish(&driver->y);
    buffer_finish(&driver->text);
}

double driver_learn(Driver *driver, Fields x, Value y, double weight) {
    draft_reset(&driver->y);
    draft_value(&driver->y, y);
    Example example = {.x = x, .y = draft_fields(&driver->y, SHAPE_SCALAR), .weight = weight};
    Prediction prediction;
    Error error;
    expect(model_check_update(driver->model, &example, NULL, &error), &error);
    expect(model_update(driver->model, &example, &prediction, &error), &error);
    return prediction.count ? prediction.values[0] : 0;
}

double driver_predict(Driver *driver, Fields x) {
    Prediction prediction;
    Error error;
    expect(model_predict(driver->model, &x, &prediction, &error), &error);
    return prediction.count ? prediction.values[0] : 0;
}

double driver_learn_target(Driver *driver, const Target *target, double noise, Random *random) {
    uint32_t point = random_below(random, TARGET_POINTS);
    double y = target_value(target, point) + (noise > 0 ? noise * random_normal(random) : 0);
    return y - driver_learn(driver, target_inputs(point, &driver->x), value_number(y), 1);
}

double driver_target_error(Driver *driver, const Target *target) {
    double sum = 0;
    for (uint32_t point = 0; point < TARGET_POINTS; point++) {
        double error =
            driver_predict(driver, target_inputs(point, &driver->x)) - target_value(target, point);
        sum += error * error;
    }
    return sum / TARGET_POINTS;
}

uint32_t driver_feature_count(Driver *driver) {
    uint32_t count = 0;
    Feature feature;
    while (driver->model->algorithm->feature(driver->model->state, count, &feature)) {
        count++;
    }
    return count;
}

const char *driver_describe(Driver *driver, uint32_t index) {
    buffer_reset(&driver->text);
    driver->model->algorithm->describe(driver->model->state, index, false, &driver->text);
    buffer_add_byte(&driver->text, '\0');
    return driver->text.data;
}

uint32_t driver_find_rule(Driver *driver, const char *rule) {
    char member[256];
    snprintf(member, sizeof member, "\"rule\":\"%s\"", rule);
    for (uint32_t i = 0; i < driver_feature_count(driver); i++) {
        if (strstr(driver_describe(driver, i), member)) {
            return i;
        }
    }
    return NONE;
}

static char read_digit(const char *members, int input) {
    char subject[32];
    snprintf(subject, sizeof subject, "{\"input\":\"x%d\",\"", input);
    const char *test = strstr(members, subject);
    if (!test) {
        return '7';
    }
    test += strlen(subject);
    int listed = 0;
    for (const char *at = strchr(test, '['); *at != ']'; at++) {
        listed |= *at >= 'a' && *at <= 'c' ? 4 >> (*at - 'a') : 0;
    }
    return (char)('0' + (test[0] == 'n' ? 7 - listed : listed));
}

Box driver_term(Driver *driver, uint32_t index) {
    static const char WEIGHT[] = "\"weight\":";
    const char *members = driver_describe(driver, index);
    Box term = {.weight = strtod(strstr(members, WEIGHT) + strlen(WEIGHT), NULL)};
    for (int input = 0; input < TARGET_INPUTS; input++) {
        term.digits[input] = read_digit(members, input);
    }
    return term;
}

bool driver_holds_term(Driver *driver, const Box *term, double tolerance) {
    for (uint32_t i = 0; i < driver_feature_count(driver); i++) {
        Box held = driver_term(driver, i);
        if (strcmp(held.digits, term->digits) == 0) {
            return fabs(held.weight - term->weight) <= tolerance;
        }
    }
    return false;
}
