#include "data/outputs.h"

#include <stdlib.h>

#include "base/json.h"

static Status check_label(Value label, const char *what, Error *error) {
    char room[NUMBER_TEXT_SIZE];
    Slice text = value_spelling(label, room);
    if (text.size == 0) {
        return error_invalid(error, "invalid_target", "%s must not be null or empty", what);
    }
    if (label.number != floor(label.number) || fabs(label.number) >= NUMBER_EXACT_LIMIT) {
        return error_invalid(error, "invalid_target",
                             "%s must be a string, a boolean or an integer under 2^53, not %.*s; "
                             "quote it, or use the regression task",
                             what, SLICE_ARGS(text));
    }
    if (text.size > LIMIT_NAME_BYTES) {
        return error_invalid(error, "name_too_long", "%s is over %d bytes", what, LIMIT_NAME_BYTES);
    }
    return STATUS_OK;
}

uint32_t outputs_find(const Outputs *outputs, Value label) {
    char room[NUMBER_TEXT_SIZE];
    return dictionary_find(&outputs->names, value_spelling(label, room));
}

Status outputs_check_label(const Outputs *outputs, const Fields *y, const Outputs *plan,
                           Error *error) {
    if (y->shape != SHAPE_SCALAR) {
        return error_invalid(error, "invalid_target",
                             "y must be one label: a string, an integer or a boolean");
    }
    Value label = fields_first(y);
    TRY(check_label(label, "y", error));
    if (plan && outputs->count + plan->count >= LIMIT_OUTPUTS &&
        outputs_find(outputs, label) == NONE && outputs_find(plan, label) == NONE) {
        return error_invalid(error, "too_many_classes",
                             "y would pass the limit of %d classes; for a quantity, use the "
                             "regression task",
                             LIMIT_OUTPUTS);
    }
    return STATUS_OK;
}

static bool read_number(Value value, double *number) {
    *number = value.number;
    return value.kind == VALUE_NUMBER ||
           (value.kind == VALUE_TEXT && number_parse(value.text, number));
}

static int compare_slices(const void *a, const void *b) {
    return slice_compare(*(const Slice *)a, *(const Slice *)b);
}

static void sort_keys(const Fields *y, Slice keys[LIMIT_OUTPUTS]) {
    size_t count = 0;
    for (FieldCursor at = fields_start(y); fields_next(&at);) {
        keys[count++] = at.name;
    }
    qsort(keys, count, sizeof *keys, compare_slices);
}

static Status check_keys(const Outputs *fixed, const Fields *y, Error *error) {
    Slice keys[LIMIT_OUTPUTS];
    sort_keys(y, keys);
    for (uint32_t i = 0; i < y->count; i++) {
        if (keys[i].size > LIMIT_NAME_BYTES) {
            return error_invalid(error, "name_too_long", "a key of y is over %d bytes",
                                 LIMIT_NAME_BYTES);
        }
        if (i && slice_equal(keys[i - 1], keys[i])) {
            return error_invalid(error, "duplicate_key", "\"%.*s\" is given twice in y",
                                 SLICE_ARGS(keys[i]));
        }
        if (fixed->count && dictionary_find(&fixed->names, keys[i]) == NONE) {
            return error_invalid(error, "wrong_shape",
                                 "y has the key \"%.*s\", which the first update did not have",
                                 SLICE_ARGS(keys[i]));
        }
    }
    for (uint32_t o = 0; y->count < fixed->count && o < fixed->count; o++) {
        char room[NUMBER_TEXT_SIZE];
        Slice name = outputs_name(fixed, o, room);
        if (!bsearch(&name, keys, y->count, sizeof *keys, compare_slices)) {
            return error_invalid(error, "wrong_shape",
                                 "y lacks the key \"%.*s\", which the first update had",
                                 SLICE_ARGS(name));
        }
    }
    return STATUS_OK;
}

