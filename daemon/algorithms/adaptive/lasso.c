/* The expert of exact linear and logistic regression, on numbers and on the first levels of each
 * category. It leads where the signal is faint, and where a target follows an input far into its
 * tail, which trees cannot do and the networks are kept from. It is for one number or two classes.
 */
#include "algorithms/adaptive/expert.h"
#include "algorithms/adaptive/frame.h"
#include "algorithms/adaptive/least_squares.h"

enum { MOST_LEVELS = 16 };

/* In deviations: the most that an input and a target count for. */
static const double LASSO_FARTHEST = 40, LASSO_CLASS_FARTHEST = 6;
static const double LASSO_HORIZON = 20000, NOISE_HORIZON = 1000, LEAST_NOISE = 1e-12;
/* A class is learned from a parabola fitted to its loss at the logit then predicted. The first of
 * those logits are poor, so rows are forgotten at this rate over the learner's age. */
static const double FORGETTING = 0.3, LEAST_CURVATURE = 0.01, MOST_LOGIT = 12;

typedef struct {
    uint32_t column; /* of the schema; NONE once its input has been retyped */
    Frame frame;
} Slot;

typedef struct {
    Context *context;
    bool started; /* false until the first row, and after a change of scale */
    Frame target;
    double rows, noise;
    Slot *slots; /* one for each term */
    LeastSquares squares;
} Lasso;

static bool has_one_score(const Context *context) {
    return context->setup->outputs->count == (context->featuriser.targets ? 1 : 2);
}

static bool has_work(const Context *context, const Row *row) {
    if (context->steps < SETTLED_STEPS || !has_one_score(context)) {
        return false;
    }
    uint32_t numbers = 0;
    for (uint32_t i = 0; i < row->count; i++) {
        numbers += row->cells[i].kind == CELL_NUMBER;
    }
    return numbers > 0 && schema_input_count(context->setup->schema) <= SQUARES_MOST_TERMS;
}

static void *create(Context *context) {
    Lasso *lasso = heap_alloc(context->setup->heap, 1, sizeof *lasso);
    if (lasso) {
        *lasso = (Lasso){context, .target.unit = 1, .noise = 1};
    }
    return lasso;
}

static bool grow(void *state) {
    return state;
}

static const Column *column_of(const Lasso *lasso, uint32_t slot) {
    uint32_t column = lasso->slots[slot].column;
    return column == NONE ? NULL : &lasso->context->setup->schema->columns[column];
}

static bool set_slot(Lasso *lasso, uint32_t index, Slot slot) {
    Heap *heap = lasso->context->setup->heap;
    if (!HEAP_RESERVE(heap, lasso->slots, index + 1)) {
        return false;
    }
    lasso->slots[index] = slot;
    return squares_reset_term(&lasso->squares, heap, index);
}

static void forget(void *state, uint32_t input) {
    Lasso *lasso = state;
    for (uint32_t i = 0; i < lasso->squares.count; i++) {
        if (column_of(lasso, i) && column_of(lasso, i)->input == input) {
            /* The slot is there, so this cannot need memory. */
            set_slot(lasso, i, (Slot){NONE, {0, 1}});
        }
    }
}

static bool erase(void *state, Erasure *erasure) {
    Lasso *lasso = state;
    uint32_t column = erasure_own_column(erasure);
    for (uint32_t i = 0; column != NONE && i < lasso->squares.count; i++) {
        if (lasso->slots[i].column == column) {
            return set_slot(lasso, i, (Slot){NONE, {0, 1}});
        }
    }
    return true;
}

static void rescale(void *state) {
    Lasso *lasso = state;
    lasso->started = false;
    lasso->squares.count = 0;
    lasso->squares.mass = lasso->squares.target_mean = lasso->rows = 0;
}

