#include "data/unicode.h"

#include <utf8proc.h>

typedef struct {
    int32_t first, last;
} Range;

/* Thai and Lao, Myanmar, Khmer, kana, and the ideographs. */
static const Range UNSPACED[] = {{0xe01, 0xeff},    {0x1000, 0x109f}, {0x1780, 0x17ff},
                                 {0x3040, 0x30ff},  {0x3400, 0x9fff}, {0xf900, 0xfaff},
                                 {0x20000, 0x3ffff}};
/* What the library is not asked about: the higher planes, where most new characters go, but for the
 * mathematical alphabets; and the gaps of the first plane that Unicode 15.1 to 17.0 filled with
 * anything but letters without case. A test fails if a later version adds more. */
static const Range UNSETTLED[] = {
    {0x897, 0x897},   {0x1acf, 0x1aff}, {0x1b4e, 0x1b4f},   {0x1b7f, 0x1b7f},   {0x1c89, 0x1c8f},
    {0x20c1, 0x20cf}, {0x2427, 0x243f}, {0x2b96, 0x2b96},   {0x2ffc, 0x2fff},   {0x31e4, 0x31ef},
    {0xa7cb, 0xa7cf}, {0xa7d2, 0xa7d2}, {0xa7d4, 0xa7d4},   {0xa7da, 0xa7f1},   {0xfbc3, 0xfbd2},
    {0xfd90, 0xfd91}, {0xfdc8, 0xfdce}, {0x10000, 0x1d3ff}, {0x1d800, 0x10ffff}};
static const Range EMOJI = {0x1f000, 0x1faff}, SKIN_TONES = {0x1f3fb, 0x1f3ff},
                   DINGBATS = {0x2600, 0x27bf};

static bool within(int32_t character, const Range *ranges, size_t count) {
    for (size_t i = 0; i < count && character >= ranges[i].first; i++) {
        if (character <= ranges[i].last) {
            return true;
        }
    }
    return false;
}

static bool is_settled(int32_t character) {
    return !within(character, UNSETTLED, COUNT_OF(UNSETTLED));
}

static CharacterClass ascii_class(int32_t character) {
    if ((uint32_t)((character | 0x20) - 'a') < 26 || (uint32_t)(character - '0') < 10) {
        return CHARACTER_LETTER;
    }
    return character <= ' ' || character == 0x7f ? CHARACTER_SPACE : CHARACTER_SYMBOL;
}

CharacterClass unicode_class(int32_t character) {
    if (character < 0x80) {
        return ascii_class(character);
    }
    if (within(character, &EMOJI, 1)) {
        return within(character, &SKIN_TONES, 1) ? CHARACTER_MARK : CHARACTER_SYMBOL;
    }
    /* The first letter of a category's name is its major class. */
    const char *category = is_settled(character) ? utf8proc_category_string(character) : "Cn";
    switch (category[0]) {
    case 'M':
        return CHARACTER_MARK;
    case 'P':
    case 'S':
        return CHARACTER_SYMBOL;
    case 'Z':
        return CHARACTER_SPACE;
    default:
        if (category[0] == 'C' && (category[1] == 'c' || category[1] == 'f')) {
            return CHARACTER_SPACE;
        }
        return within(character, UNSPACED, COUNT_OF(UNSPACED)) ? CHARACTER_UNSPACED
                                                               : CHARACTER_LETTER;
    }
}

bool unicode_is_pictograph(int32_t character) {
    return within(character, &DINGBATS, 1) ||
           (within(character, &EMOJI, 1) && !within(character, &SKIN_TONES, 1));
}

bool unicode_is_digit(int32_t character) {
    return is_settled(character) && utf8proc_category(character) == UTF8PROC_CATEGORY_ND;
}

bool unicode_marks_figures(int32_t character) {
    /* ASCII, no-break spaces, Arabic, typeset and full-width. */
    static const Range MARKS[] = {
        {'%', '%'},       {'\'', '\''},     {',', ','},       {0xa0, 0xa0},     {0x66a, 0x66c},
        {0x2019, 0x2019}, {0x202f, 0x202f}, {0x2212, 0x2212}, {0xff05, 0xff05}, {0xff0c, 0xff0e}};
    return within(character, MARKS, COUNT_OF(MARKS)) ||
           (is_settled(character) && utf8proc_category(character) == UTF8PROC_CATEGORY_SC);
}

void folding_start(Folding *folding, Slice text) {
    folding->rest = text;
    folding->next = folding->count = 0;
}

static void skip(Folding *folding, size_t size) {
    folding->rest = (Slice){folding->rest.data + size, folding->rest.size - size};
}

/* The size of the character at `offset`; 0 for the end, or for bytes that are not UTF-8. */
static size_t peek(Slice text, size_t offset, int32_t *character) {
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text.data + offset,
                                             (utf8proc_ssize_t)(text.size - offset), character);
    return size > 0 ? (size_t)size : 0;
}

int32_t unicode_take(Slice *text) {
    int32_t character;
    size_t size = peek(*text, 0, &character);
    if (size == 0) {
        return -1;
    }
    *text = (Slice){text->data + size, text->size - size};
    return character;
}

/* The bytes to fold at once. A run ends before a space, or once it is long before a character that
 * is no mark, so that what composes stays together. */
static size_t run_size(Slice text) {
    size_t size = 0;
    for (int count = 0; count < FOLDING_RUN; count++) {
        int32_t character;
        size_t step = peek(text, size, &character);
        if (step == 0 || !is_settled(character) || (count && character == ' ') ||
            (count >= FOLDING_RUN / 2 && unicode_class(character) != CHARACTER_MARK)) {
            break;
        }
        size += step;
    }
    return size;
}

static void fold_run(Folding *folding) {
    const utf8proc_option_t options =
        UTF8PROC_STABLE | UTF8PROC_COMPAT | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
    size_t size = run_size(folding->rest);
    folding->next = 0;
    if (size == 0) {
        size = peek(folding->rest, 0, folding->room);
        folding->room[0] = size ? folding->room[0] : ' ';
        folding->count = 1;
        skip(folding, size ? size : 1);
        return;
    }
    utf8proc_ssize_t count =
        utf8proc_decompose((const uint8_t *)folding->rest.data, (utf8proc_ssize_t)size,
                           folding->room, FOLDING_ROOM, options);
    count = count > 0 && count <= FOLDING_ROOM
                ? utf8proc_normalize_utf32(folding->room, count, options)
                : 0;
    folding->count = count > 0 ? (uint32_t)count : 0;
    skip(folding, size);
}

int32_t folding_next(Folding *folding) {
    while (folding->next == folding->count) {
        const unsigned char *at = (const unsigned char *)folding->rest.data;
        if (folding->rest.size == 0) {
            return -1;
        }
        /* ASCII needs no library, unless a mark follows it. */
        if (at[0] < 0x80 && (folding->rest.size == 1 || at[1] < 0x80)) {
            skip(folding, 1);
            return at[0] >= 'A' && at[0] <= 'Z' ? at[0] + ('a' - 'A') : at[0];
        }
        fold_run(folding);
    }
    return folding->room[folding->next++];
}

Slice unicode_encode(int32_t character, char room[4]) {
    return (Slice){room, (size_t)utf8proc_encode_char(character, (uint8_t *)room)};
}
