/* Turns prose into terms: its words, each pair of neighbours, and runs of a few characters.
 *
 * A word is a run of letters and digits, a symbol, or one character of a script without spaces. */
#ifndef COPPICE_DATA_WORDS_H
#define COPPICE_DATA_WORDS_H

#include "data/caps.h"
#include "data/terms.h"

/* What is left for the texts of one example, as in caps.h. */
typedef struct {
    uint32_t words, later_words, gram_characters;
} Allowance;

#define ALLOWANCE_OF_EXAMPLE ((Allowance){LIMIT_WORDS, LIMIT_LATER_WORDS, LIMIT_GRAM_CHARACTERS})

/* Whether a space or a list's separator parts two words of it, or it has a few emoji or
 * characters of a script without spaces. */
bool words_are_several(Slice text);

/* Two characters of a script without spaces may be one word to a reader. For such a pair this gives
 * where the second starts, and for any other 0. */
size_t words_split_unspaced(Slice pair);

/* Adds each distinct term of the text once. False if the allowance ran out before its end. */
bool words_add(TermList *list, uint32_t input, Slice text, Allowance *allowance);

#endif