static void codec(void *state, Codec *stored) {
    Lasso *lasso = state;
    const Schema *schema = lasso->context->setup->schema;
    uint32_t count = lasso->squares.count;
    codec_bool(stored, &lasso->started);
    frame_codec(&lasso->target, stored);
    codec_double(stored, &lasso->rows);
    codec_double(stored, &lasso->noise);
    codec_require(stored, lasso->rows >= 0 && lasso->noise >= LEAST_NOISE);
    codec_u32(stored, &count, SQUARES_MOST_TERMS);
    for (uint32_t i = 0; i < count && codec_ok(stored); i++) {
        Slot slot = codec_reading(stored) ? (Slot){0} : lasso->slots[i];
        codec_u32(stored, &slot.column, NONE);
        frame_codec(&slot.frame, stored);
        codec_require(stored, slot.column == NONE || (slot.column < schema->column_count &&
                                                      schema->columns[slot.column].input != NONE));
        if (codec_reading(stored) && codec_ok(stored)) {
            codec_require(stored, set_slot(lasso, i, slot));
        }
    }
    squares_codec(&lasso->squares, stored);
}

static double framed(Frame frame, const Scaler *scaler, double value, double farthest) {
    double bounded = scaler_unscale(scaler, scaler_scale(scaler, value, farthest));
    return maths_clamp((bounded - frame.origin) / frame.unit, -SQUARES_LARGEST, SQUARES_LARGEST);
}

/* Sets the terms' values, and returns the score. A missing number reads as its mean. */
static double read_row(Lasso *lasso, const Row *row) {
    const Featuriser *featuriser = &lasso->context->featuriser;
    for (uint32_t i = 0; i < lasso->squares.count; i++) {
        const Column *column = column_of(lasso, i);
        const Cell *cell = column ? row_cell(row, column->input) : NULL;
        bool present = cell && cell->column == lasso->slots[i].column;
        SquaresTerm *term = &lasso->squares.terms[i];
        term->value =
            !column || column->kind == CELL_LEVEL ? present
            : present
                ? framed(lasso->slots[i].frame, &featuriser->encoder.scalers[cell->input],
                         cell->number, featuriser->targets ? LASSO_FARTHEST : LASSO_CLASS_FARTHEST)
                : term->mean;
    }
    return squares_predict(&lasso->squares);
}

/* What turns a score into an output's opinion. */
static Frame output_frame(const Lasso *lasso, uint32_t output) {
    const Scaler *target = lasso->context->featuriser.targets;
    if (!lasso->started || !has_one_score(lasso->context)) {
        return (Frame){0, 0};
    }
    return target ? frame_standardised(lasso->target, target) : (Frame){0, output - 0.5};
}

static void predict(void *state, const Row *row, float *opinion) {
    Lasso *lasso = state;
    double score = has_one_score(lasso->context) ? read_row(lasso, row) : 0;
    for (uint32_t o = 0; o < lasso->context->setup->outputs->count; o++) {
        Frame frame = output_frame(lasso, o);
        opinion[o] =
            (float)maths_clamp(frame.origin + frame.unit * score, -KERNEL_BOUND, KERNEL_BOUND);
    }
}

static bool adopt(Lasso *lasso, const Cell *cell) {
    const Context *context = lasso->context;
    const Scaler *scaler = &context->featuriser.encoder.scalers[cell->input];
    if (cell->kind == CELL_NUMBER
            ? scaler->deviation == 0
            : cell->kind != CELL_LEVEL ||
                  context->setup->schema->columns[cell->column].part >= MOST_LEVELS) {
        return true;
    }
    uint32_t vacant = lasso->squares.count;
    for (uint32_t i = lasso->squares.count; i-- > 0;) {
        if (lasso->slots[i].column == cell->column) {
            return true;
        }
        vacant = lasso->slots[i].column == NONE ? i : vacant;
    }
    return vacant == SQUARES_MOST_TERMS ||
           set_slot(
               lasso, vacant,
               (Slot){cell->column, cell->kind == CELL_NUMBER ? frame_of(scaler) : (Frame){0, 1}});
}

