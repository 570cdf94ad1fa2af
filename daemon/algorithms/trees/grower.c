#include "algorithms/trees/grower.h"

/* The fewest rows in a leaf, and in a level that is sorted by its own gradient. */
static const float LEAST_LEAF = 6, LEAST_LEVEL = 5;
/* Added to the ridge where levels are sorted, since choosing among so many sets overfits. */
static const float LEVEL_RIDGE = 1;
static const float LEAVES = 24, DEPTH = 7;

typedef struct {
    float gain;
    uint32_t column;
    uint64_t second;
} Split;

typedef struct {
    uint32_t node, depth;
    uint32_t first, count; /* its pulls */
    Sums *histogram;       /* the bins of each of the plot's columns in turn */
    Split best;
} Leaf;

bool grower_reserve(Grower *grower, Heap *heap, uint32_t rows, uint32_t columns) {
    size_t used = columns < GROWER_MOST_COLUMNS ? columns : GROWER_MOST_COLUMNS;
    return HEAP_RESERVE(heap, grower->histograms, TREE_MOST_LEAVES * used * BINS) &&
           HEAP_RESERVE(heap, grower->spare, rows);
}

static inline Sums plus(Sums a, Sums b) {
    return (Sums){a.gradient + b.gradient, a.curvature + b.curvature, a.count + b.count,
                  a.unused + b.unused};
}

static inline Sums minus(Sums a, Sums b) {
    return (Sums){a.gradient - b.gradient, a.curvature - b.curvature, a.count - b.count,
                  a.unused - b.unused};
}

static void fill_histogram(const Grower *grower, const Plot *plot, const Leaf *leaf) {
    const uint32_t *columns = plot->columns;
    size_t count = plot->column_count;
    Sums *bins[GROWER_MOST_COLUMNS];
    for (size_t c = 0; c < count; c++) {
        bins[c] = leaf->histogram + grower->starts[c];
    }
    memset(leaf->histogram, 0, grower->starts[count] * sizeof(Sums));
    for (uint32_t i = leaf->first; i < leaf->first + leaf->count; i++) {
        const uint8_t *binned = plot->binned + (size_t)plot->pulls[i].row * plot->stride;
        Sums own = {plot->pulls[i].gradient, plot->pulls[i].curvature, 1, 0};
        for (size_t c = 0; c < count; c++) {
            Sums *bin = bins[c] + binned[columns[c]];
            *bin = plus(*bin, own);
        }
    }
}

static inline float merit(Sums sums, float ridge) {
    return sums.gradient * sums.gradient / ((sums.curvature > 0 ? sums.curvature : 0) + ridge);
}

/* One column's search. */
typedef struct {
    const Sums *bins;
    uint8_t order[BINS];
    uint32_t count; /* of `order` */
    uint32_t column;
    Sums whole;
    float ridge;
} Scan;

/* Tries each run from the start of the order as the second child, with the bins of `taken`. Bins
 * that are empty here go with the run if `fill` has them and they come before its end. */
static void try_runs(const Scan *scan, Sums run, uint64_t taken, uint64_t fill, Split *best) {
    float before = merit(scan->whole, scan->ridge);
    for (uint32_t i = 0; i < scan->count; i++) {
        run = plus(run, scan->bins[scan->order[i]]);
        taken |= (uint64_t)1 << scan->order[i];
        Sums rest = minus(scan->whole, run);
        if (rest.count < LEAST_LEAF) {
            return;
        }
        float gain = merit(run, scan->ridge) + merit(rest, scan->ridge) - before;
        if (run.count >= LEAST_LEAF && gain > best->gain) {
            uint32_t end = i + 1 < scan->count ? (scan->order[i] + scan->order[i + 1] + 1) / 2 : 0;
            *best = (Split){gain, scan->column, taken | (fill & (((uint64_t)1 << end) - 1))};
        }
    }
}

static void search_numbers(Scan *scan, uint32_t bins, Split *best) {
    for (uint32_t bin = BIN_MISSING + 1; bin < bins; bin++) {
        scan->order[scan->count] = (uint8_t)bin;
        scan->count += scan->bins[bin].count > 0;
    }
    uint64_t missing = (uint64_t)1 << BIN_MISSING;
    try_runs(scan, (Sums){0}, scan->count > 1 ? 0 : ~missing, ~missing, best);
    if (scan->bins[BIN_MISSING].count > 0) {
        try_runs(scan, scan->bins[BIN_MISSING], missing, ~missing, best);
    }
}

