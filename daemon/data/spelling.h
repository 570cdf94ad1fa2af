/* The ways in which people write one value differently. */
#ifndef COPPICE_DATA_SPELLING_H
#define COPPICE_DATA_SPELLING_H

#include <stdint.h>

#include "base/slice.h"

/* As number_parse, but it also takes outer spaces, a plus or a typeset minus, ".5" and "5.". */
bool spelling_read_number(Slice text, double *number);

/* "true" or "false" in any case, with or without outer spaces, as 1 or 0. */
bool spelling_read_boolean(Slice text, double *number);

/* Equal for texts that differ only by case, outer spaces or the spelling of a number. It is never
 * stored. */
uint32_t spelling_likeness(Slice text);

#endif
