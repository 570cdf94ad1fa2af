/* What the user should hear of a surveyed input: each guess, and each oddity. */
#include <stdlib.h>
#include <string.h>

#include "reader/state.h"

/* The days from 1970 to 2070, as a spreadsheet counts them. */
enum { FIRST_SERIAL = 25569, LAST_SERIAL = 62094 };

typedef struct {
    ReaderNote *note;
    void *context;
} Listener;

#define TELL(listener, ...)                                                                        \
    do {                                                                                           \
        Problem message;                                                                           \
        problem_fill(&message, __VA_ARGS__);                                                       \
        (listener)->note((listener)->context, &message);                                           \
    } while (0)

static void tell_of_dates(const Column *column, const char *name, const Listener *listener) {
    const Sighting *shown = column->either_order.count ? &column->either_order : &column->dates;
    Spelling spelling;
    if (column->reads_dates) {
        if (column->order && date_read(shown->text, column->order, &spelling)) {
            TELL(listener, shown->line, "dates in column \"%.80s\" are read so that \"%s\" is %s",
                 name, shown->text, spelling.json);
        }
    } else if (column->day_first.count && column->month_first.count) {
        TELL(listener, column->day_first.line,
             "column \"%.80s\" is read as text, since \"%s\" has its day first, but \"%s\" in line "
             "%zu "
             "has its month first; write all its dates one way",
             name, column->day_first.text, column->month_first.text, column->month_first.line);
    } else {
        TELL(
            listener, shown->line,
            "column \"%.80s\" is read as text, since \"%s\" could have its day or its month first; "
            "say which with --dates day-first or --dates month-first",
            name, shown->text);
    }
}

static void tell_of_amounts(const Reader *reader, const Column *column, const char *name,
                            const Listener *listener) {
    Amount amount;
    Spelling spelling;
    if (amount_undress(column->amounts.text, &amount) &&
        amount_number(&amount, reader->options.decimal ? reader->options.decimal : '.',
                      &spelling)) {
        TELL(listener, column->amounts.line,
             "amounts in column \"%.80s\" are read so that \"%s\" is %.15g", name,
             column->amounts.text, strtod(spelling.json, NULL));
    }
}

static bool holds_serial_dates(const Column *column, const char *name) {
    static const char *const words[] = {"date", "datum", "fecha", "day", "when", "timestamp"};
    bool named = false;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        named |= strcasestr(name, words[i]) && !strcasestr(name, "update");
    }
    return (named || column->role == ROLE_TIME) && column->numbers.count &&
           column->low.value >= FIRST_SERIAL && -column->high.value <= LAST_SERIAL;
}

/* A date spelled out in another language has enough words to pass for prose. */
static bool holds_unread_dates(const Column *column) {
    return 2 * column->near_dates.count > column->present && column->role == ROLE_NONE &&
           !column->is_target && !cell_wrapping(column->near_dates.text);
}

/* How the column as a whole is read. */
static void tell_of_kind(const Reader *reader, const Column *column, const char *name,
                         const Listener *listener) {
    const Sighting *words = &column->words, *near = &column->near_numbers;
    bool undeclared = column->role != ROLE_CATEGORY;
    if (column->codes.count && undeclared) {
        TELL(listener, column->codes.line,
             "\"%s\" looks like a code, so column \"%.80s\" is read as a category",
             column->codes.text, name);
    } else if (column->other_unit.count) {
        TELL(listener, column->other_unit.line,
             "amounts in column \"%.80s\" are read as text, since \"%s\" is not in %s as those "
             "above it "
             "are; give the unit a column of its own",
             name, column->other_unit.text, column->unit);
    } else if (column->reads_dates ? column->dates.count
                                   : column_is_of_dates(column) && column->role == ROLE_NONE &&
                                         !column->is_target) {
        tell_of_dates(column, name, listener);
    } else if (column_is_numeric(column) && words->count && undeclared && !column->is_target) {
        TELL(listener, words->line,
             "column \"%.80s\" holds numbers, but \"%s\" is not one and is read as text "
             "(%zu such cells); --missing names words that mean no value",
             name, words->text, words->count);
    } else if (2 * near->count > column->present && column->role == ROLE_WORDED) {
        TELL(listener, near->line,
             "column \"%.80s\" is read as text, since the learner has learned "
             "values like \"%s\" as text",
             name, near->text);
    } else if (2 * near->count > column->present && undeclared && cell_wrapping(near->text)) {
        TELL(listener, near->line,
             "column \"%.80s\" is read as text, since its cells are marked as text, as in %s; if "
             "they are numbers or dates, export them without the quotes",
             name, near->text);
    } else if (2 * near->count > column->present && undeclared) {
        TELL(listener, near->line,
             "column \"%.80s\" is read as text, since \"%s\" is neither a plain number nor "
             "a date like 2024-01-31",
             name, near->text);
    } else if (holds_serial_dates(column, name)) {
        TELL(listener, column->numbers.line,
             "\"%s\" in column \"%.80s\" is read as a number; if it is a spreadsheet's count of "
             "days, "
             "format the column as dates and save it again",
             column->numbers.text, name);
    } else if (column->compact_dates == column->present && column->role == ROLE_NONE &&
               !column->is_target) {
        TELL(listener, column->numbers.line,
             "\"%s\" in column \"%.80s\" is read as a number; if it is a date, add --type "
             "'%.80s=time'",
             column->numbers.text, name, name);
    } else if (column->lookalike.count) {
        TELL(listener, column->lookalike.line,
             "\"%s\" and \"%s\" in column \"%.80s\" look alike, but count as two values",
             column->lookalike.text, record_cell(&column->levels, column->original), name);
    }
    if (column->undated.count &&
        (column->reads_dates || 10 * column->iso_dates >= 8 * column->present)) {
        TELL(listener, column->undated.line,
             "column \"%.80s\" holds dates, but \"%s\" is not one and is read as text "
             "(%zu such cells); --missing names words that mean no value",
             name, column->undated.text, column->undated.count);
    }
    if (column->amounts.count) {
        tell_of_amounts(reader, column, name, listener);
    }
}

