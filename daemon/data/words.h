/* Turns prose into terms: its words, each pair of neighbours, and runs of a few characters.
 *
 * A word is a run of letters and digits, a symbol, or one character of a script without spaces. */
#ifndef COPPICE_DATA_WORDS_H
#define COPPICE_DATA_WORDS_H

#include "data/terms.h"

/* Whether a space parts two words of it, or it has a few characters of a script without spaces. */
bool words_are_several(Slice text);

/* Adds each distinct term of the text once. It reads at most *allowance words, and takes them from
 * that; false if some were left unread. */
bool words_add(TermList *list, uint32_t input, Slice text, uint32_t *allowance);

#endif