static void observe_number(Lasso *lasso, double score, const ReplayExample *example) {
    const Context *context = lasso->context;
    const Scaler *scaler = context->featuriser.targets;
    double target = framed(lasso->target, scaler, example->label[0], LASSO_FARTHEST);
    double error = fabs(target - score);
    double bearable =
        *context->loss.robust != 0 && lasso->rows > SETTLED_STEPS
            ? loss_bearable(&context->loss, 0) * scaler->deviation / lasso->target.unit
            : INFINITY;
    double say = error > bearable ? fmax(bearable / error, LEAST_NOISE) : 1;
    lasso->noise += (say * error * error - lasso->noise) / fmin(lasso->rows / 2 + 1, NOISE_HORIZON);
    lasso->noise = maths_clamp(lasso->noise, LEAST_NOISE, 1 / LEAST_NOISE);
    squares_observe(&lasso->squares, target, say * example->weight, 1 - 1 / LASSO_HORIZON);
}

static void observe_class(Lasso *lasso, double score, const ReplayExample *example) {
    double logit = maths_clamp(score, -MOST_LOGIT, MOST_LOGIT),
           chance = 1 / (1 + maths_exp(-logit));
    double error = example->label[0] - chance;
    double curvature = fmax(chance * (1 - chance), LEAST_CURVATURE * fabs(error));
    squares_observe(&lasso->squares, score + error / curvature, curvature * example->weight,
                    1 - fmax(FORGETTING / (lasso->rows + 1), 1 / LASSO_HORIZON));
}

static bool observe(Lasso *lasso, const ReplayExample *example) {
    for (uint32_t i = 0; i < example->row.count; i++) {
        if (!adopt(lasso, &example->row.cells[i])) {
            return false;
        }
    }
    lasso->rows = fmin(lasso->rows + 1, LASSO_HORIZON);
    (lasso->context->featuriser.targets ? observe_number : observe_class)(
        lasso, read_row(lasso, &example->row), example);
    squares_solve(&lasso->squares, lasso->noise);
    return true;
}

/* The memory has the examples that came while the expert slept. */
static bool start(Lasso *lasso) {
    Context *context = lasso->context;
    if (context->featuriser.targets) {
        lasso->target = frame_of(context->featuriser.targets);
    }
    lasso->started = true;
    bool observed = true;
    for (uint32_t age = (uint32_t)fmin(context->memory.count, SETTLED_STEPS); observed && age--;) {
        ReplayExample past = memory_recall(&context->memory, age);
        observed = observe(lasso, &past);
    }
    return observed;
}

static bool learn(void *state, const ExpertLesson *lesson) {
    Lasso *lasso = state;
    if (!has_one_score(lasso->context) ||
        (!lasso->started && lasso->context->memory.count < SETTLED_STEPS / 2)) {
        return true;
    }
    return (lasso->started || start(lasso)) && observe(lasso, &lesson->example);
}

/* Adds `scale` times what the row at hand owes to each input, beside a row of means. */
static void share_out(const Lasso *lasso, double scale, bool absolute, double *by_input) {
    for (uint32_t i = 0; i < lasso->squares.count; i++) {
        const SquaresTerm *term = &lasso->squares.terms[i];
        double part = scale * term->weight * (term->value - term->mean);
        if (column_of(lasso, i)) {
            by_input[column_of(lasso, i)->input] += absolute ? fabs(part) : part;
        }
    }
}

static double explain(void *state, const Row *row, uint32_t output, double scale,
                      double *by_input) {
    (void)row;
    Lasso *lasso = state;
    Frame frame = output_frame(lasso, output);
    share_out(lasso, scale * frame.unit, false, by_input);
    return scale * (frame.origin + frame.unit * lasso->squares.target_mean);
}

static void weigh(void *state, const Row *row, uint32_t age, double scale, double *by_input) {
    (void)age;
    read_row(state, row);
    share_out(state, scale * output_frame(state, 0).unit, true, by_input);
}

static uint32_t most_weighed(const void *state) {
    (void)state;
    return UINT32_MAX;
}

const Expert lasso_expert = {
    .name = "lasso",
    .has_work = has_work,
    .create = create,
    .grow = grow,
    .forget = forget,
    .erase = erase,
    .rescale = rescale,
    .codec = codec,
    .predict = predict,
    .learn = learn,
    .weigh = weigh,
    .most_weighed = most_weighed,
    .explain = explain,
};
