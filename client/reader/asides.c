#include "reader/asides.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LABEL_CELLS = 3, LABEL_BYTES = 48, KEY_BYTES = 3, FOOTNOTE_LIMIT = 50, LONG_SUM = 10 };

/* Published figures are rounded, each on its own. */
static const double ROUNDED = 0.005, EXACT = 1e-9;

typedef struct {
    double total, largest;
    size_t terms; /* other than 0 */
} Sum;

typedef struct {
    double first; /* in the first row that has numbers, which may be the total of the others */
    Sum rest, all, group; /* without that row; with it; since the last subtotal */
} Sums;

typedef enum { LABEL_OTHER, LABEL_HINTS, LABEL_NAMES } Label;

struct AsideSearch {
    const Column *columns;
    size_t width;
    bool learning;
    Sums *sums;
    Asides found;
    size_t first_line, first_numbers_line, last_line, last_example;
    Label first_label;
    size_t named; /* rows whose label names a total, but whose figures are none */
    size_t first_filled, fewest_filled, footnote_rows;
};

static int compare_lines(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

bool asides_any(const Asides *asides) {
    return asides->units || asides->doubtful_units || asides->doubtful_totals ||
           asides->footnotes || asides->total_count;
}

bool asides_hold(const Asides *asides, size_t line) {
    return line == asides->units || (asides->footnotes && line >= asides->footnotes) ||
           (asides->total_count &&
            bsearch(&line, asides->totals, asides->total_count, sizeof line, compare_lines));
}

void asides_finish(Asides *asides) {
    free(asides->totals);
    *asides = (Asides){0};
}

AsideSearch *asides_search(const Column *columns, size_t width, bool learning) {
    AsideSearch *search = memory_check(malloc(sizeof *search));
    *search = (AsideSearch){.columns = columns,
                            .width = width,
                            .learning = learning,
                            .sums = memory_check(calloc(width + 1, sizeof(Sums))),
                            .fewest_filled = SIZE_MAX};
    return search;
}

static const char *first_filled(const Record *record) {
    size_t at = 0;
    while (at < record->count && !*record_cell(record, at)) {
        at++;
    }
    return record_cell(record, at);
}

/* Hints are slow to look for, and mean nothing unless the figures may be totals. */
static Label label_of(const Record *record, bool with_hints) {
    static const char *const names[] = {"total", "totals", "grand total", "sum", "average"};
    static const char *const hints[] = {
        "total", "totaal",       "sum",          "gesamt",
        "all",   "\u5408\u8a08", "\u5408\u8ba1", "\u0418\u0442\u043e\u0433\u043e"};
    const char *first = first_filled(record);
    size_t size = strcspn(first, ":");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (size == strlen(names[i]) && !strncasecmp(first, names[i], size)) {
            return LABEL_NAMES;
        }
    }
    for (size_t at = 0; with_hints && at < LABEL_CELLS; at++) {
        const char *cell = record_cell(record, at);
        for (size_t i = 0; i < sizeof hints / sizeof *hints && strlen(cell) < LABEL_BYTES; i++) {
            /* Short hints are parts of many other words. */
            if (strlen(hints[i]) > 3 ? strcasestr(cell, hints[i]) != NULL
                                     : !strncasecmp(cell, hints[i], 3) && strchr(" m", cell[3])) {
                return LABEL_HINTS;
            }
        }
    }
    return LABEL_OTHER;
}

static void add(Sum *sum, double value) {
    if (!isnan(value) && value != 0) {
        *sum = (Sum){sum->total + value, fmax(sum->largest, fabs(value)), sum->terms + 1};
    }
}

static bool comes_to(const Sum *sum, double value, double tolerance) {
    return sum->terms >= 2 && fabs(value - sum->total) <= tolerance * fabs(value);
}

/* How a row's figures compare with the sums of other rows. */
typedef struct {
    size_t figures, near;
    size_t exact, sure; /* to the last digit; and that of so many rows that it is no chance */
} Match;

