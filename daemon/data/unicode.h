/* Folds text and classes its characters, in a way that does not change with utf8proc's version.
 *
 * A replay must find the words that the first run did. Unicode promises never to change the folding
 * or the normal form of a character once it is assigned, so only characters newer than Unicode 15.0
 * could differ. Those are kept from the library, and read as letters. */
#ifndef COPPICE_DATA_UNICODE_H
#define COPPICE_DATA_UNICODE_H

#include <stdint.h>

#include "base/slice.h"

typedef enum {
    CHARACTER_SPACE,
    CHARACTER_LETTER,   /* or a digit */
    CHARACTER_MARK,     /* belongs to the character before */
    CHARACTER_UNSPACED, /* of a script that puts no spaces between words */
    CHARACTER_SYMBOL    /* or punctuation */
} CharacterClass;

/* One character can fold to 18. */
enum { FOLDING_RUN = 64, FOLDING_ROOM = 18 * FOLDING_RUN };

typedef struct {
    Slice rest;
    uint32_t next, count;
    int32_t room[FOLDING_ROOM];
} Folding;

void folding_start(Folding *folding, Slice text);

/* The next character of the text in NFKC with its case folded, or -1 at its end. Bytes that are not
 * UTF-8 read as spaces. */
int32_t folding_next(Folding *folding);

CharacterClass unicode_class(int32_t character);

/* An emoji, or one of the older symbols that serve as such. */
bool unicode_is_pictograph(int32_t character);

/* In any script. */
bool unicode_is_digit(int32_t character);

/* A currency or percent sign, or a local way to write a minus, a point or a gap between digits. */
bool unicode_marks_figures(int32_t character);

/* Removes the first character, unfolded, and returns it; -1 at the end, or where it is not UTF-8.
 */
int32_t unicode_take(Slice *text);

/* `room` backs the result. */
Slice unicode_encode(int32_t character, char room[4]);

#endif
