#include "simulation/examples.h"

#define ONE_OF(random, list) (list)[random_below(random, COUNT_OF(list))]

/* Words that recur, in several scripts, and one that seldom does, so that small tables overflow. */
static void write_note(Random *random, Buffer *out) {
    static const char *const WORDS[] = {"late", "again", "Call", "call", "ПРИЗ", "今日は", "café"};
    buffer_add_text(out, ", \"note\": \"");
    for (uint32_t left = 1 + random_below(random, 3); left > 0; left--) {
        buffer_printf(out, "%s ", ONE_OF(random, WORDS));
    }
    buffer_printf(out, "w%u\"", random_below(random, 300));
}

static void write_tags(Random *random, Buffer *out) {
    buffer_add_text(out, ", \"tags\": [");
    for (uint32_t i = 0, count = random_below(random, 4); i < count; i++) {
        buffer_printf(out, "%s\"t%u\"", i ? ", " : "", random_below(random, 6));
    }
    buffer_add_text(out, "]");
}

/* Several layouts of names, a level that is often new, and values that bring warnings. */
void examples_write_x(Random *random, uint32_t id, Buffer *out) {
    static const char *const EXTRAS[] = {"\"gap\": null",
                                         "\"when\": \"2024-05-17T09:30:00Z\"",
                                         "\"when\": \"2024/11/2 9:30 PM UTC\"",
                                         "\"when\": \"soon\"",
                                         "\"shop\": 1040",
                                         "\"shop\": 77",
                                         "\"shop\": \" 77\""};
    Random own = random_start(id && random_below(random, 8) ? id : random_bits(random), 0);
    uint32_t size = random_below(&own, 9), colour = random_below(&own, 12);
    buffer_printf(out, "\"x\": {\"size\": %u.5, \"colour\": \"%c%u\"", size,
                  random_below(&own, 30) ? 'c' : 'C', colour);
    if (random_below(&own, 2)) {
        write_note(&own, out);
    }
    if (random_below(&own, 4) == 0) {
        write_tags(&own, out);
    }
    if (random_below(&own, 4) == 0) {
        buffer_printf(out, ", %s", ONE_OF(&own, EXTRAS));
    }
    buffer_add_text(out, "}");
}

void examples_write(Random *random, Form form, bool amounts, Buffer *out) {
    uint32_t id = form >= FORM_HELD ? 1 + random_below(random, 12) : 0, y = random_below(random, 3);
    buffer_printf(out, "{\"y\": %u", amounts && y == 2 ? 1u << random_below(random, 8) : y);
    if (id) {
        buffer_printf(out, ", \"id\": %u", id);
    }
    if (form != FORM_LABEL || random_below(random, 3) == 0) {
        buffer_add_text(out, ", ");
        examples_write_x(random, id, out);
    }
    uint32_t twist = random_below(random, 100);
    if (form == FORM_QUESTION && twist < 30) {
        buffer_add_text(out, ", \"explain\": true");
    } else if (twist < 10) {
        buffer_printf(out, ", \"weight\": %g", twist ? twist * twist / 20.0 - 0.05 : -1);
    }
    /* Other learners refuse quantiles, and all refuse a level of 0; with them goes the batch. */
    if (random_below(random, amounts ? 3 : 100) == 0) {
        buffer_printf(out, ", \"quantiles\": [0.9, 0.%02u]", random_below(random, 100));
    }
    buffer_add_text(out, "}");
}

/* An id nearly always comes with the same offer, and one in four fills two slots. */
static uint32_t write_offer(Random *random, uint32_t id, Buffer *out) {
    Random own = random_start(id ? id : random_bits(random), 1);
    uint32_t slots = id % 4 == 1 || (!id && random_below(&own, 4) == 0) ? 2 : 1;
    examples_write_x(random, id, out);
    buffer_add_text(out, ", \"candidates\": [0, {\"id\": \"b\"}");
    for (uint32_t i = 1, count = random_below(&own, 4); i <= count; i++) {
        buffer_printf(out, ", {\"id\": %u, ", random_below(random, 200) ? i : 0);
        examples_write_x(&own, i, out);
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, random_below(&own, 2) ? "], \"baseline\": \"b\"" : "]");
    return slots;
}

void examples_write_choice(Random *random, Form form, Buffer *out) {
    uint32_t id = form != FORM_HELD || random_below(random, 8) ? 1 + random_below(random, 8) : 0;
    uint32_t reward = random_below(random, 3), twist = random_below(random, 100);
    buffer_add_text(out, "{");
    if (id) {
        buffer_printf(out, "\"id\": %u, ", id);
    }
    if (form == FORM_LABEL) {
        buffer_printf(out, "\"reward\": %u, \"slot\": %u}", reward,
                      id % 4 == 1 ? twist % 2 : !twist);
        return;
    }
    uint32_t slots = write_offer(random, id, out);
    if (form != FORM_PLAIN) {
        buffer_printf(out, ", \"slots\": %u, \"explain\": %s}", slots,
                      twist < 30 ? "true" : "null");
    } else if (slots == 1) {
        buffer_printf(out, ", \"choice\": %s, \"probability\": %g, \"reward\": %u}",
                      twist % 2 ? "0" : "\"b\"", twist ? 0.5 : 0, reward);
    } else {
        buffer_printf(out,
                      ", \"choices\": [\"b\", 0], \"slot_probabilities\": [0.5, 1], \"reward\": "
                      "[%u, 0]}",
                      reward);
    }
}
