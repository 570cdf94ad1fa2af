#include "algorithms/adaptive/memory.h"

enum { MOST_EXAMPLES = 4096, MOST_BYTES = 2 << 20, MOST_DROPPED = 1024 };

/* An example is this, its label, the labels before it, and a column and a double for each cell.
 * The double of a time is its hour of the week. */
typedef struct {
    uint16_t cells, lags;
    float weight;
} Header;

enum { HEADER_BYTES = 8, CELL_BYTES = sizeof(uint32_t) + sizeof(double) };

static char *write_header(char *at, Header header) {
    at = mempcpy(at, &header.cells, sizeof header.cells);
    at = mempcpy(at, &header.lags, sizeof header.lags);
    return mempcpy(at, &header.weight, sizeof header.weight);
}

static Header read_header(const char *at) {
    Header header;
    memcpy(&header.cells, at, sizeof header.cells);
    memcpy(&header.lags, at + 2, sizeof header.lags);
    memcpy(&header.weight, at + 4, sizeof header.weight);
    return header;
}

static size_t label_count(const Memory *memory, uint32_t lags) {
    return (size_t)(1 + lags) * featuriser_label_width(memory->featuriser);
}

static size_t size_of(const Memory *memory, Header header) {
    return HEADER_BYTES + label_count(memory, header.lags) * sizeof(double) +
           (size_t)header.cells * CELL_BYTES;
}

static uint32_t start_of(const Memory *memory, uint32_t index) {
    return memory->starts ? memory->starts[memory->first + index] : 0;
}

static size_t bytes_held(const Memory *memory) {
    return start_of(memory, memory->count) - start_of(memory, 0);
}

void memory_trim(Memory *memory, uint32_t count) {
    if (count < memory->count) {
        memory->first += memory->count - count;
        memory->count = count;
    }
}

/* Moves the examples into `bytes`, from its start. It may be where they are now. */
static void move_to(Memory *memory, char *bytes) {
    uint32_t offset = start_of(memory, 0);
    if (memory->count) {
        memmove(bytes, memory->bytes + offset, bytes_held(memory));
    }
    for (uint32_t i = 0; i <= memory->count; i++) {
        memory->starts[i] = start_of(memory, i) - offset;
    }
    memory->first = 0;
}

/* Makes room for one more example, with some to spare so that moves are rare. Once the memory could
 * have filled, it takes the room for all, so that refilling after a trim does not allocate. */
static bool make_room(Memory *memory, size_t size) {
    Heap *heap = memory->featuriser->setup->heap;
    bool grown_up = memory->featuriser->encoder.rows >= MOST_EXAMPLES;
    size_t starts = grown_up ? MOST_EXAMPLES + MOST_DROPPED : memory->first + memory->count;
    if (!HEAP_RESERVE(heap, memory->starts, starts + 2) ||
        !HEAP_RESERVE(heap, memory->labels, label_count(memory, memory->featuriser->lags))) {
        return false;
    }
    size_t needed = bytes_held(memory) + size;
    if (grown_up) {
        needed = needed / (memory->count + 1) * MOST_EXAMPLES + MOST_EXAMPLES;
        needed = needed < MOST_BYTES ? needed : MOST_BYTES;
    }
    if (needed + needed / 16 <= memory->room) {
        if (start_of(memory, memory->count) + size > memory->room ||
            memory->first >= MOST_DROPPED) {
            move_to(memory, memory->bytes);
        }
        return true;
    }
    char *bytes = heap_alloc(heap, needed + needed / 4, 1);
    if (!bytes) {
        return false;
    }
    move_to(memory, bytes);
    heap_free(heap, memory->bytes);
    memory->bytes = bytes;
    memory->room = needed + needed / 4;
    return true;
}

/* The place for a new example, or NULL. */
static char *append(Memory *memory, size_t size) {
    memory_trim(memory, MOST_EXAMPLES - 1);
    while (memory->count && bytes_held(memory) + size > MOST_BYTES) {
        memory_trim(memory, memory->count - 1);
    }
    if (!make_room(memory, size)) {
        return NULL;
    }
    uint32_t start = start_of(memory, memory->count++);
    memory->starts[memory->first + memory->count] = start + (uint32_t)size;
    return memory->bytes + start;
}

