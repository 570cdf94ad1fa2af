#include "engine/pending.h"

#include "engine/tasks/forecast.h"

enum { HAS_TIME = 1, HAS_LABEL = 2, HAS_SLATE = 4, ALL_PARTS = 7 };

static void body_codec(Example *example, Codec *codec) {
    fields_codec(&example->x, codec);
    codec_slice(codec, &example->forecast);
    uint32_t parts = (example->timed ? HAS_TIME : 0) |
                     (example->y.shape != SHAPE_NONE ? HAS_LABEL : 0) |
                     (example->slate.size ? HAS_SLATE : 0);
    if (codec_reading(codec) ? codec_left(codec) : parts) {
        codec_u32(codec, &parts, ALL_PARTS);
    }
    example->timed = parts & HAS_TIME;
    if (example->timed) {
        codec_double(codec, &example->time);
    }
    if (parts & HAS_LABEL) {
        fields_codec(&example->y, codec);
        codec_double(codec, &example->weight);
    }
    if (parts & HAS_SLATE) {
        codec_slice(codec, &example->slate);
    }
}

bool pending_is_labelled(const Example *example) {
    bool whole = example->y.shape != SHAPE_NONE;
    for (FieldCursor at = fields_start(&example->y); example->slate.size && fields_next(&at);) {
        whole &= at.value.kind != VALUE_MISSING;
    }
    return whole;
}

void pending_pack(Example example, Buffer *out) {
    body_codec(&example, &(Codec){.out = out});
}

Example pending_unpack(Slice body) {
    Example example = {.weight = 1};
    Codec codec = codec_reader(body);
    body_codec(&example, &codec);
    return codec_ok(&codec) ? example : (Example){.weight = 1};
}

Slice pending_renumber(Slice body, const Gaps *gaps, uint64_t (*renumber)(const Gaps *, uint64_t),
                       Buffer *room) {
    Example example = gaps->count ? pending_unpack(body) : (Example){0};
    if (example.forecast.size == 0) {
        return body;
    }
    Buffer forecast = {0};
    example.forecast = forecast_at_step(example.forecast,
                                        renumber(gaps, forecast_step(example.forecast)), &forecast);
    room->size = 0;
    pending_pack(example, room);
    room->failed |= forecast.failed;
    buffer_finish(&forecast);
    return buffer_slice(room);
}
