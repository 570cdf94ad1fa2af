#include "data/binder_terms.h"

#include "base/maths.h"
#include "base/text.h"
#include "data/spelling.h"
#include "data/words.h"

enum {
    /* Names become inputs up to this many, or so many times the width of an example. */
    NAMED_INPUTS = 1024,
    NAMED_WIDTHS = 4,
    /* In a row of more cells, whole numbers are counts or pixels, not codes. */
    WIDEST_WITH_CODES = 128,
    /* An input's levels seem all known once it has had so many values for each. */
    VALUES_PER_KNOWN_LEVEL = 20
};

bool binder_overflows(const Binder *binder, const Schema *schema, uint32_t count) {
    uint32_t total = schema_input_count(schema);
    for (uint32_t i = 0; i < count; i++) {
        total += binder->slots[i].input == NONE;
    }
    return schema->other_keys != NONE || total > LIMIT_INPUTS ||
           (total > NAMED_INPUTS && total > NAMED_WIDTHS * count);
}

static void add_code(TermList *list, const Schema *schema, const Cell *cell) {
    if (reading_has_codes(&schema->inputs[cell->input]) && cell->number == floor(cell->number)) {
        char room[NUMBER_TEXT_SIZE];
        terms_add(list, cell->input, TERM_CODE,
                  value_spelling(value_number(cell->number + 0.0), room), 1);
    }
}

static void add_id(Binder *binder, const Schema *schema, const Slot *slot) {
    if (slot->value.kind == VALUE_MISSING || slot->input == NONE) {
        return;
    }
    char room[NUMBER_TEXT_SIZE];
    if (slot->level) {
        terms_add(&binder->terms, slot->input, TERM_LEVEL, value_spelling(slot->value, room), 1);
    } else if (slot->month) {
        terms_add(&binder->terms, slot->input, TERM_MONTH,
                  slice_of(timestamp_months[slot->month - 1]), slot->day);
    } else if (binder->row.count <= WIDEST_WITH_CODES) {
        const Cell *cell = row_cell(&binder->row, slot->input);
        if (cell && cell->kind == CELL_NUMBER) {
            add_code(&binder->terms, schema, cell);
        }
    }
}

static void add_words(Binder *binder, bool remarking) {
    uint32_t allowance = LIMIT_WORDS;
    for (const Slot *slot = binder->slots; slot < binder->slots + binder->count; slot++) {
        char room[NUMBER_TEXT_SIZE];
        if (slot->text && slot->input != NONE &&
            !words_add(&binder->terms, slot->input, value_spelling(slot->value, room),
                       &allowance) &&
            remarking) {
            binder_remark(binder, (Remark){.cause = REMARK_TEXT_CUT, .name = slot->name});
        }
    }
}

/* The input of a name that no slot need have. If it is new, the row is partial until it is added.
 */
static uint32_t owner_named(Binder *binder, Schema *schema, Slice name, bool grow) {
    uint32_t input = dictionary_find(&schema->names, name);
    if (input == NONE && grow) {
        input = schema_add_input(schema, name);
    }
    binder->partial |= input == NONE;
    return input;
}

/* A number counts by its logarithm, since nothing is known of its scale; 1 stays 1. */
static void add_key(TermList *list, uint32_t owner, const Slot *slot) {
    Reading reading = {.number = slot->value.number};
    if (slot->value.kind != VALUE_TEXT || number_parse(slot->value.text, &reading.number)) {
        double size = maths_log(1 + maths_clamp(fabs(reading.number), 0, 1e9)) / maths_log(2);
        if (size > 1e-6) {
            terms_add(list, owner, TERM_KEY, slot->name, (float)copysign(size, reading.number));
        }
        return;
    }
    char both[LIMIT_NAME_BYTES + 1 + LIMIT_LEVEL_BYTES];
    Slice array = reading_array_of(slot->name), name = array.size ? array : slot->name;
    Slice level = text_cut(slot->value.text, LIMIT_LEVEL_BYTES);
    char *end =
        mempcpy(mempcpy(mempcpy(both, name.data, name.size), "=", 1), level.data, level.size);
    terms_add(list, owner, TERM_KEY, (Slice){both, (size_t)(end - both)}, 1);
}

/* The input whose tag the slot's value is, or NONE. */
static uint32_t tag_owner(Binder *binder, Schema *schema, const Slot *slot, bool grow) {
    InputType type = slot->input == NONE ? INPUT_AUTO : schema->inputs[slot->input].type;
    if (type != INPUT_AUTO) {
        return type == INPUT_TAGS ? slot->input : NONE;
    }
    Slice array = reading_array_of(slot->name);
    if (slot->value.kind != VALUE_TEXT || array.size == 0) {
        return NONE;
    }
    bool room = !binder->overflowing && schema_input_count(schema) < LIMIT_INPUTS;
    uint32_t owner =
        room ? owner_named(binder, schema, array, grow) : dictionary_find(&schema->names, array);
    return owner != NONE && schema->inputs[owner].type == INPUT_AUTO ? owner : NONE;
}

