/* Writes JSON straight into a buffer. Commas are implied by the byte before, so the buffer is the
 * only state. cJSON's printer is not used because it loses digits of one double in six. */
#ifndef COPPICE_BASE_JSON_H
#define COPPICE_BASE_JSON_H

#include "base/buffer.h"

/* `bracket` is one of { [ and, to close, one of } ]. */
void json_open(Buffer *out, char bracket);
void json_close(Buffer *out, char bracket);

/* Starts a member. The plain form is for literals that need no escaping. */
void json_key(Buffer *out, const char *key);
void json_key_slice(Buffer *out, Slice key);

/* Bytes that are not UTF-8 become U+FFFD, so the output always parses. */
void json_string(Buffer *out, Slice text);
/* A NaN or an infinity becomes null. */
void json_number(Buffer *out, double value);
void json_integer(Buffer *out, uint64_t value);
void json_bool(Buffer *out, bool value);
void json_null(Buffer *out);
/* A value that is already JSON. */
void json_raw(Buffer *out, Slice json);

static inline void json_put_text(Buffer *out, const char *key, const char *text) {
    json_key(out, key);
    json_string(out, slice_of(text));
}

static inline void json_put_string(Buffer *out, const char *key, Slice text) {
    json_key(out, key);
    json_string(out, text);
}

static inline void json_put_number(Buffer *out, const char *key, double value) {
    json_key(out, key);
    json_number(out, value);
}

static inline void json_put_integer(Buffer *out, const char *key, uint64_t value) {
    json_key(out, key);
    json_integer(out, value);
}

static inline void json_put_bool(Buffer *out, const char *key, bool value) {
    json_key(out, key);
    json_bool(out, value);
}

static inline void json_put_null(Buffer *out, const char *key) {
    json_key(out, key);
    json_null(out);
}

static inline void json_put_open(Buffer *out, const char *key, char bracket) {
    json_key(out, key);
    json_open(out, bracket);
}

#endif
