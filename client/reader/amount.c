#include "reader/amount.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

/* What is left of the text, as its dress is taken off both ends. */
typedef struct {
    const char *start, *end;
} Span;

typedef enum { FRONT, BACK } Side;

static bool strip(Span *span, Side side, const char *word) {
    size_t size = strlen(word);
    if (size > (size_t)(span->end - span->start) ||
        memcmp(side == FRONT ? span->start : span->end - size, word, size) != 0) {
        return false;
    }
    span->start += side == FRONT ? size : 0;
    span->end -= side == BACK ? size : 0;
    return true;
}

static bool strip_with_gap(Span *span, Side side, const char *word) {
    bool found = strip(span, side, word);
    while (found && (strip(span, side, " ") || strip(span, side, "\xc2\xa0") ||
                     strip(span, side, "\u202f"))) {
    }
    return found;
}

static bool strip_symbol(Span *span, Side side, char unit[AMOUNT_UNIT_SIZE]) {
    const char *at = side == FRONT ? span->start : span->end;
    while (side == BACK && at > span->start && (*--at & 0xc0) == 0x80) {
    }
    utf8proc_int32_t letter;
    utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)at, span->end - at, &letter);
    if (size <= 0 || utf8proc_category(letter) != UTF8PROC_CATEGORY_SC) {
        return false;
    }
    snprintf(unit, AMOUNT_UNIT_SIZE, "%.*s", (int)size, at);
    return strip_with_gap(span, side, unit);
}

/* Any three capitals would also take in order numbers and number plates. */
static bool strip_currency(Span *span, Side side, char unit[AMOUNT_UNIT_SIZE]) {
    static const char *const names[] = {
        "USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "NZD",     "CNY",     "INR", "SEK",
        "NOK", "DKK", "PLN", "CZK", "BRL", "MXN", "ZAR", "HKD",     "SGD",     "KRW", "US$",
        "HK$", "NZ$", "A$",  "C$",  "R$",  "kr.", "kr",  "z\u0142", "K\u010d", "Rs."};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strip_with_gap(span, side, names[i])) {
            snprintf(unit, AMOUNT_UNIT_SIZE, "%s", names[i]);
            return true;
        }
    }
    return strip_symbol(span, side, unit);
}

static bool strip_brackets(Span *span) {
    Span inside = *span;
    bool both = strip_with_gap(&inside, FRONT, "(") && strip_with_gap(&inside, BACK, ")");
    *span = both ? inside : *span;
    return both;
}

/* A statement marks what leaves the account as DR. */
static bool strip_minus(Span *span) {
    return strip_brackets(span) || strip_with_gap(span, FRONT, "-") ||
           strip_with_gap(span, FRONT, "\u2212") || strip_with_gap(span, FRONT, "\u2013") ||
           strip_with_gap(span, BACK, "-") || strip_with_gap(span, BACK, "DR") ||
           strip_with_gap(span, BACK, "Dr");
}

bool amount_undress(const char *text, Amount *amount) {
    size_t size = strlen(text);
    if (size > CELL_NUMBER_SIZE / 2 || !strpbrk(text, "0123456789-")) {
        return false;
    }
    Span span = {text, text + size};
    *amount->unit = '\0';
    /* The sign may stand outside the unit or inside it: -$5, $-5, ($5), $(5). */
    bool negative = strip_minus(&span);
    bool has_sign = negative || strip_with_gap(&span, FRONT, "+") ||
                    strip_with_gap(&span, BACK, "CR") || strip_with_gap(&span, BACK, "Cr");
    if (strip_with_gap(&span, BACK, "%")) {
        snprintf(amount->unit, sizeof amount->unit, "%%");
    } else if (!strip_currency(&span, FRONT, amount->unit) &&
               !strip_currency(&span, BACK, amount->unit)) {
        *amount->unit = '\0';
    }
    negative = negative || (!has_sign && strip_minus(&span));
    /* A spreadsheet's accounting format shows nothing as a dash. */
    if (negative && *amount->unit && span.start == span.end) {
        snprintf(amount->figure, sizeof amount->figure, "0");
        return true;
    }
    size_t left = (size_t)(span.end - span.start);
    snprintf(amount->figure, sizeof amount->figure, "%s%.*s", negative ? "-" : "", (int)left,
             span.start);
    return strcmp(amount->figure, text) != 0 && !strpbrk(amount->figure, "eE");
}

bool amount_number(const Amount *amount, char mark, Spelling *spelling) {
    if (!cell_number(amount->figure, mark, spelling)) {
        return false;
    }
    if (*amount->unit == '%') {
        size_t size = strlen(spelling->json);
        snprintf(spelling->json + size, sizeof spelling->json - size, "e-2");
    }
    return true;
}
