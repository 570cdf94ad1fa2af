#include "store/trace_text.h"

#include <float.h>
#include <math.h>

#include "base/json.h"
#include "base/maths.h"
#include "base/number.h"

static const char EXPERT[] = "expert:";

void trace_text_open(Buffer *out) {
    json_open(out, '[');
}

void trace_text_add(Buffer *out, const TracedFeature *feature) {
    json_open(out, '[');
    json_integer(out, feature->id);
    if (feature->expert) {
        buffer_printf(out, ",\"%s%.*s\"", EXPERT, SLICE_ARGS(feature->network));
    } else {
        json_string(out, feature->network);
    }
    json_integer(out, feature->slot);
    json_number(out, isfinite(feature->utility) ? number_shorten(feature->utility) : 0);
    json_close(out, ']');
}

void trace_text_close(Buffer *out) {
    json_close(out, ']');
}

static bool take(Slice *rest, char byte) {
    if (rest->size == 0 || rest->data[0] != byte) {
        return false;
    }
    *rest = (Slice){rest->data + 1, rest->size - 1};
    return true;
}

static bool take_number(Slice *rest, double *value) {
    const char *end = number_scan(rest->data, rest->data + rest->size, value);
    if (!end) {
        return false;
    }
    *value = maths_clamp(*value, -DBL_MAX, DBL_MAX);
    *rest = (Slice){end, rest->size - (size_t)(end - rest->data)};
    return true;
}

/* A snapshot may hold any number here. Digits are read exactly, since a double would round them. */
static bool take_integer(Slice *rest, uint64_t *value) {
    const char *at = rest->data;
    double rounded;
    if (!take_number(rest, &rounded)) {
        return false;
    }
    bool exact = true;
    for (*value = 0; exact && at < rest->data; at++) {
        exact = *at >= '0' && *at <= '9' && !__builtin_mul_overflow(*value, 10, value) &&
                !__builtin_add_overflow(*value, *at - '0', value);
    }
    if (!exact) {
        *value = (uint64_t)maths_clamp(rounded, 0, 0x1p63);
    }
    return true;
}

static bool take_word(Slice *rest, Slice *word) {
    if (!take(rest, '"')) {
        return false;
    }
    *word = (Slice){rest->data, 0};
    while (rest->size && rest->data[0] > '"' && rest->data[0] < 0x7f && rest->data[0] != '\\') {
        word->size += take(rest, rest->data[0]);
    }
    return take(rest, '"');
}

bool trace_text_next(TraceCursor *cursor) {
    if (slice_is(cursor->rest, cursor->started ? "]" : "[]")) {
        cursor->rest.size = 0;
        return false;
    }
    Slice rest = cursor->rest;
    TracedFeature *feature = &cursor->feature;
    if (!take(&rest, cursor->started ? ',' : '[') || !take(&rest, '[') ||
        !take_integer(&rest, &feature->id) || !take(&rest, ',') ||
        !take_word(&rest, &feature->network) || !take(&rest, ',') ||
        !take_integer(&rest, &feature->slot) || !take(&rest, ',') ||
        !take_number(&rest, &feature->utility) || !take(&rest, ']') || rest.size == 0) {
        return false;
    }
    Slice *network = &feature->network;
    size_t prefix = sizeof EXPERT - 1;
    feature->expert = network->size > prefix && memcmp(network->data, EXPERT, prefix) == 0;
    if (feature->expert) {
        *network = (Slice){network->data + prefix, network->size - prefix};
    }
    cursor->rest = rest;
    cursor->started = true;
    return true;
}
