/* Doubles to and from JSON's decimal text, exactly and much faster than strtod and printf. */
#ifndef COPPICE_BASE_NUMBER_H
#define COPPICE_BASE_NUMBER_H

#include <stdint.h>

#include "base/slice.h"

enum { NUMBER_TEXT_SIZE = 32 };

/* From here on a double no longer holds every integer. */
#define NUMBER_EXACT_LIMIT 0x1p53

/* Reads the JSON number that starts at `at`, and returns where it ends, or NULL if there is none.
 * One that overflows gives an infinity. */
const char *number_scan(const char *at, const char *end, double *value);

/* Whether all of `text` is one JSON number that a double can hold. */
bool number_parse(Slice text, double *value);

/* Writes the shortest text that reads back as the finite `value`, with a NUL, and returns its
 * length. */
size_t number_format(double value, char text[NUMBER_TEXT_SIZE]);

size_t number_format_integer(uint64_t value, char text[NUMBER_TEXT_SIZE]);

/* Rounds to about seven significant digits, for figures that were computed in floats. */
double number_shorten(double value);

#endif
