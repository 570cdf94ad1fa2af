#include "data/binder.h"

#include <stdlib.h>

#include "data/binder_review.h"
#include "data/binder_terms.h"

#define WIDER_LEARNERS "\"adaptive\" at revision 2 or later, or \"linear\""

/* Position 2 of an array is the third declared name, or "2". In a nested array the same goes for
 * what stands before the first dot. */
static void spell_name(const Schema *schema, const Fields *x, uint32_t position, Slice name,
                       Buffer *out) {
    if (x->shape != SHAPE_ARRAY) {
        buffer_add_slice(out, name);
        return;
    }
    size_t digits = 0;
    position = x->names.size ? 0 : position;
    for (; digits < name.size && name.data[digits] != '.'; digits++) {
        position = position * 10 + (uint32_t)(name.data[digits] - '0');
    }
    if (position < schema->declared) {
        buffer_add_slice(out, schema_input_name(schema, position));
    } else {
        char text[NUMBER_TEXT_SIZE];
        buffer_add(out, text, number_format_integer(position, text));
    }
    buffer_add(out, name.data + digits, name.size - digits);
}

static bool keep(Heap *heap, char **copy, Slice bytes) {
    if (!HEAP_RESERVE(heap, *copy, bytes.size)) {
        return false;
    }
    if (bytes.size) {
        memcpy(*copy, bytes.data, bytes.size);
    }
    return true;
}

/* An input that is ignored, text or tags takes whatever is nested in it along. */
static uint32_t find_input(const Schema *schema, Slice name) {
    for (size_t size = 0; size < name.size; size++) {
        uint32_t outer = name.data[size] == '.'
                             ? dictionary_find(&schema->names, (Slice){name.data, size})
                             : NONE;
        if (outer != NONE && schema->inputs[outer].type >= INPUT_IGNORE) {
            return outer;
        }
    }
    return dictionary_find(&schema->names, name);
}

static Status name_slots(Binder *binder, const Schema *schema, const Fields *x, Buffer *spelled,
                         Error *error) {
    uint32_t position = 0;
    for (FieldCursor at = fields_start(x); fields_next(&at); position++) {
        size_t start = spelled->size;
        spell_name(schema, x, position, at.name, spelled);
        binder->slots[position] = (Slot){.name.size = spelled->size - start, .position = position};
        if (spelled->size - start > LIMIT_NAME_BYTES) {
            return error_invalid(error, "name_too_long", "input name \"%.*s...\" is over %d bytes",
                                 SLICE_ARGS(at.name), LIMIT_NAME_BYTES);
        }
    }
    if (spelled->failed || !keep(schema->heap, &binder->spelled, buffer_slice(spelled))) {
        return error_no_memory(error);
    }
    const char *name = binder->spelled;
    for (Slot *slot = binder->slots; slot < binder->slots + x->count; slot++) {
        slot->name.data = name;
        name += slot->name.size;
        slot->input = find_input(schema, slot->name);
    }
    return STATUS_OK;
}

/* New names sort by their text, so the order of the keys cannot affect the indexes they get. */
static int compare_slots(const void *left, const void *right) {
    const Slot *a = left, *b = right;
    if (a->input != b->input) {
        return a->input < b->input ? -1 : 1;
    }
    return slice_compare(a->name, b->name);
}

static Status rank_slots(Binder *binder, const Schema *schema, uint32_t count, Error *error) {
    qsort(binder->slots, count, sizeof *binder->slots, compare_slots);
    binder->lenient = true;
    for (uint32_t rank = 0; rank < count; rank++) {
        const Slot *slot = &binder->slots[rank];
        if (rank && compare_slots(slot - 1, slot) == 0) {
            return error_invalid(error, "duplicate_key", "input \"%.*s\" is given twice in x",
                                 SLICE_ARGS(slot->name));
        }
        binder->ranks[slot->position] = rank;
        binder->lenient &=
            slot->input != NONE && (schema->inputs[slot->input].type == INPUT_AUTO ||
                                    schema->inputs[slot->input].type == INPUT_IGNORE);
    }
    return STATUS_OK;
}