/* A small sum, as of ones and minus ones, is met by chance. */
static void match(Match *match, const Sum *sum, double value) {
    match->figures += !isnan(value);
    match->near += comes_to(sum, value, fabs(value) > sum->largest ? ROUNDED : EXACT) && value != 0;
    bool exact = comes_to(sum, value, EXACT) && fabs(value) > sum->largest;
    match->exact += exact && sum->terms > 2;
    match->sure += exact && sum->terms >= LONG_SUM && fabs(value) > 2 * sum->largest;
}

/* `first` is the row's first cell as a number, where a row of totals has a label or nothing. */
static bool looks_like_total(const Match *match, double first) {
    return (match->sure && 2 * match->near >= match->figures) ||
           (match->exact > 1 && match->exact == match->figures && isnan(first));
}

static bool is_empty_or_when(const char *rest) {
    static const char *const leads[] = {":", " as of ", " as at ", " on ", " at "};
    for (size_t i = 0; i < sizeof leads / sizeof *leads; i++) {
        if (!strncasecmp(rest, leads[i], strlen(leads[i]))) {
            return true;
        }
    }
    return !cell_has_letter(rest);
}

/* A statement carries its balance in and out on rows that look like payments. */
static bool is_balance(const Record *record) {
    static const char *const names[] = {"opening balance",         "closing balance",
                                        "beginning balance",       "ending balance",
                                        "balance brought forward", "balance carried forward",
                                        "starting balance",        "previous balance"};
    for (size_t at = 0; at < LABEL_CELLS; at++) {
        const char *cell = record_cell(record, at);
        for (size_t i = 0; strchr(cell, ' ') && i < sizeof names / sizeof *names; i++) {
            size_t size = strlen(names[i]);
            if (!strncasecmp(cell, names[i], size) && is_empty_or_when(cell + size)) {
                return true;
            }
        }
    }
    return false;
}

static void add_total(Asides *found, size_t line) {
    if (!(found->total_count & (found->total_count - 1))) {
        found->totals = memory_resize(found->totals, 2 * found->total_count, sizeof line);
    }
    found->totals[found->total_count++] = line;
}

static void see_figures(AsideSearch *search, const Record *record, const double *values) {
    Match all = {0}, group = {0};
    for (size_t i = 0; i < search->width; i++) {
        match(&all, &search->sums[i].all, values[i]);
        match(&group, &search->sums[i].group, values[i]);
    }
    size_t near = all.near > group.near ? all.near : group.near;
    bool is_first = all.figures && !search->first_numbers_line;
    Label label = label_of(record, near || is_first);
    /* A label that only hints, as "Total Wine" does, needs most of the figures to agree. */
    bool is_total =
        label == LABEL_NAMES ? near : label == LABEL_HINTS && near && 2 * near >= all.figures;
    is_total |= all.figures && is_balance(record);
    for (size_t i = 0; i < search->width; i++) {
        Sums *sums = &search->sums[i];
        if (is_total) {
            sums->group = (Sum){0};
            continue;
        }
        sums->first = is_first ? values[i] : sums->first;
        add(&sums->rest, is_first ? NAN : values[i]);
        add(&sums->all, values[i]);
        add(&sums->group, values[i]);
    }
    if (is_total) {
        add_total(&search->found, record->line);
        return;
    }
    if (is_first) {
        search->first_numbers_line = record->line;
        search->first_label = label;
    }
    search->named += label == LABEL_NAMES;
    search->last_example = record->line;
    bool doubtful = label == LABEL_NAMES ? search->named == 1
                                         : search->learning && looks_like_total(&all, values[0]);
    search->found.doubtful_totals = doubtful ? record->line : 0;
}

