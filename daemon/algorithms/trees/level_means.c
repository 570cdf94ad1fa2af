#include "algorithms/trees/level_means.h"

#include <math.h>

enum { WAYS = 8, LEAST_SIZE = 256, MOST_SIZE = 1 << 16 };

static const float MOST_COUNT = 10000, FADE = 0.97f, LEAST_COUNT = 1e-3f;

static uint32_t tag_of(uint64_t key) {
    return (uint32_t)(key >> 32);
}

static LevelMean *set_of(const LevelMeans *means, uint32_t tag) {
    return means->places + (size_t)(tag & (means->size / WAYS - 1)) * WAYS;
}

/* The level's own place, or else the one in its set that counts for least. */
static LevelMean *place_for(const LevelMeans *means, uint32_t tag) {
    LevelMean *set = set_of(means, tag), *least = set;
    for (LevelMean *place = set; place < set + WAYS; place++) {
        if (place->tag == tag && place->count > 0) {
            return place;
        }
        least = place->count < least->count ? place : least;
    }
    return least;
}

LevelMean level_means_find(const LevelMeans *means, uint64_t key) {
    const LevelMean *place = means->size ? place_for(means, tag_of(key)) : NULL;
    return place && place->tag == tag_of(key) ? *place : (LevelMean){0};
}

static bool enlarge(LevelMeans *means, Heap *heap) {
    LevelMeans larger = {.size = means->size ? 2 * means->size : LEAST_SIZE, .used = means->used};
    if (!HEAP_RESERVE(heap, larger.places, larger.size)) {
        return false;
    }
    for (uint32_t i = 0; i < means->size; i++) {
        if (means->places[i].count > 0) {
            *place_for(&larger, means->places[i].tag) = means->places[i];
        }
    }
    heap_free(heap, means->places);
    *means = larger;
    return true;
}

bool level_means_add(LevelMeans *means, Heap *heap, uint64_t key, float target, float weight) {
    if (2 * means->used >= means->size && means->size < MOST_SIZE && !enlarge(means, heap)) {
        return false;
    }
    uint32_t tag = tag_of(key);
    LevelMean *place = place_for(means, tag), *set = set_of(means, tag);
    if (place->tag != tag || place->count == 0) {
        bool full = place->count > 0;
        for (uint32_t i = 0; full && i < WAYS; i++) {
            set[i].count = fmaxf(FADE * set[i].count, LEAST_COUNT);
        }
        means->used += !full;
        *place = (LevelMean){.tag = tag};
    }
    place->count = fminf(place->count + weight, MOST_COUNT);
    float mean = place->mean + weight / place->count * (target - place->mean);
    place->mean = fabsf(mean) > 1e-12f ? mean : 0;
    return true;
}

void level_means_remove(LevelMeans *means, uint64_t key) {
    if (level_means_find(means, key).count > 0) {
        *place_for(means, tag_of(key)) = (LevelMean){0};
        means->used--;
    }
}

void level_means_clear(LevelMeans *means) {
    for (uint32_t i = 0; i < means->size; i++) {
        means->places[i] = (LevelMean){0};
    }
    means->used = 0;
}

void level_means_codec(LevelMeans *means, Heap *heap, Codec *codec) {
    uint32_t size = means->size;
    codec_count(codec, &size, MOST_SIZE);
    while (means->size < size && codec_require(codec, enlarge(means, heap))) {
    }
    if (!codec_require(codec, means->size == size)) {
        return;
    }
    means->used = 0;
    for (uint32_t i = 0; i < size; i++) {
        LevelMean *place = &means->places[i];
        bool used = place->count > 0;
        codec_bool(codec, &used);
        if (used) {
            codec_u32(codec, &place->tag, UINT32_MAX);
            codec_floats(codec, &place->count, 1);
            codec_floats(codec, &place->mean, 1);
            codec_require(codec, place->count > 0 && fabsf(place->mean) < 1e9f);
            means->used++;
        }
    }
}
