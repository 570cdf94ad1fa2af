/* What the binder holds of one example, shared by the files that fill it. */
#ifndef COPPICE_DATA_BINDING_H
#define COPPICE_DATA_BINDING_H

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
    bool hasty;       /* set by its owner: a known level is not read again to see what it is */
    TermList terms;

    Row row;
    bool partial;  /* the row leaves out an input, level or kind of value that is new */
    bool quoted;   /* some slot is */
    bool familiar; /* every name is known to have been learned from */

    /* On the example last bound. Those past LIMIT_REMARKS are only counted. */
    Remark *remarks;
    uint32_t remark_count, remarks_left_out;
} Binder;

#endif
