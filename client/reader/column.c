#include "reader/column.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader/name.h"

enum {
    LEVELS_KEPT = 64,
    PATIENCE = 100,
    PHRASE_BYTES = 24,
    MANY_PHRASES = 32,
    SENTENCE = 6,
    HASH_BYTES = 6
};

static void sight(Sighting *sighting, size_t line, const char *text) {
    if (!sighting->count++) {
        size_t size = strnlen(text, sizeof sighting->text - 1);
        while (size && (text[size] & 0xc0) == 0x80) {
            size--;
        }
        sighting->line = line;
        snprintf(sighting->text, sizeof sighting->text, "%.*s", (int)size, text);
    }
}

void column_see_missing(Column *column, size_t line, const char *text) {
    column->empty += !*text;
    if (*text) {
        sight(&column->missing, line, text);
    }
    if (!strcmp(text, "NA")) {
        sight(&column->na, line, text);
    }
}

/* Short words are left alone: grades and chords do differ by a sign or by their case. */
static void see_level(Column *column, size_t line, const char *text) {
    Record *levels = &column->levels;
    size_t size = strlen(text);
    if (levels->count == LEVELS_KEPT || size < 3 || size >= sizeof column->lookalike.text) {
        return;
    }
    size_t alike = name_find(levels, text);
    if (alike == SIZE_MAX) {
        record_add(levels, text, size);
    } else if (strcmp(record_cell(levels, alike), text) != 0) {
        column->original = column->lookalike.count ? column->original : alike;
        sight(&column->lookalike, line, text);
    }
}

/* Scripts without spaces show their prose by its length. */
static void see_phrase(Column *column, const char *text) {
    size_t words = 1, wide = 0;
    for (const char *at = text; *at; at++) {
        words += *at == ' ' && at[1] != ' ';
        wide += (*at & 0x80) != 0;
    }
    words = words == 1 && wide >= PHRASE_BYTES ? wide / 6 : words;
    if (words >= 3) {
        uint64_t bit = record_hash(0, text) >> 56;
        column->phrase_bits[bit / 64] |= 1ULL << bit % 64;
        column->phrases++;
        column->most_words = words > column->most_words ? words : column->most_words;
    }
}

static bool see_date(Column *column, size_t line, const char *text) {
    if (date_is_iso(text)) {
        column->iso_dates++;
        return true;
    }
    /* Trying every form on every id would take longer than the rest of the survey. */
    if (column->words.count > PATIENCE + 2 * (column->dates.count + column->iso_dates)) {
        return false;
    }
    Spelling day, month;
    bool by_day = date_read(text, ORDER_DAY_FIRST, &day);
    bool by_month = date_read(text, ORDER_MONTH_FIRST, &month);
    if (by_day != by_month) {
        sight(by_day ? &column->day_first : &column->month_first, line, text);
    } else if (by_day && strcmp(day.json, month.json) != 0) {
        sight(&column->either_order, line, text);
    }
    if (by_day || by_month) {
        sight(&column->dates, line, text);
    }
    return by_day || by_month;
}

static bool is_hash(const char *text) {
    size_t size = strspn(text, "0123456789abcdefABCDEF");
    return size >= HASH_BYTES && !text[size] && strpbrk(text, "0123456789");
}

static void see_word(Column *column, size_t line, const char *text) {
    sight(&column->words, line, text);
    column->capital_pairs += strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == 2 && !text[2];
    if (is_hash(text)) {
        sight(&column->hashes, line, text);
    }
    if (strchr(text, '|') || (*text == '[' && strchr(text, ',') && text[strlen(text) - 1] == ']')) {
        sight(&column->lists, line, text);
    }
    if (cell_is_near_number(text)) {
        sight(&column->near_numbers, line, text);
    }
    if (!see_date(column, line, text)) {
        sight(&column->undated, line, text);
        if (date_is_near(text)) {
            sight(&column->near_dates, line, text);
        }
        see_level(column, line, text);
        see_phrase(column, text);
    }
}

static void see_extreme(Extreme *extreme, double value, size_t line, const char *text) {
    if (!extreme->seen.count || value < extreme->value) {
        *extreme =
            (Extreme){.value = value, .next = extreme->seen.count ? extreme->value : INFINITY};
    }
    if (value == extreme->value) {
        sight(&extreme->seen, line, text);
    } else {
        extreme->next = fmin(extreme->next, value);
    }
}

static double see_number(Column *column, size_t line, const char *text, const Spelling *spelling) {
    double value = strtod(spelling->json, NULL);
    Spelling date;
    /* One number that is no date settles it, so other columns pay nothing. */
    column->compact_dates +=
        column->compact_dates == column->numbers.count && date_read_compact(text, &date);
    sight(&column->numbers, line, text);
    column->fractions += value != floor(value);
    see_extreme(&column->low, value, line, text);
    see_extreme(&column->high, -value, line, text);
    return value;
}

