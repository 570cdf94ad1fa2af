#include "engine/quantiles.h"

#include "base/maths.h"

/* Stored forecasts have these without naming them, so they never change. */
static const double USUAL_LEVELS[] = {0.001, 0.01, 0.025, 0.05,  0.1,  0.25, 0.5,
                                      0.75,  0.9,  0.95,  0.975, 0.99, 0.999};

enum { USUAL_COUNT = COUNT_OF(USUAL_LEVELS), MOST_KEPT = USUAL_COUNT + LIMIT_QUANTILES };

Status quantiles_check(const Model *model, Error *error) {
    if (model_has_quantiles(model)) {
        return STATUS_OK;
    }
    if (model->outputs.labelled) {
        return error_invalid(error, "unsupported_quantiles",
                             "a %s learner has no quantiles; leave them out, and read "
                             "probabilities",
                             task_names[model->setup.task]);
    }
    return error_invalid(error, "unsupported_quantiles",
                         "revision %u of %s has no quantiles; leave them out, or create a learner "
                         "with the default algorithm and revision",
                         model->algorithm->revision, model->algorithm->name);
}

static uint32_t unpack_levels(Slice levels, double *out) {
    if (levels.size) {
        memcpy(out, levels.data, levels.size);
    }
    return (uint32_t)(levels.size / sizeof *out);
}

/* The buffer is empty, so its room is aligned. */
static double *room_for(Buffer *room, size_t count) {
    return (double *)(void *)buffer_room(room, (count + 1) * sizeof(double));
}

bool quantiles_predict(Model *model, const Prediction *prediction, Slice levels, Buffer *room,
                       Answer *answer) {
    double asked[LIMIT_QUANTILES];
    uint32_t count = unpack_levels(levels, asked);
    double *values = room_for(room, (size_t)count * prediction->count);
    if (values && prediction->count) {
        model_quantiles(model, asked, count, values);
    }
    answer->parts |= ANSWER_QUANTILES;
    answer->quantiles = (Quantiles){count, prediction->count, values};
    return values;
}

void quantiles_keep(Model *model, const Prediction *prediction, Slice levels, Buffer *forecast) {
    if (!prediction->interval) {
        return;
    }
    double kept[MOST_KEPT];
    memcpy(kept, USUAL_LEVELS, sizeof USUAL_LEVELS);
    uint32_t count = USUAL_COUNT + unpack_levels(levels, kept + USUAL_COUNT);
    Buffer room = {0};
    double *values = room_for(&room, (size_t)count * prediction->count);
    if (values) {
        model_quantiles(model, kept, count, values);
        forecast_add_numbers(kept + USUAL_COUNT, count - USUAL_COUNT, forecast);
        forecast_add_numbers(values, (size_t)count * prediction->count, forecast);
    }
    forecast->failed |= !values;
    buffer_finish(&room);
}

typedef struct {
    double levels[MOST_KEPT]; /* in no set order */
    uint32_t count, width;
    const double *values;
} Kept;

/* Past the outermost levels, it gives theirs. */
static void interpolate(const Kept *kept, double level, double *out) {
    const double *levels = kept->levels;
    uint32_t below = NONE, above = NONE;
    for (uint32_t i = 0; i < kept->count; i++) {
        below = levels[i] <= level && (below == NONE || levels[i] > levels[below]) ? i : below;
        above = levels[i] >= level && (above == NONE || levels[i] < levels[above]) ? i : above;
    }
    below = below == NONE ? above : below;
    above = above == NONE ? below : above;
    double gap = levels[above] - levels[below], part = gap > 0 ? (level - levels[below]) / gap : 0;
    for (size_t o = 0; o < kept->width; o++) {
        double low = kept->values[(size_t)below * kept->width + o];
        double high = kept->values[(size_t)above * kept->width + o];
        /* Halved, since the difference of two finite numbers may overflow. */
        out[o] = maths_clamp(low + 2 * (part * (high / 2 - low / 2)), low, high);
    }
}

bool quantiles_recall(Slice forecast, Slice levels, Buffer *room, Answer *answer) {
    Forecast stored = forecast_read(forecast);
    double asked[LIMIT_QUANTILES];
    uint32_t count = unpack_levels(levels, asked);
    Kept kept = {.count = USUAL_COUNT + stored.levels.count, .width = stored.said[BY_MODEL].count};
    bool sound = stored.levels.count <= LIMIT_QUANTILES && kept.width <= LIMIT_OUTPUTS &&
                 stored.quantiles.count == kept.count * kept.width;
    kept.width = sound ? kept.width : 0;
    double *values = room_for(room, (size_t)(count + MOST_KEPT) * kept.width);
    if (values && kept.width) {
        double *unpacked = values + (size_t)count * kept.width;
        memcpy(kept.levels, USUAL_LEVELS, sizeof USUAL_LEVELS);
        forecast_numbers(&stored.levels, kept.levels + USUAL_COUNT);
        forecast_numbers(&stored.quantiles, unpacked);
        kept.values = unpacked;
        for (size_t i = 0; i < count; i++) {
            interpolate(&kept, asked[i], values + i * kept.width);
        }
    }
    answer->parts |= ANSWER_QUANTILES;
    answer->quantiles = (Quantiles){count, kept.width, values};
    return values;
}
