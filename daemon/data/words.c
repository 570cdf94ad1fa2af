#include "data/words.h"

#include "data/unicode.h"

enum {
    SEVERAL_UNSPACED = 4,
    /* Prose shows itself within this many bytes. */
    GLANCE_BYTES = 1024,
    /* A longer run, such as encoded data, is several words. */
    WORD_CHARACTERS = 40,
    /* Runs of characters make up for few words, so only a text's opening gives them. */
    GRAM_CHARACTERS = 320,
    SHORTEST_GRAM = 3,
    LONGEST_GRAM = 5
};

static bool is_digit(int32_t character) {
    return character >= '0' && character <= '9';
}

/* The marks that Tibetan and Ethiopic put for a space, and the separators of Arabic and Chinese
 * lists, follow the ASCII ones. */
static bool is_separator(int32_t character) {
    return character == '|' || character == ';' || character == 0xf0b || character == 0x1361 ||
           character == 0x60c || character == 0x61b || character == 0x3001;
}

bool words_are_several(Slice text) {
    Folding folding;
    folding_start(&folding,
                  (Slice){text.data, text.size < GLANCE_BYTES ? text.size : GLANCE_BYTES});
    bool begun = false, parted = false;
    int unspaced = 0;
    bool digits = true; /* so far, as in "1,425" */
    for (int32_t character; (character = folding_next(&folding)) >= 0;) {
        CharacterClass class = unicode_class(character);
        unspaced += class == CHARACTER_UNSPACED || unicode_is_pictograph(character);
        bool gap =
            class == CHARACTER_SPACE || is_separator(character) || (character == ',' && !digits);
        if ((parted && !gap) || unspaced == SEVERAL_UNSPACED) {
            return true;
        }
        parted |= begun && gap;
        begun |= !gap;
        digits &= is_digit(character) || class == CHARACTER_SYMBOL || gap;
    }
    return false;
}

/* Spells the folded text with one space wherever it had any, so that every term is a part of it.
 * Past the allowance of `words` it spells only those that are new, so a text may be of any size. */
typedef struct {
    TermList *list;
    Allowance *allowance;
    uint32_t input;
    uint32_t first;            /* of the text's terms */
    uint32_t word, characters; /* where the open word starts, and its length; 0 if none is open */
    CharacterClass class;      /* of the open word */
    uint32_t previous;         /* where the word before starts */
    bool paired, later;
    uint32_t spelled;              /* characters */
    uint32_t recent[LONGEST_GRAM]; /* a ring: where the latest characters start */
    bool spaced;                   /* the last of them is a space */
} Reader;

static void spell(Reader *reader, int32_t character) {
    TermList *list = reader->list;
    char room[4];
    reader->recent[reader->spelled++ % LONGEST_GRAM] = list->spelled;
    reader->spaced = character == ' ';
    terms_spell(list, unicode_encode(character, room));
    if (reader->later || reader->spelled > GRAM_CHARACTERS || !reader->allowance->gram_characters) {
        return;
    }
    reader->allowance->gram_characters--;
    for (uint32_t length = SHORTEST_GRAM; length <= LONGEST_GRAM && length <= reader->spelled;
         length++) {
        uint32_t start = reader->recent[(reader->spelled - length) % LONGEST_GRAM];
        terms_add_spelled(list, reader->input, TERM_GRAM, start, list->spelled);
    }
}

/* False if there was no room for the word. */
static bool close_word(Reader *reader) {
    TermList *list = reader->list;
    Allowance *allowance = reader->allowance;
    if (reader->characters == 0) {
        return true;
    }
    reader->characters = 0;
    terms_add_spelled(list, reader->input, TERM_WORD, reader->word, list->spelled);
    if (!reader->later) {
        if (reader->paired) {
            terms_add_spelled(list, reader->input, TERM_WORD_PAIR, reader->previous, list->spelled);
        }
        reader->previous = reader->word;
        reader->paired = true;
        allowance->words--;
    } else if (!terms_keep_if_new(list, reader->first)) {
        list->spelled = reader->word;
    } else if (allowance->later_words == 0) {
        list->count--;
        list->spelled = reader->word;
        return false;
    } else {
        allowance->later_words--;
    }
    return true;
}

static void open_word(Reader *reader, CharacterClass class) {
    if (!reader->later && reader->allowance->words == 0) {
        reader->later = true;
        terms_drop_repeats(reader->list, reader->first);
    }
    reader->word = reader->list->spelled;
    reader->class = class;
}

static void spell_space(Reader *reader) {
    if (!reader->spaced && !reader->later) {
        spell(reader, ' ');
    }
}

static bool continues_word(const Reader *reader, CharacterClass class) {
    return reader->characters > 0 && reader->characters < WORD_CHARACTERS &&
           (class == CHARACTER_MARK || (class == CHARACTER_LETTER && reader->class == class));
}

bool words_add(TermList *list, uint32_t input, Slice text, Allowance *allowance) {
    Reader reader = {.list = list, .allowance = allowance, .input = input, .first = list->count};
    Folding folding;
    folding_start(&folding, text);
    spell_space(&reader);
    for (int32_t character; (character = folding_next(&folding)) >= 0;) {
        CharacterClass class = unicode_class(character);
        if (!continues_word(&reader, class)) {
            if (!close_word(&reader)) {
                return false;
            }
            open_word(&reader, class);
        }
        if (class == CHARACTER_SPACE) {
            spell_space(&reader);
        } else {
            reader.characters++;
            spell(&reader, character);
        }
    }
    bool whole = close_word(&reader);
    spell_space(&reader);
    terms_drop_repeats(list, reader.first);
    return whole;
}

size_t words_split_unspaced(Slice pair) {
    enum { LEAST_LEAD_BYTE = 0xe0 }; /* of such a script, in UTF-8 */
    if (pair.size == 0 || (unsigned char)pair.data[0] < LEAST_LEAD_BYTE) {
        return 0;
    }
    size_t second = 0;
    for (Slice rest = pair; rest.size;) {
        size_t at = pair.size - rest.size;
        CharacterClass class = unicode_class(unicode_take(&rest));
        if (class != CHARACTER_UNSPACED && class != CHARACTER_MARK) {
            return 0;
        }
        second = class == CHARACTER_UNSPACED ? at : second;
    }
    return second;
}