/* The daemon reads a quoted number as a number, and so does the survey. */
void column_see_json(Column *column, size_t line, const char *text) {
    Spelling spelling;
    column->present++;
    if (!strpbrk(text, ", ") && cell_number(text, '.', &spelling)) {
        see_number(column, line, text, &spelling);
    } else if (!cell_flag(text) && !cell_is_code(text)) {
        see_word(column, line, text);
    }
}

static void see_amount(Column *column, size_t line, const char *text, const Amount *amount) {
    sight(&column->amounts, line, text);
    if (*amount->unit && !*column->unit) {
        memcpy(column->unit, amount->unit, sizeof column->unit);
    } else if (*amount->unit && strcmp(column->unit, amount->unit) != 0) {
        sight(&column->other_unit, line, text);
    }
}

/* Where these signs come before the figure, a comma parts the thousands. */
static bool vouches_for_point(const Amount *amount) {
    return strchr(amount->figure, ',') && *amount->unit &&
           strstr("$ \xc2\xa3 \xc2\xa5 \u20b9", amount->unit);
}

double column_see_cell(Column *column, size_t line, const char *text) {
    Spelling point, comma;
    Amount amount;
    column->present++;
    if (cell_is_code(text)) {
        sight(&column->codes, line, text);
        return NAN;
    }
    bool by_point = cell_number(text, '.', &point), by_comma = cell_number(text, ',', &comma);
    bool may_be_amount = column->role == ROLE_NONE || column->role == ROLE_TIME;
    if (!by_point && !by_comma && may_be_amount && amount_undress(text, &amount)) {
        by_point = amount_number(&amount, '.', &point);
        by_comma = !(by_point && vouches_for_point(&amount)) && amount_number(&amount, ',', &comma);
        if (by_point || by_comma) {
            see_amount(column, line, text, &amount);
        }
    }
    if (by_point != by_comma) {
        sight(by_point ? &column->points : &column->commas, line, text);
    }
    if (by_point || by_comma) {
        return see_number(column, line, text, by_point ? &point : &comma);
    }
    if (!cell_flag(text)) {
        see_word(column, line, text);
    }
    return NAN;
}

static bool holds_prose(const Column *column) {
    size_t different = 0;
    for (size_t i = 0; i < sizeof column->phrase_bits / sizeof(uint64_t); i++) {
        different += (size_t)__builtin_popcountll(column->phrase_bits[i]);
    }
    return 3 * column->phrases >= column->present &&
           (different >= MANY_PHRASES ||
            (column->most_words >= SENTENCE && 2 * different > column->phrases));
}

void column_settle(Column *column) {
    column->prose = column->role == ROLE_TEXT || (column->role == ROLE_NONE && holds_prose(column));
    /* Among hashes, 18859862 and 12345e12 look like numbers only by chance. */
    if (2 * column->hashes.count > column->present) {
        column->codes = column->hashes;
    }
    /* A column with fractions holds measurements, whatever one of its cells looks like. */
    if (column->prose || column->role == ROLE_TAGS || column->points.count ||
        column->commas.count) {
        column->codes = (Sighting){0};
    }
    /* Dollars and euros are not one quantity. */
    if (column->other_unit.count) {
        column->numbers.count -= column->amounts.count;
    }
    if (column->other_unit.count || !column_is_numeric(column)) {
        column->amounts.count = 0;
    }
}

void column_clear(Column *column) {
    record_finish(&column->levels);
    *column = (Column){.role = column->role, .is_target = column->is_target};
}

/* `others` is the far end of the other values, seen from the same side as `extreme`. */
static bool stands_in(const Extreme *extreme, double others) {
    double gap = extreme->next - extreme->value, spread = others - extreme->next;
    char digits[NUMBER_SIZE];
    coppice_text_number(fabs(extreme->value), digits);
    bool nines = strspn(digits, "9") >= 2 && !digits[strspn(digits, "9.")];
    bool lone_sign = extreme->value < 0 && extreme->next >= 0;
    return extreme->seen.count >= 2 && spread > 0 && extreme->value != 0 &&
           (nines ? gap > spread || lone_sign : gap > 10 * spread);
}

const Sighting *column_stand_in(const Column *column) {
    if (!column->numbers.count || !column_is_numeric(column)) {
        return NULL;
    }
    return stands_in(&column->low, -column->high.value)   ? &column->low.seen
           : stands_in(&column->high, -column->low.value) ? &column->high.seen
                                                          : NULL;
}
