/* A flattened JSON value, packed. The same bytes serve a request, the journal and late labels.
 * Reading them is safe whatever they hold. */
#ifndef COPPICE_DATA_FIELDS_H
#define COPPICE_DATA_FIELDS_H

#include <math.h>

#include "base/codec.h"
#include "base/number.h"

/* The numbers of both enumerations are stored. */
typedef enum { VALUE_MISSING, VALUE_NUMBER, VALUE_FALSE, VALUE_TRUE, VALUE_TEXT } ValueKind;
typedef enum { SHAPE_NONE, SHAPE_SCALAR, SHAPE_ARRAY, SHAPE_OBJECT, SHAPE_COUNT } Shape;

typedef struct {
    ValueKind kind;
    double number; /* also 0 or 1 for a boolean */
    Slice text;
} Value;

/* Borrows its bytes. Zeroed, it is a field that was not sent. */
typedef struct {
    Shape shape;
    uint32_t count;  /* values */
    uint32_t length; /* of an array, before flattening */
    Slice names;     /* a length and bytes for each value; empty for a scalar or a flat array */
    Slice values;    /* a kind for each value, then a double or a length and bytes */
} Fields;

static inline Value value_number(double number) {
    return (Value){.kind = VALUE_NUMBER, .number = number};
}

static inline Value value_bool(bool truth) {
    return (Value){.kind = truth ? VALUE_TRUE : VALUE_FALSE, .number = truth};
}

static inline Value value_text(Slice text) {
    return (Value){.kind = VALUE_TEXT, .text = text};
}

bool value_equal(Value a, Value b);

/* The text by which a label or level is known. `room` backs the result for a number. */
Slice value_spelling(Value value, char room[NUMBER_TEXT_SIZE]);

void value_write_json(Value value, Buffer *out);

/* The next value from a reader over Fields.values; missing at the end. */
static inline Value value_read(Codec *values) {
    Value value = {.kind = VALUE_MISSING};
    int kind = values->at < values->end ? *values->at++ : VALUE_MISSING;
    if (kind == VALUE_NUMBER && codec_left(values) >= sizeof(double)) {
        double number;
        memcpy(&number, values->at, sizeof number);
        values->at += sizeof number;
        return isfinite(number) ? value_number(number) : value;
    }
    if (kind == VALUE_TEXT) {
        value.kind = VALUE_TEXT;
        codec_slice(values, &value.text);
    }
    return kind == VALUE_FALSE || kind == VALUE_TRUE ? value_bool(kind == VALUE_TRUE) : value;
}

/* for (FieldCursor at = fields_start(&fields); fields_next(&at);) { at.name, at.value } */
typedef struct {
    Codec names, values;
    uint32_t left;
    Slice name;
    Value value;
} FieldCursor;

FieldCursor fields_start(const Fields *fields);
bool fields_next(FieldCursor *cursor);

/* The only value of a scalar, or the first of a list. */
Value fields_first(const Fields *fields);

void fields_codec(Fields *fields, Codec *codec);
void fields_write_json(const Fields *fields, Buffer *out);

/* Equal for the same names and values, in whatever order, with or without missing ones. */
uint64_t fields_fingerprint(const Fields *fields);

/* A zeroed Draft is ready. Either every value gets a name or none does. */
typedef struct {
    Buffer names, values;
    uint32_t count;
} Draft;

void draft_finish(Draft *draft);
void draft_reset(Draft *draft);

/* Unlike draft_reset, it keeps a large allocation for the next use, and any failure. */
static inline void draft_empty(Draft *draft) {
    draft->names.size = draft->values.size = 0;
    draft->count = 0;
}

static inline void draft_name(Draft *draft, Slice name) {
    buffer_add_varint(&draft->names, name.size);
    buffer_add_slice(&draft->names, name);
}

static inline void draft_value(Draft *draft, Value value) {
    draft->count++;
    char *room = buffer_room(&draft->values, 1 + sizeof(double));
    if (!room) {
        return;
    }
    room[0] = (char)value.kind;
    memcpy(room + 1, &value.number, sizeof(double));
    draft->values.size += value.kind == VALUE_NUMBER ? 1 + sizeof(double) : 1;
    if (value.kind == VALUE_TEXT) {
        buffer_add_varint(&draft->values, value.text.size);
        buffer_add_slice(&draft->values, value.text);
    }
}

static inline void draft_add(Draft *draft, Slice name, Value value) {
    draft_name(draft, name);
    draft_value(draft, value);
}

static inline bool draft_failed(const Draft *draft) {
    return draft->names.failed || draft->values.failed;
}

/* Valid until the draft changes. */
Fields draft_fields(const Draft *draft, Shape shape);

#endif
