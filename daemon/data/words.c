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

bool words_are_several(Slice text) {
    Folding folding;
    folding_start(&folding,
                  (Slice){text.data, text.size < GLANCE_BYTES ? text.size : GLANCE_BYTES});
    bool begun = false, parted = false;
    int unspaced = 0;
    for (int32_t character; (character = folding_next(&folding)) >= 0;) {
        CharacterClass class = unicode_class(character);
        unspaced += class == CHARACTER_UNSPACED;
        if ((parted && class != CHARACTER_SPACE) || unspaced == SEVERAL_UNSPACED) {
            return true;
        }
        parted |= begun && class == CHARACTER_SPACE;
        begun |= class != CHARACTER_SPACE;
    }
    return false;
}

/* Spells the folded text with one space wherever it had any, so that every term is a part of it. */
typedef struct {
    TermList *list;
    uint32_t input;
    uint32_t word, characters; /* where the open word starts, and its length; 0 if none is open */
    CharacterClass class;      /* of the open word */
    uint32_t previous;         /* where the word before starts */
    uint32_t words;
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
    for (uint32_t length = SHORTEST_GRAM;
         length <= LONGEST_GRAM && length <= reader->spelled && reader->spelled <= GRAM_CHARACTERS;
         length++) {
        uint32_t start = reader->recent[(reader->spelled - length) % LONGEST_GRAM];
        terms_add_spelled(list, reader->input, TERM_GRAM, start, list->spelled);
    }
}

static void close_word(Reader *reader) {
    TermList *list = reader->list;
    if (reader->characters == 0) {
        return;
    }
    terms_add_spelled(list, reader->input, TERM_WORD, reader->word, list->spelled);
    if (reader->words++) {
        terms_add_spelled(list, reader->input, TERM_WORD_PAIR, reader->previous, list->spelled);
    }
    reader->previous = reader->word;
    reader->characters = 0;
}

static bool continues_word(const Reader *reader, CharacterClass class) {
    return reader->characters > 0 && reader->characters < WORD_CHARACTERS &&
           (class == CHARACTER_MARK || (class == CHARACTER_LETTER && reader->class == class));
}

bool words_add(TermList *list, uint32_t input, Slice text, uint32_t *allowance) {
    Reader reader = {.list = list, .input = input};
    uint32_t first = list->count;
    Folding folding;
    folding_start(&folding, text);
    spell(&reader, ' ');
    int32_t character;
    while ((character = folding_next(&folding)) >= 0) {
        CharacterClass class = unicode_class(character);
        if (!continues_word(&reader, class)) {
            close_word(&reader);
            if (class != CHARACTER_SPACE && reader.words == *allowance) {
                break;
            }
            reader.word = list->spelled;
            reader.class = class;
        }
        if (class != CHARACTER_SPACE) {
            reader.characters++;
            spell(&reader, character);
        } else if (!reader.spaced) {
            spell(&reader, ' ');
        }
    }
    close_word(&reader);
    if (!reader.spaced) {
        spell(&reader, ' ');
    }
    *allowance -= reader.words;
    terms_drop_repeats(list, first);
    return character < 0;
}
