#include "api/plain.h"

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

/* The number of bytes in `word` before the first that is a quote, a backslash, a control character
 * or beyond ASCII; 8 if there is none. */
static inline unsigned count_ordinary(uint64_t word) {
    const uint64_t ones = 0x0101010101010101u;
    uint64_t special = (((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones) |
                        (word - ones * ' ') | word) &
                       ones * 0x80;
    return special ? (unsigned)__builtin_ctzll(special) / 8 : 8;
}

enum { SHORT_NAME = 24, SHORT_MEMBER = SHORT_NAME + 8 + NUMBER_SHORT_BYTES, RUN = 64 };

/* Reads `"name": number,` with a short ASCII name, and returns where it ends; or NULL. */
static inline const char *take_numeric_member(const char *at, const char *end, Slice *name,
                                              double *number) {
    at += (*at == ' ') + 1;
    size_t size = 0;
    for (unsigned run = 8; run == 8 && size < SHORT_NAME; size += run) {
        uint64_t word;
        memcpy(&word, at + size, sizeof word);
        run = count_ordinary(word);
    }
    if (at[-1] != '"' || memcmp(at + size, "\":", 2) != 0) {
        return NULL;
    }
    *name = (Slice){at, size};
    at += size + 2 + (at[size + 2] == ' ');
    const char *after = number_scan_short(at, number);
    if (after && *after != ',') {
        double longer;
        after = number_scan(at, end, &longer);
        if (!after || after == end || *after != ',' || after - at > LIMIT_NUMBER_BYTES ||
            !isfinite(longer)) {
            return NULL;
        }
        *number = longer;
    }
    return after ? after + 1 : NULL;
}

/* Takes such members for as long as they come. It is the general loop of take_inputs, with
 * everything in registers and no call to copy a few bytes. */
static void take_numeric_members(Scanner *scanner, Draft *draft) {
    char *names = buffer_room(&draft->names, RUN * (1 + SHORT_NAME));
    char *values = buffer_room(&draft->values, RUN * (1 + sizeof(double)));
    if (!names || !values || draft->count + RUN >= LIMIT_INPUTS) {
        return;
    }
    const char *at = scanner->at, *end = scanner->end;
    uint32_t count = 0;
    for (; count < RUN && end - at > SHORT_MEMBER; count++) {
        Slice name;
        double number;
        const char *next = take_numeric_member(at, end, &name, &number);
        if (!next) {
            break;
        }
        *names = (char)name.size;
        memcpy(names + 1, name.data, SHORT_NAME);
        names += 1 + name.size;
        *values = VALUE_NUMBER;
        memcpy(values + 1, &number, sizeof number);
        values += 1 + sizeof number;
        at = next;
    }
    draft->names.size = (size_t)(names - draft->names.data);
    draft->values.size = (size_t)(values - draft->values.data);
    draft->count += count;
    scanner->at = at;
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
            take_numeric_members(scanner, draft);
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
    if (slice_is(key, "id") && example->id.size == 0 && value.kind == VALUE_TEXT) {
        example->id = value.text;
        return value.text.size > 0 && value.text.size <= LIMIT_NAME_BYTES;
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
