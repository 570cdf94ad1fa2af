#include "reader/cell.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* "None" is absent on purpose: it is as often a real level, as in "garage: None". For speed,
 * cell_is_missing knows the first characters of these. */
static const char usual_missing[] = "NA,N/A,n/a,?,NaN,nan,null,NULL,\\N,<NA>,#N/A,#DIV/0!,#VALUE!,"
                                    "#REF!,#NUM!,#NAME?,#NULL!";

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool cell_is_missing(const char *text, const char *words) {
    if (!*text || (!words && !strchr("Nn?\\<#", *text))) {
        return !*text;
    }
    size_t size = strlen(text);
    for (const char *word = words ? words : usual_missing; *word; word += *word == ',') {
        size_t length = strcspn(word, ",");
        if (length == size && !memcmp(word, text, size)) {
            return true;
        }
        word += length;
    }
    return false;
}

const char *cell_flag(const char *text) {
    return !strcasecmp(text, "true") ? "true" : !strcasecmp(text, "false") ? "false" : NULL;
}

static bool take(const char **at, const char *prefix) {
    size_t size = **at == *prefix ? strlen(prefix) : 0;
    size = size && !strncmp(*at, prefix, size) ? size : 0;
    *at += size;
    return size;
}

static size_t copy_digits(const char **at, char **out) {
    size_t count = 0;
    for (; is_digit(**at); count++) {
        *(*out)++ = *(*at)++;
    }
    return count;
}

static bool copy_groups(const char **at, char **out, char mark) {
    const char *const separators[] = {
        mark == '.' ? "," : ".", " ", "\xc2\xa0", "\u202f", "'", "\u2019"};
    for (size_t i = 0; **at && **at != mark && i < sizeof separators / sizeof *separators; i++) {
        bool grouped = false;
        for (; take(at, separators[i]); grouped = true) {
            size_t digits = copy_digits(at, out);
            /* In India, only the last group has three: 12,34,567. */
            if (digits != 3 && !(digits == 2 && **at == ',' && *separators[i] == ',')) {
                return false;
            }
        }
        if (grouped) {
            break;
        }
    }
    return true;
}

static size_t copy_fraction(const char **at, char **out) {
    *(*out)++ = '.';
    size_t count = copy_digits(at, out);
    while ((*out)[-1] == '0') {
        --*out;
    }
    *out -= (*out)[-1] == '.';
    return count;
}

bool cell_number(const char *text, char mark, Spelling *spelling) {
    char *out = spelling->json;
    if (strlen(text) > CELL_NUMBER_SIZE - 4) {
        return false;
    }
    if (take(&text, "-") || take(&text, "\u2212")) {
        *out++ = '-';
    } else {
        take(&text, "+");
    }
    bool zero_first = *text == '0';
    size_t digits = copy_digits(&text, &out);
    if ((zero_first && digits > 1) ||
        (digits && digits <= 3 && !zero_first && !copy_groups(&text, &out, mark))) {
        return false;
    }
    if (!digits) {
        *out++ = '0';
    }
    if (*text == mark) {
        text++;
        digits += copy_fraction(&text, &out);
    }
    bool has_exponent = *text == 'e' || *text == 'E';
    if (has_exponent) {
        *out++ = *text++;
        if (*text == '-' || *text == '+') {
            *out++ = *text++;
        }
        digits = copy_digits(&text, &out) ? digits : 0;
    }
    *out = '\0';
    return digits && !*text && (!has_exponent || isfinite(strtod(spelling->json, NULL)));
}

bool cell_spelling_matters(const char *text, char mark) {
    const char *fraction = strchr(text, mark);
    return *text == '+' || strpbrk(text, "eE") ||
           (fraction && strlen(fraction) > 2 && fraction[strlen(fraction) - 1] == '0');
}

bool cell_has_letter(const char *text) {
    for (; *text; text++) {
        if (*text & 0x80 || ((*text | ' ') >= 'a' && (*text | ' ') <= 'z')) {
            return true;
        }
    }
    return false;
}

bool cell_is_code(const char *text) {
    size_t digits = strspn(text, DIGITS);
    return !text[digits] && (digits > 15 || (digits > 1 && *text == '0'));
}

size_t cell_wrapping(const char *text) {
    return *text == '\'' ? 1 : !strncmp(text, "=\"", 2) ? 2 : 0;
}

bool cell_is_near_number(const char *text) {
    bool is_iso_date = strspn(text, DIGITS) == 4 && text[4] == '-' &&
                       strspn(text + 5, DIGITS) == 2 && text[7] == '-';
    text += cell_wrapping(text);
    text += strspn(text, "-+($ ");
    (void)(take(&text, "\u20ac") || take(&text, "\xc2\xa3") || take(&text, "\xc2\xa5"));
    return !is_iso_date && is_digit(text[strspn(text, " ")]);
}
