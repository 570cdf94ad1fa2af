#include "algorithms/adaptive/tree_columns.h"

#include "algorithms/sparse/components.h"
#include "data/reading.h"

/* An input with more levels than this has their means too. */
static const double FEW_LEVELS = 16;
/* A level's mean is drawn to that of all rows as if by this many more of them. */
static const double MEAN_PRIOR = 3;

#define KIND(kind) (1u << (kind))

/* The means hold all rows under this key. */
static const uint64_t EVERY_ROW = 0;

/* Values of several words that keep coming back, such as "New York", are levels too. */
static bool is_prose(const Input *input) {
    return 2 * input->texts > input->count && !reading_repeats(input);
}

static unsigned kinds_of_cell(const Schema *schema, const Cell *cell) {
    return cell->kind == CELL_NUMBER                ? KIND(TREE_NUMBER)
           : cell->kind == CELL_TIME                ? KIND(TREE_HOUR) | KIND(TREE_WEEKDAY)
           : is_prose(&schema->inputs[cell->input]) ? 0
                                                    : KIND(TREE_LEVEL);
}

static unsigned kinds_of_id(const Context *context, const Term *id) {
    const Input *input = &context->setup->schema->inputs[id->input];
    if (id->kind == TERM_MONTH) {
        return KIND(TREE_DAY_OF_YEAR);
    }
    if (id->kind == TERM_CODE) {
        /* For ordinary whole numbers, such means would only be noise to overfit. */
        return context->sparse && components_are_codes(context->sparse, id->input)
                   ? KIND(TREE_LEVEL_MEAN)
                   : 0;
    }
    return input->words.count > FEW_LEVELS && !is_prose(input)
               ? KIND(TREE_LEVEL_MEAN) | KIND(TREE_LEVEL_COUNT)
               : 0;
}

uint32_t tree_columns_wanted(const Context *context, const Row *row) {
    const Schema *schema = context->setup->schema;
    uint32_t count = 0;
    for (uint32_t i = 0; i < row->count; i++) {
        count += __builtin_popcount(kinds_of_cell(schema, &row->cells[i]));
    }
    for (uint32_t i = 0; i < row->id_count; i++) {
        count += __builtin_popcount(kinds_of_id(context, &row->ids[i]));
    }
    return count;
}

static const Setup *setup_of(const TreeColumns *columns) {
    return columns->context->setup;
}

bool tree_columns_grow(TreeColumns *columns) {
    const Setup *setup = setup_of(columns);
    return HEAP_RESERVE(setup->heap, columns->kinds, schema_input_count(setup->schema));
}

static bool set_column(TreeColumns *columns, uint32_t index, TreeColumn column) {
    Heap *heap = setup_of(columns)->heap;
    if (!HEAP_RESERVE(heap, columns->columns, index + 1) ||
        !HEAP_RESERVE(heap, columns->values, index + 1) ||
        !booster_set_column(columns->booster, index,
                            column.kind == TREE_LEVEL || column.kind == TREE_WEEKDAY)) {
        return false;
    }
    columns->columns[index] = column;
    columns->count += index == columns->count;
    if (column.kind != TREE_UNUSED) {
        columns->kinds[column.input] |= (uint16_t)KIND(column.kind);
    }
    return true;
}

static bool add_columns(TreeColumns *columns, uint32_t input, unsigned kinds) {
    kinds &= ~(unsigned)columns->kinds[input];
    for (uint32_t index = 0; kinds && index < booster_most_columns(columns->booster); index++) {
        if (index < columns->count && columns->columns[index].kind != TREE_UNUSED) {
            continue;
        }
        TreeColumn column = {__builtin_ctz(kinds), input,
                             frame_of(&columns->context->featuriser.encoder.scalers[input])};
        kinds &= ~KIND(column.kind);
        if (!set_column(columns, index, column)) {
            return false;
        }
    }
    return true;
}

bool tree_columns_adopt(TreeColumns *columns, const Row *row) {
    const Schema *schema = setup_of(columns)->schema;
    bool added = true;
    for (const Cell *cell = row->cells; added && cell < row->cells + row->count; cell++) {
        added = add_columns(columns, cell->input, kinds_of_cell(schema, cell));
    }
    for (uint32_t i = 0; added && i < row->id_count; i++) {
        added =
            add_columns(columns, row->ids[i].input, kinds_of_id(columns->context, &row->ids[i]));
    }
    return added;
}

static const Term *id_of(const Row *row, uint32_t input) {
    for (uint32_t i = 0; i < row->id_count && row->ids[i].input <= input; i++) {
        if (row->ids[i].input == input) {
            return &row->ids[i];
        }
    }
    return NULL;
}

