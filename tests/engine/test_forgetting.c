/* How steps are renumbered after a forgetting, and how a value is found in text. */
#include "base/random.h"
#include "engine/gaps.h"
#include "runtime/redaction.h"
#include "support/suite.h"

enum { STEPS = 60 };

/* Takes some of the steps away. `numbers` gives each first step its present number. */
static Gaps forget_some(Random *random, Heap *heap, uint64_t numbers[STEPS + 1]) {
    Gaps gaps = {0};
    uint64_t closed[STEPS + 1] = {0};
    for (uint64_t step = 1; step <= numbers[STEPS]; step++) {
        bool gone = random_below(random, 4) == 0;
        closed[step] = closed[step - 1] + !gone;
        ck_assert(!gone || gaps_add(&gaps, heap, step - 1, step));
    }
    for (size_t step = 0; step <= STEPS; step++) {
        numbers[step] = closed[numbers[step]];
    }
    return gaps;
}

static Gaps saved_and_loaded(Gaps gaps, Heap *heap) {
    Buffer saved = {0};
    gaps_codec(&gaps, heap, &(Codec){.out = &saved});
    Gaps loaded = {0};
    Codec codec = codec_reader(buffer_slice(&saved));
    gaps_codec(&loaded, heap, &codec);
    ck_assert(codec_ok(&codec) && codec_left(&codec) == 0);
    buffer_finish(&saved);
    return loaded;
}

START_TEST(joined_gaps_renumber_as_one_forgetting_after_another_does) {
    for (uint64_t seed = 0; seed < 100; seed++) {
        Random random = random_start(seed, 0);
        Heap heap = {0};
        uint64_t numbers[STEPS + 1];
        for (size_t step = 0; step <= STEPS; step++) {
            numbers[step] = step;
        }
        Gaps all = {0};
        for (uint64_t least = 0; least < 30; least += 1 + random_below(&random, 12)) {
            Gaps more = forget_some(&random, &heap, numbers), both = {0};
            ck_assert(gaps_join(&all, &more, least, &heap, &both));
            all = saved_and_loaded(both, &heap);
            bool right = true;
            for (uint64_t step = least; step <= STEPS; step++) {
                uint64_t opened = gaps_open(&all, numbers[step]);
                right &= gaps_close(&all, step) == numbers[step] &&
                         gaps_close(&all, opened) == numbers[step] &&
                         gaps_close(&all, opened + 1) == numbers[step] + 1;
            }
            ck_assert_msg(right, "seed %d", (int)seed);
        }
        heap_finish(&heap);
    }
}
END_TEST

#define LONG "0123456789abcdefghij0123456789abcdefghij0123456789abcdefghij0123456789"

static const struct {
    const char *value, *json, *redacted; /* NULL if it stays */
} REPLIES[] = {
    {"u-17", "[\"a \\\"u-17\\\", u-17\"]", "[\"a \\\"(forgotten)\\\", (forgotten)\"]"},
    {"u-17", "[\"u-170\",\"xu-17\",{\"u-17\":1}]", NULL},
    {"say \"é\"\n\x1f", "{\"id\":\"say \\\"é\\\"\\n\\u001f\"}", "{\"id\":\"(forgotten)\"}"},
    {"123456", "[0.123456,\"123456\"]", "[0.123456,\"(forgotten)\"]"},
    {"170", "[\"batch-170\"]", NULL},
    {"a", "[\"a word\"]", NULL},
    {LONG "tail", "[\"cut: " LONG "...\"]", "[\"cut: (forgotten)...\"]"},
    {"u-17", "[\"u-1\\", NULL},
};

START_TEST(a_value_is_redacted_only_where_it_stands_as_itself) {
    Draft values = {0};
    Buffer out = {0};
    draft_value(&values, value_text(slice_of(REPLIES[_i].value)));
    Criterion criterion = {.spellings = draft_fields(&values, SHAPE_ARRAY)};
    const char *redacted = REPLIES[_i].redacted;
    ck_assert(redact_json(&criterion, slice_of(REPLIES[_i].json), &out) == !!redacted);
    buffer_add_byte(&out, '\0');
    ck_assert_str_eq(out.data, redacted ? redacted : REPLIES[_i].json);
    buffer_finish(&out);
    draft_finish(&values);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_test(tests, joined_gaps_renumber_as_one_forgetting_after_another_does);
    tcase_add_loop_test(tests, a_value_is_redacted_only_where_it_stands_as_itself, 0,
                        COUNT_OF(REPLIES));
    return "forgetting";
}
