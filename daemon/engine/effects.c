#include "engine/effects.h"

const char *const notice_kind_names[NOTICE_KIND_COUNT] = {
    "drift", "input_drift", "below_baseline", "promoted", "restored", "forgot", "changed"};

void held_id_codec(HeldId *held, Codec *codec) {
    codec_slice(codec, &held->id);
    codec_bytes(codec, &held->since, sizeof held->since);
    codec_slice(codec, &held->body);
    codec_bool(codec, &held->labelled);
    codec_u64(codec, &held->place);
}

static void effect_codec(Effect *effect, Codec *codec) {
    CODEC_ENUM(codec, effect->kind, EFFECT_KIND_COUNT);
    if (effect->kind == EFFECT_SAMPLE) {
        codec_u64(codec, &effect->sample.ordinal);
        codec_u64(codec, &effect->sample.step);
        codec_double(codec, &effect->sample.time);
        codec_bytes(codec, &effect->sample.interval, sizeof effect->sample.interval);
        codec_slice(codec, &effect->sample.features);
        codec_slice(codec, &effect->sample.experts);
    } else if (effect->kind == EFFECT_NOTICE) {
        CODEC_ENUM(codec, effect->notice.kind, NOTICE_KIND_COUNT);
        codec_u64(codec, &effect->notice.step);
        codec_slice(codec, &effect->notice.subject);
        codec_slice(codec, &effect->notice.detail);
    } else if (effect->kind == EFFECT_REPLACEMENTS) {
        codec_slice(codec, &effect->replacements);
    } else if (effect->kind == EFFECT_THIN) {
        codec_bytes(codec, &effect->thinning, sizeof effect->thinning);
    } else {
        held_id_codec(&effect->held, codec);
    }
}

void effects_add(Buffer *effects, Effect *effect) {
    effect_codec(effect, &(Codec){.out = effects});
}

bool effects_next(Codec *effects, Effect *effect) {
    if (codec_left(effects) == 0) {
        return false;
    }
    *effect = (Effect){0};
    effect_codec(effect, effects);
    return codec_ok(effects);
}