bool memory_keep(Memory *memory, const ReplayExample *example) {
    Header header = {(uint16_t)example->row.count, (uint16_t)example->past.count, example->weight};
    char *at = append(memory, size_of(memory, header));
    if (!at) {
        return false;
    }
    size_t label_bytes = label_count(memory, 0) * sizeof(double);
    at = write_header(at, header);
    at = mempcpy(at, example->label, label_bytes);
    at = mempcpy(at, example->past.labels, header.lags * label_bytes);
    for (const Cell *cell = example->row.cells; cell < example->row.cells + header.cells; cell++) {
        double number = cell->kind == CELL_LEVEL  ? 0
                        : cell->kind == CELL_TIME ? cell->number + 24 * cell->weekday
                                                  : cell->number;
        at = mempcpy(at, &cell->column, sizeof cell->column);
        at = mempcpy(at, &number, sizeof number);
    }
    return true;
}

/* False for a cell that does not fit the schema, or does not follow the input `before`. */
static bool read_cell(const Schema *schema, const char *at, int before, Cell *cell) {
    uint32_t index;
    double number;
    memcpy(&index, at, sizeof index);
    memcpy(&number, at + sizeof index, sizeof number);
    if (index >= schema->column_count) {
        return false;
    }
    const Column *column = &schema->columns[index];
    if (column->input == NONE || (int)column->input <= before) {
        return false;
    }
    *cell = (Cell){number, index, (uint16_t)column->input, (uint8_t)column->kind, 0};
    if (column->kind == CELL_TIME) {
        cell->weekday = (uint8_t)maths_clamp(number / 24, 0, 6);
        cell->number = maths_clamp(number - 24 * cell->weekday, 0, 24);
        return column->part == 0;
    }
    return true;
}

ReplayExample memory_recall(Memory *memory, uint32_t age) {
    const char *at = memory->bytes + start_of(memory, memory->count - 1 - age);
    Header header = read_header(at);
    size_t label_bytes = label_count(memory, header.lags) * sizeof(double);
    memcpy(memory->labels, at + HEADER_BYTES, label_bytes);
    at += HEADER_BYTES + label_bytes;

    Cell *cells = memory->featuriser->encoder.spare;
    uint32_t count = 0;
    for (uint32_t i = 0; i < header.cells; i++, at += CELL_BYTES) {
        count += read_cell(memory->featuriser->setup->schema, at,
                           count ? cells[count - 1].input : -1, &cells[count]);
    }
    return (ReplayExample){.row = {.cells = cells, .count = count},
                           .label = memory->labels,
                           .past = {memory->labels + label_count(memory, 0), header.lags},
                           .weight = header.weight};
}

void memory_erase(Memory *memory, Erasure *erasure) {
    uint32_t kept = 0, end = start_of(memory, 0);
    for (uint32_t i = 0; i < memory->count; i++) {
        Row row = memory_recall(memory, memory->count - 1 - i).row;
        uint32_t start = start_of(memory, i), size = start_of(memory, i + 1) - start;
        if (!erasure_claims(erasure, &row)) {
            memmove(memory->bytes + end, memory->bytes + start, size);
            memory->starts[memory->first + kept++] = end;
            end += size;
        }
    }
    if (kept < memory->count) {
        erasure_count_claimed(erasure, memory->count - kept);
        memory->starts[memory->first + kept] = end;
        memory->count = kept;
    }
}

static void read_example(Memory *memory, Slice packed, Codec *codec) {
    if (!codec_require(codec, packed.size >= HEADER_BYTES)) {
        return;
    }
    Header header = read_header(packed.data);
    if (!codec_require(codec, header.lags <= memory->featuriser->lags && header.weight > 0 &&
                                  header.weight <= KERNEL_BOUND &&
                                  packed.size == size_of(memory, header))) {
        return;
    }
    char *at = append(memory, packed.size);
    if (codec_require(codec, at != NULL)) {
        memcpy(at, packed.data, packed.size);
        codec_require(codec,
                      featuriser_holds_labels(memory->featuriser, memory_recall(memory, 0).label,
                                              label_count(memory, header.lags)));
    }
}

void memory_codec(Memory *memory, Codec *codec) {
    uint32_t count = memory->count;
    codec_count(codec, &count, memory->featuriser->setup->outputs->count ? MOST_EXAMPLES : 0);
    for (uint32_t i = 0; i < count && codec_ok(codec); i++) {
        Slice packed = {0};
        if (!codec_reading(codec)) {
            packed.data = memory->bytes + start_of(memory, i);
            packed.size = start_of(memory, i + 1) - start_of(memory, i);
        }
        codec_slice(codec, &packed);
        if (codec_reading(codec)) {
            read_example(memory, packed, codec);
        }
    }
}
