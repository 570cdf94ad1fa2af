#include "support/notation.h"

#include <stdarg.h>
#include <stdio.h>

static Draft *next_draft(void) {
    static Draft drafts[NOTATION_LIFE];
    static size_t made;
    Draft *draft = &drafts[made++ % NOTATION_LIFE];
    draft_reset(draft);
    return draft;
}

static Value value_of(Slice word) {
    double number;
    if (word.size >= 2 && word.data[0] == '\'') {
        return value_text((Slice){word.data + 1, word.size - 2});
    }
    if (slice_is(word, "null")) {
        return (Value){.kind = VALUE_MISSING};
    }
    if (slice_is(word, "true") || slice_is(word, "false")) {
        return value_bool(slice_is(word, "true"));
    }
    return number_parse(word, &number) ? value_number(number) : value_text(word);
}

__attribute__((format(printf, 2, 0))) static Fields parse(Shape shape, const char *format,
                                                          va_list arguments) {
    char text[4096];
    vsnprintf(text, sizeof text, format, arguments);
    Draft *draft = next_draft();
    for (const char *at = text; *(at += strspn(at, " "));) {
        if (shape == SHAPE_OBJECT) {
            Slice name = {at, strcspn(at, "=")};
            draft_name(draft, name);
            at += name.size + 1;
        }
        Slice word = {at, strcspn(at, " ")};
        draft_value(draft, value_of(word));
        at += word.size;
    }
    return draft_fields(draft, shape);
}

#define NOTATION(name, shape)                                                                      \
    Fields name(const char *format, ...) {                                                         \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        Fields fields = parse(shape, format, arguments);                                           \
        va_end(arguments);                                                                         \
        return fields;                                                                             \
    }

NOTATION(object, SHAPE_OBJECT)
NOTATION(array, SHAPE_ARRAY)
NOTATION(scalar, SHAPE_SCALAR)

Fields reversed(const Fields *fields) {
    Draft *draft = next_draft();
    for (uint32_t left = 0; left < fields->count; left++) {
        FieldCursor at = fields_start(fields);
        while (fields_next(&at) && at.left > left) {
        }
        draft_add(draft, at.name, at.value);
    }
    return draft_fields(draft, SHAPE_OBJECT);
}

Slice declared(const char *name, InputType type) {
    Buffer *out = &next_draft()->values;
    Codec codec = codec_writer(out);
    declaration_codec(&(Declaration){.name = slice_of(name), .type = type}, &codec);
    return buffer_slice(out);
}
