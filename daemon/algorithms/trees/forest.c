#include "algorithms/trees/forest.h"

#include <math.h>

#include "kernels/kernels.h"

bool forest_reset(Forest *forest, Heap *heap, uint32_t outputs, bool classes, uint32_t columns) {
    forest->outputs = outputs;
    forest->width = classes && outputs == 2 ? 1 : outputs;
    forest->column_count = columns;
    forest->tree_count = 0;
    if (!HEAP_RESERVE(heap, forest->columns, columns)) {
        return false;
    }
    for (uint32_t column = 0; column < columns; column++) {
        forest->columns[column] = (Bins){.count = 2};
    }
    return true;
}

bool forest_reserve(Forest *forest, Heap *heap) {
    if (!HEAP_RESERVE(heap, forest->roots, forest->tree_count + 2)) {
        return false;
    }
    size_t nodes = forest->roots[forest->tree_count] + TREE_MOST_NODES;
    return HEAP_RESERVE(heap, forest->nodes, nodes) &&
           HEAP_RESERVE(heap, forest->values, nodes * forest->width);
}

void forest_score(const Forest *forest, const uint8_t *binned, uint32_t first, uint32_t end,
                  float *scores) {
    uint8_t at[FOREST_MOST_TREES] = {0};
    for (int depth = 0; depth < TREE_MOST_DEPTH; depth++) {
        for (uint32_t tree = first; tree < end; tree++) {
            at[tree] = tree_descend(forest->nodes + forest->roots[tree], at[tree], binned);
        }
    }
    for (uint32_t tree = first; tree < end; tree++) {
        const float *values = forest_values(forest, tree, at[tree]);
        for (uint32_t k = 0; k < forest->width; k++) {
            scores[k] += values[k];
        }
    }
}

static double worth(const Forest *forest, uint32_t tree, uint32_t node, const double *factors) {
    const float *values = forest_values(forest, tree, node);
    double sum = 0;
    for (uint32_t k = 0; k < forest->width; k++) {
        sum += factors[k] * values[k];
    }
    return sum;
}

double forest_explain(const Forest *forest, const uint8_t *binned, uint32_t trees,
                      const double *factors, double *by_column) {
    double base = 0;
    for (uint32_t tree = 0; tree < trees; tree++) {
        const Node *root = forest->nodes + forest->roots[tree];
        double before = worth(forest, tree, 0, factors);
        base += before;
        uint8_t at = 0;
        for (int depth = 0; depth < TREE_MOST_DEPTH; depth++) {
            uint32_t column = root[at].column;
            at = tree_descend(root, at, binned);
            double after = worth(forest, tree, at, factors);
            by_column[column] += after - before;
            before = after;
        }
    }
    return base;
}

static void tree_codec(Forest *forest, uint32_t tree, uint32_t count, Codec *codec) {
    Node *root = forest->nodes + forest->roots[tree];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t child = root[i].child, column = root[i].column, run = root[i].run;
        codec_u32(codec, &child, count - 1);
        if (child != i) {
            codec_u32(codec, &column, forest->column_count - 1);
            codec_u32(codec, &run, BINS - 1);
            codec_u64(codec, &root[i].set);
            codec_require(codec, child > i && child + 1 < count);
        }
        root[i] = (Node){root[i].set, (uint16_t)column, (uint8_t)run, (uint8_t)child};
    }
    float *values = forest_values(forest, tree, 0);
    codec_floats(codec, values, (size_t)count * forest->width);
    for (uint32_t i = 0; codec_reading(codec) && i < count * forest->width; i++) {
        codec_require(codec, fabsf(values[i]) <= KERNEL_BOUND);
    }
}

void forest_codec(Forest *forest, Heap *heap, uint32_t outputs, bool classes, uint32_t columns,
                  Codec *codec) {
    bool reading = codec_reading(codec);
    uint32_t trees = forest->tree_count;
    codec_u32(codec, &forest->outputs,
              outputs < FOREST_MOST_OUTPUTS ? outputs : FOREST_MOST_OUTPUTS);
    codec_u32(codec, &forest->column_count, columns);
    codec_u32(codec, &trees, FOREST_MOST_TREES);
    if (reading &&
        !codec_require(codec, trees > 0 && forest->column_count > 0 && forest->outputs > classes &&
                                  forest_reset(forest, heap, forest->outputs, classes,
                                               forest->column_count))) {
        return;
    }
    for (uint32_t column = 0; column < forest->column_count; column++) {
        bins_codec(&forest->columns[column], codec);
    }
    for (uint32_t tree = 0; tree < trees && codec_ok(codec); tree++) {
        uint32_t count = reading ? 0 : forest->roots[tree + 1] - forest->roots[tree];
        codec_u32(codec, &count, TREE_MOST_NODES);
        if (reading) {
            if (!codec_require(codec, count > 0 && forest_reserve(forest, heap))) {
                return;
            }
            forest_add(forest, count);
        }
        tree_codec(forest, tree, count, codec);
    }
}
