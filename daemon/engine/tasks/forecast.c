#include "engine/tasks/forecast.h"

/* It stands where a member's shape would, and is none. */
enum { CHALLENGERS_MARK = 64 };

void forecast_add_draft(Draft *draft, Shape shape, Buffer *out) {
    Fields fields = draft_fields(draft, shape);
    out->failed |= draft_failed(draft);
    fields_codec(&fields, &(Codec){.out = out});
    draft_reset(draft);
}

void forecast_add_outputs(const Outputs *outputs, const double *values, Draft *draft, Buffer *out) {
    for (uint32_t o = 0; o < outputs->count; o++) {
        if (outputs->names.count) {
            draft_name(draft, dictionary_word(&outputs->names, o));
        }
        draft_value(draft, value_number(values[o]));
    }
    forecast_add_draft(draft, outputs->names.count ? SHAPE_OBJECT : outputs->shape, out);
}

void forecast_add_numbers(const double *values, size_t count, Buffer *out) {
    Draft draft = {0};
    for (size_t i = 0; i < count; i++) {
        draft_value(&draft, value_number(values[i]));
    }
    forecast_add_draft(&draft, SHAPE_ARRAY, out);
    draft_finish(&draft);
}

void forecast_numbers(const Fields *member, double *values) {
    Codec codec = codec_reader(member->values);
    for (uint32_t i = 0; i < member->count; i++) {
        values[i] = value_read(&codec).number;
    }
}

void forecast_add_challengers(Slice challengers, Buffer *out) {
    buffer_add_varint(out, CHALLENGERS_MARK);
    codec_slice(&(Codec){.out = out}, &challengers);
}

bool forecast_replace(Forecast *forecast, const Fields *values) {
    Fields *member =
        forecast->probabilities.count ? &forecast->probabilities : &forecast->said[BY_MODEL];
    member->values = values->values;
    return member->count == values->count;
}

static bool at_challengers(const Codec *codec) {
    return codec_left(codec) && *codec->at == CHALLENGERS_MARK;
}

Forecast forecast_read(Slice bytes) {
    Forecast forecast = {0};
    Codec codec = codec_reader(bytes);
    codec_u64(&codec, &forecast.step);
    Fields *parts[] = {&forecast.said[BY_MODEL],      &forecast.said[BY_PRIOR],
                       &forecast.said[BY_LAST_LABEL], &forecast.probabilities,
                       &forecast.prior_odds,          &forecast.interval};
    for (size_t i = 0; i < COUNT_OF(parts) && codec_left(&codec) && !at_challengers(&codec); i++) {
        fields_codec(parts[i], &codec);
    }
    if (at_challengers(&codec)) {
        codec.at++;
        codec_slice(&codec, &forecast.challengers);
    }
    forecast.scored_size = bytes.size - codec_left(&codec);
    if (codec_left(&codec)) {
        fields_codec(&forecast.levels, &codec);
        fields_codec(&forecast.quantiles, &codec);
    }
    return codec_ok(&codec) ? forecast
                            : (Forecast){.step = forecast.step, .scored_size = bytes.size};
}

uint64_t forecast_step(Slice bytes) {
    uint64_t step = 0;
    Codec codec = codec_reader(bytes);
    codec_u64(&codec, &step);
    return step;
}

Slice forecast_at_step(Slice bytes, uint64_t step, Buffer *room) {
    Codec codec = codec_reader(bytes);
    codec_u64(&codec, &(uint64_t){0});
    room->size = 0;
    buffer_add_varint(room, step);
    buffer_add(room, codec.at, codec_left(&codec));
    return buffer_slice(room);
}
