#include "data/example.h"

enum {
    SAME_NAMES = 1,
    WEIGHTED = 2,
    HAS_ID = 4,
    EXPLAINED = 8,
    HAS_FORECAST = 16,
    HAS_QUANTILES = 32,
    TIMED = 64,
    HAS_SLATE = 128,
    ALL_FLAGS = 255
};

/* A choice has its own names, so that the kept decisions can be read from any one on. */
static uint32_t flags_of(const Example *example, Slice names) {
    bool same = names.size && slice_equal(example->x.names, names);
    return (example->slate.size ? HAS_SLATE
            : same              ? SAME_NAMES
                                : 0) |
           (example->weight != 1 ? WEIGHTED : 0) | (example->id.size ? HAS_ID : 0) |
           (example->explain ? EXPLAINED : 0) | (example->forecast.size ? HAS_FORECAST : 0) |
           (example->quantiles.size ? HAS_QUANTILES : 0) | (example->timed ? TIMED : 0);
}

void example_codec(Example *example, Slice *names, Codec *codec) {
    uint32_t flags = codec_reading(codec) ? 0 : flags_of(example, *names);
    codec_u32(codec, &flags, ALL_FLAGS);
    if (codec_reading(codec)) {
        *example = (Example){.weight = 1, .explain = flags & EXPLAINED, .timed = flags & TIMED};
    }
    if (flags & SAME_NAMES) {
        example->x.names = (Slice){0};
    }
    fields_codec(&example->x, codec);
    if (flags & SAME_NAMES) {
        codec_require(codec, names->size > 0);
        example->x.names = *names;
    }
    *names = example->x.names;
    fields_codec(&example->y, codec);
    if (flags & WEIGHTED) {
        codec_double(codec, &example->weight);
    }
    if (flags & HAS_ID) {
        codec_slice(codec, &example->id);
    }
    if (flags & HAS_FORECAST) {
        codec_slice(codec, &example->forecast);
    }
    if (flags & HAS_QUANTILES) {
        codec_slice(codec, &example->quantiles);
    }
    if (flags & TIMED) {
        codec_double(codec, &example->time);
    }
    if (flags & HAS_SLATE) {
        codec_slice(codec, &example->slate);
    }
}

void turn_codec(Turn *turn, Codec *codec) {
    codec_slice(codec, &turn->episode);
    fields_codec(&turn->x, codec);
    fields_codec(&turn->available, codec);
    codec_double(codec, &turn->reward);
    codec_bool(codec, &turn->rewarded);
    codec_bool(codec, &turn->terminated);
    codec_bool(codec, &turn->truncated);
    codec_bool(codec, &turn->reset);
}
