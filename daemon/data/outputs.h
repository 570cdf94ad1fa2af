/* Applies the target rules, and holds what a learner knows about its outputs: the classes, the
 * actions, or the shape of a regression target. Learners read it; only this module changes it. */
#ifndef COPPICE_DATA_OUTPUTS_H
#define COPPICE_DATA_OUTPUTS_H

#include "base/dictionary.h"
#include "base/error.h"
#include "data/caps.h"
#include "data/fields.h"

/* Zero it, and set `labelled` and `heap`. It also serves as the plan of a batch: there it holds
 * only what the batch's earlier examples will add. */
typedef struct {
    Heap *heap;
    bool labelled; /* they are classes or actions, and not numbers */
    uint32_t count;
    Shape shape;      /* of a regression target; SHAPE_NONE until the first */
    Dictionary names; /* labels, or the keys of an object in ascending order */
    uint8_t *kinds;   /* the ValueKind that each label first had */
} Outputs;

/* `plan` is NULL for a target that is not learned. */
Status outputs_check_label(const Outputs *outputs, const Fields *y, const Outputs *plan,
                           Error *error);
Status outputs_check_numbers(const Outputs *outputs, const Fields *y, const Outputs *plan,
                             Error *error);

/* Each adds what is new in a checked target to `into`: the outputs themselves, or their plan. */
bool outputs_adopt_label(const Outputs *outputs, const Fields *y, Outputs *into);
bool outputs_adopt_numbers(const Outputs *outputs, const Fields *y, Outputs *into);

/* Adds the labels that a definition lists. Messages call them `plural`, and one of them `noun`. */
Status outputs_declare(Outputs *outputs, const Fields *labels, const char *plural, const char *noun,
                       Error *error);

/* Adds what `leader` has beyond `outputs`, which are its first. False when memory runs out. */
bool outputs_follow(Outputs *outputs, const Outputs *leader);
bool outputs_equal(const Outputs *a, const Outputs *b);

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
