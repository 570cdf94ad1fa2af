#include "algorithms/trees/grower.h"

/* The fewest rows in a leaf, and in a level that is sorted by its own gradient. */
static const float LEAST_LEAF = 6, LEAST_LEVEL = 5;
static const float LEAST_GAIN = 1e-12f;
/* Added to the ridge where levels are sorted, since choosing among so many sets overfits. */
static const float LEVEL_RIDGE = 1;

typedef struct {
    float gain;
    Node node; /* with no child yet */
} Split;

typedef struct {
    uint32_t node, depth;
    uint32_t first, count; /* its pulls */
    Sums *histogram;       /* the bins of each of the plot's columns in turn */
    Split best;
} Leaf;

bool grower_reserve(Grower *grower, Heap *heap, uint32_t rows, uint32_t columns, uint32_t bins) {
    size_t used = columns < GROWER_MOST_COLUMNS ? columns : GROWER_MOST_COLUMNS;
    return HEAP_RESERVE(heap, grower->histograms, TREE_MOST_LEAVES * used * bins) &&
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
    uint16_t column;
    Sums whole;
    float ridge;
} Scan;

/* Tries each run from the start of the order, added to `run`, as the second child. Returns the
 * length of the best if that raises `gain`, and otherwise 0. */
static uint32_t try_runs(const Scan *scan, Sums run, float *gain) {
    float gradients[BINS], curvatures[BINS], counts[BINS], gains[BINS];
    uint32_t count = scan->count, rises = 0, best = 0;
    for (uint32_t i = 0; i < count; i++) {
        run = plus(run, scan->bins[scan->order[i]]);
        gradients[i] = run.gradient;
        curvatures[i] = run.curvature;
        counts[i] = run.count;
    }
    /* Apart from the sums, which must follow one another, the divisions go several at a time. */
    Sums whole = scan->whole;
    float ridge = scan->ridge, before = merit(whole, ridge), known = *gain;
    for (uint32_t i = 0; i < count; i++) {
        Sums second = {gradients[i], curvatures[i], counts[i], 0}, rest = minus(whole, second);
        float own = merit(second, ridge) + merit(rest, ridge) - before;
        bool allowed = (second.count >= LEAST_LEAF) & (rest.count >= LEAST_LEAF);
        gains[i] = allowed ? own : known;
        rises += gains[i] > known;
    }
    for (uint32_t i = 0; rises && i < count; i++) {
        best = gains[i] > known ? i + 1 : best;
        known = gains[i] > known ? gains[i] : known;
    }
    *gain = known;
    return best;
}

/* The threshold falls midway through any bins that are empty here. */
static void try_numbers(const Scan *scan, bool with_missing, Split *best) {
    uint32_t length =
        try_runs(scan, with_missing ? scan->bins[BIN_MISSING] : (Sums){0}, &best->gain);
    if (length) {
        int run = length < scan->count ? (scan->order[length - 1] + scan->order[length] - 1) / 2
                                       : BINS - 1;
        best->node =
            (Node){(uint64_t)with_missing << BIN_MISSING, scan->column, .run = (uint8_t)run};
    }
}

static void search_numbers(Scan *scan, uint32_t bins, Split *best) {
    for (uint32_t bin = BIN_MISSING + 1; bin < bins; bin++) {
        scan->order[scan->count] = (uint8_t)bin;
        scan->count += scan->bins[bin].count > 0;
    }
    try_numbers(scan, false, best);
    if (scan->bins[BIN_MISSING].count > 0) {
        try_numbers(scan, true, best);
    }
}

static void try_levels(const Scan *scan, Split *best) {
    uint32_t length = try_runs(scan, (Sums){0}, &best->gain);
    if (length) {
        best->node = (Node){.column = scan->column};
    }
    for (uint32_t i = 0; i < length; i++) {
        best->node.set |= (uint64_t)1 << scan->order[i];
    }
}

/* The best set of levels is a run of them, sorted by their values (Fisher, 1958). */
static void search_levels(Scan *scan, uint32_t bins, Split *best) {
    float values[LEVEL_BINS], sorted = 0;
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
    try_levels(scan, best);
    if (scan->count < 2 || sorted == scan->whole.count) {
        return;
    }
    /* Rare levels stay out of the run, so its two ends differ. */
    for (uint32_t i = 0; i < scan->count / 2; i++) {
        uint8_t bin = scan->order[i];
        scan->order[i] = scan->order[scan->count - 1 - i];
        scan->order[scan->count - 1 - i] = bin;
    }
    try_levels(scan, best);
}

static void search(const Grower *grower, const Plot *plot, Leaf *leaf) {
    leaf->best = (Split){.gain = LEAST_GAIN};
    if ((float)leaf->count < 2 * LEAST_LEAF || leaf->depth >= TREE_MOST_DEPTH) {
        return;
    }
    Sums whole = {0};
    for (uint32_t bin = 0; bin < grower->starts[1]; bin++) {
        whole = plus(whole, leaf->histogram[bin]);
    }
    for (uint32_t c = 0; c < plot->column_count; c++) {
        const Bins *bins = &plot->bins[plot->columns[c]];
        Scan scan = {.bins = leaf->histogram + grower->starts[c],
                     .column = (uint16_t)plot->columns[c],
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
    const Node node = leaf->best.node;
    const uint8_t *binned = plot->binned + node.column;
    uint32_t kept = 0, moved = 0;
    for (uint32_t i = 0; i < leaf->count; i++) {
        Pull pull = pulls[i];
        uint32_t second = node_takes_second(&node, binned[(size_t)pull.row * plot->stride]);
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
    if (leaf->depth < TREE_MOST_DEPTH) {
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
    for (; count < TREE_MOST_LEAVES; count++) {
        Leaf *best = leaves;
        for (Leaf *leaf = leaves; leaf < leaves + count; leaf++) {
            best = leaf->best.gain > best->best.gain ? leaf : best;
        }
        if (best->best.gain <= LEAST_GAIN) {
            break;
        }
        uint8_t child = (uint8_t)(2 * count - 1);
        nodes[best->node] = best->best.node;
        nodes[best->node].child = child;
        nodes[child] = (Node){.child = child};
        nodes[child + 1] = (Node){.child = child + 1};
        leaves[count].histogram =
            grower->histograms + (size_t)count * grower->starts[plot->column_count];
        divide(grower, plot, best, &leaves[count], child);
    }
    for (const Leaf *leaf = leaves; leaf < leaves + count; leaf++) {
        for (uint32_t i = leaf->first; i < leaf->first + leaf->count; i++) {
            plot->leaves[plot->pulls[i].row] = (uint8_t)leaf->node;
        }
    }
    return 2 * count - 1;
}