static Status resolve(Binder *binder, const Schema *schema, const Fields *x, Error *error) {
    if (x->shape != SHAPE_OBJECT && x->shape != SHAPE_ARRAY) {
        return error_invalid(error, "missing_field", "x is required: an object or an array");
    }
    if (binder->shape == x->shape && binder->count == x->count &&
        binder->version == schema->version &&
        slice_equal((Slice){binder->names, binder->names_size}, x->names)) {
        return STATUS_OK;
    }
    if (x->count > LIMIT_INPUTS) {
        return error_invalid(error, "too_many_inputs", "x has %u inputs; the limit is %d", x->count,
                             LIMIT_INPUTS);
    }
    binder->shape = SHAPE_NONE;
    Heap *heap = schema->heap;
    if (!HEAP_RESERVE(heap, binder->slots, x->count) ||
        !HEAP_RESERVE(heap, binder->ranks, x->count) ||
        !HEAP_RESERVE(heap, binder->cells, x->count) || !keep(heap, &binder->names, x->names)) {
        return error_no_memory(error);
    }
    Buffer spelled = {0};
    Status status = name_slots(binder, schema, x, &spelled, error);
    buffer_finish(&spelled);
    TRY(status);
    TRY(rank_slots(binder, schema, x->count, error));
    binder->overflowing = schema->reads_terms && binder_overflows(binder, schema, x->count);
    binder->names_size = x->names.size;
    binder->shape = x->shape;
    binder->count = x->count;
    binder->version = schema->version;
    return STATUS_OK;
}

static void read_values(Binder *binder, const Fields *x) {
    Codec values = codec_reader(x->values);
    for (uint32_t position = 0; position < x->count; position++) {
        Value *value = &binder->slots[binder->ranks[position]].value;
        *value = value_read(&values);
        if (value->kind == VALUE_TEXT && value->text.size == 0) {
            value->kind = VALUE_MISSING;
        }
    }
}

static Status check_value(const Schema *schema, const Slot *slot, Error *error) {
    InputType type = schema->inputs[slot->input].type;
    if (schema->reads_terms && type != INPUT_CATEGORY) {
        return reading_check(schema, slot->input, slot->name, slot->value, error);
    }
    Value value = slot->value;
    double number;
    uint8_t weekday;
    if (type == INPUT_NUMBER && value.kind == VALUE_TEXT && !number_parse(value.text, &number)) {
        return schema_refuse_number(slot->name, value, error);
    }
    if (type == INPUT_TIME && !timestamp_parse(value.text, &number, &weekday)) {
        return error_invalid(error, "invalid_input",
                             "input \"%.*s\" is declared a time; send an RFC 3339 date or "
                             "timestamp such as \"2024-05-17T09:30:00+02:00\"%s",
                             SLICE_ARGS(slot->name),
                             reading_of(&schema->inputs[slot->input], value).cell
                                 ? ". This spelling needs " WIDER_LEARNERS
                                 : "");
    }
    if (type == INPUT_CATEGORY && fabs(value.number) >= NUMBER_EXACT_LIMIT) {
        return error_invalid(error, "invalid_input",
                             "input \"%.*s\" is a category, and this integer is too large to be "
                             "read exactly; quote it",
                             SLICE_ARGS(slot->name));
    }
    return STATUS_OK;
}

Status binder_check(Binder *binder, const Schema *schema, const Fields *x, const InputPlan *plan,
                    Error *error) {
    uint32_t length = plan && plan->has_array ? plan->array_length : schema->array_length;
    if (x->shape == SHAPE_ARRAY && length != NONE && length != x->length) {
        return error_invalid(error, "wrong_length",
                             "x has %u items, but this learner's arrays have %u; send null for a "
                             "missing item, or use an object",
                             x->length, length);
    }
    TRY(resolve(binder, schema, x, error));
    if (binder->lenient) {
        return STATUS_OK;
    }
    read_values(binder, x);
    uint32_t total = schema_input_count(schema) + (plan ? plan->inputs.count : 0);
    for (const Slot *slot = binder->slots; slot < binder->slots + x->count; slot++) {
        if (slot->value.kind == VALUE_MISSING) {
            continue;
        }
        if (slot->input != NONE) {
            TRY(check_value(schema, slot, error));
        } else if (plan && !schema->reads_terms &&
                   dictionary_find(&plan->inputs, slot->name) == NONE && ++total > LIMIT_INPUTS) {
            return error_invalid(
                error, "too_many_inputs",
                "input \"%.*s\" would pass the limit of %d inputs; send an id as "
                "the value of one input, not as a key. Endless keys need " WIDER_LEARNERS,
                SLICE_ARGS(slot->name), LIMIT_INPUTS);
        }
    }
    return STATUS_OK;
}

