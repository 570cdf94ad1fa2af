#include "data/reading.h"

#include "data/spelling.h"
#include "data/words.h"

enum {
    /* Texts are levels too for so many values, and then while enough of them repeat. */
    TRIAL_VALUES = 64,
    LONGEST_TEXT_LEVEL = 128,
    /* Knots, bins and trees tell fewer whole numbers than this apart by themselves. */
    LEAST_CODE_SPAN = 12
};

static const double LEAST_RECURRENCE = 0.125;

static bool read_number(Value value, Reading *reading) {
    reading->number = value.number;
    if (value.kind != VALUE_TEXT || number_parse(value.text, &reading->number)) {
        return true;
    }
    reading->lenient = spelling_read_number(value.text, &reading->number) ||
                       spelling_read_boolean(value.text, &reading->number);
    return reading->lenient;
}

static bool read_time(Value value, Reading *reading) {
    reading->number = value.number;
    if (value.kind == VALUE_TEXT && !number_parse(value.text, &reading->number)) {
        reading->number = 0;
        return timestamp_parse_widely(value.text, &reading->time);
    }
    return (value.kind == VALUE_NUMBER || value.kind == VALUE_TEXT) &&
           timestamp_from_unix(reading->number, &reading->time);
}

static bool is_whole(double number) {
    return number == floor(number) && fabs(number) < NUMBER_EXACT_LIMIT;
}

Status reading_check(const Schema *schema, uint32_t input, Slice name, Value value, Error *error) {
    InputType type = schema->inputs[input].type;
    Slice own = schema_input_name(schema, input);
    Reading reading;
    if (type == INPUT_NUMBER && !read_number(value, &reading)) {
        return schema_refuse_number(name, value, error);
    }
    if (type == INPUT_TIME && !read_time(value, &reading)) {
        return error_invalid(error, "invalid_input",
                             "input \"%.*s\" is declared a time; send an RFC 3339 date or "
                             "timestamp such as \"2024-05-17T09:30:00+02:00\", or Unix seconds",
                             SLICE_ARGS(name));
    }
    bool flat = name.size == own.size || name_array(name).size == own.size;
    if (type == INPUT_TAGS && !(flat && (value.kind == VALUE_TEXT ||
                                         (value.kind == VALUE_NUMBER && is_whole(value.number))))) {
        return error_invalid(error, "invalid_input",
                             "input \"%.*s\" is declared tags, but \"%.*s\" is not one; send a "
                             "flat array of strings, or of integers under 2^53",
                             SLICE_ARGS(own), SLICE_ARGS(name));
    }
    return STATUS_OK;
}

bool reading_has_codes(const Input *input) {
    return input->type == INPUT_AUTO && input->fractions <= input->numbers / 64 &&
           input->highest - input->lowest >= LEAST_CODE_SPAN;
}

bool reading_repeats(const Input *input) {
    return input->count < TRIAL_VALUES || input->recurrence >= LEAST_RECURRENCE;
}

/* A lenient spelling is a number unless the input's values are mostly something else, as with
 * telephone numbers. "true" is one only among numbers: elsewhere it is as good a level. An
 * integer too long for a double was most likely quoted to keep it whole, as an id. */
static bool is_number(const Input *input, Value value, Reading *reading) {
    double unused;
    if (!read_number(value, reading)) {
        return false;
    }
    if (reading->lenient) {
        reading->lenient = input->count ? 2 * input->numbers > input->count
                                        : !spelling_read_boolean(value.text, &unused);
        return reading->lenient;
    }
    return value.kind != VALUE_TEXT || fabs(reading->number) < NUMBER_EXACT_LIMIT ||
           2 * input->numbers > input->count || !spelling_is_long_integer(value.text);
}

static Reading guess(const Input *input, Value value) {
    Reading reading = {.cell = true, .kind = CELL_NUMBER};
    /* Among prose, "ok" and "42" are prose. */
    bool wordy = value.kind == VALUE_TEXT && 2 * input->texts > input->count;
    bool prose = wordy && !reading_repeats(input);
    if (!prose && is_number(input, value, &reading)) {
        return reading;
    }
    if (!prose && timestamp_parse_widely(value.text, &reading.time)) {
        reading.kind = CELL_TIME;
        return reading;
    }
    reading.kind = CELL_LEVEL;
    reading.text = wordy || words_are_several(value.text);
    reading.cell = !reading.text ||
                   (value.text.size <= LONGEST_TEXT_LEVEL &&
                    (reading_repeats(input) || dictionary_find(&input->words, value.text) != NONE));
    return reading;
}

Reading reading_of(const Input *input, Value value) {
    static const Input FRESH;
    Reading reading = {.cell = true, .kind = CELL_LEVEL};
    switch (input ? input->type : INPUT_AUTO) {
    case INPUT_AUTO:
        return guess(input ? input : &FRESH, value);
    case INPUT_NUMBER:
        reading.kind = CELL_NUMBER;
        reading.cell = read_number(value, &reading);
        return reading;
    case INPUT_TIME:
        reading.kind = CELL_TIME;
        reading.cell = read_time(value, &reading);
        return reading;
    case INPUT_CATEGORY:
        return reading;
    default:
        return (Reading){.text = input->type == INPUT_TEXT};
    }
}