static float read_id(const TreeColumns *columns, TreeKind kind, const Term *id) {
    if (!id || (kind == TREE_DAY_OF_YEAR) != (id->kind == TERM_MONTH)) {
        return RING_MISSING;
    }
    if (kind == TREE_DAY_OF_YEAR) {
        return id->value;
    }
    LevelMean level = level_means_find(&columns->means, id->key);
    if (kind == TREE_LEVEL_COUNT) {
        return level.count;
    }
    float usual = level_means_find(&columns->means, EVERY_ROW).mean;
    return (level.mean - usual) * level.count / (level.count + (float)MEAN_PRIOR);
}

static float read_cell(const Schema *schema, const TreeColumn *column, const Cell *cell) {
    if (!cell || !(kinds_of_cell(schema, cell) & KIND(column->kind))) {
        return RING_MISSING;
    }
    switch (column->kind) {
    case TREE_NUMBER:
        return (float)maths_clamp((cell->number - column->frame.origin) / column->frame.unit, -1e30,
                                  1e30);
    case TREE_LEVEL:
        return (float)schema->columns[cell->column].part;
    case TREE_WEEKDAY:
        return cell->weekday;
    default:
        return (float)cell->number;
    }
}

const float *tree_columns_read(TreeColumns *columns, const Row *row) {
    static const unsigned OF_IDS =
        KIND(TREE_LEVEL_MEAN) | KIND(TREE_LEVEL_COUNT) | KIND(TREE_DAY_OF_YEAR);
    for (uint32_t i = 0; i < columns->count; i++) {
        const TreeColumn *column = &columns->columns[i];
        columns->values[i] =
            KIND(column->kind) & OF_IDS
                ? read_id(columns, column->kind, id_of(row, column->input))
                : read_cell(setup_of(columns)->schema, column, row_cell(row, column->input));
    }
    return columns->values;
}

bool tree_columns_observe(TreeColumns *columns, const Row *row, float target, float weight) {
    Heap *heap = setup_of(columns)->heap;
    bool added = true, any = false;
    for (uint32_t i = 0; added && i < row->id_count; i++) {
        if (columns->kinds[row->ids[i].input] & KIND(TREE_LEVEL_MEAN)) {
            added = level_means_add(&columns->means, heap, row->ids[i].key, target, weight);
            any = true;
        }
    }
    return added && (!any || level_means_add(&columns->means, heap, EVERY_ROW, target, weight));
}

void tree_columns_forget(TreeColumns *columns, uint32_t input) {
    for (uint32_t i = 0; i < columns->count; i++) {
        TreeColumn *column = &columns->columns[i];
        if (column->input == NONE || (input != NONE && column->input != input)) {
            continue;
        }
        /* The table does not know which levels are this input's. */
        if (column->kind == TREE_LEVEL_MEAN) {
            level_means_clear(&columns->means);
        }
        columns->kinds[column->input] = 0;
        /* The column is there, so this cannot need memory. */
        set_column(columns, i, (TreeColumn){TREE_UNUSED, NONE, {0, 1}});
    }
}

void tree_columns_erase(TreeColumns *columns, const Erasure *erasure) {
    const Schema *schema = setup_of(columns)->schema;
    level_means_remove(&columns->means, term_key(erasure->input, TERM_LEVEL, erasure->spelling));
    level_means_remove(&columns->means, term_key(erasure->input, TERM_CODE, erasure->spelling));
    for (uint32_t i = 0; i < columns->count; i++) {
        const TreeColumn *column = &columns->columns[i];
        bool level = column->kind == TREE_LEVEL && erasure->column != NONE;
        bool number = column->kind == TREE_NUMBER && !isnan(erasure->number);
        if (column->input == erasure->input && (level || number)) {
            Cell cell = {erasure->number, erasure->column, (uint16_t)erasure->input,
                         level ? CELL_LEVEL : CELL_NUMBER, 0};
            float value = read_cell(schema, column, &cell);
            if (value != RING_MISSING) {
                booster_drop_rows(columns->booster, i, value);
            }
        }
    }
}

void tree_columns_codec(TreeColumns *columns, Codec *codec) {
    const Setup *setup = setup_of(columns);
    uint32_t count = columns->count;
    codec_u32(codec, &count, FOREST_MOST_COLUMNS);
    for (uint32_t i = 0; i < count && codec_ok(codec); i++) {
        TreeColumn column = codec_reading(codec) ? (TreeColumn){.input = NONE, .frame.unit = 1}
                                                 : columns->columns[i];
        CODEC_ENUM(codec, column.kind, TREE_KIND_COUNT);
        if (column.kind != TREE_UNUSED) {
            codec_u32(codec, &column.input, LIMIT_INPUTS);
            codec_require(codec, column.input < schema_input_count(setup->schema));
        }
        if (column.kind == TREE_NUMBER) {
            frame_codec(&column.frame, codec);
        }
        if (codec_reading(codec) && codec_ok(codec)) {
            codec_require(codec, set_column(columns, i, column));
        }
    }
    level_means_codec(&columns->means, setup->heap, codec);
}
