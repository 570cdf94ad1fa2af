/* Applies the input rules: turns the fields of an example into a row of a schema.
 * It remembers the last list of names, so a stream with a steady layout looks up none. */
#ifndef COPPICE_DATA_BINDER_H
#define COPPICE_DATA_BINDER_H

#include "data/reading.h"
#include "data/remarks.h"

/* One field of the example last bound. Slots are in the order of the row, new names last. */
typedef struct {
    Slice name;
    Value value;
    uint32_t input; /* NONE for a name that the schema lacks */
    uint32_t position;
    bool quoted; /* the input's first number in quotes */
    /* How it was read, where terms are. */
    bool level, text;
    uint8_t month;
    uint16_t day;
} Slot;

/* A zeroed Binder is ready. Its memory belongs to the schema's heap. */
typedef struct {
    Slot *slots;
    uint32_t *ranks; /* for each position in the example, its slot */
    Cell *cells;
    char *names, *spelled; /* the packed names as they came, and the text of each slot's name */
    size_t names_size;
    Shape shape; /* SHAPE_NONE when nothing is remembered */
    uint32_t count, version;
    bool lenient;     /* every name is known, and takes any value */
    bool overflowing; /* its new names are read as keys, and do not become inputs */
    TermList terms;

    Row row;
    bool partial;  /* the row leaves out an input, level or kind of value that is new */
    bool quoted;   /* some slot is */
    bool familiar; /* every name is known to have been learned from */

    /* On the example last bound. Those past LIMIT_REMARKS are only counted. */
    Remark *remarks;
    uint32_t remark_count, remarks_left_out;
} Binder;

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

/* Adds a remark on the example just bound. */
void binder_remark(Binder *binder, Remark remark);

/* Remarks on the last of `labels`, just added as `label`, if it is much like an earlier one. False
 * when memory runs out. */
bool binder_review_label(Binder *binder, const Dictionary *labels, Value label);

/* Whether a value of the example last bound has a name that has never been learned from. */
bool binder_ignores(const Binder *binder, const Schema *schema, const Slot *slot);

#endif
