/* A borrowed run of bytes. It is not NUL-terminated unless its source says so. */
#ifndef COPPICE_BASE_SLICE_H
#define COPPICE_BASE_SLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct {
    const char *data;
    size_t size;
} Slice;

static inline Slice slice_of(const char *text) {
    return (Slice){text, strlen(text)};
}

static inline bool slice_equal(Slice a, Slice b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool slice_is(Slice a, const char *text) {
    return slice_equal(a, slice_of(text));
}

/* Orders by bytes, as strcmp does. */
static inline int slice_compare(Slice a, Slice b) {
    size_t shared = a.size < b.size ? a.size : b.size;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* The two arguments of "%.*s", cut so that a huge name cannot crowd out the rest of a message. */
#define SLICE_ARGS(slice) (int)((slice).size < 80 ? (slice).size : 80), (slice).data

#endif