static Status refuse_number(const Fields *y, const FieldCursor *at, Error *error) {
    char room[NUMBER_TEXT_SIZE];
    bool missing = at->value.kind == VALUE_MISSING;
    Slice text = missing ? slice_of("null") : value_spelling(at->value, room);
    Slice name = y->shape == SHAPE_OBJECT ? at->name : slice_of("");
    return error_invalid(
        error, "invalid_target", "y%s%.*s must be a finite number such as 1234.5, not \"%.*s\"; %s",
        name.size ? "." : "", SLICE_ARGS(name), SLICE_ARGS(text),
        missing ? "every output needs a value" : "for labels, use the classification task");
}

Status outputs_check_numbers(const Outputs *outputs, const Fields *y, const Outputs *plan,
                             Error *error) {
    const Outputs *fixed = plan && plan->count ? plan : outputs;
    static const char *const SHAPES[SHAPE_COUNT] = {"", "a plain number", "an array", "an object"};
    if (y->count == 0 || y->count > (y->shape == SHAPE_SCALAR ? 1 : LIMIT_OUTPUTS)) {
        return error_invalid(error, "invalid_target", "y must hold 1 to %d numbers", LIMIT_OUTPUTS);
    }
    for (FieldCursor at = fields_start(y); fields_next(&at);) {
        double number;
        if (!read_number(at.value, &number)) {
            return refuse_number(y, &at, error);
        }
    }
    if (fixed->count &&
        (y->shape != fixed->shape || (y->shape != SHAPE_OBJECT && y->count != fixed->count))) {
        return error_invalid(
            error, "wrong_shape",
            "y is %s (%u in all), but the first update or default_y fixed it as %s (%u in all)",
            SHAPES[y->shape], y->count, SHAPES[fixed->shape], fixed->count);
    }
    return y->shape == SHAPE_OBJECT ? check_keys(fixed, y, error) : STATUS_OK;
}

static bool add_label(Outputs *outputs, Value label) {
    char room[NUMBER_TEXT_SIZE];
    if (!HEAP_RESERVE(outputs->heap, outputs->kinds, outputs->count + 1) ||
        dictionary_add(&outputs->names, outputs->heap, value_spelling(label, room)) == NONE) {
        return false;
    }
    outputs->kinds[outputs->count++] = (uint8_t)label.kind;
    return true;
}

static bool add_keys(Outputs *outputs, const Fields *y) {
    Slice keys[LIMIT_OUTPUTS];
    sort_keys(y, keys);
    for (uint32_t i = 0; i < y->count; i++) {
        if (dictionary_add(&outputs->names, outputs->heap, keys[i]) == NONE) {
            return false;
        }
    }
    return true;
}

bool outputs_adopt_label(const Outputs *outputs, const Fields *y, Outputs *into) {
    Value label = fields_first(y);
    return outputs_find(outputs, label) != NONE || outputs_find(into, label) != NONE ||
           add_label(into, label);
}

bool outputs_adopt_numbers(const Outputs *outputs, const Fields *y, Outputs *into) {
    if (outputs->count || into->count) {
        return true;
    }
    into->shape = y->shape;
    into->count = y->count;
    return y->shape != SHAPE_OBJECT || add_keys(into, y);
}

Status outputs_declare(Outputs *outputs, const Fields *labels, const char *plural, const char *noun,
                       Error *error) {
    if (labels->count > LIMIT_OUTPUTS) {
        return error_invalid(error, "too_many_classes", "a learner has at most %d %s",
                             LIMIT_OUTPUTS, plural);
    }
    for (FieldCursor at = fields_start(labels); fields_next(&at);) {
        TRY(check_label(at.value, noun, error));
        if (outputs_find(outputs, at.value) != NONE) {
            char room[NUMBER_TEXT_SIZE];
            Slice text = value_spelling(at.value, room);
            return error_invalid(error, "duplicate_key", "%s is listed twice: %.*s", noun,
                                 SLICE_ARGS(text));
        }
        if (!add_label(outputs, at.value)) {
            return error_no_memory(error);
        }
    }
    return STATUS_OK;
}

