/* Data as people send it, with nothing declared. Each error is the mean over the last rows. */
#include <stdio.h>
#include <time.h>

#include "sparse/examples.h"
#include "support/suite.h"

typedef Fields Scene(int row, Random *random, double *y);

static Fields codes(int row, Random *random, double *y) {
    (void)row;
    uint32_t code = random_below(random, 150);
    *y = effect_of(code, 10) + random_normal(random);
    return object("zip=%u", 10000 + (uint32_t)(hash_mix(code) % 600) * 150 + code);
}

static Fields weekly_items(int row, Random *random, double *y) {
    uint32_t item = (uint32_t)row / 6000 * 200 + random_below(random, 200);
    *y = effect_of(item, 10) + 0.5 * random_normal(random);
    return object("item=i%u", item);
}

static Fields tag_lists(int row, Random *random, double *y) {
    (void)row;
    char text[512], *at = text;
    bool taken[100] = {false};
    *y = random_normal(random);
    for (uint32_t i = 0, count = 1 + random_below(random, 12); i < count;) {
        uint32_t tag = random_below(random, 100);
        if (!taken[tag]) {
            taken[tag] = true;
            *y += effect_of(tag, 5);
            at += snprintf(at, 32, "tags.%u=t%u ", i++, tag);
        }
    }
    return object("%s", text);
}

/* `good` first comes long after the last name has become an input. */
static Fields bags_of_words(int row, Random *random, double *y) {
    char text[512], *at = text;
    for (int i = 0; i < 10; i++) {
        at += snprintf(at, 32, "w%d=1 ", 10 * row + i);
    }
    bool early = random_below(random, 2), good = row >= 1500 && random_below(random, 2);
    *y = 5 * early + 10 * good;
    return object("%s %s %s", text, early ? "fine=1" : "", good ? "good=1" : "");
}

static struct tm draw_time(Random *random) {
    struct tm parts;
    gmtime_r(&(time_t){1600000000 + (time_t)random_below(random, 100000000)}, &parts);
    return parts;
}

static Fields seasons(int row, Random *random, double *y) {
    (void)row;
    struct tm day = draw_time(random);
    *y = 20 * (day.tm_mon >= 5 && day.tm_mon <= 7) + random_normal(random);
    return object("day=%d-%02d-%02d", 1900 + day.tm_year, 1 + day.tm_mon, day.tm_mday);
}

static Fields mornings(int row, Random *random, double *y) {
    struct tm time = draw_time(random);
    *y = 10 * (time.tm_hour >= 5 && time.tm_hour < 8);
    return phrase("when", "%d-%02d-%02d %0*d:%02d%s", 1900 + time.tm_year, 1 + time.tm_mon,
                  time.tm_mday, 1 + row % 2, time.tm_hour, time.tm_min, row % 2 ? ":00 UTC" : "");
}

static const struct {
    Scene *scene;
    int rows, scored;
    double bound;
    const char *input;
    ReadAs read_as;
} STREAMS[] = {
    {codes, 12000, 2000, 1.5, "zip", READ_AS_CODE},
    {weekly_items, 48000, 6000, 1, "item", READ_AS_CATEGORY},
    {tag_lists, 4000, 1000, 1.5, "tags", READ_AS_TAGS},
    {bags_of_words, 3000, 500, 1, OTHER_KEYS, READ_AS_KEYS},
    {seasons, 3000, 500, 2, "day", READ_AS_TIME},
    {mornings, 3000, 500, 0.5, "when", READ_AS_TIME},
};

START_TEST(learns_the_stream) {
    int stream = _i / LEARNER_COUNT;
    Subject subject;
    start_learner(&subject, _i % LEARNER_COUNT, TASK_REGRESSION, (Slice){0});
    Random random = random_start(5, stream);
    double mean = 0;
    for (int row = 0; row < STREAMS[stream].rows; row++) {
        double y;
        Fields x = STREAMS[stream].scene(row, &random, &y);
        double error = miss(&subject, x, y);
        mean += row >= STREAMS[stream].rows - STREAMS[stream].scored
                    ? error / STREAMS[stream].scored
                    : 0;
    }
    EXPECT(&subject, mean < STREAMS[stream].bound, "(%g) on %s", mean, STREAMS[stream].input);
    unsigned ways = input_read_as(subject.model, input_named(&subject, STREAMS[stream].input));
    EXPECT(&subject, ways >> STREAMS[stream].read_as & 1, "(%x) on %s", ways,
           STREAMS[stream].input);
    subject_finish(&subject);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, learns_the_stream, 0, COUNT_OF(STREAMS) * LEARNER_COUNT);
    return "sparse streams";
}
