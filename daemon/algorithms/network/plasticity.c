#include "algorithms/network/plasticity.h"

#include "algorithms/network/attribution.h"
#include "algorithms/network/spectrum.h"

enum { MOST_ROWS = 256, LEAST_ROWS = 16, WORK_LIMIT = 100000000 };

/* A feature is dead if it varies by no more than this share of its layer's mean. */
static const double DEAD_SHARE = 0.01;

static double mean_weight(Network *network) {
    uint32_t features = network->design.features;
    double sum = 0, count = 0;
    for (uint32_t column = COLUMN_CONSTANT + 1; column < network->columns; column++) {
        const float *row = network_row(network, column);
        for (uint32_t j = 0; row && j < features; j++) {
            sum += fabsf(row[j]);
        }
        count += row ? features : 0;
    }
    return count > 0 ? sum / count : NAN;
}

/* Takes each feature's mean off its activations, and returns the share that are dead. */
static double centre(double *matrix, size_t rows, size_t features, double *deviations) {
    double usual = 0, dead = 0;
    for (size_t j = 0; j < features; j++) {
        double sum = 0, squares = 0;
        for (size_t i = 0; i < rows; i++) {
            sum += matrix[i * features + j];
        }
        for (size_t i = 0; i < rows; i++) {
            double away = matrix[i * features + j] -= sum / (double)rows;
            squares += away * away;
        }
        deviations[j] = sqrt(squares);
        usual += deviations[j] / (double)features;
    }
    for (size_t j = 0; j < features; j++) {
        dead += deviations[j] <= DEAD_SHARE * usual;
    }
    return dead / (double)features;
}

static uint32_t affordable_rows(const Network *first, const Probe *probe) {
    double work = 0;
    for (const Network *layer = first; layer; layer = layer->above) {
        work +=
            (double)((layer->below ? layer->columns : probe->widest) + MOST_ROWS) * layer->in_width;
    }
    uint32_t rows = (uint32_t)maths_clamp(WORK_LIMIT / work, LEAST_ROWS, MOST_ROWS);
    return first->steps == 0 ? 0 : probe->count < rows ? probe->count : rows;
}

/* Fills a matrix for each layer, end to end, with a row for each of the probe's. */
static void record(Network *first, const Probe *probe, uint32_t rows, double *matrices) {
    size_t features = first->design.features;
    for (uint32_t i = 0; i < rows; i++) {
        network_forward(first, probe->row(probe->context, i));
        double *row = matrices + i * features;
        for (const Network *layer = first; layer; layer = layer->above, row += rows * features) {
            for (size_t j = 0; j < features; j++) {
                row[j] = layer->active[j];
            }
        }
    }
}

void plasticity_measure(Network *first, const char *name, const Probe *probe, Buffer *signs) {
    uint32_t features = first->design.features, rows = affordable_rows(first, probe), depth = 0;
    for (const Network *layer = first; layer; layer = layer->above) {
        depth++;
    }
    size_t each = (size_t)rows * features;
    Buffer room = {.budget = signs->budget};
    double *matrix = (double *)buffer_room(
        &room, (depth * each + features + spectrum_scratch(rows, features)) * sizeof(double));
    if (!matrix) {
        signs->failed = true;
        buffer_finish(&room);
        return;
    }
    double *scratch = matrix + depth * each;
    record(first, probe, rows, matrix);
    uint32_t number = 1;
    for (Network *layer = first; layer; layer = layer->above, matrix += each) {
        LayerSigns found = {.network = name,
                            .layer = number++,
                            .features = features,
                            .rows = rows,
                            .replaced = layer->births - features,
                            .dead = NAN,
                            .mean_weight = layer->steps ? mean_weight(layer) : NAN,
                            .effective_rank = NAN};
        if (rows > 1) {
            found.dead = centre(matrix, rows, features, scratch);
            found.effective_rank = spectrum_effective_rank(matrix, rows, features, scratch);
        }
        buffer_add(signs, &found, sizeof found);
    }
    buffer_finish(&room);
}

typedef struct {
    Encoder *encoder;
    Random random;
} Drawing;

static const Vector *draw(void *context, uint32_t index) {
    (void)index;
    Drawing *drawing = context;
    Row row = attribution_draw_row(drawing->encoder, &drawing->random);
    return encoder_encode(drawing->encoder, &row);
}

void plasticity_measure_drawn(Network *first, const char *name, Encoder *encoder, Buffer *signs) {
    Drawing drawing = {encoder, random_start(0, 0)};
    plasticity_measure(first, name, &(Probe){draw, &drawing, MOST_ROWS, encoder->widest}, signs);
}
