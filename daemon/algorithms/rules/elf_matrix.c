#include "algorithms/rules/elf_matrix.h"

#include "base/maths.h"

/* Errors stay within this, so that no sum of them overflows. */
static const double ERROR_LIMIT = 1e200;

/* The bits of one input that a matrix permits and could exclude. */
typedef struct {
    uint32_t count;
    bool open; /* values that no rule can name have come too */
    uint32_t columns[CODE_COUNT];
    double errors[CODE_COUNT];
} Permitted;

static bool was_missing(const Domain *domain, uint32_t input) {
    const Input *about = &domain->schema->inputs[input];
    return about->count > 0 && about->count < domain->steps;
}

static bool has_other(const Input *input) {
    return input->buckets || input->number_column != NONE || input->time_column != NONE;
}

uint64_t domain_size(const Domain *domain) {
    uint64_t size = 0;
    for (uint32_t i = 0; i < schema_input_count(domain->schema); i++) {
        const Input *input = &domain->schema->inputs[i];
        size += input->words.count - input->buckets + has_other(input) + was_missing(domain, i);
    }
    return size;
}

static size_t column_words(const Schema *schema) {
    return bits_words(schema->column_count);
}

static size_t input_words(const Schema *schema) {
    return bits_words(schema_input_count(schema));
}

bool matrix_grow(Matrix *matrix, const Schema *schema) {
    return HEAP_RESERVE(schema->heap, matrix->excluded, column_words(schema)) &&
           HEAP_RESERVE(schema->heap, matrix->required, input_words(schema)) &&
           HEAP_RESERVE(schema->heap, matrix->errors, schema->column_count);
}

static bool is_named_level(const Schema *schema, uint32_t column) {
    if (column >= schema->column_count || schema->columns[column].input == NONE) {
        return false;
    }
    const Column *about = &schema->columns[column];
    Cell cell = {.column = column, .input = (uint16_t)about->input, .kind = (uint8_t)about->kind};
    return cell_code(&cell, ASPECT_LEVEL, schema) >= CODE_FIRST;
}

void matrix_codec(Matrix *matrix, const Schema *schema, Codec *codec) {
    codec_bytes(codec, matrix->excluded, column_words(schema) * sizeof(uint64_t));
    codec_bytes(codec, matrix->required, input_words(schema) * sizeof(uint64_t));
    codec_doubles(codec, matrix->errors, schema->column_count);
    codec_double(codec, &matrix->total_error);
    matrix->required_count = bits_count(matrix->required, input_words(schema));
    for (BitCursor at = bits_start(matrix->excluded, column_words(schema)); bits_next(&at);) {
        codec_require(codec, is_named_level(schema, at.bit));
    }
    for (BitCursor at = bits_start(matrix->required, input_words(schema)); bits_next(&at);) {
        codec_require(codec, at.bit < schema_input_count(schema));
    }
    for (uint32_t column = 0; column < schema->column_count; column++) {
        codec_require(codec, fabs(matrix->errors[column]) <= ERROR_LIMIT);
    }
    codec_require(codec, fabs(matrix->total_error) <= ERROR_LIMIT);
}

bool matrix_covers(const Matrix *matrix, const Row *row) {
    bool refused = false;
    for (uint32_t i = 0; i < row->count; i++) {
        refused |= bits_test(matrix->excluded, row->cells[i].column);
    }
    uint32_t present = 0;
    for (uint32_t i = 0; matrix->required_count && i < row->count; i++) {
        present += bits_test(matrix->required, row->cells[i].input);
    }
    for (uint32_t i = 0; i < row->unseen_count; i++) {
        present += bits_test(matrix->required, row->unseen[i].input);
    }
    return !refused && present == matrix->required_count;
}

static void accumulate(double *sum, double error) {
    *sum = maths_clamp(*sum + error, -ERROR_LIMIT, ERROR_LIMIT);
}

void matrix_add_error(Matrix *matrix, const Row *row, double error) {
    for (uint32_t i = 0; i < row->count; i++) {
        accumulate(&matrix->errors[row->cells[i].column], error);
    }
    accumulate(&matrix->total_error, error);
}

void matrix_clear_errors(Matrix *matrix, const Schema *schema) {
    memset(matrix->errors, 0, schema->column_count * sizeof *matrix->errors);
    matrix->total_error = 0;
}

void matrix_copy(Matrix *to, const Matrix *from, const Schema *schema) {
    memcpy(to->excluded, from->excluded, column_words(schema) * sizeof(uint64_t));
    memcpy(to->required, from->required, input_words(schema) * sizeof(uint64_t));
    to->required_count = from->required_count;
}

void matrix_exclude(Matrix *matrix, MatrixBit bit) {
    if (bit.column == NONE) {
        bits_put(matrix->required, bit.input, true);
        matrix->required_count++;
    } else {
        bits_put(matrix->excluded, bit.column, true);
    }
}

