#include "data/schema.h"

#include <stdio.h>

#include "base/hash.h"
#include "base/maths.h"
#include "data/spelling.h"
#include "data/timestamp.h"

const char *const input_type_names[] = {"auto",   "number", "category", "time",
                                        "ignore", "text",   "tags",     NULL};

/* Where terms are read, a list's strings are tags too. Its later positions name fewer levels, or a
 * long list would cost as much as a wide table of ids. */
enum { FIRST_LATER_POSITION = 8, LATER_POSITION_LEVELS = 64 };

static const double RECURRENCE_HORIZON = 1024;
/* So that a lifetime of squares stays finite. */
static const double LARGEST_COUNTED = 1e140;

const Cell *row_cell(const Row *row, uint32_t input) {
    uint32_t low = 0, high = row->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (row->cells[middle].input < input) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < row->count && row->cells[low].input == input ? &row->cells[low] : NULL;
}

Slice name_array(Slice name) {
    size_t size = name.size;
    while (size && name.data[size - 1] >= '0' && name.data[size - 1] <= '9') {
        size--;
    }
    bool item = size > 1 && size < name.size && name.data[size - 1] == '.';
    return (Slice){name.data, item ? size - 1 : 0};
}

bool name_is_item_from(Slice name, uint32_t position) {
    size_t dot = name_array(name).size;
    uint32_t own = 0;
    for (size_t at = dot + 1; dot && at < name.size && own < position; at++) {
        own = own * 10 + (uint32_t)(name.data[at] - '0');
    }
    return own >= position;
}

void declaration_codec(Declaration *declaration, Codec *codec) {
    codec_slice(codec, &declaration->name);
    CODEC_ENUM(codec, declaration->type, INPUT_TYPE_COUNT);
    fields_codec(&declaration->levels, codec);
}

static uint32_t add_column(Schema *schema, Column column) {
    if (!HEAP_RESERVE(schema->heap, schema->columns, (size_t)schema->column_count + 1)) {
        return NONE;
    }
    schema->columns[schema->column_count] = column;
    return schema->column_count++;
}

bool schema_init(Schema *schema, Heap *heap, bool discrete) {
    *schema =
        (Schema){.heap = heap, .discrete = discrete, .other_keys = NONE, .array_length = NONE};
    return add_column(schema, (Column){.input = NONE}) != NONE;
}

static Input fresh_input(InputType type) {
    return (Input){.type = type, .number_column = NONE, .time_column = NONE};
}

uint32_t schema_add_input(Schema *schema, Slice name) {
    if (!HEAP_RESERVE(schema->heap, schema->inputs, schema->names.count + 1)) {
        return NONE;
    }
    uint32_t index = dictionary_add(&schema->names, schema->heap, name);
    if (index != NONE) {
        schema->inputs[index] = fresh_input(INPUT_AUTO);
        schema->version++;
    }
    return index;
}

uint32_t schema_add_columns(Schema *schema, uint32_t input, CellKind kind) {
    uint32_t first = schema->column_count;
    for (uint32_t part = 0; part < (kind == CELL_TIME ? TIME_COLUMNS : 1); part++) {
        if (add_column(schema, (Column){input, kind, part}) == NONE) {
            return NONE;
        }
    }
    Input *owner = &schema->inputs[input];
    *(kind == CELL_TIME ? &owner->time_column : &owner->number_column) = first;
    return first;
}

static void note_likeness(const Schema *schema, Input *input, uint32_t level) {
    Slice word = dictionary_word(&input->words, level);
    input->levels[level].likeness =
        schema->reads_terms && !level_is_bucket(word) ? spelling_likeness(word) : 0;
}

static bool names_more_levels(const Schema *schema, uint32_t input) {
    const Input *owner = &schema->inputs[input];
    bool later = schema->reads_terms && owner->type == INPUT_AUTO &&
                 name_is_item_from(schema_input_name(schema, input), FIRST_LATER_POSITION);
    return owner->words.count - owner->buckets < (later ? LATER_POSITION_LEVELS : LIMIT_LEVELS);
}

