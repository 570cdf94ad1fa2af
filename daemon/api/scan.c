#include "api/scan.h"

#include <ctype.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"

/* A value somewhat too deep is still passed, so that on_error=skip can go on after it. */
enum { DEEPEST_PASSED = 64 };

typedef struct {
    Scanner *scanner;
    size_t values;
    Error *error; /* holds the first fault that does not stop the scan */
} Walk;

Scanner scan_start(Slice body) {
    Scanner scanner = {.body = body.data, .at = body.data, .end = body.data + body.size};
    scan_word(&scanner, "\xef\xbb\xbf");
    return scanner;
}

static size_t offset(const Scanner *scanner) {
    return (size_t)(scanner->at - scanner->body);
}

Status scan_malformed(Scanner *scanner, const char *expected, Error *error) {
    scanner->lost = true;
    return error_set(error, STATUS_MALFORMED, "malformed_json",
                     "malformed JSON at offset %zu: %s%s", offset(scanner),
                     scanner->at == scanner->end ? "it ends too soon; " : "", expected);
}

static void note(Walk *walk, const char *code, const char *what) {
    if (walk->error->status == STATUS_OK) {
        error_fill(walk->error, STATUS_INVALID, code, "at offset %zu: %s", offset(walk->scanner),
                   what);
    }
}

/* The code unit of a \uXXXX at the scanner, which it passes; or -1. */
static long take_unit(Scanner *scanner) {
    if (scanner->end - scanner->at < 6 || !scan_word(scanner, "\\u")) {
        return -1;
    }
    long unit = 0;
    for (int i = 0; i < 4; i++, scanner->at++) {
        unsigned char digit = (unsigned char)*scanner->at;
        if (!isxdigit(digit)) {
            return -1;
        }
        unit = unit * 16 + (digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10);
    }
    return unit;
}

static Status walk_escape(Walk *walk) {
    Scanner *scanner = walk->scanner;
    if (scanner->end - scanner->at >= 2 && scanner->at[1] && strchr("\"\\/bfnrt", scanner->at[1])) {
        scanner->at += 2;
        return STATUS_OK;
    }
    long unit = take_unit(scanner);
    if (unit < 0) {
        return scan_malformed(scanner, "expected a valid escape", walk->error);
    }
    if (unit == 0) {
        note(walk, "invalid_string", "a string must not hold \\u0000");
    }
    if (unit >> 10 == 0x37 || (unit >> 10 == 0x36 && take_unit(scanner) / 1024 != 0x37)) {
        return scan_malformed(scanner, "expected both halves of a surrogate pair", walk->error);
    }
    return STATUS_OK;
}

static Status walk_string(Walk *walk) {
    Scanner *scanner = walk->scanner;
    while (scanner->at < scanner->end && *scanner->at != '"') {
        size_t length = text_utf8_length(scanner->at, scanner->end);
        if (*scanner->at == '\\') {
            TRY(walk_escape(walk));
        } else if (length == 0 || (unsigned char)*scanner->at < 0x20) {
            return scan_malformed(
                scanner, length ? "a control character must be escaped" : "text must be UTF-8",
                walk->error);
        } else {
            scanner->at += length;
        }
    }
    return scan_word(scanner, "\"")
               ? STATUS_OK
               : scan_malformed(scanner, "expected a closing quote", walk->error);
}

static Status walk_number(Walk *walk) {
    Scanner *scanner = walk->scanner, ahead = *scanner;
    double value;
    const char *end = number_scan(scanner->at, scanner->end, &value);
    if (!end) {
        const char *why = scan_word(&ahead, "NaN")
                              ? "NaN is not JSON; send null for a missing value"
                          : scan_word(&ahead, "Infinity") || scan_word(&ahead, "-Infinity")
                              ? "Infinity is not JSON; send a finite number, or null"
                              : "expected a value";
        return scan_malformed(scanner, why, walk->error);
    }
    if (!isfinite(value)) {
        note(walk, "invalid_number",
             "the number is too large for a double; send a finite one, or null");
    } else if (end - scanner->at > LIMIT_NUMBER_BYTES) {
        note(walk, "invalid_number", "the number is over 63 characters; round it, or quote it");
    }
    scanner->at = end;
    return STATUS_OK;
}

static Status walk_value(Walk *walk, int depth);

static Status walk_items(Walk *walk, int depth, char close) {
    Scanner *scanner = walk->scanner;
    if (depth > LIMIT_NESTING) {
        note(walk, "too_deep", "nesting is deeper than 16 levels");
    }
    if (depth > DEEPEST_PASSED) {
        scanner->lost = true;
        return STATUS_INVALID;
    }
    if (scan_take(scanner, close)) {
        return STATUS_OK;
    }
    do {
        if (close == '}') {
            TRY(scan_take(scanner, '"')
                    ? walk_string(walk)
                    : scan_malformed(scanner, "expected a key in double quotes", walk->error));
            TRY(scan_take(scanner, ':') ? STATUS_OK
                                        : scan_malformed(scanner, "expected ':'", walk->error));
        }
        TRY(walk_value(walk, depth));
    } while (scan_take(scanner, ','));
    return scan_take(scanner, close)
               ? STATUS_OK
               : scan_malformed(scanner,
                                close == '}' ? "expected ',' or '}'" : "expected ',' or ']'",
                                walk->error);
}

static Status walk_value(Walk *walk, int depth) {
    Scanner *scanner = walk->scanner;
    if (++walk->values == LIMIT_VALUES + 1) {
        note(walk, "too_many_values", "one example or definition holds at most 200,000 values");
    }
    if (scan_take(scanner, '"')) {
        return walk_string(walk);
    }
    if (scan_take(scanner, '{')) {
        return walk_items(walk, depth + 1, '}');
    }
    if (scan_take(scanner, '[')) {
        return walk_items(walk, depth + 1, ']');
    }
    bool literal =
        scan_word(scanner, "true") || scan_word(scanner, "false") || scan_word(scanner, "null");
    return literal ? STATUS_OK : walk_number(walk);
}

Status scan_value(Scanner *scanner, Slice *text, Error *error) {
    scan_space(scanner);
    const char *start = scanner->at;
    error->status = STATUS_OK;
    TRY(walk_value(&(Walk){.scanner = scanner, .error = error}, 0));
    *text = (Slice){start, (size_t)(scanner->at - start)};
    return error->status;
}

Status scan_end(Scanner *scanner, Error *error) {
    scan_space(scanner);
    if (scanner->at == scanner->end) {
        return STATUS_OK;
    }
    return scan_malformed(scanner,
                          *scanner->at == '{'
                              ? "a second value follows; for one example a line, send "
                                "Content-Type: application/x-ndjson"
                              : "expected nothing after the value",
                          error);
}