/* The best set of levels is a run of them, sorted by their values (Fisher, 1958). */
static void search_levels(Scan *scan, uint32_t bins, Split *best) {
    float values[BINS], sorted = 0;
    scan->ridge += LEVEL_RIDGE;
    for (uint32_t bin = 0; bin < bins; bin++) {
        Sums own = scan->bins[bin];
        if (own.count < LEAST_LEVEL) {
            continue;
        }
        float value = own.gradient / ((own.curvature > 0 ? own.curvature : 0) + scan->ridge);
        uint32_t at = scan->count++;
        for (; at > 0 && values[at - 1] > value; at--) {
            values[at] = values[at - 1];
            scan->order[at] = scan->order[at - 1];
        }
        values[at] = value;
        sorted += own.count;
        scan->order[at] = (uint8_t)bin;
    }
    try_runs(scan, (Sums){0}, 0, 0, best);
    if (scan->count < 2 || sorted == scan->whole.count) {
        return;
    }
    /* Rare levels stay out of the run, so its two ends differ. */
    for (uint32_t i = 0; i < scan->count / 2; i++) {
        uint8_t bin = scan->order[i];
        scan->order[i] = scan->order[scan->count - 1 - i];
        scan->order[scan->count - 1 - i] = bin;
    }
    try_runs(scan, (Sums){0}, 0, 0, best);
}

static void search(const Grower *grower, const Plot *plot, Leaf *leaf) {
    leaf->best = (Split){.gain = 1e-12f};
    if ((float)leaf->count < 2 * LEAST_LEAF || leaf->depth >= DEPTH) {
        return;
    }
    Sums whole = {0};
    for (uint32_t bin = 0; bin < grower->starts[1]; bin++) {
        whole = plus(whole, leaf->histogram[bin]);
    }
    for (uint32_t c = 0; c < plot->column_count; c++) {
        const Bins *bins = &plot->bins[plot->columns[c]];
        Scan scan = {.bins = leaf->histogram + grower->starts[c],
                     .column = plot->columns[c],
                     .whole = whole,
                     .ridge = plot->ridge};
        if (bins->levels) {
            search_levels(&scan, bins->count, &leaf->best);
        } else {
            search_numbers(&scan, bins->count, &leaf->best);
        }
    }
}

/* Moves the pulls of the second child after the first's, and returns how many the first has. */
static uint32_t partition(Grower *grower, const Plot *plot, const Leaf *leaf) {
    Pull *pulls = plot->pulls + leaf->first;
    const uint8_t *binned = plot->binned + leaf->best.column;
    uint32_t kept = 0, moved = 0;
    for (uint32_t i = 0; i < leaf->count; i++) {
        Pull pull = pulls[i];
        uint32_t second = leaf->best.second >> binned[(size_t)pull.row * plot->stride] & 1;
        pulls[kept] = grower->spare[moved] = pull;
        moved += second;
        kept += 1 - second;
    }
    memcpy(pulls + kept, grower->spare, moved * sizeof *pulls);
    return kept;
}

/* The leaf becomes its larger child, whose histogram is its own less that of `smaller`. */
static void divide(Grower *grower, const Plot *plot, Leaf *leaf, Leaf *smaller, uint32_t child) {
    uint32_t kept = partition(grower, plot, leaf), moved = leaf->count - kept;
    bool first_is_smaller = kept < moved;
    smaller->node = child + !first_is_smaller;
    smaller->first = leaf->first + (first_is_smaller ? 0 : kept);
    smaller->count = first_is_smaller ? kept : moved;
    leaf->node = child + first_is_smaller;
    leaf->first += first_is_smaller ? kept : 0;
    leaf->count -= smaller->count;
    smaller->depth = ++leaf->depth;
    grower->depth = leaf->depth > grower->depth ? leaf->depth : grower->depth;
    if (leaf->depth < DEPTH) {
        fill_histogram(grower, plot, smaller);
        for (uint32_t i = 0; i < grower->starts[plot->column_count]; i++) {
            leaf->histogram[i] = minus(leaf->histogram[i], smaller->histogram[i]);
        }
    }
    search(grower, plot, leaf);
    search(grower, plot, smaller);
}

uint32_t grower_grow(Grower *grower, const Plot *plot, Node *nodes) {
    Leaf leaves[TREE_MOST_LEAVES] = {{.count = plot->pull_count, .histogram = grower->histograms}};
    uint32_t count = 1;
    nodes[0] = (Node){0};
    grower->depth = 0;
    for (uint32_t c = 0; c < plot->column_count; c++) {
        grower->starts[c + 1] = grower->starts[c] + plot->bins[plot->columns[c]].count;
    }
    fill_histogram(grower, plot, leaves);
    search(grower, plot, leaves);
    for (; count < LEAVES; count++) {
        Leaf *best = leaves;
        for (Leaf *leaf = leaves; leaf < leaves + count; leaf++) {
            best = leaf->best.gain > best->best.gain ? leaf : best;
        }
        if (best->best.second == 0) {
            break;
        }
        uint32_t child = 2 * count - 1;
        nodes[best->node] = (Node){best->best.second, best->best.column, child};
        nodes[child] = (Node){.child = child};
        nodes[child + 1] = (Node){.child = child + 1};
        leaves[count].histogram =
            grower->histograms + (size_t)count * grower->starts[plot->column_count];
        divide(grower, plot, best, &leaves[count], child);
    }
    return 2 * count - 1;
}