uint32_t schema_level_column(Schema *schema, uint32_t input, Slice word, bool grow) {
    Input *owner = &schema->inputs[input];
    uint32_t level = dictionary_find(&owner->words, word);
    char bucket[2] = {'\xff'};
    if (level == NONE && (word.size > LIMIT_LEVEL_BYTES || !names_more_levels(schema, input) ||
                          level_is_bucket(word))) {
        bucket[1] = (char)(hash_bytes(0, word) % LIMIT_BUCKETS);
        word = (Slice){bucket, sizeof bucket};
        level = dictionary_find(&owner->words, word);
    }
    if (level != NONE) {
        return owner->levels[level].column;
    }
    level = owner->words.count;
    if (!grow || !HEAP_RESERVE(schema->heap, owner->levels, level + 1) ||
        dictionary_add(&owner->words, schema->heap, word) == NONE) {
        return NONE;
    }
    owner->buckets += level_is_bucket(word);
    note_likeness(schema, owner, level);
    owner->levels[level].column = add_column(schema, (Column){input, CELL_LEVEL, level});
    return owner->levels[level].column;
}

static const char UNNAMED[] = "(forgotten ";

bool schema_unname_level(Schema *schema, uint32_t column) {
    Input *input = &schema->inputs[schema->columns[column].input];
    uint32_t own = schema->columns[column].part, number = 0;
    char name[sizeof UNNAMED + 12];
    do {
        snprintf(name, sizeof name, "%s%u)", UNNAMED, ++number);
    } while (dictionary_find(&input->words, slice_of(name)) != NONE);
    Dictionary words = {0};
    uint32_t level = 0;
    do {
        Slice word = level == own ? slice_of(name) : dictionary_word(&input->words, level);
        if (dictionary_add(&words, schema->heap, word) == NONE) {
            return false;
        }
    } while (++level < input->words.count);
    dictionary_clear(&input->words, schema->heap);
    input->words = words;
    input->levels[own].count = 0;
    note_likeness(schema, input, own);
    return true;
}

bool input_has_unnamed_level(const Input *input) {
    for (uint32_t level = 0; level < input->words.count; level++) {
        Slice word = dictionary_word(&input->words, level);
        if (word.size >= sizeof UNNAMED && memcmp(word.data, UNNAMED, sizeof UNNAMED - 1) == 0) {
            return true;
        }
    }
    return false;
}

Status schema_refuse_number(Slice name, Value value, Error *error) {
    return error_invalid(error, "invalid_input",
                         "input \"%.*s\" is declared a number, but got \"%.*s\"; send a "
                         "number, or null if it is missing",
                         SLICE_ARGS(name), SLICE_ARGS(value.text));
}

static Status check_declaration(const Schema *schema, const Declaration *declaration,
                                Error *error) {
    if (declaration->type >= INPUT_TEXT && !schema->reads_terms) {
        return error_invalid(
            error, "invalid_field",
            "input \"%.*s\" is declared %s, which this learner cannot read; declare it a category, "
            "or for regression or classification create a learner with \"algorithm\": \"adaptive\" "
            "at revision 2 or later, or \"linear\"",
            SLICE_ARGS(declaration->name), input_type_names[declaration->type]);
    }
    if (declaration->name.size > LIMIT_NAME_BYTES) {
        return error_invalid(error, "name_too_long", "input name \"%.*s...\" is over %d bytes",
                             SLICE_ARGS(declaration->name), LIMIT_NAME_BYTES);
    }
    if (declaration->levels.count > LIMIT_LEVELS) {
        return error_invalid(error, "too_many_levels",
                             "input \"%.*s\" declares over %d levels; declare the common ones",
                             SLICE_ARGS(declaration->name), LIMIT_LEVELS);
    }
    if (declaration->levels.count && declaration->type != INPUT_CATEGORY) {
        return error_invalid(error, "invalid_field",
                             "input \"%.*s\" has levels, so its type must be category",
                             SLICE_ARGS(declaration->name));
    }
    for (FieldCursor at = fields_start(&declaration->levels); fields_next(&at);) {
        char room[NUMBER_TEXT_SIZE];
        if (value_spelling(at.value, room).size == 0 ||
            fabs(at.value.number) >= NUMBER_EXACT_LIMIT) {
            return error_invalid(error, "invalid_field",
                                 "a level of input \"%.*s\" is empty, or a number too large to be "
                                 "exact; remove or quote it",
                                 SLICE_ARGS(declaration->name));
        }
    }
    return STATUS_OK;
}

