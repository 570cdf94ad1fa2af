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

/* Folding narrows full-width digits and no-break spaces. Empty if the text is too long for a
 * number.
 */
static Slice fold_number(Slice text, char room[LONGEST_NUMBER + 4]) {
    Folding folding;
    folding_start(&folding, text);
    size_t size = 0;
    for (int32_t character; (character = folding_next(&folding)) >= 0;) {
        if (size > LONGEST_NUMBER) {
            return (Slice){room, 0};
        }
        size += unicode_encode(character, room + size).size;
    }
    return spelling_trim((Slice){room, size});
}

uint32_t spelling_likeness(Slice text) {
    text = spelling_trim(text);
    char folded[LONGEST_NUMBER + 4];
    Slice digits = fold_number(text, folded);
    while (digits.size > 1 && digits.data[0] == '0' && digits.data[1] != '.') {
        take_prefix(&digits, "0");
    }
    double number;
    /* Long ids differ in digits that a double drops, and "1e3" may well be hexadecimal. */
    bool hexadecimal =
        memchr(digits.data, 'e', digits.size) && !memchr(digits.data, '.', digits.size);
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
    bool digits = false, formatted = false;
    Slice rest = text;
    for (int32_t character; (character = unicode_take(&rest)) >= 0;) {
        bool plain = character > 0 && character < 0x80 && strchr("0123456789.+-() ", character);
        if (!plain && !unicode_is_digit(character) && !unicode_marks_figures(character)) {
            return false;
        }
        digits |= unicode_is_digit(character);
        formatted |= !plain;
    }
    return digits && formatted && !spelling_read_number(text, &(double){0});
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
