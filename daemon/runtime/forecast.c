#include "runtime/forecast.h"

static void write_draft(Draft *draft, Shape shape, Codec *codec) {
    Fields fields = draft_fields(draft, shape);
    codec->out->failed |= draft_failed(draft);
    fields_codec(&fields, codec);
    draft_reset(draft);
}

static void write_numbers(const Outputs *outputs, const double *values, Draft *draft,
                          Codec *codec) {
    for (uint32_t o = 0; o < outputs->count; o++) {
        if (outputs->names.count) {
            draft_name(draft, dictionary_word(&outputs->names, o));
        }
        draft_value(draft, value_number(values[o]));
    }
    write_draft(draft, outputs->names.count ? SHAPE_OBJECT : outputs->shape, codec);
}

void forecast_write(const Metrics *metrics, const Prediction *prediction, Buffer *out) {
    const Outputs *outputs = &metrics->model->outputs;
    Codec codec = codec_writer(out);
    buffer_add_varint(out, metrics->model->step);
    if (prediction->count == 0) {
        return;
    }
    Draft draft = {0};
    Guess guesses[PREDICTOR_COUNT] = {{.label = prediction->best, .values = prediction->values}};
    metrics_baselines(metrics, NONE, 0, guesses);
    for (size_t by = 0; by < PREDICTOR_COUNT; by++) {
        if (outputs->task == TASK_REGRESSION) {
            write_numbers(outputs, guesses[by].values, &draft, &codec);
        } else {
            draft_value(&draft, outputs_label(outputs, guesses[by].label));
            write_draft(&draft, SHAPE_SCALAR, &codec);
        }
    }
    if (outputs->task != TASK_REGRESSION) {
        write_numbers(outputs, prediction->values, &draft, &codec);
        for (uint32_t label = 0; label < outputs->count; label++) {
            metrics_baselines(metrics, label, outputs->count, guesses);
            draft_value(&draft, value_number(guesses[BY_PRIOR].probability));
        }
        write_draft(&draft, SHAPE_ARRAY, &codec);
    }
    draft_finish(&draft);
}

Forecast forecast_read(Slice bytes) {
    Forecast forecast = {0};
    Codec codec = codec_reader(bytes);
    codec_u64(&codec, &forecast.step);
    Fields *parts[] = {&forecast.said[BY_MODEL], &forecast.said[BY_PRIOR],
                       &forecast.said[BY_LAST_LABEL], &forecast.probabilities,
                       &forecast.prior_odds};
    for (size_t i = 0; i < COUNT_OF(parts) && codec_left(&codec); i++) {
        fields_codec(parts[i], &codec);
    }
    return codec_ok(&codec) ? forecast : (Forecast){.step = forecast.step};
}

static void guess_labels(const Forecast *forecast, const Outputs *outputs, Value truth,
                         Guess guesses[PREDICTOR_COUNT]) {
    for (size_t by = 0; by < PREDICTOR_COUNT; by++) {
        guesses[by] = (Guess){.label = outputs_find(outputs, fields_first(&forecast->said[by])),
                              .probability = by == BY_LAST_LABEL};
    }
    char room[NUMBER_TEXT_SIZE];
    Slice label = value_spelling(truth, room);
    FieldCursor prior = fields_start(&forecast->prior_odds);
    for (FieldCursor at = fields_start(&forecast->probabilities);
         fields_next(&at) && fields_next(&prior);) {
        if (slice_equal(at.name, label)) {
            guesses[BY_MODEL].probability = at.value.number;
            guesses[BY_PRIOR].probability = prior.value.number;
        }
    }
}

bool forecast_guesses(const Forecast *forecast, const Metrics *metrics, const Fields *y,
                      Guess guesses[PREDICTOR_COUNT]) {
    const Outputs *outputs = &metrics->model->outputs;
    if (forecast->said[BY_MODEL].shape == SHAPE_NONE || outputs->count == 0) {
        return false;
    }
    if (outputs->task != TASK_REGRESSION) {
        guess_labels(forecast, outputs, fields_first(y), guesses);
        return true;
    }
    for (size_t by = 0; by < PREDICTOR_COUNT; by++) {
        Error unused;
        if (outputs_check(outputs, &forecast->said[by], NULL, &unused) != STATUS_OK) {
            return false;
        }
        double *values = metrics->scratch + by * outputs->count;
        outputs_numbers(outputs, &forecast->said[by], values);
        guesses[by].values = values;
    }
    return true;
}