static Status check_declarations(const Schema *schema, Slice packed, Heap *scratch, Error *error) {
    Dictionary seen = {0};
    uint32_t total = schema->names.count - (schema->names.count > LIMIT_INPUTS);
    for (Codec codec = codec_reader(packed); codec_ok(&codec) && codec_left(&codec);) {
        Declaration declaration = {0};
        declaration_codec(&declaration, &codec);
        TRY(check_declaration(schema, &declaration, error));
        if (dictionary_find(&seen, declaration.name) != NONE) {
            return error_invalid(error, "duplicate_key", "input \"%.*s\" is declared twice",
                                 SLICE_ARGS(declaration.name));
        }
        total += dictionary_find(&schema->names, declaration.name) == NONE;
        if (total > LIMIT_INPUTS) {
            return error_invalid(error, "too_many_inputs", "a learner has at most %d inputs",
                                 LIMIT_INPUTS);
        }
        if (dictionary_add(&seen, scratch, declaration.name) == NONE) {
            return error_no_memory(error);
        }
    }
    return STATUS_OK;
}

Status schema_check_declarations(const Schema *schema, Slice packed, Error *error) {
    Heap scratch = {.budget = schema->heap->budget};
    Status status = check_declarations(schema, packed, &scratch, error);
    heap_finish(&scratch);
    return status;
}

uint32_t schema_retyped_by(const Schema *schema, const Declaration *declaration) {
    uint32_t index = dictionary_find(&schema->names, declaration->name);
    return index != NONE && schema->inputs[index].type != declaration->type ? index : NONE;
}

bool schema_declare(Schema *schema, const Declaration *declaration) {
    uint32_t index = dictionary_find(&schema->names, declaration->name);
    schema->ignored -= index != NONE && schema->inputs[index].type == INPUT_IGNORE;
    schema->ignored += declaration->type == INPUT_IGNORE;
    if (index == NONE) {
        index = schema_add_input(schema, declaration->name);
        if (index == NONE) {
            return false;
        }
    } else if (schema_retyped_by(schema, declaration) != NONE) {
        for (uint32_t column = 0; column < schema->column_count; column++) {
            if (schema->columns[column].input == index) {
                schema->columns[column].input = NONE;
            }
        }
        dictionary_clear(&schema->inputs[index].words, schema->heap);
        heap_free(schema->heap, schema->inputs[index].levels);
        schema->inputs[index] = fresh_input(declaration->type);
    }
    schema->inputs[index].type = declaration->type;
    schema->version++;
    for (FieldCursor at = fields_start(&declaration->levels); fields_next(&at);) {
        char room[NUMBER_TEXT_SIZE];
        if (schema_level_column(schema, index, value_spelling(at.value, room), true) == NONE) {
            return false;
        }
    }
    return true;
}

static void note_recurrence(Input *input, bool recurred) {
    double share = 1 / maths_clamp((double)input->count + 1, 1, RECURRENCE_HORIZON);
    input->recurrence += share * (recurred - input->recurrence);
    input->recurrence = input->recurrence < 1e-9 ? 0 : input->recurrence;
}

