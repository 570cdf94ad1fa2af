#include "algorithms/trees/booster.h"

#include <math.h>

#include "base/maths.h"

enum {
    LEAST_CAPACITY = 4096,
    MOST_CAPACITY = 32768,
    CELL_BUDGET = 1 << 20,
    LEAST_ROWS = 64,
    /* Each kept row pays for binning a column of this many rows, or for a tree on them; the two
     * cost as much for any fewer than SMALL_FIT. */
    ROWS_A_STEP = 16384,
    SMALL_FIT = 1024
};

/* A refit reads the rows that will outlast it. */
_Static_assert((FOREST_MOST_COLUMNS + FOREST_MOST_TREES) * LEAST_CAPACITY / ROWS_A_STEP <
                   LEAST_CAPACITY / 8,
               "a refit must end before an eighth of the ring has been overwritten");

static const uint32_t LENGTHS[BOOSTER_LENGTHS] = {4,  8,  12,  16,  24,  32,  48,
                                                  64, 96, 128, 192, 256, 384, FOREST_MOST_TREES};

/* A refit starts when the rows have grown by this share, or so many of them have been replaced. */
static const double GROWTH = 0.12, LEAST_WAIT = 64;
/* It waits longer if its forests are not heeded, or have lately had next to no loss. */
static const double IDLE_GROWTH = 0.8, SOLVED = 0.0005, SOLVED_MEMORY = 0.1;
/* A costly one waits longer, so that a row pays about this much of refit_cost. */
static const double COST_A_ROW = 80000;
static const double LENGTH_MEMORY = 0.5, SPARE_LENGTHS = 2, FIRST_LENGTH = 4;
/* A longer forest must lower the loss by this, in nats or in the variance of the target; or, where
 * events are rare and the loss is small, by this share of it. */
static const double LENGTH_TOLL = 3e-5, TOLL_SHARE = 0.001;
/* The logit of a class that came after the forest, and the most that one row's loss counts for. */
static const double UNKNOWN_CLASS = -4, MOST_LOSS = 100;

bool booster_init(Booster *booster, Heap *heap, bool classes, uint32_t outputs, uint32_t columns) {
    uint32_t capacity = MOST_CAPACITY;
    while (capacity > LEAST_CAPACITY && capacity * (columns + 3 * outputs) > CELL_BUDGET) {
        capacity /= 2;
    }
    *booster = (Booster){.data = {.ring = {.heap = heap, .capacity = capacity},
                                  .classes = classes,
                                  .outputs = outputs,
                                  .label_width = classes ? 1 : outputs}};
    booster->recent_loss = 1;
    return row_ring_widen(&booster->data.ring, DATASET_LABEL + booster->data.label_width) &&
           HEAP_RESERVE(heap, booster->scores, BOOSTER_LENGTHS * FOREST_MOST_OUTPUTS);
}

uint32_t booster_most_columns(const Booster *booster) {
    uint32_t most = 2 * CELL_BUDGET / booster->data.ring.capacity;
    return most < FOREST_MOST_COLUMNS ? most : FOREST_MOST_COLUMNS;
}

bool booster_set_column(Booster *booster, uint32_t column, bool levels) {
    Dataset *data = &booster->data;
    uint32_t place = DATASET_LABEL + data->label_width + column;
    if (!HEAP_RESERVE(data->ring.heap, data->levels, column + 1) ||
        !HEAP_RESERVE(data->ring.heap, booster->binned, column + 1) ||
        (place == data->ring.width && !row_ring_widen(&data->ring, place + 1))) {
        return false;
    }
    row_ring_blank(&data->ring, place);
    data->levels[column] = levels;
    return true;
}

void booster_unlearn(Booster *booster) {
    booster->forest.tree_count = booster->refit.plan.rows = booster->wait = 0;
}

void booster_drop_rows(Booster *booster, uint32_t column, float value) {
    Dataset *data = &booster->data;
    if (row_ring_drop(&data->ring, DATASET_LABEL + data->label_width + column, value)) {
        booster->refit.plan.rows = 0;
    }
}

