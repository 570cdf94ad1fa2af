#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Small buffers go uncharged, so that a full budget can still be answered with an error. */
enum { FREE_BYTES = 16384, FIRST_CAPACITY = 256 };

static size_t charge_for(size_t capacity) {
    return capacity > FREE_BYTES ? capacity - FREE_BYTES : 0;
}

void buffer_finish(Buffer *buffer) {
    if (charge_for(buffer->capacity)) {
        budget_give(buffer->budget, charge_for(buffer->capacity));
    }
    free(buffer->data);
    *buffer = (Buffer){.budget = buffer->budget};
}

void buffer_reset(Buffer *buffer) {
    if (buffer->capacity > FREE_BYTES) {
        buffer_finish(buffer);
    }
    buffer->size = 0;
    buffer->failed = false;
}

static bool resize(Buffer *buffer, size_t capacity) {
    size_t charge = charge_for(capacity) - charge_for(buffer->capacity);
    if (charge && !budget_take(buffer->budget, charge)) {
        return false;
    }
    char *data = realloc(buffer->data, capacity);
    if (!data) {
        budget_give(buffer->budget, charge);
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

bool buffer_grow(Buffer *buffer, size_t more) {
    if (!buffer->failed && more < SIZE_MAX / 4 - buffer->size) {
        size_t needed = buffer->size + more + 1;
        size_t doubled = buffer->capacity ? 2 * buffer->capacity : FIRST_CAPACITY;
        if (resize(buffer, needed > doubled ? needed : doubled)) {
            return true;
        }
    }
    buffer->failed = true;
    return false;
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = size < 0 ? NULL : buffer_room(buffer, (size_t)size);
    if (!room) {
        buffer->failed = true;
        return;
    }
    va_start(arguments, format);
    vsnprintf(room, (size_t)size + 1, format, arguments);
    va_end(arguments);
    buffer->size += (size_t)size;
}
