#include "algorithms/trees/row_ring.h"

enum { LEAST_ROOM = 256 };

static bool make_room(RowRing *ring, uint32_t rows) {
    ring->room = ring->room ? ring->room : LEAST_ROOM;
    while (ring->room < rows) {
        ring->room *= 2;
    }
    for (uint32_t column = 0; column < ring->width; column++) {
        if (!HEAP_RESERVE(ring->heap, ring->columns[column], ring->room)) {
            return false;
        }
    }
    return true;
}

void row_ring_blank(RowRing *ring, uint32_t column) {
    for (uint32_t age = 0; age < ring->count; age++) {
        *row_ring_at(ring, column, age) = RING_MISSING;
    }
}

bool row_ring_widen(RowRing *ring, uint32_t width) {
    uint32_t known = ring->width;
    if (!HEAP_RESERVE(ring->heap, ring->columns, width)) {
        return false;
    }
    ring->width = width;
    if (!make_room(ring, ring->count)) {
        return false;
    }
    for (uint32_t column = known; column < width; column++) {
        row_ring_blank(ring, column);
    }
    return true;
}

bool row_ring_push(RowRing *ring) {
    ring->count += ring->count < ring->capacity;
    ring->next = ring->next % ring->capacity + 1;
    return ring->count <= ring->room || make_room(ring, ring->count);
}

static void reverse(float *values, uint32_t count) {
    for (uint32_t i = 0; i < count / 2; i++) {
        float first = values[i];
        values[i] = values[count - 1 - i];
        values[count - 1 - i] = first;
    }
}

/* Puts the oldest row first, as it is until the ring has filled. */
static void straighten(RowRing *ring) {
    for (uint32_t column = 0; ring->next < ring->count && column < ring->width; column++) {
        reverse(ring->columns[column], ring->next);
        reverse(ring->columns[column] + ring->next, ring->count - ring->next);
        reverse(ring->columns[column], ring->count);
    }
    ring->next = ring->count;
}

bool row_ring_drop(RowRing *ring, uint32_t column, float value) {
    straighten(ring);
    uint32_t kept = 0, count = ring->count;
    for (uint32_t row = 0; row < count; row++) {
        if (ring->columns[column][row] != value) {
            for (uint32_t each = 0; each < ring->width; each++) {
                ring->columns[each][kept] = ring->columns[each][row];
            }
            kept++;
        }
    }
    ring->count = ring->next = kept;
    return kept < count;
}

void row_ring_codec(RowRing *ring, Codec *codec) {
    codec_count(codec, &ring->count, ring->capacity);
    if (codec_reading(codec)) {
        ring->next = ring->count;
        if (!codec_require(codec, make_room(ring, ring->count))) {
            return;
        }
    }
    /* Oldest first, which is the rows after `next` and then those before it. */
    for (uint32_t column = 0; column < ring->width; column++) {
        codec_floats(codec, ring->columns[column] + ring->next, ring->count - ring->next);
        codec_floats(codec, ring->columns[column], ring->next);
    }
}
