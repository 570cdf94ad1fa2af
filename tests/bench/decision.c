/* Times the default chooser alone, from packed inputs to updated weights, in a world like the news
 * world of scripts/benchmarks/bandit_worlds.py.
 * Usage: decision CANDIDATES VISITS. Prints the CPU microseconds of a choice and its reward. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/random.h"
#include "engine/appraisal.h"

enum { MOST = 1000, TURNOVER = 100, TOPICS = 6 };

static Draft context, articles[MOST];
static char ids[MOST][24];
static uint32_t topics[MOST];
static Candidate candidates[MOST];
static Appraisal appraisals[MOST];

static uint32_t add_level(Draft *draft, const char *name, uint32_t levels, Random *random) {
    char text[16];
    uint32_t level = random_below(random, levels);
    snprintf(text, sizeof text, "%c%u", name[0], level);
    draft_add(draft, slice_of(name), value_text(slice_of(text)));
    return level;
}

static void publish(uint32_t number, uint32_t count, Random *random) {
    uint32_t place = number % count;
    Draft *draft = &articles[place];
    draft_reset(draft);
    topics[place] = add_level(draft, "topic", TOPICS, random);
    draft_add(draft, slice_of("length"), value_number(1 + 19 * random_unit(random)));
    add_level(draft, "desk", 4, random);
    snprintf(ids[place], sizeof ids[place], "a%u", number);
    candidates[place] = (Candidate){slice_of(ids[place]), .x = draft_fields(draft, SHAPE_OBJECT)};
}

/* Returns the visitor's group. */
static uint32_t arrive(Random *random) {
    draft_reset(&context);
    draft_add(&context, slice_of("age"), value_number(round(45 + 12 * random_normal(random))));
    draft_add(&context, slice_of("hour"), value_number(random_below(random, 24)));
    draft_add(&context, slice_of("noise"), value_number(random_normal(random)));
    add_level(&context, "device", 3, random);
    add_level(&context, "region", 12, random);
    return add_level(&context, "group", 5, random);
}

static uint32_t draw(uint32_t count, Random *random) {
    double total = 0;
    uint32_t chosen = 0;
    for (uint32_t i = 0; i < count; i++) {
        total += appraisals[i].weight;
        chosen = random_unit(random) * total < appraisals[i].weight ? i : chosen;
    }
    return chosen;
}

static Status run(Heap *heap, uint32_t count, uint32_t visits, Error *error) {
    Model *model;
    Random random = random_start(1, 0);
    TRY(model_create(heap, &(Definition){.task = TASK_CHOICE}, &model, error));
    double start = clock_read(CLOCK_THREAD_CPUTIME_ID);
    for (uint32_t visit = 0, published = 0; visit < visits; visit++) {
        while (published < count + visit / TURNOVER) {
            publish(published++, count, &random);
        }
        uint32_t group = arrive(&random);
        Offer offer = {draft_fields(&context, SHAPE_OBJECT), candidates, count};
        TRY(appraisal_make(model, &offer, appraisals, error));
        uint32_t chosen = draw(count, &random);
        bool clicked = random_unit(&random) < (topics[chosen] == group ? 0.1 : 0.04);
        TRY(appraisal_learn(model, &offer.x, &candidates[chosen], 0, clicked, error));
    }
    printf("%.1f\n", (clock_read(CLOCK_THREAD_CPUTIME_ID) - start) / visits * 1e6);
    return STATUS_OK;
}

int main(int argc, char **argv) {
    long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    long visits = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (count < 1 || count > MOST || visits < 1 || visits > INT32_MAX) {
        fprintf(stderr, "Usage: decision CANDIDATES VISITS, with up to %d candidates\n", MOST);
        return EXIT_FAILURE;
    }
    Heap heap = {0};
    Error error;
    Status status = run(&heap, (uint32_t)count, (uint32_t)visits, &error);
    if (status != STATUS_OK) {
        fprintf(stderr, "decision: %s\n", error.detail);
    }
    heap_finish(&heap);
    return status == STATUS_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
