#include "http/plain.h"

#include "base/text.h"
#include "data/caps.h"

/* Reads the rest of a string whose opening quote has been passed. */
static inline bool take_text(Scanner *scanner, Slice *text) {
    const char *at = scanner->at;
    while (at < scanner->end && *at != '"') {
        unsigned char byte = (unsigned char)*at;
        size_t length =
            byte < 0x80 ? byte >= 0x20 && byte != '\\' : text_utf8_length(at, scanner->end);
        if (length == 0) {
            return false;
        }
        at += length;
    }
    *text = (Slice){scanner->at, (size_t)(at - scanner->at)};
    scanner->at = at + (at < scanner->end);
    return at < scanner->end;
}

static inline bool take_key(Scanner *scanner, Slice *key) {
    return scan_take(scanner, '"') && take_text(scanner, key) && scan_take(scanner, ':');
}

static inline bool take_scalar(Scanner *scanner, Value *value) {
    if (scan_take(scanner, '"')) {
        *value = (Value){.kind = VALUE_TEXT};
        return take_text(scanner, &value->text);
    }
    double number;
    const char *start = scanner->at, *end = number_scan(start, scanner->end, &number);
    if (end) {
        *value = value_number(number);
        scanner->at = end;
        return isfinite(number) && end - start <= LIMIT_NUMBER_BYTES;
    }
    *value = scan_word(scanner, "true")    ? value_bool(true)
             : scan_word(scanner, "false") ? value_bool(false)
                                           : (Value){.kind = VALUE_MISSING};
    return value->kind != VALUE_MISSING || scan_word(scanner, "null");
}

static bool take_inputs(Scanner *scanner, Draft *draft, Fields *fields) {
    bool named = scan_take(scanner, '{');
    if (!named && !scan_take(scanner, '[')) {
        return false;
    }
    do {
        Slice name;
        Value value;
        if (named) {
            if (!take_key(scanner, &name) || name.size > LIMIT_NAME_BYTES) {
                return false;
            }
            draft_name(draft, name);
        }
        if (!take_scalar(scanner, &value) || draft->count == LIMIT_INPUTS) {
            return false;
        }
        draft_value(draft, value);
    } while (scan_take(scanner, ','));
    *fields = draft_fields(draft, named ? SHAPE_OBJECT : SHAPE_ARRAY);
    return scan_take(scanner, named ? '}' : ']');
}

static bool take_member(Scanner *scanner, Draft *x, Draft *y, Example *example, bool *weighted) {
    Slice key;
    Value value;
    if (!take_key(scanner, &key)) {
        return false;
    }
    if (slice_is(key, "x")) {
        return example->x.shape == SHAPE_NONE && take_inputs(scanner, x, &example->x);
    }
    if (!take_scalar(scanner, &value)) {
        return false;
    }
    if (slice_is(key, "y") && example->y.shape == SHAPE_NONE && value.kind != VALUE_MISSING) {
        draft_value(y, value);
        example->y = draft_fields(y, SHAPE_SCALAR);
        return true;
    }
    bool weight = slice_is(key, "weight") && !*weighted && value.kind == VALUE_NUMBER;
    example->weight = value.number;
    *weighted = true;
    return weight;
}

bool plain_example(Scanner *scanner, Draft *x, Draft *y, Example *example) {
    Scanner ahead = *scanner;
    bool weighted = false;
    *example = (Example){.weight = 1};
    if (!scan_take(&ahead, '{')) {
        return false;
    }
    do {
        if (!take_member(&ahead, x, y, example, &weighted)) {
            return false;
        }
    } while (scan_take(&ahead, ','));
    if (!scan_take(&ahead, '}') || draft_failed(x) || draft_failed(y)) {
        return false;
    }
    scanner->at = ahead.at;
    return true;
}