static void note_number(Input *input, double number) {
    if (number != floor(number)) {
        input->fractions++;
        return;
    }
    bool first = input->fractions == input->numbers;
    input->lowest = first || number < input->lowest ? number : input->lowest;
    input->highest = first || number > input->highest ? number : input->highest;
}

/* Comes before the cells are counted. */
static void observe_for_terms(Schema *schema, const Row *row) {
    for (const Cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        Input *input = &schema->inputs[cell->input];
        if (cell->kind == CELL_NUMBER) {
            note_number(input, cell->number);
        } else if (cell->kind == CELL_LEVEL) {
            uint32_t level = schema->columns[cell->column].part;
            note_recurrence(input, input->levels[level].count &&
                                       !level_is_bucket(dictionary_word(&input->words, level)));
        }
    }
    for (uint32_t i = 0; i < row->term_count; i++) {
        const Term *term = &row->terms[i];
        if (i && term[-1].input == term->input) {
            continue;
        }
        Input *input = &schema->inputs[term->input];
        ++*(term->kind >= TERM_WORD ? &input->texts : &input->sets);
        if (!row_cell(row, term->input)) {
            note_recurrence(input, false);
            input->count++;
        }
    }
}

void schema_observe(Schema *schema, const Row *row) {
    if (schema->reads_terms) {
        observe_for_terms(schema, row);
    }
    for (const Cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        Input *input = &schema->inputs[cell->input];
        input->count++;
        if (cell->kind == CELL_NUMBER) {
            double number = maths_clamp(cell->number, -LARGEST_COUNTED, LARGEST_COUNTED);
            double gap = number - input->mean;
            input->mean += gap / (double)(int64_t)++input->numbers;
            input->squares += gap * (number - input->mean);
        } else if (cell->kind == CELL_LEVEL) {
            input->levels[schema->columns[cell->column].part].count++;
        } else {
            input->times++;
        }
    }
}

bool schema_holds(const Schema *schema, const Cell *cell) {
    if (cell->column >= schema->column_count || cell->weekday >= 7 || !isfinite(cell->number)) {
        return false;
    }
    const Column *column = &schema->columns[cell->column];
    return column->input == cell->input && column->kind == cell->kind &&
           (cell->kind != CELL_TIME || column->part == 0);
}

void schema_column_name(const Schema *schema, uint32_t column, Buffer *out) {
    static const char *const WAVES[TIME_WAVES] = {".sin24", ".cos24", ".sin12", ".cos12"};
    const Column *about = &schema->columns[column];
    Slice name = schema_input_name(schema, about->input);
    size_t start = out->size;
    buffer_add_slice(out, name);
    if (about->kind == CELL_NUMBER) {
        return;
    }
    if (about->kind == CELL_LEVEL) {
        Slice word = dictionary_word(&schema->inputs[about->input].words, about->part);
        if (level_is_bucket(word)) {
            buffer_printf(out, "#%d", word.data[1]);
        } else {
            buffer_add_byte(out, '=');
            buffer_add_slice(out, word);
        }
    } else if (about->part < TIME_WAVES) {
        buffer_add_text(out, WAVES[about->part]);
    } else {
        buffer_printf(out, ".%s", timestamp_weekdays[about->part - TIME_WAVES]);
    }
    /* Names become the keys of one object, where an input called "city=Oslo" could hide another. */
    Slice whole = {buffer_slice(out).data + start, out->size - start};
    if ((name.size && memchr(name.data, '=', name.size)) ||
        dictionary_find(&schema->names, whole) != NONE) {
        buffer_printf(out, " (column %u)", column);
    }
}

/* Only the inputs are stored. Reading one claims its columns, each of which must be unclaimed. */
static void column_codec(Schema *schema, uint32_t *index, Column column, Codec *codec) {
    codec_u32(codec, index, NONE);
    if (!codec_reading(codec) || (*index == NONE && column.kind != CELL_LEVEL)) {
        return;
    }
    for (uint32_t i = 0; i < (column.kind == CELL_TIME ? TIME_COLUMNS : 1); i++, column.part++) {
        size_t at = (size_t)*index + i;
        if (!codec_require(codec, *index != COLUMN_CONSTANT && at < schema->column_count &&
                                      schema->columns[at].input == NONE)) {
            return;
        }
        schema->columns[at] = column;
    }
}

