#include "algorithms/trees/refit.h"

#include "base/random.h"
#include "kernels/kernels.h"

enum { EDGE_SAMPLE = 4096 };

static const double ROWS_A_BIN = 15, LEAST_BINS = 16;
static const double LEARNING_RATE = 0.1, MOST_LOGIT_STEP = 3;
/* The ridge, in rows for numbers and in curvature for classes. */
static const double NUMBER_RIDGE = 4, CLASS_RIDGE = 0.7;
/* What a tree's splits are found from. */
static const double ROW_SHARE = 0.9, MOST_ROWS = 16000, COLUMN_SHARE = 0.65, LEAST_COLUMNS = 7;

static float weight_of(const Refit *refit, const Dataset *data, uint32_t row) {
    return *row_ring_at(&data->ring, DATASET_WEIGHT, refit->since + row);
}

/* A number, or whether the row is of the class that score `k` stands for. */
static inline float wanted(const Refit *refit, const Dataset *data, uint32_t row, uint32_t k) {
    float label =
        *row_ring_at(&data->ring, DATASET_LABEL + (data->classes ? 0 : k), refit->since + row);
    return data->classes ? label == (float)(k + (refit->forest.width == 1)) : label;
}

static uint32_t most_bins(uint32_t rows) {
    return (uint32_t)maths_clamp(rows / ROWS_A_BIN, LEAST_BINS, BINS);
}

/* It is sized by the ring's room, so it allocates only when the ring has. */
static bool reserve(Refit *refit, const Dataset *data) {
    Heap *heap = data->ring.heap;
    size_t rows = data->ring.room;
    const Forest *forest = &refit->forest;
    return HEAP_RESERVE(heap, refit->scores, rows * forest->width) &&
           HEAP_RESERVE(heap, refit->gradients, rows * forest->width) &&
           HEAP_RESERVE(heap, refit->curvatures, rows * forest->width) &&
           HEAP_RESERVE(heap, refit->binned, rows * forest->column_count) &&
           HEAP_RESERVE(heap, refit->leaves, rows) && HEAP_RESERVE(heap, refit->pulls, rows) &&
           HEAP_RESERVE(heap, refit->left_out, rows) &&
           grower_reserve(&refit->grower, heap, data->ring.room, forest->column_count,
                          (uint32_t)fmax(most_bins(data->ring.room), LEVEL_BINS));
}

/* The first tree: the mean, or the log odds of the classes. */
static void plant_constant(Refit *refit, const Dataset *data) {
    Forest *forest = &refit->forest;
    float *values = forest_values(forest, 0, 0);
    for (uint32_t k = 0; k < forest->width; k++) {
        double sum = 0, weights = 0;
        for (uint32_t row = 0; row < refit->plan.rows; row++) {
            sum += (double)weight_of(refit, data, row) * wanted(refit, data, row, k);
            weights += weight_of(refit, data, row);
        }
        double others = forest->width == 1 ? weights - sum : weights / forest->width;
        double value = data->classes ? maths_log((sum + 0.5) / (others + 0.5)) : sum / weights;
        values[k] = (float)maths_clamp(value, -KERNEL_BOUND, KERNEL_BOUND);
    }
    forest->nodes[0] = (Node){0};
    forest_add(forest, 1);
    for (uint32_t row = 0; row < refit->plan.rows; row++) {
        memcpy(refit->scores + (size_t)row * forest->width, values, forest->width * sizeof *values);
    }
}

bool refit_begin(Refit *refit, const Dataset *data, RefitPlan plan) {
    Heap *heap = data->ring.heap;
    refit->plan = plan;
    refit->since = refit->binned_columns = 0;
    if (!forest_reset(&refit->forest, heap, data->outputs, data->classes, dataset_columns(data)) ||
        !forest_reserve(&refit->forest, heap) || !reserve(refit, data)) {
        return false;
    }
    plant_constant(refit, data);
    return true;
}

static void place_bins(Refit *refit, const Dataset *data, uint32_t column) {
    float sample[EDGE_SAMPLE];
    uint32_t rows = refit->plan.rows, count = 0, drawn = rows < EDGE_SAMPLE ? rows : EDGE_SAMPLE;
    Random random = random_start(refit->plan.seed, ~(uint64_t)column);
    for (uint32_t i = 0; i < drawn; i++) {
        uint32_t row = drawn == rows ? i : random_below(&random, rows);
        sample[count] = *dataset_at(data, column, refit->since + row);
        count += sample[count] != RING_MISSING;
    }
    bins_place(&refit->forest.columns[column], data->levels[column], most_bins(rows), sample,
               count);
}

static void fill_bins(Refit *refit, const Dataset *data, uint32_t column) {
    const Forest *forest = &refit->forest;
    for (uint32_t row = 0; row < refit->plan.rows; row++) {
        refit->binned[(size_t)row * forest->column_count + column] =
            bins_find(&forest->columns[column], *dataset_at(data, column, refit->since + row));
    }
}

