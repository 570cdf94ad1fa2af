#include "reader/name.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* The next byte that matters, in lower case, or 0. */
static int next_letter(const char **at) {
    while (**at == ' ' || **at == '_' || **at == '-' || (**at == '.' && !(*at)[1])) {
        ++*at;
    }
    unsigned char byte = (unsigned char)**at;
    *at += byte != 0;
    return byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte;
}

static bool same_letters(const char *a, const char *b) {
    int left, right;
    size_t letters = 0;
    while ((left = next_letter(&a)) == (right = next_letter(&b)) && left) {
        letters++;
    }
    return letters && left == right;
}

/* NULL for ASCII, which needs no folding, and for what is not UTF-8. */
static char *fold(const char *name) {
    const char *at = name;
    while (*at && !(*at & 0x80)) {
        at++;
    }
    return *at ? (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)name) : NULL;
}

size_t name_find(const Record *names, const char *name) {
    for (size_t i = 0; i < names->count; i++) {
        if (!strcmp(record_cell(names, i), name)) {
            return i;
        }
    }
    size_t found = SIZE_MAX, matches = 0;
    char *wanted = fold(name);
    for (size_t i = 0; i < names->count; i++) {
        char *folded = fold(record_cell(names, i));
        if (same_letters(folded ? folded : record_cell(names, i), wanted ? wanted : name)) {
            found = i;
            matches++;
        }
        free(folded);
    }
    free(wanted);
    return matches == 1 ? found : SIZE_MAX;
}