/* --missing replaces the words in use, so the advice keeps the file's. */
static void tell_of_missing(const Reader *reader, const Column *column, const char *name,
                            const Listener *listener) {
    const Sighting *stand_in = column->role == ROLE_CATEGORY ? NULL : column_stand_in(column);
    const char *words = reader->options.missing ? reader->options.missing : reader->missing_word;
    if (stand_in) {
        TELL(listener, stand_in->line,
             "%s in column \"%.80s\" comes %zu times, far from all the other values, and is read "
             "as a "
             "number; if it stands for no value, add --missing '%s%s%.80s'",
             stand_in->text, name, stand_in->count, stand_in->text, *words ? "," : "", words);
    }
    if (column->na.count && column_is_of_pairs(column) && !reader->options.missing) {
        TELL(listener, column->na.line, "\"NA\" in column \"%.80s\" is read as %s", name,
             column->na_is_level ? "a code like the others; if it means no value, add --missing NA"
                                 : "no value; if it is a code like the others, add --missing ''");
    }
}

static void tell_of_rows(const Reader *reader, const Listener *listener) {
    const Asides *asides = &reader->asides;
    if (asides->units) {
        TELL(listener, asides->units, "left out, as a row of units or headings");
    }
    if (asides->total_count == 1) {
        TELL(listener, asides->totals[0], "left out, as a row of totals or balances");
    } else if (asides->total_count) {
        TELL(listener, asides->totals[0],
             "left out, as a row of totals or balances (%zu such rows)", asides->total_count);
    }
    if (asides->footnotes) {
        TELL(listener, asides->footnotes, "left out from here on, as notes below the table");
    }
    if (reader->short_rows > 1 || (reader->short_rows && !reader->options.targets->count)) {
        TELL(listener, reader->first_short_line,
             "the row ends early, so its last cells are read as empty (%zu such rows)",
             reader->short_rows);
    }
}

void reader_notes(const Reader *reader, ReaderNote *note, void *context) {
    const Listener *listener = &(Listener){note, context};
    if (source_guessed(reader->source)) {
        TELL(listener, 0, "not UTF-8, so read as Windows-1252; --encoding names another");
    }
    if (reader->skipped_title) {
        TELL(listener, reader->options.header_line,
             "taken as the header, skipping what is above; --header-line names another");
    }
    if (reader->quotes_given_up) {
        TELL(listener, 0, "its quotes do not pair up, so they are read as part of the text");
    }
    if (reader->options.decimal == ',' && !reader->decimal_given) {
        TELL(listener, reader->decimal_line, "numbers are read with a decimal comma");
    }
    tell_of_rows(reader, listener);
    for (size_t i = 0; i < reader->names.count; i++) {
        const Column *column = &reader->columns[i];
        const char *name = record_cell(&reader->names, i);
        if (!i && reader->has_row_names) {
            TELL(listener, reader->options.header_line,
                 "the header is one name short, so column 1 is taken for row names, and is left "
                 "out");
        } else if (column->present && !*name) {
            TELL(listener, 0, "column %zu has no name, and is left out", i + 1);
        } else if (3 * column->lists.count > column->present && column->role == ROLE_NONE &&
                   !column->is_target) {
            TELL(listener, column->lists.line,
                 "\"%s\" in column \"%.80s\" is read as text; if it is a list, add --type "
                 "'%.80s=tags'",
                 column->lists.text, name, name);
        } else if (holds_unread_dates(column)) {
            TELL(listener, column->near_dates.line,
                 "column \"%.80s\" is read as text; if \"%s\" is a date, write it as 2024-01-31",
                 name, column->near_dates.text);
        } else if (column->present && !column_is_verbatim(column)) {
            tell_of_kind(reader, column, name, listener);
            tell_of_missing(reader, column, name, listener);
        }
    }
}