bool outputs_follow(Outputs *outputs, const Outputs *leader) {
    for (uint32_t i = outputs->names.count; i < leader->names.count; i++) {
        Slice name = dictionary_word(&leader->names, i);
        if (dictionary_add(&outputs->names, outputs->heap, name) == NONE ||
            (outputs->labelled && !HEAP_RESERVE(outputs->heap, outputs->kinds, i + 1))) {
            return false;
        }
        if (outputs->labelled) {
            outputs->kinds[i] = leader->kinds[i];
        }
    }
    outputs->shape = leader->shape;
    outputs->count = leader->count;
    return true;
}

bool outputs_equal(const Outputs *a, const Outputs *b) {
    bool equal = a->shape == b->shape && a->count == b->count && a->names.count == b->names.count;
    for (uint32_t i = 0; equal && i < a->names.count; i++) {
        equal = slice_equal(dictionary_word(&a->names, i), dictionary_word(&b->names, i));
    }
    return equal;
}

Value outputs_label(const Outputs *outputs, uint32_t index) {
    Slice text = dictionary_word(&outputs->names, index);
    double number;
    if (outputs->kinds[index] == VALUE_NUMBER && number_parse(text, &number)) {
        return value_number(number);
    }
    if (outputs->kinds[index] == VALUE_FALSE || outputs->kinds[index] == VALUE_TRUE) {
        return value_bool(outputs->kinds[index] == VALUE_TRUE);
    }
    return value_text(text);
}

void outputs_numbers(const Outputs *outputs, const Fields *y, double *values) {
    uint32_t position = 0;
    for (FieldCursor at = fields_start(y); fields_next(&at); position++) {
        bool named = outputs->shape == SHAPE_OBJECT;
        read_number(at.value,
                    &values[named ? dictionary_find(&outputs->names, at.name) : position]);
    }
}

Slice outputs_name(const Outputs *outputs, uint32_t index, char room[NUMBER_TEXT_SIZE]) {
    if (outputs->names.count) {
        return dictionary_word(&outputs->names, index);
    }
    return outputs->shape == SHAPE_ARRAY ? (Slice){room, number_format_integer(index, room)}
                                         : slice_of("y");
}

void outputs_write_json(const Outputs *outputs, const double *values, size_t stride, Buffer *out) {
    if (outputs->shape == SHAPE_SCALAR) {
        json_number(out, values[0]);
        return;
    }
    bool named = outputs->shape != SHAPE_ARRAY;
    json_open(out, named ? '{' : '[');
    for (uint32_t i = 0; i < outputs->count; i++) {
        if (named) {
            json_key_slice(out, dictionary_word(&outputs->names, i));
        }
        json_number(out, values[i * stride]);
    }
    json_close(out, named ? '}' : ']');
}

void outputs_codec(Outputs *outputs, Codec *codec) {
    CODEC_ENUM(codec, outputs->shape, SHAPE_COUNT);
    codec_u32(codec, &outputs->count, outputs->shape == SHAPE_SCALAR ? 1 : LIMIT_OUTPUTS);
    dictionary_codec(&outputs->names, outputs->heap, codec, LIMIT_OUTPUTS, LIMIT_NAME_BYTES);
    bool labelled = outputs->labelled;
    bool named = labelled || outputs->shape == SHAPE_OBJECT;
    codec_require(codec, outputs->names.count == (named ? outputs->count : 0) &&
                             (outputs->shape == SHAPE_NONE) == (labelled || outputs->count == 0));
    if (labelled &&
        codec_require(codec, HEAP_RESERVE(outputs->heap, outputs->kinds, outputs->count))) {
        codec_bytes(codec, outputs->kinds, outputs->count);
    }
}
