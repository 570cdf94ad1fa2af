/* The ways in which people write one value differently. */
#ifndef COPPICE_DATA_SPELLING_H
#define COPPICE_DATA_SPELLING_H

#include <stdint.h>

#include "base/slice.h"

/* Without outer ASCII spaces. */
Slice spelling_trim(Slice text);

/* As number_parse, but it also takes outer spaces, a plus or a typeset minus, ".5" and "5.". */
bool spelling_read_number(Slice text, double *number);

/* "true" or "false" in any case, with or without outer spaces, as 1 or 0. */
bool spelling_read_boolean(Slice text, double *number);

/* Equal for texts that differ only by case, outer spaces or the spelling of a number. It is never
 * stored. */
uint32_t spelling_likeness(Slice text);

/* Whether it is an integer of more digits than a double keeps. */
bool spelling_is_long_integer(Slice text);

/* Whether it looks like "1,425", "$12.50" or "7%", whose value depends on local custom, or is in
 * another script's digits. */
bool spelling_is_formatted_number(Slice text);

/* Whether it starts like "05/01/2024", whose month may be either of the first two parts. */
bool spelling_is_local_date(Slice text);

#endif