static void add_tags_and_keys(Binder *binder, Schema *schema, bool grow) {
    for (const Slot *slot = binder->slots; slot < binder->slots + binder->count; slot++) {
        if (slot->value.kind == VALUE_MISSING) {
            continue;
        }
        char room[NUMBER_TEXT_SIZE];
        uint32_t owner = tag_owner(binder, schema, slot, grow);
        if (owner != NONE) {
            terms_add(&binder->terms, owner, TERM_TAG, value_spelling(slot->value, room), 1);
        } else if (slot->input == NONE && binder->overflowing) {
            if (schema->other_keys == NONE && grow) {
                schema->other_keys = owner_named(binder, schema, slice_of(OTHER_KEYS), true);
                schema->version++;
            }
            binder->partial |= schema->other_keys == NONE;
            if (schema->other_keys != NONE &&
                schema->inputs[schema->other_keys].type != INPUT_IGNORE) {
                add_key(&binder->terms, schema->other_keys, slot);
            }
        }
    }
}

bool binder_fill_terms(Binder *binder, Schema *schema, bool grow) {
    TermList *list = &binder->terms;
    Row *row = &binder->row;
    terms_reset(list);
    if (binder->familiar) {
        for (uint32_t i = 0; row->count <= WIDEST_WITH_CODES && i < row->count; i++) {
            add_code(list, schema, &row->cells[i]);
        }
        row->id_count = list->count;
    } else {
        for (uint32_t i = 0; i < binder->count; i++) {
            add_id(binder, schema, &binder->slots[i]);
        }
        row->id_count = list->count;
        add_words(binder, !grow);
        uint32_t first_tag = list->count;
        add_tags_and_keys(binder, schema, grow);
        terms_sort(list, first_tag);
        terms_drop_repeats(list, row->id_count);
    }
    row->ids = list->terms;
    row->terms = list->terms ? list->terms + row->id_count : NULL;
    row->term_count = list->count - row->id_count;
    row->spellings = list->spellings;
    return !list->failed;
}

static bool find_similar(const Input *input, Slice word, Remark *remark) {
    if (word.size > LIMIT_LEVEL_BYTES) {
        return false;
    }
    uint32_t likeness = spelling_likeness(word);
    for (uint32_t level = 0; level < input->words.count; level++) {
        if (input->levels[level].likeness == likeness) {
            remark_set_known(remark, dictionary_word(&input->words, level));
            return true;
        }
    }
    return false;
}

/* REMARK_CAUSE_COUNT if there is nothing to say. */
static RemarkCause review(const Input *input, const Reading *reading, Remark *remark) {
    char room[NUMBER_TEXT_SIZE];
    if (reading->lenient) {
        return REMARK_LENIENT_NUMBER;
    }
    if (!input || !reading->cell) {
        return REMARK_CAUSE_COUNT;
    }
    if (reading->kind != CELL_LEVEL) {
        uint64_t alike = reading->kind == CELL_TIME ? input->times : input->numbers;
        return alike || input->count < VALUES_PER_KNOWN_LEVEL ? REMARK_CAUSE_COUNT
               : 2 * input->times > input->count              ? REMARK_NOT_A_TIME
                                                              : REMARK_NOT_A_LEVEL;
    }
    Slice word = value_spelling(remark->value, room);
    if (dictionary_find(&input->words, word) != NONE) {
        return REMARK_CAUSE_COUNT;
    }
    if (find_similar(input, word, remark)) {
        return REMARK_SIMILAR_LEVEL;
    }
    if (2 * input->numbers > input->count) {
        return REMARK_NOT_A_NUMBER;
    }
    if (2 * input->times > input->count) {
        return REMARK_NOT_A_TIME;
    }
    bool closed = !reading->text && input->words.count && !input->buckets &&
                  input->count / input->words.count >= VALUES_PER_KNOWN_LEVEL;
    return closed ? REMARK_UNSEEN_LEVEL : REMARK_CAUSE_COUNT;
}

void binder_review(Binder *binder, const Schema *schema, const Slot *slot, const Reading *reading) {
    Remark remark = {.name = slot->name, .value = slot->value, .number = reading->number};
    remark.cause =
        review(slot->input == NONE ? NULL : &schema->inputs[slot->input], reading, &remark);
    if (remark.cause != REMARK_CAUSE_COUNT) {
        binder_remark(binder, remark);
    }
}

bool binder_review_label(Binder *binder, const Dictionary *labels, Value label) {
    uint32_t likeness = spelling_likeness(dictionary_word(labels, labels->count - 1));
    for (uint32_t i = 0; i + 1 < labels->count; i++) {
        if (spelling_likeness(dictionary_word(labels, i)) == likeness) {
            Remark remark = {.cause = REMARK_SIMILAR_LABEL, .value = label};
            remark_set_known(&remark, dictionary_word(labels, i));
            binder_remark(binder, remark);
            break;
        }
    }
    return !binder->terms.failed;
}
