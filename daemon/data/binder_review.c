#include "data/binder_review.h"

#include <math.h>
#include <stdlib.h>

#include "data/spelling.h"

/* An input has shown what its values are like once it has had so many. */
enum { TELLING_VALUES = 20 };

static const RemarkCause NO_REMARK = REMARK_CAUSE_COUNT;

void binder_remark(Binder *binder, Remark remark) {
    if (binder->remark_count >= LIMIT_REMARKS && remark.cause != REMARK_QUOTED_NUMBER) {
        binder->remarks_left_out++;
    } else if (HEAP_RESERVE(binder->terms.heap, binder->remarks, binder->remark_count + 1)) {
        binder->remarks[binder->remark_count++] = remark;
    } else {
        binder->terms.failed = true;
    }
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

/* For a value of another kind than most of the input's are. */
static RemarkCause mismatch(const Input *input) {
    return 2 * input->numbers > input->count ? REMARK_NOT_A_NUMBER
           : 2 * input->times > input->count ? REMARK_NOT_A_TIME
                                             : NO_REMARK;
}

/* Whether a new level is news. Among ids, tags or prose it is to be expected. */
static bool seems_closed(const Input *input, Slice name) {
    if (!input->words.count || input->buckets || input->sets ||
        (input->type == INPUT_AUTO && name_array(name).size)) {
        return false;
    }
    return input->count < TELLING_VALUES ? !input->texts
                                         : input->recurrence >= (input->texts ? 0.8 : 0.5);
}

static RemarkCause review_level(const Input *input, Remark *remark) {
    char room[NUMBER_TEXT_SIZE];
    Slice word = value_spelling(remark->value, room);
    if (dictionary_find(&input->words, word) != NONE) {
        return NO_REMARK;
    }
    if (find_similar(input, word, remark)) {
        return REMARK_SIMILAR_LEVEL;
    }
    if (mismatch(input) != NO_REMARK) {
        return mismatch(input);
    }
    remark->unless_learned = true;
    return seems_closed(input, remark->name) ? REMARK_UNSEEN_LEVEL : NO_REMARK;
}

/* It is too long to be a level, and none of its words is known. A tag is used whatever its length.
 */
static RemarkCause review_first_prose(const Input *input, Remark *remark) {
    if (mismatch(input) != NO_REMARK) {
        return mismatch(input);
    }
    remark->unless_learned = true;
    return input->count && !input->sets && !name_array(remark->name).size ? REMARK_NOT_A_LEVEL
                                                                          : NO_REMARK;
}

/* As Unix seconds, 20240105 is a moment in August 1970. */
static bool is_compact_date(double number) {
    if (!(number >= 19000101 && number <= 21001231) || number != floor(number)) {
        return false;
    }
    int month = (int)number / 100 % 100, day = (int)number % 100;
    return month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

/* An input's first value stands for the rest, so a column of the like is remarked on once. */
static RemarkCause review_first(Value value, const Reading *reading) {
    if (value.kind != VALUE_TEXT) {
        return fabs(value.number) >= NUMBER_EXACT_LIMIT && fabs(value.number) <= 0x1p64
                   ? REMARK_LONG_INTEGER
                   : NO_REMARK;
    }
    return reading->kind != CELL_LEVEL                ? NO_REMARK
           : spelling_is_local_date(value.text)       ? REMARK_LOCAL_DATE
           : spelling_is_formatted_number(value.text) ? REMARK_FORMATTED_NUMBER
                                                      : NO_REMARK;
}

static RemarkCause review(const Input *input, const Reading *reading, Remark *remark) {
    if (reading->lenient) {
        return REMARK_LENIENT_NUMBER;
    }
    if (!input || (input->type == INPUT_AUTO && input->count == 0)) {
        return review_first(remark->value, reading);
    }
    if (input->type == INPUT_TIME) {
        return is_compact_date(reading->number) ? REMARK_COMPACT_DATE : NO_REMARK;
    }
    if (!reading->cell) {
        return reading->text && !input->texts ? review_first_prose(input, remark) : NO_REMARK;
    }
    if (reading->kind == CELL_LEVEL) {
        return review_level(input, remark);
    }
    if (input->count == 0 || (reading->kind == CELL_TIME ? input->times : input->numbers)) {
        return NO_REMARK;
    }
    remark->unless_learned = input->count < TELLING_VALUES;
    return mismatch(input) != NO_REMARK ? mismatch(input) : REMARK_NOT_A_LEVEL;
}

static int compare_inputs(const void *input, const void *slot) {
    uint32_t wanted = *(const uint32_t *)input, had = ((const Slot *)slot)->input;
    return (wanted > had) - (wanted < had);
}

/* An example that has the name itself may well have "name.1" beside it, as pandas names a repeat.
 */
static bool lacks_single_value(const Binder *binder, const Schema *schema, Slice name) {
    uint32_t index = dictionary_find(&schema->names, name);
    const Input *input = index == NONE ? NULL : &schema->inputs[index];
    return input && (input->type != INPUT_AUTO || (input->count && !input->sets)) &&
           !bsearch(&index, binder->slots, binder->count, sizeof *binder->slots, compare_inputs);
}

static bool starts_with_codes(const Schema *schema, Slice list) {
    char name[LIMIT_NAME_BYTES + sizeof ".0"];
    memcpy(mempcpy(name, list.data, list.size), ".0", sizeof ".0");
    uint32_t first = dictionary_find(&schema->names, (Slice){name, list.size + 2});
    return first != NONE && reading_has_codes(&schema->inputs[first]);
}

/* The items of a list or object follow one another, and share one remark. */
static void remark_on_outer(Binder *binder, RemarkCause cause, Slice name) {
    const Remark *last = binder->remark_count ? &binder->remarks[binder->remark_count - 1] : NULL;
    if (!last || last->cause != cause || !slice_equal(last->name, name)) {
        binder_remark(binder, (Remark){.cause = cause, .name = name});
    }
}

/* A name that is new may be part of an input that has changed its shape. */
static void review_nesting(Binder *binder, const Schema *schema, const Slot *slot) {
    for (Slice outer = {slot->name.data, 0}; outer.size < slot->name.size; outer.size++) {
        if (outer.data[outer.size] == '.' && lacks_single_value(binder, schema, outer)) {
            remark_on_outer(binder, REMARK_NESTED, outer);
            return;
        }
    }
    Slice list = name_array(slot->name);
    if (list.size && slot->value.kind == VALUE_NUMBER &&
        slot->value.number == floor(slot->value.number) && starts_with_codes(schema, list)) {
        remark_on_outer(binder, REMARK_LIST_OF_CODES, list);
    }
}

void binder_review(Binder *binder, const Schema *schema, const Slot *slot, const Reading *reading) {
    if (slot->input == NONE) {
        review_nesting(binder, schema, slot);
    }
    Remark remark = {.name = slot->name, .value = slot->value, .number = reading->number};
    remark.cause =
        review(slot->input == NONE ? NULL : &schema->inputs[slot->input], reading, &remark);
    if (remark.cause != NO_REMARK) {
        binder_remark(binder, remark);
    }
}

void binder_review_as_learned(Binder *binder) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < binder->remark_count; i++) {
        if (!binder->remarks[i].unless_learned) {
            binder->remarks[kept++] = binder->remarks[i];
        }
    }
    binder->remark_count = kept;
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
