#include "algorithms/network/attribution.h"

enum { MOST_SAMPLES = 256, LEAST_SAMPLES = 4, WORK_LIMIT = 20000000 };

/* The columns of one input in the typical row. */
typedef struct {
    const Encoder *encoder;
    const Cell *cell;
    uint32_t next, column;
    float value;
} Typical;

static bool typical_next(Typical *at) {
    const Input *input = &at->encoder->schema->inputs[at->cell->input];
    uint32_t part = at->next++;
    if (at->cell->kind == CELL_TIME) {
        at->column = at->cell->column + TIME_WAVES + part;
        at->value = 1.0f / 7;
        return part < 7;
    }
    if (at->cell->kind == CELL_NUMBER) {
        at->column = at->cell->column;
        at->value = (float)maths_clamp(input->mean, -KERNEL_BOUND, KERNEL_BOUND);
        return part == 0 && !at->encoder->normalize;
    }
    if (part >= input->words.count || input->count == 0) {
        return false;
    }
    at->column = input->levels[part].column;
    at->value = (float)maths_clamp((double)input->levels[part].count / (double)input->count, 0, 1);
    return true;
}

static void add_row(Network *network, uint32_t column, float value, float *restrict sums) {
    const float *row = network_column(network, column);
    for (uint32_t j = 0; row && j < network->in_width; j++) {
        sums[j] += value * row[j];
    }
}

static void sum_typical(const Attribution *attribution, const Row *row, float *sums) {
    Network *network = attribution->network;
    memset(sums, 0, network->in_width * sizeof *sums);
    add_row(network, COLUMN_CONSTANT, 1, sums);
    for (uint32_t i = 0; i < row->count; i++) {
        for (Typical at = {.encoder = attribution->encoder, .cell = &row->cells[i]};
             typical_next(&at);) {
            add_row(network, at.column, at.value, sums);
        }
    }
}

/* Sets the `delta` of a layer to its activations in the typical row, whose sums are in `rate`. */
static void activate_typical(Network *network) {
    kernels->activate(network->design.activation, network->delta, network->rate, network->lanes);
}

static void pass_typical_up(Network *below) {
    Network *above = below->above;
    activate_typical(below);
    memcpy(above->rate, above->in[COLUMN_CONSTANT], above->in_width * sizeof(float));
    for (uint32_t j = 0; j < below->design.features; j++) {
        add_row(above, 1 + j, below->delta[j], above->rate);
    }
}

static double outgoing(const Attribution *attribution, uint32_t output, uint32_t lane) {
    const Network *network = network_last(attribution->network);
    double sum = 0;
    for (uint32_t o = 0; attribution->centred && o < network->outputs; o++) {
        sum += network->out[o][lane];
    }
    return network->out[output][lane] - sum / network->outputs;
}

/* Turns a feature's typical activation, in `delta`, into the output's slope along its sum, given
 * the slope along its activation. */
static void set_slope(Network *network, uint32_t j, double weight) {
    double run = (double)network->sums[j] - network->rate[j];
    double rise = (double)network->active[j] - network->delta[j];
    network->delta[j] = run == 0 ? 0 : (float)maths_clamp(weight * rise / run, -1e30, 1e30);
}

/* Sets the last layer's `delta` to the output's slope between the typical sums and the row's, and
 * returns the output at the typical ones. */
static double set_slopes(const Attribution *attribution, uint32_t output) {
    Network *network = network_last(attribution->network);
    const float *typical = network->rate;
    float *slope = network->delta;
    activate_typical(network);
    double base = network->active[network->lanes] * outgoing(attribution, output, network->lanes);
    for (uint32_t j = 0; j < network->lanes; j++) {
        double weight = j < network->design.features ? outgoing(attribution, output, j) : 0;
        base += weight * slope[j];
        set_slope(network, j, weight);
    }
    for (uint32_t o = 0; network->lanes + o < network->in_width; o++) {
        float mean = attribution->centred ? 1.0f / (float)network->outputs : 0;
        slope[network->lanes + o] = o < network->outputs ? (float)(o == output) - mean : 0;
        base += (double)slope[network->lanes + o] * typical[network->lanes + o];
    }
    return base;
}

static double effect(const Network *network, float *row) {
    float sum = 0;
    if (row) {
        kernels->project(&sum, &row, 1, network->delta, network->in_width);
    }
    return isfinite(sum) ? sum : 0;
}

static void pass_slopes_down(const Network *above) {
    Network *below = above->below;
    for (uint32_t j = 0; j < below->lanes; j++) {
        set_slope(below, j, j < below->design.features ? effect(above, above->in[1 + j]) : 0);
    }
}

/* The effect of the next used rows, as far as they belong to `input`. */
static double take_effects(const Attribution *attribution, uint32_t input, uint32_t *next) {
    const Network *network = attribution->network;
    double sum = 0;
    for (; *next < network->used.count; ++*next) {
        uint32_t index = network->used.index[*next];
        if (network_owner(network, attribution->encoder->schema, index) != input) {
            break;
        }
        if (index != COLUMN_CONSTANT) {
            sum += network->used.value[*next] * effect(network, network->in[index]);
        }
    }
    return sum;
}