static float unless_tiny(float value) {
    return fabsf(value) > 1e-9f ? value : 0;
}

static void differentiate_numbers(Refit *refit, const Dataset *data) {
    uint32_t width = refit->forest.width;
    float bearable = refit->plan.bearable;
    for (uint32_t row = 0, i = 0; row < refit->plan.rows; row++) {
        for (uint32_t k = 0; k < width; k++, i++) {
            float error = unless_tiny(refit->scores[i] - wanted(refit, data, row, k));
            float weight = weight_of(refit, data, row);
            refit->curvatures[i] =
                fabsf(error) > bearable ? weight * bearable / fabsf(error) : weight;
            refit->gradients[i] = refit->curvatures[i] * error;
        }
    }
}

static void differentiate_classes(Refit *refit, const Dataset *data) {
    uint32_t width = refit->forest.width;
    kernels->exponential(refit->gradients, refit->scores, kernel_pad(refit->plan.rows * width));
    for (uint32_t row = 0; row < refit->plan.rows; row++) {
        float *restrict gradients = refit->gradients + (size_t)row * width;
        float *restrict curvatures = refit->curvatures + (size_t)row * width;
        float label = *row_ring_at(&data->ring, DATASET_LABEL, refit->since + row) - (width == 1);
        float weight = weight_of(refit, data, row), sum = width == 1;
        for (uint32_t k = 0; k < width; k++) {
            sum += gradients[k];
        }
        float least = 1e-9f * sum, inverse = 1 / sum;
        for (int k = 0; k < (int)width; k++) {
            float probability = (gradients[k] > least ? gradients[k] : least) * inverse;
            gradients[k] = weight * (probability - ((float)k == label ? 1.0f : 0.0f));
            curvatures[k] = weight * probability * (1 - probability);
        }
    }
}

static uint32_t columns_drawn(uint32_t count) {
    return (uint32_t)fmin(
        maths_clamp(COLUMN_SHARE * count + 0.5, LEAST_COLUMNS, GROWER_MOST_COLUMNS), count);
}

static uint32_t draw_columns(uint32_t count, Random *random, uint32_t *columns) {
    uint32_t drawn = 0, wanted_count = columns_drawn(count);
    for (uint32_t column = 0; column < count; column++) {
        if (random_below(random, count - column) < wanted_count - drawn) {
            columns[drawn++] = column;
        }
    }
    return drawn;
}

/* Outputs are drawn as often as they are in error. */
static uint32_t draw_output(const Refit *refit, Random *random) {
    enum { TRIALS = 256 };
    uint32_t width = refit->forest.width, drawn = 0;
    float sizes[FOREST_MOST_OUTPUTS] = {0};
    for (int trial = 0; width > 1 && trial < TRIALS; trial++) {
        size_t row = random_below(random, refit->plan.rows);
        for (uint32_t k = 0; k < width; k++) {
            sizes[k] += fabsf(refit->gradients[row * width + k]);
        }
    }
    double sum = 0;
    for (uint32_t k = 0; k < width; k++) {
        sum += sizes[k];
        drawn = random_unit(random) * sum < sizes[k] ? k : drawn;
    }
    return drawn;
}

static uint32_t draw_pulls(Refit *refit, Random *random) {
    uint32_t k = draw_output(refit, random), count = 0;
    uint32_t odds = (uint32_t)(256 * fmin(ROW_SHARE, MOST_ROWS / refit->plan.rows));
    uint64_t bits = 0;
    for (uint32_t row = 0; row < refit->plan.rows; row++, bits >>= 8) {
        size_t i = (size_t)row * refit->forest.width + k;
        refit->pulls[count] = (Pull){refit->gradients[i], refit->curvatures[i], row};
        refit->left_out[row - count] = row;
        bits = row % 8 ? bits : random_bits(random);
        count += (bits & 255) < odds;
    }
    return count;
}

/* For the rows that the tree was not grown from. */
static void find_leaves(Refit *refit, const Node *root, uint32_t count) {
    uint8_t *restrict leaves = refit->leaves;
    const uint32_t *rows = refit->left_out;
    const uint8_t *binned = refit->binned;
    size_t stride = refit->forest.column_count;
    for (uint32_t depth = 0; depth < refit->grower.depth; depth++) {
        for (uint32_t i = 0; i < count; i++) {
            leaves[rows[i]] = tree_descend(root, leaves[rows[i]], binned + rows[i] * stride);
        }
    }
}

static inline void add_to(float *restrict sums, const float *restrict values, size_t count) {
    if (count == 1) {
        *sums += *values;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        sums[i] += values[i];
    }
}

