#include "algorithms/trees/bins.h"

#include <stdlib.h>

#include "base/maths.h"

/* Bins narrow over this many towards each end, where rare events tend to lie. */
enum { TAPER = 6 };

static int ascending(const void *left, const void *right) {
    float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

static uint32_t breadth_of(uint32_t bin, uint32_t last) {
    uint32_t from_end = bin < last - bin ? bin : last - bin;
    return from_end < TAPER ? from_end + 1 : TAPER;
}

/* Returns how many edges it wrote. */
static uint32_t place_edges(float *edges, uint32_t most, const float *values, uint32_t count) {
    uint32_t changes = 0, breadth = 0, first = 0, placed = 0;
    for (uint32_t i = 1; i < count; i++) {
        changes += values[i] != values[i - 1];
    }
    for (uint32_t bin = 0; bin <= most; bin++) {
        breadth += breadth_of(bin, most);
    }
    for (uint32_t i = 1; i < count && placed < most; i++) {
        if (values[i] == values[i - 1]) {
            continue;
        }
        /* A bin takes its share of what is left, so a common value costs only one. */
        uint32_t own = breadth_of(placed, most);
        if ((i - first) * breadth >= own * (count - first) || changes <= most - placed) {
            float middle = values[i - 1] / 2 + values[i] / 2;
            edges[placed++] = middle < values[i] ? middle : values[i - 1];
            breadth -= own;
            first = i;
        }
        changes--;
    }
    return placed;
}

void bins_place(Bins *bins, bool levels, uint32_t most, float *values, uint32_t count) {
    qsort(values, count, sizeof *values, ascending);
    *bins = (Bins){levels, .count = 2};
    if (!levels) {
        bins->count += place_edges(bins->edges, most - 2, values, count);
    } else if (count > 0) {
        bins->count += (uint32_t)maths_clamp(values[count - 1], 0, LEVEL_BINS - 2);
    }
}

uint8_t bins_find(const Bins *bins, float value) {
    if (bins->levels) {
        return value >= 0 && value + 1 < (float)bins->count ? (uint8_t)(value + 1) : BIN_MISSING;
    }
    uint32_t below = 0, left = bins->count - 2;
    for (; left > 1; left -= left / 2) {
        below += bins->edges[below + left / 2 - 1] < value ? left / 2 : 0;
    }
    below += left && bins->edges[below] < value;
    return value == RING_MISSING ? BIN_MISSING : (uint8_t)(1 + below);
}

void bins_codec(Bins *bins, Codec *codec) {
    codec_bool(codec, &bins->levels);
    codec_u32(codec, &bins->count, bins->levels ? LEVEL_BINS : BINS);
    if (codec_require(codec, bins->count >= 2) && !bins->levels) {
        codec_floats(codec, bins->edges, bins->count - 2);
    }
}