/* A footnote starts with words, is emptier than any example, and is set apart or reads like one. */
static bool is_footnote(const AsideSearch *search, const Record *record, const double *values) {
    const char *first = first_filled(record), *gap = strchr(first, ' ');
    size_t filled = record_filled(record);
    bool apart = search->found.footnotes || record->line > search->last_line + 1;
    bool wordy = strchr(first, ':') || strchr("*([", *first) || (gap && strchr(gap + 1, ' '));
    /* Below a heading such as "Footnotes:", a note starts with its number or its symbol. */
    bool keyed = search->found.footnotes && filled == 2 && strlen(first) <= KEY_BYTES &&
                 cell_has_letter(record_cell(record, 1));
    if (!search->last_example || !(cell_has_letter(first) || keyed) || date_is_iso(first)) {
        return false;
    }
    if (!values) {
        return apart && wordy;
    }
    size_t fewest =
        search->fewest_filled == SIZE_MAX ? search->first_filled : search->fewest_filled;
    bool sparse = filled < fewest && (filled == 1 || 2 * filled <= search->width ||
                                      (apart && record->count < search->width));
    const Column *column = search->columns;
    bool amid_prose = 2 * column->phrases > column->present;
    return sparse &&
           (apart || (wordy && !amid_prose) ||
            (filled == 1 && column_is_numeric(column) && first == record_cell(record, 0)));
}

void asides_see(AsideSearch *search, const Record *record, const double *values) {
    if (search->footnote_rows < FOOTNOTE_LIMIT && is_footnote(search, record, values)) {
        search->found.footnotes = search->footnote_rows++ ? search->found.footnotes : record->line;
    } else {
        search->found.footnotes = search->footnote_rows = 0;
        size_t filled = record_filled(record);
        if (values) {
            see_figures(search, record, values);
        }
        /* Rows of units and totals have their gaps. */
        if (search->last_example == record->line && search->first_line &&
            !search->found.doubtful_totals && filled < search->fewest_filled) {
            search->fewest_filled = filled;
        }
        if (!search->first_line) {
            search->first_line = record->line;
            search->first_filled = filled;
        }
    }
    search->last_line = record->last_line;
}

/* The first row is of units if it has no number, yet has the only text in columns of numbers. */
static void find_units(AsideSearch *search) {
    size_t line = search->first_line, odd = 0;
    bool only_text = false;
    for (size_t i = 0; i < search->width && line != search->first_numbers_line; i++) {
        const Column *column = &search->columns[i];
        if (column->words.line == line && column->numbers.count > 2 &&
            column->numbers.count >= column->words.count) {
            only_text |= column->words.count == 1;
            odd += strchr("([", *column->words.text) ? 2 : 1;
        }
    }
    *(odd > 1 ? &search->found.units : &search->found.doubtful_units) = only_text ? line : 0;
}

static void find_top_total(AsideSearch *search) {
    Asides *found = &search->found;
    Match rest = {0};
    for (size_t i = 0; i < search->width; i++) {
        match(&rest, &search->sums[i].rest, search->sums[i].first);
    }
    if (search->first_label != LABEL_OTHER && rest.near && 2 * rest.near >= rest.figures) {
        add_total(found, search->first_numbers_line);
        qsort(found->totals, found->total_count, sizeof(size_t), compare_lines);
    } else if (!found->doubtful_totals && looks_like_total(&rest, search->sums[0].first)) {
        found->doubtful_totals = search->first_numbers_line;
    }
}

static void keep_inner_totals_as_rows(AsideSearch *search) {
    Asides *found = &search->found;
    size_t kept = 0;
    for (size_t i = 0; i < found->total_count; i++) {
        if (found->totals[i] > search->last_example) {
            found->totals[kept++] = found->totals[i];
        }
    }
    found->total_count = kept;
}

Asides asides_conclude(AsideSearch *search, bool whole) {
    find_units(search);
    if (!whole) {
        search->found.footnotes = search->found.doubtful_totals = 0;
    } else if (search->learning) {
        find_top_total(search);
    }
    if (!search->learning) {
        keep_inner_totals_as_rows(search);
    }
    Asides found = search->found;
    free(search->sums);
    free(search);
    return found;
}