/* Explains the last forward pass. */
static double share_out(const Attribution *attribution, const Row *row, uint32_t output,
                        bool absolute, double *by_input) {
    Network *network = attribution->network;
    sum_typical(attribution, row, network->rate);
    for (Network *below = network; below->above; below = below->above) {
        pass_typical_up(below);
    }
    double base = set_slopes(attribution, output);
    for (const Network *above = network_last(network); above->below; above = above->below) {
        pass_slopes_down(above);
    }
    uint32_t next = 0;
    double own = take_effects(attribution, NONE, &next);
    for (const Cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        double sum = take_effects(attribution, cell->input, &next);
        for (Typical at = {.encoder = attribution->encoder, .cell = cell}; typical_next(&at);) {
            sum -= at.value * effect(network, network_column(network, at.column));
        }
        by_input[cell->input] += attribution->scale * (absolute ? fabs(sum) : sum);
    }
    own += take_effects(attribution, NONE, &next);
    by_input[schema_input_count(attribution->encoder->schema)] +=
        attribution->scale * (absolute ? fabs(own) : own);
    return isfinite(base) ? attribution->scale * base : 0;
}

double attribution_explain(const Attribution *attribution, const Row *row, const Vector *x,
                           uint32_t output, double *by_input) {
    network_forward(attribution->network, x);
    return share_out(attribution, row, output, false, by_input);
}

uint32_t attribution_samples(const Network *network, uint64_t rows) {
    double work = (double)(rows + 2 * (uint64_t)network->outputs) * network->in_width;
    while ((network = network->above)) {
        work += (double)(network->columns + 2 * (uint64_t)network->outputs) * network->in_width;
    }
    return (uint32_t)maths_clamp(WORK_LIMIT / work, LEAST_SAMPLES, MOST_SAMPLES);
}

/* One of the input's values, as often as it was seen; false as often as it was missing. */
static bool draw_cell(const Encoder *encoder, uint32_t index, double rows, Random *random,
                      Cell *cell) {
    const Input *input = &encoder->schema->inputs[index];
    double left = random_unit(random) * rows - (double)input->numbers;
    *cell = (Cell){.input = (uint16_t)index, .kind = CELL_NUMBER, .column = input->number_column};
    if (left < 0) {
        double spread = sqrt(fabs(input->squares) / (double)input->numbers);
        double normal = random_normal(random);
        cell->number = encoder->normalize ? scaler_unscale(&encoder->scalers[index], normal)
                                          : input->mean + normal * spread;
        return cell->column != NONE;
    }
    left -= (double)input->times;
    if (left < 0) {
        cell->kind = CELL_TIME;
        cell->column = input->time_column;
        cell->number = 24 * random_unit(random);
        cell->weekday = (uint8_t)random_below(random, 7);
        return cell->column != NONE;
    }
    cell->kind = CELL_LEVEL;
    for (uint32_t level = 0; level < input->words.count && left >= 0; level++) {
        cell->column = input->levels[level].column;
        left -= (double)input->levels[level].count;
    }
    return left < 0;
}

Row attribution_draw_row(Encoder *encoder, Random *random) {
    uint32_t inputs = schema_input_count(encoder->schema);
    double rows = 1;
    for (uint32_t i = 0; i < inputs; i++) {
        rows = maths_clamp((double)encoder->schema->inputs[i].count, rows, INFINITY);
    }
    Row row = {.cells = encoder->spare};
    for (uint32_t i = 0; i < inputs; i++) {
        row.count += draw_cell(encoder, i, rows, random, &encoder->spare[row.count]);
    }
    return row;
}

/* The likeliest class; for numbers, each in turn. */
static uint32_t telling_output(const Attribution *attribution, uint32_t sample) {
    const Network *network = network_last(attribution->network);
    uint32_t best = sample % network->outputs;
    for (uint32_t o = 0; attribution->centred && o < network->outputs; o++) {
        best = network->result[o] > network->result[best] ? o : best;
    }
    return best;
}

void attribution_weigh(const Attribution *attribution, const Row *row, const Vector *x,
                       uint32_t sample, double *by_input) {
    network_forward(attribution->network, x);
    share_out(attribution, row, telling_output(attribution, sample), true, by_input);
}

void attribution_importance(const Attribution *attribution, double *by_input) {
    Encoder *encoder = attribution->encoder;
    uint32_t samples = attribution_samples(attribution->network, encoder->schema->column_count);
    Attribution each = *attribution;
    each.scale /= samples;
    Random random = random_start(0, 0);
    for (uint32_t sample = 0; sample < samples && network_last(each.network)->outputs > 0;
         sample++) {
        Row row = attribution_draw_row(encoder, &random);
        attribution_weigh(&each, &row, encoder_encode(encoder, &row), sample, by_input);
    }
}
