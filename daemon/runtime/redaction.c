#include "runtime/redaction.h"

#include "base/json.h"

/* Undoes the escapes that json_string makes. `at` follows the opening quote; it returns the place
 * after the closing one. */
static const char *read_string(const char *at, const char *end, Buffer *text) {
    static const char LETTERS[] = "bfnrt", CONTROLS[] = "\b\f\n\r\t";
    for (; at < end && *at != '"'; at++) {
        char byte = *at;
        if (byte == '\\' && end - at > 5 && at[1] == 'u') {
            byte = (char)((at[4] - '0') * 16 +
                          (at[5] <= '9' ? at[5] - '0' : (at[5] | 0x20) - 'a' + 10));
            at += 5;
        } else if (byte == '\\' && end - at > 1) {
            const char *letter = memchr(LETTERS, *++at, sizeof LETTERS - 1);
            byte = *(letter ? &CONTROLS[letter - LETTERS] : at);
        }
        buffer_add_byte(text, byte);
    }
    return at < end ? at + 1 : end;
}

bool redact_json(const Criterion *criterion, Slice json, Buffer *out) {
    const char *copied = json.data, *end = json.data + json.size;
    Buffer text = {0}, redacted = {0}, quoted = {0};
    for (const char *at = copied; at < end && (at = memchr(at, '"', (size_t)(end - at)));) {
        const char *start = at;
        text.size = redacted.size = quoted.size = 0;
        at = read_string(at + 1, end, &text);
        if ((at == end || *at != ':') &&
            criterion_redact(criterion, buffer_slice(&text), &redacted)) {
            json_string(&quoted, buffer_slice(&redacted));
            buffer_add(out, copied, (size_t)(start - copied));
            buffer_add_slice(out, buffer_slice(&quoted));
            copied = at;
        }
    }
    buffer_add(out, copied, (size_t)(end - copied));
    out->failed |= text.failed || redacted.failed || quoted.failed;
    buffer_finish(&text);
    buffer_finish(&redacted);
    buffer_finish(&quoted);
    return copied != json.data;
}
