/* A growable byte string. A failed append sets `failed`, which spoils the contents, so a writer
 * checks once, at its end. */
#ifndef COPPICE_BASE_BUFFER_H
#define COPPICE_BASE_BUFFER_H

#include <stdint.h>

#include "base/budget.h"
#include "base/slice.h"

/* A zeroed Buffer is ready. With a budget, capacity beyond a few pages is charged to it. */
typedef struct {
    char *data;
    size_t size, capacity;
    bool failed;
    Budget *budget;
} Buffer;

void buffer_finish(Buffer *buffer);

/* Empties the buffer and forgets a failure. A small allocation is kept for the next use. */
void buffer_reset(Buffer *buffer);

bool buffer_grow(Buffer *buffer, size_t more);

/* Returns room for `more` bytes after the contents, or NULL. The caller then advances `size`. */
static inline char *buffer_room(Buffer *buffer, size_t more) {
    if (more >= buffer->capacity - buffer->size && !buffer_grow(buffer, more)) {
        return NULL;
    }
    return buffer->data + buffer->size;
}

static inline void buffer_add(Buffer *buffer, const void *bytes, size_t size) {
    char *room = buffer_room(buffer, size);
    if (room && size) {
        memcpy(room, bytes, size);
        buffer->size += size;
    }
}

static inline void buffer_add_byte(Buffer *buffer, int byte) {
    char narrow = (char)byte;
    buffer_add(buffer, &narrow, 1);
}

static inline void buffer_add_slice(Buffer *buffer, Slice slice) {
    buffer_add(buffer, slice.data, slice.size);
}

static inline void buffer_add_text(Buffer *buffer, const char *text) {
    buffer_add(buffer, text, strlen(text));
}

/* Seven bits a byte, low bits first; the top bit says that more follow. */
static inline void buffer_add_varint(Buffer *buffer, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        buffer_add_byte(buffer, (int)(value & 0x7f) | 0x80);
    }
    buffer_add_byte(buffer, (int)value);
}

__attribute__((format(printf, 2, 3))) void buffer_printf(Buffer *buffer, const char *format, ...);

static inline Slice buffer_slice(const Buffer *buffer) {
    return (Slice){buffer->data ? buffer->data : "", buffer->size};
}

#endif