/* How many bits `more` has beyond `fewer`, and the last of them; 2 if it lacks any. */
static uint32_t count_extra(const uint64_t *more, const uint64_t *fewer, size_t words,
                            uint32_t *last) {
    uint32_t count = 0;
    for (size_t i = 0; i < words; i++) {
        uint64_t extra = more[i] & ~fewer[i];
        if (fewer[i] & ~more[i] || extra & (extra - 1)) {
            return 2;
        }
        if (extra) {
            *last = (uint32_t)i * 64 + (uint32_t)__builtin_ctzll(extra);
            count++;
        }
    }
    return count;
}

bool matrix_specialises(const Matrix *narrow, const Matrix *wide, const Schema *schema,
                        MatrixBit *bit) {
    *bit = (MatrixBit){NONE, NONE};
    uint32_t extra =
        count_extra(narrow->excluded, wide->excluded, column_words(schema), &bit->column) +
        count_extra(narrow->required, wide->required, input_words(schema), &bit->input);
    if (bit->column != NONE) {
        bit->input = schema->columns[bit->column].input;
    }
    return extra == 1;
}

bool matrix_condition(const Matrix *matrix, const Schema *schema, uint32_t input,
                      Condition *condition) {
    const Input *about = &schema->inputs[input];
    *condition = (Condition){.input = input, .aspect = ASPECT_LEVEL, .negated = true};
    bits_put(condition->listed, CODE_MISSING, bits_test(matrix->required, input));
    for (uint32_t level = 0; level < about->words.count; level++) {
        bits_put(condition->listed, CODE_FIRST + level,
                 bits_test(matrix->excluded, about->levels[level].column));
    }
    return bits_count(condition->listed, CODE_WORDS) > 0;
}

static double error_at(const Matrix *matrix, uint32_t column) {
    return column == NONE ? 0 : matrix->errors[column];
}

static void permit(Permitted *permitted, uint32_t column, double error) {
    permitted->columns[permitted->count] = column;
    permitted->errors[permitted->count++] = error;
}

static void list_permitted(const Matrix *matrix, const Domain *domain, uint32_t input,
                           Permitted *permitted) {
    const Input *about = &domain->schema->inputs[input];
    permitted->count = 0;
    permitted->open = has_other(about);
    double present = error_at(matrix, about->number_column) + error_at(matrix, about->time_column);
    for (uint32_t level = 0; level < about->words.count; level++) {
        uint32_t column = about->levels[level].column;
        present += matrix->errors[column];
        if (!bits_test(matrix->excluded, column) && is_named_level(domain->schema, column)) {
            permit(permitted, column, matrix->errors[column]);
        }
    }
    if (was_missing(domain, input) && !bits_test(matrix->required, input)) {
        permit(permitted, NONE, matrix->total_error - present);
    }
}

typedef struct {
    double lowest, highest, mean;
} Spread;

static Spread spread_of(const Matrix *matrix, const Domain *domain) {
    Permitted permitted;
    double lowest = INFINITY, highest = -INFINITY, sum = 0, count = 0;
    for (uint32_t input = 0; input < schema_input_count(domain->schema); input++) {
        list_permitted(matrix, domain, input, &permitted);
        for (uint32_t i = 0; i < permitted.count; i++) {
            double error = permitted.errors[i];
            lowest = error < lowest ? error : lowest;
            highest = error > highest ? error : highest;
            sum += error;
        }
        count += permitted.count;
    }
    return count > 0 ? (Spread){lowest, highest, sum / count} : (Spread){0};
}

double matrix_warp(const Matrix *matrix, const Domain *domain) {
    Spread spread = spread_of(matrix, domain);
    return spread.highest - spread.lowest;
}

static bool is_among(MatrixBit bit, const MatrixBit *bits, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (bits[i].input == bit.input && bits[i].column == bit.column) {
            return true;
        }
    }
    return false;
}

bool matrix_choose_bit(const Matrix *matrix, const Domain *domain, const MatrixBit *taken,
                       uint32_t taken_count, MatrixBit *chosen) {
    Permitted permitted;
    double mean = spread_of(matrix, domain).mean, furthest = -1;
    for (uint32_t input = 0; input < schema_input_count(domain->schema); input++) {
        list_permitted(matrix, domain, input, &permitted);
        for (uint32_t i = 0; permitted.count + permitted.open > 1 && i < permitted.count; i++) {
            MatrixBit bit = {input, permitted.columns[i]};
            double distance = fabs(permitted.errors[i] - mean);
            if (distance > furthest && !is_among(bit, taken, taken_count)) {
                furthest = distance;
                *chosen = bit;
            }
        }
    }
    return furthest >= 0;
}
