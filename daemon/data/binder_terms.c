#include "data/binder_terms.h"

#include "base/maths.h"
#include "base/text.h"
#include "data/binder_review.h"
#include "data/words.h"

enum {
    /* Names become inputs up to this many, or so many times the width of an example. */
    NAMED_INPUTS = 1024,
    NAMED_WIDTHS = 4,
    /* In a row of more cells, whole numbers are counts or pixels, not codes. */
    WIDEST_WITH_CODES = 128,
    /* The strings of a list are only tags after so many. */
    MOST_POSITIONS = 128
};

bool binder_overflows(const Binder *binder, const Schema *schema, uint32_t count) {
    uint32_t total = schema_input_count(schema);
    for (uint32_t i = 0; i < count; i++) {
        total += binder->slots[i].input == NONE;
    }
    return schema->other_keys != NONE || total > LIMIT_INPUTS ||
           (total > NAMED_INPUTS && total > NAMED_WIDTHS * count);
}

const Input *binder_list_of(const Schema *schema, const Slot *slot) {
    static const Input FRESH;
    Slice array = name_array(slot->name);
    if (slot->value.kind != VALUE_TEXT || array.size == 0) {
        return NULL;
    }
    uint32_t owner = dictionary_find(&schema->names, array);
    const Input *list = owner == NONE ? &FRESH : &schema->inputs[owner];
    return list->type == INPUT_AUTO ? list : NULL;
}

bool binder_is_only_tag(const Schema *schema, const Slot *slot) {
    return slot->input == NONE && name_is_item_from(slot->name, MOST_POSITIONS) &&
           binder_list_of(schema, slot);
}

bool binder_is_known_as_tag(const Schema *schema, const Slot *slot) {
    const Input *list = binder_list_of(schema, slot);
    return list && list->sets;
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
    Allowance allowance = ALLOWANCE_OF_EXAMPLE;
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

/* The input of a name that no slot need have. A new one leaves the row partial until added. */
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
    Slice array = name_array(slot->name), name = array.size ? array : slot->name;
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
    Slice array = name_array(slot->name);
    if (slot->value.kind != VALUE_TEXT) {
        return NONE;
    }
    if (array.size == 0) {
        /* Among lists, a string is a list of one. */
        const Input *input = slot->input == NONE ? NULL : &schema->inputs[slot->input];
        return input && 2 * input->sets > input->count ? slot->input : NONE;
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
                binder_remark(binder, (Remark){.cause = REMARK_FIRST_KEY, .name = slot->name});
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
