/* The input rules of the learners that read terms: what one value is taken for, given what its
 * input has had so far. Stored learners rest on these, so none may change. */
#ifndef COPPICE_DATA_READING_H
#define COPPICE_DATA_READING_H

#include "data/schema.h"
#include "data/timestamp.h"

typedef struct {
    bool cell;     /* it fills a cell, */
    CellKind kind; /* of this kind */
    bool text;
    bool lenient; /* a number that JSON would not spell so */
    double number;
    Timestamp time;
} Reading;

/* Refuses a value, not missing, that the input's declared type cannot take. `name` is the value's
 * own, which for an item of an array is longer than its input's. */
Status reading_check(const Schema *schema, uint32_t input, Slice name, Value value, Error *error);

/* `input` is NULL for a name that the schema lacks. The value has been checked. */
Reading reading_of(const Input *input, Value value);

/* Whether the input's whole numbers are read as levels too. A learner then finds out from the
 * targets whether they have effects of their own. */
bool reading_has_codes(const Input *input);

/* Whether a string of several words that is new to the input is read as a level too. */
bool reading_repeats(const Input *input);

#endif