/* Lengths that have not been tried count as no worse, but as no better than the forest's own. */
static uint32_t best_length(const Booster *booster) {
    uint32_t best = 0;
    double loss = 0, least = 0;
    for (uint32_t i = 1; i < BOOSTER_LENGTHS && LENGTHS[i] <= booster->forest.tree_count; i++) {
        loss += booster->losses[i];
        if (loss <= least) {
            least = loss;
            best = i;
        }
    }
    return best;
}

static float *scores_at(const Booster *booster, uint32_t length) {
    return booster->scores + (size_t)length * booster->forest.width;
}

static void write_outputs(const Booster *booster, const float *scores, float *out) {
    const Forest *forest = &booster->forest;
    bool shared = forest->width < forest->outputs;
    for (uint32_t o = 0; o < booster->data.outputs; o++) {
        out[o] = o >= forest->outputs ? (float)UNKNOWN_CLASS
                 : shared             ? scores[0] * ((float)o - 0.5f)
                                      : scores[o];
    }
}

bool booster_predict(Booster *booster, const float *values, float *out) {
    const Forest *forest = &booster->forest;
    if (forest->tree_count == 0) {
        return false;
    }
    for (uint32_t column = 0; column < forest->column_count; column++) {
        booster->binned[column] = bins_find(&forest->columns[column], values[column]);
    }
    float scores[FOREST_MOST_OUTPUTS] = {0};
    for (uint32_t i = 0; i < BOOSTER_LENGTHS && LENGTHS[i] <= forest->tree_count; i++) {
        forest_score(forest, booster->binned, i ? LENGTHS[i - 1] : 0, LENGTHS[i], scores);
        memcpy(scores_at(booster, i), scores, forest->width * sizeof *scores);
    }
    write_outputs(booster, scores_at(booster, best_length(booster)), out);
    return true;
}

static double loss_of(const Booster *booster, const float *scores, const float *label,
                      double bearable) {
    const Forest *forest = &booster->forest;
    double sum = 0;
    if (!booster->data.classes) {
        for (uint32_t k = 0; k < forest->width; k++) {
            double size = fabs((double)scores[k] - label[k]);
            sum += size > bearable ? bearable * (2 * size - bearable) : size * size;
        }
        return sum;
    }
    uint32_t index = (uint32_t)label[0];
    if (forest->width == 1) {
        return maths_log(1 + maths_exp(index ? -scores[0] : scores[0]));
    }
    for (uint32_t k = 0; k < forest->width; k++) {
        sum += maths_exp(scores[k] - scores[index]);
    }
    return maths_log(sum);
}

void booster_test(Booster *booster, const float *label, float weight, float bearable) {
    const Forest *forest = &booster->forest;
    if (booster->data.classes && label[0] >= (float)forest->outputs) {
        return;
    }
    double keep = 1 - 1 / (LENGTH_MEMORY * booster->data.ring.count + LEAST_ROWS), before = 0;
    double toll = booster->recent_loss < SOLVED
                      ? LENGTH_TOLL
                      : fmin(LENGTH_TOLL, TOLL_SHARE * booster->recent_loss);
    uint32_t best = best_length(booster);
    for (uint32_t i = 0; i < BOOSTER_LENGTHS; i++) {
        double recent = keep * booster->losses[i];
        if (LENGTHS[i] <= forest->tree_count) {
            double loss = maths_clamp(loss_of(booster, scores_at(booster, i), label, bearable), 0,
                                      MOST_LOSS) +
                          toll * (i + 1);
            recent += weight * (loss - before);
            before = loss;
            booster->recent_loss += i == best ? (loss - booster->recent_loss) /
                                                    (SOLVED_MEMORY * booster->data.ring.count + 1)
                                              : 0;
        }
        booster->losses[i] = fabs(recent) > 1e-30 ? recent : 0;
    }
}

bool booster_keep(Booster *booster, const float *values, const float *label, float weight) {
    Dataset *data = &booster->data;
    if (!row_ring_push(&data->ring)) {
        return false;
    }
    *row_ring_at(&data->ring, DATASET_WEIGHT, 0) = weight;
    for (uint32_t k = 0; k < data->label_width; k++) {
        *row_ring_at(&data->ring, DATASET_LABEL + k, 0) = label[k];
    }
    for (uint32_t column = 0; column < dataset_columns(data); column++) {
        *dataset_at(data, column, 0) = values[column];
    }
    Refit *refit = &booster->refit;
    if (refit->plan.rows && ++refit->since + refit->plan.rows > data->ring.count) {
        refit->plan.rows = 0;
    }
    booster->wait -= booster->wait > 0;
    return true;
}

