/* Turns a row into the columns that trees split. A number is one column, and a time three. A level
 * is its index among the input's first, and where there are many, its running mean target and
 * count. Columns are given out as inputs appear, while there are any left. */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_TREE_COLUMNS_H
#define COPPICE_ALGORITHMS_ADAPTIVE_TREE_COLUMNS_H

#include "algorithms/adaptive/expert.h"
#include "algorithms/adaptive/frame.h"
#include "algorithms/trees/booster.h"
#include "algorithms/trees/level_means.h"

/* The numbers are stored. */
typedef enum {
    TREE_UNUSED,
    TREE_NUMBER,
    TREE_LEVEL,
    TREE_LEVEL_MEAN,
    TREE_LEVEL_COUNT,
    TREE_HOUR,
    TREE_WEEKDAY,
    TREE_DAY_OF_YEAR,
    TREE_KIND_COUNT
} TreeKind;

typedef struct {
    TreeKind kind;
    uint32_t input;
    Frame frame; /* of a number */
} TreeColumn;

/* Zero it, and set the first two members. */
typedef struct {
    const Context *context;
    Booster *booster;
    TreeColumn *columns;
    uint32_t count;
    uint16_t *kinds; /* for each input, a bit for each kind of column that it has */
    LevelMeans means;
    float *values; /* from tree_columns_read */
} TreeColumns;

/* How many columns the row calls for. */
uint32_t tree_columns_wanted(const Context *context, const Row *row);

bool tree_columns_grow(TreeColumns *columns);

/* Adds the columns that the row calls for. */
bool tree_columns_adopt(TreeColumns *columns, const Row *row);

const float *tree_columns_read(TreeColumns *columns, const Row *row);

/* Counts the row into its levels' means. */
bool tree_columns_observe(TreeColumns *columns, const Row *row, float target, float weight);

/* Frees an input's columns, or with NONE all of them. The booster must then unlearn. */
void tree_columns_forget(TreeColumns *columns, uint32_t input);

/* Drops a value's mean, and the booster's rows that show the value. */
void tree_columns_erase(TreeColumns *columns, const Erasure *erasure);

void tree_columns_codec(TreeColumns *columns, Codec *codec);

#endif
