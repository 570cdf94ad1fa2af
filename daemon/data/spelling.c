#include "data/spelling.h"

#include <strings.h>

#include "base/hash.h"
#include "base/number.h"
#include "data/unicode.h"

enum { LONGEST_NUMBER = 64 };

static bool is_blank(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

Slice spelling_trim(Slice text) {
    while (text.size && is_blank(text.data[text.size - 1])) {
        text.size--;
    }
    while (text.size && is_blank(text.data[0])) {
        text = (Slice){text.data + 1, text.size - 1};
    }
    return text;
}

static bool take_prefix(Slice *text, const char *prefix) {
    size_t size = strlen(prefix);
    if (text->size < size || memcmp(text->data, prefix, size) != 0) {
        return false;
    }
    *text = (Slice){text->data + size, text->size - size};
    return true;
}

static size_t count_digits(Slice text) {
    size_t count = 0;
    while (count < text.size && text.data[count] >= '0' && text.data[count] <= '9') {
        count++;
    }
    return count;
}

bool spelling_read_number(Slice text, double *number) {
    text = spelling_trim(text);
    bool negative = take_prefix(&text, "-") || take_prefix(&text, "\xe2\x88\x92");
    if (!negative) {
        take_prefix(&text, "+");
    }
    if (text.size == 0 || text.size > LONGEST_NUMBER || text.data[0] == '-') {
        return false;
    }
    char plain[1 + LONGEST_NUMBER] = "0";
    size_t lead = text.data[0] == '.';
    memcpy(plain + lead, text.data, text.size);
    bool closing_point =
        !lead && memchr(text.data, '.', text.size) == (const void *)(text.data + text.size - 1);
    if (!number_parse((Slice){plain, lead + text.size - closing_point}, number)) {
        return false;
    }
    *number = negative ? -*number : *number;
    return true;
}

bool spelling_read_boolean(Slice text, double *number) {
    text = spelling_trim(text);
    *number = text.size == 4;
    return (text.size == 4 || text.size == 5) &&
           strncasecmp(text.data, text.size == 4 ? "true" : "false", text.size) == 0;
}

uint32_t spelling_likeness(Slice text) {
    text = spelling_trim(text);
    Slice digits = text;
    while (digits.size > 1 && digits.data[0] == '0' && digits.data[1] != '.') {
        take_prefix(&digits, "0");
    }
    double number;
    /* Long ids differ in digits that a double drops, and "1e3" may well be hexadecimal. */
    bool hexadecimal = memchr(text.data, 'e', text.size) && !memchr(text.data, '.', text.size);
    if (spelling_read_number(digits, &number) && number > -NUMBER_EXACT_LIMIT &&
        number < NUMBER_EXACT_LIMIT && !hexadecimal) {
        char room[NUMBER_TEXT_SIZE];
        return (uint32_t)hash_bytes(1, (Slice){room, number_format(number + 0.0, room)});
    }
    Folding folding;
    folding_start(&folding, text);
    /* The wider spaces of other scripts fold to this one, and may be outer ones too. */
    uint64_t hash = 0, trimmed = 0;
    for (int32_t character; (character = folding_next(&folding)) >= 0;) {
        hash = hash || character != ' ' ? hash_mix(hash + (uint64_t)character + 1) : 0;
        trimmed = character != ' ' ? hash : trimmed;
    }
    return (uint32_t)trimmed;
}

bool spelling_is_long_integer(Slice text) {
    take_prefix(&text, "-");
    double number;
    return count_digits(text) == text.size && number_parse(text, &number) &&
           number >= NUMBER_EXACT_LIMIT;
}

bool spelling_is_formatted_number(Slice text) {
    static const char *const SIGNS[] = {",", "%", "$", "€", "£", "¥"};
    bool digits = false, formatted = false;
    while (text.size) {
        size_t before = text.size;
        for (size_t i = 0; i < COUNT_OF(SIGNS); i++) {
            formatted |= take_prefix(&text, SIGNS[i]);
        }
        if (text.size == before) {
            digits |= count_digits(text) > 0;
            if (!text.data[0] || !strchr("0123456789.+-() ", text.data[0])) {
                return false;
            }
            text = (Slice){text.data + 1, text.size - 1};
        }
    }
    return digits && formatted;
}

bool spelling_is_local_date(Slice text) {
    text = spelling_trim(text);
    for (int part = 0; part < 2; part++) {
        size_t digits = count_digits(text);
        text = (Slice){text.data + digits, text.size - digits};
        if (digits < 1 || digits > 2 ||
            !(take_prefix(&text, "/") || take_prefix(&text, ".") || take_prefix(&text, "-"))) {
            return false;
        }
    }
    size_t year = count_digits(text);
    /* With points and a short year, it is more often a version. */
    return (year == 4 || (year == 2 && text.data[-1] == '/')) &&
           (text.size == year || text.data[year] == ' ' || text.data[year] == ',');
}
