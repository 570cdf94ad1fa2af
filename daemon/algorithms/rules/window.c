#include "algorithms/rules/window.h"

#include "base/maths.h"

/* Wide rows and many outputs shorten the window, which bounds its memory and a search's time. */
enum { MOST_CELLS = 1 << 19, MOST_SCORES = 1 << 18, LEAST_BLOCKS = 2 };

enum { DRIFT_BLOCKS = 2, DRIFT_DEVIATIONS = 3, CALM_LEAST = 4, CALM_MOST = 16 };

static uint32_t cell_count(const Window *window) {
    return window->count ? window->samples[window->count - 1].end : 0;
}

static size_t target_width(const Window *window) {
    return window->setup->task == TASK_REGRESSION ? window->setup->outputs->count : 0;
}

static bool reserve(Window *window, uint32_t cells) {
    Heap *heap = window->setup->heap;
    return HEAP_RESERVE(heap, window->samples, window->count + 1) &&
           HEAP_RESERVE(heap, window->cells, (size_t)cell_count(window) + cells) &&
           HEAP_RESERVE(heap, window->targets, (window->count + 1) * target_width(window));
}

bool window_add(Window *window, const Row *row, const Lesson *lesson, double miss) {
    if (!reserve(window, row->count)) {
        return false;
    }
    uint32_t start = cell_count(window);
    for (uint32_t i = 0; i < row->count; i++) {
        window->cells[start + i] = row->cells[i];
    }
    size_t width = target_width(window);
    for (size_t o = 0; o < width; o++) {
        window->targets[window->count * width + o] =
            maths_clamp(lesson->values[o], -WINDOW_LARGEST, WINDOW_LARGEST);
    }
    window->samples[window->count++] =
        (Sample){.end = start + row->count,
                 .label = width ? 0 : lesson->label,
                 .weight = maths_clamp(lesson->weight, 1 / WINDOW_LARGEST, WINDOW_LARGEST),
                 .miss = maths_clamp(miss, 0, WINDOW_LARGEST)};
    return true;
}

uint32_t window_surplus(const Window *window) {
    uint32_t blocks = 0;
    for (uint32_t kept = window->count; kept >= (LEAST_BLOCKS + 1) * WINDOW_BLOCK; blocks++) {
        kept -= WINDOW_BLOCK;
        uint32_t cells = cell_count(window) - window->samples[window->count - kept - 1].end;
        if (kept < window->size && cells < MOST_CELLS &&
            kept * window->setup->outputs->count < MOST_SCORES) {
            break;
        }
    }
    return blocks;
}

/* The mean without the two greatest, so that a wild target or two is not taken for a change. */
static double block_miss(const Window *window, uint32_t block) {
    double sum = 0, first = 0, second = 0;
    for (uint32_t i = block * WINDOW_BLOCK; i < (block + 1) * WINDOW_BLOCK; i++) {
        double miss = window->samples[i].miss;
        double lesser = miss < first ? miss : first;
        first = miss < first ? first : miss;
        sum += lesser < second ? lesser : second;
        second = lesser < second ? second : lesser;
    }
    return sum / (WINDOW_BLOCK - 2);
}

/* The miss of guessing each of the newest targets to be the one before it. */
static double naive_miss(const Window *window) {
    size_t width = target_width(window);
    double sum = 0;
    for (size_t i = (window->count - WINDOW_BLOCK) * width; i < window->count * width; i++) {
        sum += fabs(window->targets[i] - window->targets[i - width]);
    }
    return sum / WINDOW_BLOCK;
}

/* Dropping the window is costly, so a rise must matter as well as be beyond chance. A class is
 * missed by at most 1, which leaves a noisy stream little room to rise. */
static double notable_miss(const Window *window, double usual) {
    return target_width(window) ? 1.5 * usual + 0.1 * naive_miss(window) : 1.1 * usual + 0.05;
}

bool window_has_drifted(const Window *window) {
    uint32_t blocks = window->count / WINDOW_BLOCK;
    if (window->count % WINDOW_BLOCK || blocks < DRIFT_BLOCKS + CALM_LEAST) {
        return false;
    }
    uint32_t change = blocks - DRIFT_BLOCKS, calm = change < CALM_MOST ? change : CALM_MOST;
    double recent = INFINITY, sum = 0, squares = 0;
    for (uint32_t block = change - calm; block < blocks; block++) {
        double miss = block_miss(window, block);
        if (block < change) {
            sum += miss;
            squares += miss * miss;
        } else {
            recent = miss < recent ? miss : recent;
        }
    }
    double mean = sum / calm;
    double deviation = sqrt(maths_clamp(squares / calm - mean * mean, 0, INFINITY));
    return recent > notable_miss(window, mean) + DRIFT_DEVIATIONS * deviation;
}