static void input_codec(Schema *schema, uint32_t index, Codec *codec) {
    Input *input = &schema->inputs[index];
    CODEC_ENUM(codec, input->type, schema->reads_terms ? INPUT_TYPE_COUNT : INPUT_TEXT);
    codec_bool(codec, &input->quoted);
    schema->ignored += codec_reading(codec) && input->type == INPUT_IGNORE;
    column_codec(schema, &input->number_column, (Column){index, CELL_NUMBER, 0}, codec);
    column_codec(schema, &input->time_column, (Column){index, CELL_TIME, 0}, codec);
    codec_u64(codec, &input->count);
    codec_u64(codec, &input->numbers);
    codec_u64(codec, &input->times);
    codec_double(codec, &input->mean);
    codec_double(codec, &input->squares);
    codec_require(codec, fabs(input->mean) <= 2 * LARGEST_COUNTED);
    if (schema->reads_terms) {
        codec_u64(codec, &input->texts);
        codec_u64(codec, &input->sets);
        codec_u64(codec, &input->fractions);
        codec_double(codec, &input->lowest);
        codec_double(codec, &input->highest);
        codec_double(codec, &input->recurrence);
        codec_require(codec, input->fractions <= input->numbers &&
                                 input->lowest <= input->highest && input->recurrence >= 0 &&
                                 input->recurrence <= 1);
    }
    dictionary_codec(&input->words, schema->heap, codec, LIMIT_LEVELS + LIMIT_BUCKETS,
                     LIMIT_LEVEL_BYTES);
    uint32_t count = input->words.count;
    if (count && !codec_require(codec, HEAP_RESERVE(schema->heap, input->levels, count))) {
        return;
    }
    input->buckets = 0;
    for (uint32_t level = 0; level < count; level++) {
        column_codec(schema, &input->levels[level].column, (Column){index, CELL_LEVEL, level},
                     codec);
        codec_u64(codec, &input->levels[level].count);
        input->buckets += level_is_bucket(dictionary_word(&input->words, level));
        if (codec_reading(codec)) {
            note_likeness(schema, input, level);
        }
    }
}

/* A byte for each column ties the memory that a reader allocates to the size of what it reads. */
static void columns_codec(Schema *schema, Codec *codec) {
    uint32_t count = schema->column_count;
    codec_count(codec, &count, INT32_MAX);
    if (!codec_require(codec, count > 0 && HEAP_RESERVE(schema->heap, schema->columns, count))) {
        return;
    }
    schema->column_count = count;
    for (uint32_t column = 0; column < count; column++) {
        CODEC_ENUM(codec, schema->columns[column].kind, CELL_KIND_COUNT);
        if (codec_reading(codec)) {
            schema->columns[column].input = NONE;
        }
    }
}

void schema_codec(Schema *schema, Codec *codec) {
    columns_codec(schema, codec);
    dictionary_codec(&schema->names, schema->heap, codec, LIMIT_INPUTS + schema->reads_terms,
                     LIMIT_NAME_BYTES);
    if (schema->reads_terms) {
        codec_u32(codec, &schema->other_keys, NONE);
        codec_require(codec,
                      schema->other_keys == NONE || schema->other_keys < schema->names.count);
    }
    codec_u32(codec, &schema->declared, schema->names.count);
    codec_u32(codec, &schema->array_length, NONE);
    if (!codec_require(codec, HEAP_RESERVE(schema->heap, schema->inputs, schema->names.count))) {
        return;
    }
    for (uint32_t i = 0; i < schema->names.count && codec_ok(codec); i++) {
        input_codec(schema, i, codec);
    }
}
