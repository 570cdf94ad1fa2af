#include "data/fields.h"

#include "base/hash.h"
#include "base/json.h"

bool value_equal(Value a, Value b) {
    return a.kind == b.kind && a.number == b.number && slice_equal(a.text, b.text);
}

Slice value_spelling(Value value, char room[NUMBER_TEXT_SIZE]) {
    switch (value.kind) {
    case VALUE_NUMBER:
        return (Slice){room, number_format(value.number, room)};
    case VALUE_FALSE:
        return slice_of("false");
    case VALUE_TRUE:
        return slice_of("true");
    case VALUE_TEXT:
        return value.text;
    default:
        return slice_of("");
    }
}

void value_write_json(Value value, Buffer *out) {
    if (value.kind == VALUE_TEXT) {
        json_string(out, value.text);
    } else if (value.kind == VALUE_NUMBER) {
        json_number(out, value.number);
    } else if (value.kind == VALUE_MISSING) {
        json_null(out);
    } else {
        json_bool(out, value.kind == VALUE_TRUE);
    }
}

FieldCursor fields_start(const Fields *fields) {
    return (FieldCursor){.names = codec_reader(fields->names),
                         .values = codec_reader(fields->values),
                         .left = fields->count};
}

bool fields_next(FieldCursor *cursor) {
    if (cursor->left == 0) {
        return false;
    }
    cursor->left--;
    codec_slice(&cursor->names, &cursor->name);
    cursor->value = value_read(&cursor->values);
    return true;
}

Value fields_first(const Fields *fields) {
    Codec values = codec_reader(fields->values);
    return value_read(&values);
}

void fields_codec(Fields *fields, Codec *codec) {
    if (codec_reading(codec)) {
        *fields = (Fields){0};
    }
    CODEC_ENUM(codec, fields->shape, SHAPE_COUNT);
    if (fields->shape == SHAPE_NONE) {
        return;
    }
    codec_count(codec, &fields->count, UINT32_MAX);
    if (fields->shape == SHAPE_ARRAY) {
        codec_u32(codec, &fields->length, INT32_MAX);
    }
    codec_slice(codec, &fields->names);
    codec_slice(codec, &fields->values);
}

void fields_write_json(const Fields *fields, Buffer *out) {
    if (fields->shape == SHAPE_NONE || fields->shape == SHAPE_SCALAR) {
        value_write_json(fields_first(fields), out);
        return;
    }
    bool named = fields->shape == SHAPE_OBJECT;
    json_open(out, named ? '{' : '[');
    for (FieldCursor at = fields_start(fields); fields_next(&at);) {
        if (named) {
            json_key_slice(out, at.name);
        }
        value_write_json(at.value, out);
    }
    json_close(out, named ? '}' : ']');
}

uint64_t fields_fingerprint(const Fields *fields) {
    uint64_t sum = fields->shape;
    for (FieldCursor at = fields_start(fields); fields_next(&at);) {
        char room[NUMBER_TEXT_SIZE];
        Slice spelling = value_spelling(at.value, room);
        if (spelling.size) {
            uint64_t place = fields->names.size ? hash_bytes(0, at.name) : at.left;
            sum += hash_bytes(hash_mix(place) + at.value.kind, spelling);
        }
    }
    return sum;
}

void draft_finish(Draft *draft) {
    buffer_finish(&draft->names);
    buffer_finish(&draft->values);
    draft->count = 0;
}

void draft_reset(Draft *draft) {
    buffer_reset(&draft->names);
    buffer_reset(&draft->values);
    draft->count = 0;
}

Fields draft_fields(const Draft *draft, Shape shape) {
    return (Fields){.shape = shape,
                    .count = draft->count,
                    .length = shape == SHAPE_ARRAY ? draft->count : 0,
                    .names = buffer_slice(&draft->names),
                    .values = buffer_slice(&draft->values)};
}
