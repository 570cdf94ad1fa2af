/* Applies the target rules, and holds what a learner knows about its outputs: the classes, the
 * actions, or the shape of a regression target. Learners read it; only this module changes it. */
#ifndef COPPICE_DATA_OUTPUTS_H
#define COPPICE_DATA_OUTPUTS_H

#include "base/dictionary.h"
#include "base/error.h"
#include "data/caps.h"
#include "data/fields.h"

/* The numbers are stored. */
typedef enum { TASK_REGRESSION, TASK_CLASSIFICATION, TASK_CONTROL, TASK_COUNT } Task;

extern const char *const task_names[TASK_COUNT + 1];

/* Zero it, and set `task` and `heap`. It also serves as the plan of a batch: there it holds only
 * what the batch's earlier examples will add. */
typedef struct {
    Heap *heap;
    Task task;
    uint32_t count;
    Shape shape;      /* of a regression target; SHAPE_NONE until the first */
    Dictionary names; /* labels, or the keys of an object in ascending order */
    uint8_t *kinds;   /* the ValueKind that each label first had */
} Outputs;

/* `plan` is NULL for a target that is not learned. */
Status outputs_check(const Outputs *outputs, const Fields *y, const Outputs *plan, Error *error);

/* Adds what is new in a checked target to `into`: the outputs themselves, or their plan. */
bool outputs_adopt(const Outputs *outputs, const Fields *y, Outputs *into);

/* Adds a definition's `classes` or `actions`. */
Status outputs_declare(Outputs *outputs, const Fields *labels, Error *error);

/* A label's index, or NONE. */
uint32_t outputs_find(const Outputs *outputs, Value label);

/* A label, typed as it was first seen. */
Value outputs_label(const Outputs *outputs, uint32_t index);

/* Copies a checked regression target into `values`, in the order of the outputs. */
void outputs_numbers(const Outputs *outputs, const Fields *y, double *values);

/* The label, the key, the position, or "y". `room` may back the result. */
Slice outputs_name(const Outputs *outputs, uint32_t index, char room[NUMBER_TEXT_SIZE]);

/* Writes values[0], values[stride], ...: in the target's shape, or as an object by label. */
void outputs_write_json(const Outputs *outputs, const double *values, size_t stride, Buffer *out);

void outputs_codec(Outputs *outputs, Codec *codec);

#endif