static void set_values(Refit *refit, uint32_t nodes, double ridge, double most_step) {
    Forest *forest = &refit->forest;
    size_t width = forest->width;
    const Node *root = forest->nodes + forest->roots[forest->tree_count];
    float *values = forest_values(forest, forest->tree_count, 0);
    float curvatures[TREE_MOST_NODES * FOREST_MOST_OUTPUTS];
    memset(values, 0, nodes * width * sizeof(float));
    memset(curvatures, 0, nodes * width * sizeof(float));
    for (size_t row = 0; row < refit->plan.rows; row++) {
        add_to(values + refit->leaves[row] * width, refit->gradients + row * width, width);
        add_to(curvatures + refit->leaves[row] * width, refit->curvatures + row * width, width);
    }
    for (size_t i = nodes; i-- > 0;) {
        for (size_t child = root[i].child; child > i && child < root[i].child + 2u; child++) {
            add_to(values + i * width, values + child * width, width);
            add_to(curvatures + i * width, curvatures + child * width, width);
        }
    }
    for (size_t i = 0; i < nodes * width; i++) {
        double step = maths_clamp(-values[i] / (curvatures[i] + ridge), -most_step, most_step);
        values[i] = unless_tiny((float)(LEARNING_RATE * step));
    }
    for (size_t row = 0; row < refit->plan.rows; row++) {
        add_to(refit->scores + row * width, values + refit->leaves[row] * width, width);
    }
}

static void grow_tree(Refit *refit, const Dataset *data) {
    Forest *forest = &refit->forest;
    uint32_t tree = forest->tree_count, columns[GROWER_MOST_COLUMNS];
    Node *root = forest->nodes + forest->roots[tree];
    Random random = random_start(refit->plan.seed, tree);
    (data->classes ? differentiate_classes : differentiate_numbers)(refit, data);
    Plot plot = {.bins = forest->columns,
                 .binned = refit->binned,
                 .stride = forest->column_count,
                 .columns = columns,
                 .pulls = refit->pulls,
                 .leaves = refit->leaves,
                 .ridge = (float)(data->classes ? CLASS_RIDGE : NUMBER_RIDGE)};
    plot.column_count = draw_columns(forest->column_count, &random, columns);
    plot.pull_count = draw_pulls(refit, &random);
    memset(refit->leaves, 0, refit->plan.rows);
    uint32_t nodes = grower_grow(&refit->grower, &plot, root);
    find_leaves(refit, root, refit->plan.rows - plot.pull_count);
    set_values(refit, nodes, plot.ridge, data->classes ? MOST_LOGIT_STEP : KERNEL_BOUND);
    forest_add(forest, nodes);
}

bool refit_advance(Refit *refit, const Dataset *data) {
    if (refit->binned_columns < refit->forest.column_count) {
        uint32_t column = refit->binned_columns++;
        place_bins(refit, data, column);
        fill_bins(refit, data, column);
        return true;
    }
    if (!forest_reserve(&refit->forest, data->ring.heap)) {
        return false;
    }
    grow_tree(refit, data);
    return true;
}

double refit_cost(const Refit *refit) {
    const Forest *forest = &refit->forest;
    double share = (double)columns_drawn(forest->column_count) / forest->column_count, bins = 0;
    for (uint32_t column = 0; column < forest->column_count; column++) {
        bins += forest->columns[column].count;
    }
    double each_row = 15 + 3 * forest->width + 1.5 * share * forest->column_count;
    return forest->tree_count * each_row * refit->plan.rows +
           3 * share * bins * forest->roots[forest->tree_count];
}

void refit_codec(Refit *refit, const Dataset *data, Codec *codec) {
    RefitPlan *plan = &refit->plan;
    codec_u32(codec, &plan->rows, data->ring.count);
    if (plan->rows == 0) {
        return;
    }
    codec_u32(codec, &plan->trees, FOREST_MOST_TREES);
    codec_u64(codec, &plan->seed);
    codec_floats(codec, &plan->bearable, 1);
    codec_u32(codec, &refit->since, data->ring.count - plan->rows);
    forest_codec(&refit->forest, data->ring.heap, data->outputs, data->classes,
                 dataset_columns(data), codec);
    codec_u32(codec, &refit->binned_columns, refit->forest.column_count);
    if (codec_reading(codec) &&
        !codec_require(codec, codec_ok(codec) && plan->bearable > 0 && reserve(refit, data))) {
        return;
    }
    codec_floats(codec, refit->scores, (size_t)plan->rows * refit->forest.width);
    for (uint32_t column = 0; column < refit->forest.column_count; column++) {
        const Bins *bins = &refit->forest.columns[column];
        codec_require(codec, bins->levels || bins->count <= most_bins(plan->rows));
    }
    for (uint32_t column = 0;
         codec_reading(codec) && codec_ok(codec) && column < refit->binned_columns; column++) {
        fill_bins(refit, data, column);
    }
}