void window_drop(Window *window, uint32_t blocks) {
    uint32_t gone = blocks * WINDOW_BLOCK, cells = window->samples[gone - 1].end;
    size_t width = target_width(window);
    memmove(window->cells, window->cells + cells, (cell_count(window) - cells) * sizeof(Cell));
    window->count -= gone;
    memmove(window->targets, window->targets + gone * width,
            window->count * width * sizeof(double));
    for (uint32_t i = 0; i < window->count; i++) {
        window->samples[i] = window->samples[i + gone];
        window->samples[i].end -= cells;
    }
}

void window_forget(Window *window, uint32_t input) {
    uint32_t kept = 0;
    for (uint32_t i = 0, at = 0; i < window->count; i++) {
        for (; at < window->samples[i].end; at++) {
            window->cells[kept] = window->cells[at];
            kept += window->cells[at].input != input;
        }
        window->samples[i].end = kept;
    }
}

void window_erase(Window *window, Erasure *erasure) {
    size_t width = target_width(window);
    uint32_t kept = 0, cells = 0;
    for (uint32_t i = 0, start = 0; i < window->count; i++) {
        Sample sample = window->samples[i];
        Row row = {.cells = window->cells + start, .count = sample.end - start};
        start = sample.end;
        if (!erasure_claims(erasure, &row)) {
            memmove(window->cells + cells, row.cells, row.count * sizeof(Cell));
            memmove(window->targets + kept * width, window->targets + i * width,
                    width * sizeof(double));
            sample.end = cells += row.count;
            window->samples[kept++] = sample;
        }
    }
    erasure_count_claimed(erasure, window->count - kept);
    window->count = kept;
}

static void cell_codec(Cell *cell, const Schema *schema, Codec *codec) {
    codec_u32(codec, &cell->column, schema->column_count - 1);
    const Column *column = &schema->columns[cell->column];
    cell->input = (uint16_t)column->input;
    cell->kind = (uint8_t)column->kind;
    if (cell->kind != CELL_LEVEL) {
        codec_double(codec, &cell->number);
    }
    if (cell->kind == CELL_TIME) {
        codec_bytes(codec, &cell->weekday, 1);
    }
    codec_require(codec, schema_holds(schema, cell));
}

static void sample_codec(Window *window, uint32_t index, uint32_t start, Codec *codec) {
    Sample *sample = &window->samples[index];
    for (Cell *cell = window->cells + start; cell < window->cells + sample->end; cell++) {
        cell_codec(cell, window->setup->schema, codec);
        codec_require(codec, cell == window->cells + start || cell[-1].input < cell->input);
    }
    size_t width = target_width(window);
    double *targets = window->targets + index * width;
    codec_doubles(codec, targets, width);
    for (size_t o = 0; o < width; o++) {
        codec_require(codec, fabs(targets[o]) <= WINDOW_LARGEST);
    }
    if (!width) {
        codec_u32(codec, &sample->label, window->setup->outputs->count - 1);
    }
    codec_double(codec, &sample->weight);
    codec_double(codec, &sample->miss);
    codec_require(codec, sample->weight >= 1 / WINDOW_LARGEST && sample->weight <= WINDOW_LARGEST &&
                             sample->miss >= 0 && sample->miss <= WINDOW_LARGEST);
}

void window_codec(Window *window, Codec *codec) {
    uint32_t count = window->count;
    codec_count(codec, &count, window->size + WINDOW_BLOCK - 1);
    codec_require(codec, count == 0 || window->setup->outputs->count > 0);
    for (uint32_t i = 0, start = 0; i < count && codec_ok(codec); i++) {
        uint32_t cells = codec_reading(codec) ? 0 : window->samples[i].end - start;
        codec_count(codec, &cells, LIMIT_INPUTS);
        if (codec_reading(codec)) {
            if (!codec_require(codec, reserve(window, cells))) {
                return;
            }
            window->samples[window->count++].end = start + cells;
        }
        sample_codec(window, i, start, codec);
        start += cells;
    }
}

uint32_t window_room(const Window *window) {
    uint32_t room = WINDOW_BLOCK;
    while (room <= window->count) {
        room *= 2;
    }
    return room < window->size ? room : window->size + WINDOW_BLOCK;
}