static bool begin_refit(Booster *booster, RefitOrder order) {
    const Dataset *data = &booster->data;
    uint32_t rows = data->ring.capacity - data->ring.capacity / 8;
    rows = data->ring.count < rows ? data->ring.count : rows;
    if (rows < LEAST_ROWS || dataset_columns(data) == 0 || data->outputs > FOREST_MOST_OUTPUTS ||
        data->outputs <= data->classes) {
        return true;
    }
    uint32_t length = (uint32_t)(booster->forest.tree_count ? best_length(booster) + SPARE_LENGTHS
                                                            : FIRST_LENGTH);
    length = length < BOOSTER_LENGTHS ? length : BOOSTER_LENGTHS - 1;
    bool idle = !order.heeded || booster->recent_loss < SOLVED;
    booster->wait = (uint32_t)fmax((idle ? IDLE_GROWTH : GROWTH) * rows, LEAST_WAIT);
    return refit_begin(&booster->refit, data,
                       (RefitPlan){rows, LENGTHS[length], order.seed, order.bearable});
}

bool booster_work(Booster *booster, RefitOrder order) {
    Refit *refit = &booster->refit;
    if (refit->plan.rows == 0) {
        return booster->wait > 0 || begin_refit(booster, order);
    }
    uint32_t cost = refit->plan.rows > SMALL_FIT ? refit->plan.rows : SMALL_FIT;
    while (!refit_is_done(refit) && refit_progress(refit) * cost <= refit->since * ROWS_A_STEP) {
        if (!refit_advance(refit, &booster->data)) {
            return false;
        }
    }
    if (refit_is_done(refit)) {
        double paid_for = fmin(refit_cost(refit) / COST_A_ROW, refit->plan.rows) - refit->since;
        booster->wait = (uint32_t)fmax(booster->wait, paid_for);
        Forest old = booster->forest;
        booster->forest = refit->forest;
        refit->forest = old;
        refit->plan.rows = 0;
    }
    return true;
}

double booster_explain(const Booster *booster, uint32_t output, double *by_column) {
    const Forest *forest = &booster->forest;
    uint32_t outputs = booster->data.outputs;
    bool shared = forest->width < forest->outputs;
    double factors[FOREST_MOST_OUTPUTS] = {0}, base = 0;
    for (uint32_t o = 0; o < outputs; o++) {
        double share = (o == output) - (booster->data.classes ? 1.0 / outputs : 0);
        if (o >= forest->outputs) {
            base += share * UNKNOWN_CLASS;
        } else {
            factors[shared ? 0 : o] += shared ? share * (o - 0.5) : share;
        }
    }
    return base + forest_explain(forest, booster->binned, LENGTHS[best_length(booster)], factors,
                                 by_column);
}

void booster_codec(Booster *booster, Codec *codec) {
    Dataset *data = &booster->data;
    uint32_t *capacity = &data->ring.capacity;
    codec_u32(codec, capacity, MOST_CAPACITY);
    if (!codec_require(codec, *capacity >= LEAST_CAPACITY && (*capacity & (*capacity - 1)) == 0)) {
        return;
    }
    row_ring_codec(&data->ring, codec);
    bool fitted = booster->forest.tree_count > 0;
    codec_bool(codec, &fitted);
    if (fitted) {
        forest_codec(&booster->forest, data->ring.heap, data->outputs, data->classes,
                     dataset_columns(data), codec);
        codec_require(codec, booster->forest.tree_count >= LENGTHS[0]);
    }
    refit_codec(&booster->refit, data, codec);
    codec_require(codec, !booster->refit.plan.rows || booster->refit.plan.trees >= LENGTHS[0]);
    codec_u32(codec, &booster->wait, MOST_CAPACITY);
    codec_double(codec, &booster->recent_loss);
    codec_require(codec, booster->recent_loss >= 0);
    codec_doubles(codec, booster->losses, BOOSTER_LENGTHS);
}
