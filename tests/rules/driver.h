/* Drives a model as the daemon would, and fails the test on any error. */
#ifndef COPPICE_TESTS_RULES_DRIVER_H
#define COPPICE_TESTS_RULES_DRIVER_H

#include "engine/model.h"
#include "rules/table2.h"
#include "support/suite.h"

typedef struct {
    Heap heap;
    Model *model;
    Draft x, y;
    Buffer text;
} Driver;

/* `param` may be NULL. */
void driver_start(Driver *driver, const char *algorithm, Task task, const char *param,
                  double value);
void driver_finish(Driver *driver);

/* Each returns the first output of the prediction, or 0 if there is none. */
double driver_learn(Driver *driver, Fields x, Value y, double weight);
double driver_predict(Driver *driver, Fields x);

/* Learns one random point, with normal noise of that deviation. Returns the error made on it. */
double driver_learn_target(Driver *driver, const Target *target, double noise, Random *random);

/* The mean squared error over all the points. */
double driver_target_error(Driver *driver, const Target *target);

uint32_t driver_feature_count(Driver *driver);

/* The feature's JSON members, valid until the next call. */
const char *driver_describe(Driver *driver, uint32_t index);

/* The index of the feature whose `rule` is that text, or NONE. */
uint32_t driver_find_rule(Driver *driver, const char *rule);

/* The features, as the paper would print them. */
Box driver_term(Driver *driver, uint32_t index);
bool driver_holds_term(Driver *driver, const Box *term, double tolerance);

#endif