bool binder_plan(const Binder *binder, const Fields *x, InputPlan *plan, Heap *heap) {
    if (x->shape == SHAPE_ARRAY) {
        plan->has_array = true;
        plan->array_length = x->length;
    }
    for (uint32_t i = 0; !binder->lenient && i < x->count; i++) {
        const Slot *slot = &binder->slots[i];
        if (slot->input == NONE && slot->value.kind != VALUE_MISSING &&
            dictionary_add(&plan->inputs, heap, slot->name) == NONE) {
            return false;
        }
    }
    return true;
}

/* Sets the cell's kind and number, and notes a number that came in quotes. */
static void interpret(const Schema *schema, Slot *slot, const Input *input, Cell *cell) {
    bool automatic = !input || input->type == INPUT_AUTO;
    cell->kind = CELL_LEVEL;
    if (automatic ? schema->discrete : input->type == INPUT_CATEGORY) {
        return;
    }
    double number = slot->value.number;
    if (slot->value.kind != VALUE_TEXT || number_parse(slot->value.text, &number)) {
        cell->kind = CELL_NUMBER;
        cell->number = number;
        slot->quoted = automatic && slot->value.kind == VALUE_TEXT && !(input && input->quoted);
    } else if (timestamp_parse(slot->value.text, &number, &cell->weekday)) {
        cell->kind = CELL_TIME;
        cell->number = number;
    } else {
        cell->weekday = 0;
    }
}

static bool is_known_level(const Input *input, Value value) {
    return input && value.kind == VALUE_TEXT && !input->numbers && !input->times && !input->texts &&
           dictionary_find(&input->words, value.text) != NONE;
}

/* As interpret, where terms are read. False if the value fills no cell. */
static bool interpret_widely(Binder *binder, const Schema *schema, Slot *slot, bool remarking,
                             Cell *cell) {
    const Input *input = slot->input == NONE ? NULL : &schema->inputs[slot->input];
    if (binder->hasty && is_known_level(input, slot->value)) {
        slot->level = true;
        cell->kind = CELL_LEVEL;
        return true;
    }
    Reading reading = reading_of(input, slot->value);
    if (remarking) {
        binder_review(binder, schema, slot, &reading);
    }
    bool time = reading.cell && reading.kind == CELL_TIME,
         number = reading.cell && reading.kind == CELL_NUMBER;
    slot->level = reading.cell && reading.kind == CELL_LEVEL;
    slot->text = reading.text;
    slot->month = time ? reading.time.month : 0;
    slot->day = reading.time.day;
    slot->quoted = number && slot->value.kind == VALUE_TEXT && !reading.lenient &&
                   (!input || (input->type == INPUT_AUTO && !input->quoted));
    cell->kind = (uint8_t)reading.kind;
    cell->number = time ? reading.time.hour : number ? reading.number : 0;
    cell->weekday = time ? reading.time.weekday : 0;
    return reading.cell;
}

static uint32_t column_for(Schema *schema, const Slot *slot, CellKind kind, bool grow) {
    if (kind == CELL_LEVEL) {
        char room[NUMBER_TEXT_SIZE];
        return schema_level_column(schema, slot->input, value_spelling(slot->value, room), grow);
    }
    const Input *input = &schema->inputs[slot->input];
    uint32_t column = kind == CELL_TIME ? input->time_column : input->number_column;
    return column == NONE && grow ? schema_add_columns(schema, slot->input, kind) : column;
}

/* False for a value that is missing, ignored, or only a key or a tag. */
static bool needs_reading(const Binder *binder, const Schema *schema, const Slot *slot) {
    if (slot->value.kind == VALUE_MISSING) {
        return false;
    }
    if (slot->input != NONE) {
        return schema->inputs[slot->input].type != INPUT_IGNORE;
    }
    return !binder->overflowing && !(schema->reads_terms && binder_is_only_tag(schema, slot));
}

