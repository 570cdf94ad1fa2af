/* Checks JSON strictly before cJSON sees it. cJSON accepts bad numbers, bad UTF-8 and trailing
 * garbage, cuts strings at \u0000, and builds a tree many times the size of its input. */
#ifndef COPPICE_API_SCAN_H
#define COPPICE_API_SCAN_H

#include "base/error.h"
#include "base/slice.h"

enum { LIMIT_NESTING = 16, LIMIT_VALUES = 200000, LIMIT_NUMBER_BYTES = 63 /* cJSON's own */ };

typedef struct {
    const char *body; /* offsets in messages count from here */
    const char *at, *end;
    bool lost; /* after an error: `at` is not at the end of the value */
} Scanner;

/* Starts after a byte order mark, which some Windows tools put first. */
Scanner scan_start(Slice body);

static inline void scan_space(Scanner *scanner) {
    while (scanner->at < scanner->end && (*scanner->at == ' ' || *scanner->at == '\n' ||
                                          *scanner->at == '\r' || *scanner->at == '\t')) {
        scanner->at++;
    }
}

/* Passes white space, and then `byte` if it is next. */
static inline bool scan_take(Scanner *scanner, char byte) {
    if (scanner->at < scanner->end && *scanner->at != byte) {
        scan_space(scanner);
    }
    bool there = scanner->at < scanner->end && *scanner->at == byte;
    scanner->at += there;
    return there;
}

/* Passes `word` if it is next. */
static inline bool scan_word(Scanner *scanner, const char *word) {
    size_t size = strlen(word);
    bool there =
        (size_t)(scanner->end - scanner->at) >= size && memcmp(scanner->at, word, size) == 0;
    scanner->at += there ? size : 0;
    return there;
}

/* Passes one value, and gives its text. */
Status scan_value(Scanner *scanner, Slice *text, Error *error);

/* Refuses anything but white space. */
Status scan_end(Scanner *scanner, Error *error);

Status scan_malformed(Scanner *scanner, const char *expected, Error *error);

#endif
