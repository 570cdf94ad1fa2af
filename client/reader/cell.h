/* What one cell's text means. */
#ifndef COPPICE_READER_CELL_H
#define COPPICE_READER_CELL_H

#include <stdbool.h>
#include <stddef.h>

enum { CELL_NUMBER_SIZE = 96 };

typedef struct {
    char json[CELL_NUMBER_SIZE];
} Spelling;

/* `words` is a comma-separated list to use instead of the usual NA, ? and the like, or NULL. */
bool cell_is_missing(const char *text, const char *words);

/* "true" or "false", if the text is one of them in any letter case; otherwise NULL. */
const char *cell_flag(const char *text);

/* Reads a number whose decimal mark is `mark`, and whose thousands may be grouped by the other
 * mark, spaces or apostrophes. Spells it as JSON, without rounding and without trailing zeros. */
bool cell_number(const char *text, char mark, Spelling *spelling);

/* Whether a number, taken as a name, has more to it than its value: 3.10, 1e5, +1. Not 3.0, which
 * is how many programs print 3. */
bool cell_spelling_matters(const char *text, char mark);

bool cell_has_letter(const char *text);

/* Digits that a number would not keep, such as 00501 or a card number. */
bool cell_is_code(const char *text);

/* The bytes of a leading =" or ', with which exports keep a spreadsheet from changing a cell. */
size_t cell_wrapping(const char *text);

/* Text that is meant as a quantity or date but is not read as one: 12 kg, $5, (3), 1/2/2024. */
bool cell_is_near_number(const char *text);

#endif
