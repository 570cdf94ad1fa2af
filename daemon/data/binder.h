/* Applies the input rules: turns the fields of an example into a row of a schema.
 * It remembers the last list of names, so a stream with a steady layout looks up none. */
#ifndef COPPICE_DATA_BINDER_H
#define COPPICE_DATA_BINDER_H

#include "data/binding.h"

/* What the earlier examples of a batch will have added to the schema. Zero it to start. */
typedef struct {
    Dictionary inputs;
    bool has_array;
    uint32_t array_length;
} InputPlan;

/* Changes nothing that a learner can see. `plan` is NULL for an example that is not learned. */
Status binder_check(Binder *binder, const Schema *schema, const Fields *x, const InputPlan *plan,
                    Error *error);

/* Adds the example just checked to `plan`. False when memory runs out. */
bool binder_plan(const Binder *binder, const Fields *x, InputPlan *plan, Heap *heap);

/* Fills binder->row from checked fields, leaving the schema as it is. */
Status binder_bind(Binder *binder, Schema *schema, const Fields *x, Error *error);

/* Adds what was new in the example just bound to the schema, and completes the row. */
bool binder_adopt(Binder *binder, Schema *schema, const Fields *x);

/* Clears the flag of each value of `x`, by position, whose input is not of type `ignore`. Fields
 * that the schema would refuse clear none. False when memory runs out. */
bool binder_clear_read(Binder *binder, const Schema *schema, const Fields *x, bool *unread);

/* Whether a value of the example last bound has a name that has never been learned from. */
bool binder_ignores(const Binder *binder, const Schema *schema, const Slot *slot);

#endif
