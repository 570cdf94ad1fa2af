/* What a user should be told about how the values of one example were read. */
#ifndef COPPICE_DATA_REMARKS_H
#define COPPICE_DATA_REMARKS_H

#include "base/buffer.h"
#include "data/fields.h"

typedef enum {
    REMARK_QUOTED_NUMBER,    /* an input's first number in quotes, which may be an id */
    REMARK_LENIENT_NUMBER,   /* read as `number`, though not spelled as JSON spells one */
    REMARK_NOT_A_NUMBER,     /* a new level, or the first text or time, among numbers */
    REMARK_NOT_A_TIME,       /* the same, where it mostly has times */
    REMARK_NOT_A_LEVEL,      /* the first number or time of an input that has had levels */
    REMARK_UNSEEN_LEVEL,     /* of an input whose values mostly repeat */
    REMARK_SIMILAR_LEVEL,    /* a new one, much like `known` */
    REMARK_SIMILAR_LABEL,    /* the same for y, so it has no `name` */
    REMARK_TEXT_CUT,         /* past LIMIT_LATER_WORDS */
    REMARK_COMPACT_DATE,     /* Unix seconds that look like 20240105 */
    REMARK_LOCAL_DATE,       /* an input's first value, which is like 05/01/2024 */
    REMARK_FORMATTED_NUMBER, /* the same, like $1,425 */
    REMARK_LONG_INTEGER,     /* the same, an integer that has lost its last digits */
    REMARK_QUOTED_ITEM,      /* as REMARK_QUOTED_NUMBER, in a list that may be declared tags */
    REMARK_FIRST_KEY,        /* the first name that came too late to be an input */
    REMARK_NESTED,           /* a list or object, where single values were had or declared */
    REMARK_LIST_OF_CODES,    /* whole numbers, in a list that is longer than any before */
    REMARK_WILD_TARGET,      /* a y too far out to be learned; it has no `name` */
    REMARK_CAUSE_COUNT
} RemarkCause;

/* It borrows from the example, and is valid until its learner's next call. */
typedef struct {
    RemarkCause cause;
    bool unless_learned; /* it holds only for a prediction */
    Slice name;
    Value value;
    double number;
    char known[84]; /* cut to fit */
} Remark;

/* Appends a sentence that names the input and the mend. */
void remark_word(const Remark *remark, Buffer *out);

/* Sets `known`. */
void remark_set_known(Remark *remark, Slice known);

#endif
