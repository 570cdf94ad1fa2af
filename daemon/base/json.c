#include "base/json.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"

static void separate(Buffer *out) {
    int last = out->size ? out->data[out->size - 1] : '\n';
    if (last != '{' && last != '[' && last != ':' && last != '\n') {
        buffer_add_byte(out, ',');
    }
}

void json_open(Buffer *out, char bracket) {
    separate(out);
    buffer_add_byte(out, bracket);
}

void json_close(Buffer *out, char bracket) {
    buffer_add_byte(out, bracket);
}

void json_key(Buffer *out, const char *key) {
    separate(out);
    buffer_add_byte(out, '"');
    buffer_add_text(out, key);
    buffer_add(out, "\":", 2);
}

void json_key_slice(Buffer *out, Slice key) {
    json_string(out, key);
    buffer_add_byte(out, ':');
}

void json_string(Buffer *out, Slice text) {
    separate(out);
    buffer_add_byte(out, '"');
    size_t copied = 0;
    for (size_t at = 0; at < text.size;) {
        unsigned char byte = (unsigned char)text.data[at];
        size_t length = byte < 0x80 ? 1 : text_utf8_length(text.data + at, text.data + text.size);
        if (length && byte >= 0x20 && byte != '"' && byte != '\\') {
            at += length;
            continue;
        }
        buffer_add(out, text.data + copied, at - copied);
        if (byte == '"' || byte == '\\') {
            buffer_add_byte(out, '\\');
            buffer_add_byte(out, byte);
        } else {
            buffer_printf(out, "\\u%04x", length ? byte : 0xfffdu);
        }
        copied = ++at;
    }
    if (copied < text.size) {
        buffer_add(out, text.data + copied, text.size - copied);
    }
    buffer_add_byte(out, '"');
}

void json_number(Buffer *out, double value) {
    if (!isfinite(value)) {
        json_null(out);
        return;
    }
    separate(out);
    char *room = buffer_room(out, NUMBER_TEXT_SIZE);
    if (room) {
        out->size += number_format(value, room);
    }
}

void json_integer(Buffer *out, uint64_t value) {
    separate(out);
    char *room = buffer_room(out, NUMBER_TEXT_SIZE);
    if (room) {
        out->size += number_format_integer(value, room);
    }
}

void json_bool(Buffer *out, bool value) {
    json_raw(out, slice_of(value ? "true" : "false"));
}

void json_null(Buffer *out) {
    json_raw(out, slice_of("null"));
}

void json_raw(Buffer *out, Slice json) {
    separate(out);
    buffer_add_slice(out, json);
}