static void fill_row(Binder *binder, Schema *schema, bool grow) {
    Cell *cell = binder->cells;
    uint32_t unseen = 0; /* they fill the array from its end */
    binder->partial = binder->quoted = false;
    for (Slot *slot = binder->slots; slot < binder->slots + binder->count; slot++) {
        bool known = slot->input != NONE;
        slot->quoted = slot->level = slot->text = false;
        slot->month = 0;
        if (!needs_reading(binder, schema, slot)) {
            continue;
        }
        *cell = (Cell){0};
        bool filled = true;
        if (schema->reads_terms) {
            filled = interpret_widely(binder, schema, slot, !grow, cell);
        } else {
            interpret(schema, slot, known ? &schema->inputs[slot->input] : NULL, cell);
        }
        binder->quoted |= slot->quoted;
        if (slot->quoted && !grow) {
            bool item = schema->reads_terms && binder_list_of(schema, slot);
            binder_remark(binder,
                          (Remark){.cause = item ? REMARK_QUOTED_ITEM : REMARK_QUOTED_NUMBER,
                                   .name = slot->name});
        }
        if (!known && grow) {
            slot->input = schema_add_input(schema, slot->name);
        }
        if (!filled) {
            binder->partial |= slot->input == NONE;
            continue;
        }
        cell->input = (uint16_t)slot->input;
        cell->column = slot->input == NONE ? NONE : column_for(schema, slot, cell->kind, grow);
        if (cell->column == NONE) {
            binder->partial = true;
            if (known) {
                binder->cells[binder->count - ++unseen] = *cell;
            }
        } else {
            cell++;
        }
    }
    binder->row = (Row){.cells = binder->cells,
                        .count = (uint32_t)(cell - binder->cells),
                        .unseen = unseen ? &binder->cells[binder->count - unseen] : NULL,
                        .unseen_count = unseen};
}

/* The commonest example of all holds a number for every name, and every name has had one before.
 * Its row follows from the layout alone. Returns false for any other example. */
static bool fill_numbers(Binder *binder, const Schema *schema, const Fields *x) {
    enum { PACKED = 1 + sizeof(double) };
    if (!binder->lenient || x->values.size != (size_t)x->count * PACKED) {
        return false;
    }
    for (uint32_t rank = 0; rank < x->count; rank++) {
        const Slot *slot = &binder->slots[rank];
        const char *packed = x->values.data + (size_t)slot->position * PACKED;
        Cell *cell = &binder->cells[rank];
        *cell = (Cell){.column = schema->inputs[slot->input].number_column,
                       .input = (uint16_t)slot->input,
                       .kind = CELL_NUMBER};
        memcpy(&cell->number, packed + 1, sizeof(double));
        if (packed[0] != VALUE_NUMBER || cell->column == NONE || !isfinite(cell->number)) {
            return false;
        }
    }
    binder->partial = binder->quoted = false;
    binder->row = (Row){.cells = binder->cells, .count = x->count};
    return true;
}

Status binder_bind(Binder *binder, Schema *schema, const Fields *x, Error *error) {
    TRY(resolve(binder, schema, x, error));
    binder->terms.heap = schema->heap;
    binder->terms.failed = false;
    binder->remark_count = binder->remarks_left_out = 0;
    binder->familiar = fill_numbers(binder, schema, x);
    if (!binder->familiar) {
        read_values(binder, x);
        fill_row(binder, schema, false);
    }
    return !binder->terms.failed &&
                   (!schema->reads_terms || binder_fill_terms(binder, schema, false))
               ? STATUS_OK
               : error_no_memory(error);
}

bool binder_adopt(Binder *binder, Schema *schema, const Fields *x) {
    if (x->shape == SHAPE_ARRAY) {
        schema->array_length = x->length;
    }
    if (binder->partial) {
        fill_row(binder, schema, true);
        if (schema->reads_terms && !binder_fill_terms(binder, schema, true)) {
            return false;
        }
    }
    binder_review_as_learned(binder);
    for (uint32_t i = 0; binder->quoted && !binder->partial && i < binder->count; i++) {
        if (binder->slots[i].quoted) {
            schema->inputs[binder->slots[i].input].quoted = true;
        }
    }
    return !binder->partial;
}

bool binder_clear_read(Binder *binder, const Schema *schema, const Fields *x, bool *unread) {
    Status status = resolve(binder, schema, x, &(Error){0});
    for (uint32_t i = 0; status == STATUS_OK && i < x->count; i++) {
        const Slot *slot = &binder->slots[i];
        unread[slot->position] &=
            slot->input != NONE && schema->inputs[slot->input].type == INPUT_IGNORE;
    }
    return status != STATUS_FULL;
}

bool binder_ignores(const Binder *binder, const Schema *schema, const Slot *slot) {
    if (schema->reads_terms && binder_is_known_as_tag(schema, slot)) {
        return false;
    }
    uint32_t input = slot->input == NONE && binder->overflowing ? schema->other_keys : slot->input;
    return input == NONE ||
           (schema->inputs[input].count == 0 && schema->inputs[input].type != INPUT_IGNORE);
}
