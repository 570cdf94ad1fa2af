/* The most recent examples, oldest first. They leave in blocks of 64, so that a set of examples
 * held as bits moves by whole words. */
#ifndef COPPICE_ALGORITHMS_RULES_WINDOW_H
#define COPPICE_ALGORITHMS_RULES_WINDOW_H

#include "algorithms/algorithm.h"

enum { WINDOW_BLOCK = 64 };

/* Targets and regression weights stay within this, so that sums of their squares are finite. */
#define WINDOW_LARGEST 1e100

typedef struct {
    uint32_t end; /* of its cells */
    uint32_t label;
    double weight;
    double miss; /* how wrong the rules were about it when it came */
} Sample;

typedef struct {
    const Setup *setup;
    uint32_t size; /* it holds less than a block more than this */
    uint32_t count;
    Sample *samples;
    Cell *cells;
    double *targets; /* for regression: every output of each sample */
} Window;

bool window_add(Window *window, const Row *row, const Lesson *lesson, double miss);

/* How many of the oldest blocks should go for lack of room. */
uint32_t window_surplus(const Window *window);

/* Whether the newest blocks were predicted so much worse than those before them that the target
 * must have changed. */
bool window_has_drifted(const Window *window);

void window_drop(Window *window, uint32_t blocks);
void window_forget(Window *window, uint32_t input);
void window_erase(Window *window, Erasure *erasure);
void window_codec(Window *window, Codec *codec);

/* A count of at least the window's, which rises rarely: what scratch memory is sized for. */
uint32_t window_room(const Window *window);

static inline Row window_row(const Window *window, uint32_t index) {
    uint32_t start = index ? window->samples[index - 1].end : 0;
    return (Row){.cells = window->cells + start, .count = window->samples[index].end - start};
}

#endif
