/* What the SQL stores share: the values that a statement is given. Private to store/. */
#ifndef COPPICE_STORE_ARGS_H
#define COPPICE_STORE_ARGS_H

#include <stdint.h>

#include "base/slice.h"

typedef enum { ARG_END, ARG_INTEGER, ARG_REAL, ARG_TEXT, ARG_BLOB } ArgKind;

typedef struct {
    ArgKind kind;
    union {
        uint64_t integer;
        double real;
        Slice bytes;
    };
} Arg;

#define INTEGER(value) ((Arg){ARG_INTEGER, .integer = (uint64_t)(value)})
/* SQL's integers are signed, so a bound beyond them would compare as negative. */
#define BOUND(value) INTEGER((value) < INT64_MAX ? (value) : INT64_MAX)
#define REAL(value) ((Arg){ARG_REAL, .real = (value)})
#define TEXT(slice) ((Arg){ARG_TEXT, .bytes = (slice)})
#define BLOB(slice) ((Arg){ARG_BLOB, .bytes = (slice)})
#define ARGS(...) ((const Arg[]){__VA_ARGS__, {.kind = ARG_END}})
#define NO_ARGS ((const Arg[]){{.kind = ARG_END}})

/* The sums of a HistoryRow, in its order. */
#define HISTORY_COLUMNS                                                                            \
    "count, score, loss, prior_score, prior_loss, last_score, last_loss, extra_score, extra_loss"

#endif
