#include "algorithms/rules/condition.h"

static bool names_level(const Input *input, uint32_t level) {
    return !input->buckets || !level_is_bucket(dictionary_word(&input->words, level));
}

uint32_t cell_code(const Cell *cell, Aspect aspect, const Schema *schema) {
    if (aspect == ASPECT_WEEKDAY) {
        return cell && cell->kind == CELL_TIME ? CODE_FIRST + (uint32_t)cell->weekday : CODE_OTHER;
    }
    if (!cell) {
        return CODE_MISSING;
    }
    if (cell->kind != CELL_LEVEL || cell->column == NONE) {
        return CODE_OTHER;
    }
    uint32_t level = schema->columns[cell->column].part;
    return names_level(&schema->inputs[cell->input], level) ? CODE_FIRST + level : CODE_OTHER;
}

uint32_t aspect_code_count(Aspect aspect, const Input *input) {
    return CODE_FIRST + (aspect == ASPECT_WEEKDAY ? 7 : input->words.count);
}

bool condition_singles_out(const Condition *condition, const Schema *schema, uint32_t column) {
    const Column *own = &schema->columns[column];
    if (condition->input != own->input || condition->aspect != ASPECT_LEVEL) {
        return false;
    }
    bool listed = bits_test(condition->listed, CODE_FIRST + own->part);
    uint32_t alike = 0;
    for (uint32_t level = 0; level < schema->inputs[own->input].words.count; level++) {
        alike += bits_test(condition->listed, CODE_FIRST + level) == listed;
    }
    return alike == 1;
}

static bool can_list(const Condition *condition, const Input *input, uint32_t code) {
    if (code < CODE_FIRST) {
        return code == CODE_MISSING && condition->aspect == ASPECT_LEVEL;
    }
    return code < aspect_code_count(condition->aspect, input) &&
           (condition->aspect == ASPECT_WEEKDAY || names_level(input, code - CODE_FIRST));
}

void condition_codec(Condition *condition, const Schema *schema, Codec *codec) {
    codec_u32(codec, &condition->input, LIMIT_INPUTS);
    CODEC_ENUM(codec, condition->aspect, ASPECT_COUNT);
    codec_bool(codec, &condition->negated);
    if (!codec_require(codec, condition->input < schema_input_count(schema))) {
        return;
    }
    if (aspect_is_ordered(condition->aspect)) {
        codec_double(codec, &condition->cut);
        return;
    }
    const Input *input = &schema->inputs[condition->input];
    size_t words = bits_words(aspect_code_count(condition->aspect, input));
    for (size_t word = 0; word < words; word++) {
        codec_u64(codec, &condition->listed[word]);
    }
    for (BitCursor at = bits_start(condition->listed, words); bits_next(&at);) {
        codec_require(codec, can_list(condition, input, at.bit));
    }
}

static const Cell *find_unseen(const Row *row, uint32_t input) {
    for (uint32_t i = 0; i < row->unseen_count; i++) {
        if (row->unseen[i].input == input) {
            return &row->unseen[i];
        }
    }
    return NULL;
}

const Cell *row_find(const Row *row, uint32_t input) {
    uint32_t low = 0, high = row->count;
    if (input < high && row->cells[input].input == input) {
        return &row->cells[input];
    }
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (row->cells[middle].input < input) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    bool found = low < row->count && row->cells[low].input == input;
    return found ? &row->cells[low] : find_unseen(row, input);
}
