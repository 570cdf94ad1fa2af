#include "data/candidate.h"

enum { PREFIX_SIZE = sizeof CANDIDATE_PREFIX - 1, LONGEST_NAME = LIMIT_NAME_BYTES - PREFIX_SIZE };

_Static_assert(LIMIT_NAME_BYTES < 1 << 14, "a name's length is a varint of one or two bytes");

static char *add_name(char *end, Slice name) {
    size_t size = PREFIX_SIZE + name.size;
    if (size >= 0x80) {
        *end++ = (char)(size | 0x80);
    }
    *end++ = (char)(size >= 0x80 ? size >> 7 : size);
    end = mempcpy(end, CANDIDATE_PREFIX, PREFIX_SIZE);
    return name.size ? mempcpy(end, name.data, name.size) : end;
}

Status candidate_name_inputs(CandidateBinder *candidate, Heap *heap, const Fields *x,
                             Error *error) {
    if (x->shape == SHAPE_SCALAR) {
        return error_invalid(error, "invalid_field",
                             "a candidate's x must be an object or an array");
    }
    if (x->count > LIMIT_INPUTS) {
        return error_invalid(error, "too_many_inputs", "x has %u inputs; the limit is %d", x->count,
                             LIMIT_INPUTS);
    }
    size_t most = 1 + x->names.size + (size_t)x->count * (2 + PREFIX_SIZE + NUMBER_TEXT_SIZE);
    if (!HEAP_RESERVE(heap, candidate->names, most)) {
        return error_no_memory(error);
    }
    char *end = candidate->names, digits[NUMBER_TEXT_SIZE];
    uint32_t position = 0;
    for (FieldCursor at = fields_start(x); fields_next(&at); position++) {
        if (at.name.size > LONGEST_NAME) {
            return error_invalid(error, "name_too_long",
                                 "a candidate's input name \"%.*s...\" is over %d bytes",
                                 SLICE_ARGS(at.name), LONGEST_NAME);
        }
        end =
            add_name(end, x->names.size ? at.name
                                        : (Slice){digits, number_format_integer(position, digits)});
    }
    candidate->binder.hasty = true;
    candidate->x = (Fields){.shape = SHAPE_OBJECT,
                            .count = x->count,
                            .names = {candidate->names, (size_t)(end - candidate->names)},
                            .values = x->values};
    return STATUS_OK;
}

bool candidate_owns(Slice name) {
    return name.size >= PREFIX_SIZE && memcmp(name.data, CANDIDATE_PREFIX, PREFIX_SIZE) == 0;
}

Status candidate_check_context(const Binder *binder, Error *error) {
    for (const Slot *slot = binder->slots; slot < binder->slots + binder->count; slot++) {
        if (slice_is(slot->name, CANDIDATE_ID) || candidate_owns(slot->name)) {
            return error_invalid(error, "invalid_input",
                                 "the name \"%.*s\" is kept for the inputs of candidates; rename "
                                 "it, or move it to each candidate's x",
                                 SLICE_ARGS(slot->name));
        }
    }
    return STATUS_OK;
}
