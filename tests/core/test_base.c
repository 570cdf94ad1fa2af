/* Memory, the codec, hashes, dictionaries and text. */
#include <stdio.h>

#include "base/json.h"
#include "base/random.h"
#include "base/text.h"
#include "support/subject.h"
#include "support/suite.h"

static void expect_text(Buffer *buffer, const char *expected) {
    buffer_add_byte(buffer, '\0');
    ck_assert_str_eq(buffer->data, expected);
    buffer_finish(buffer);
}

START_TEST(a_heap_accounts_for_every_byte) {
    Budget budget = {.limit = 20000};
    Heap heap = {.budget = &budget};
    Random random = random_start(11, 0);
    unsigned char *arrays[16] = {0};
    size_t sizes[16] = {0}, refusals = 0;
    for (int round = 0; round < 5000; round++) {
        size_t i = random_below(&random, 16), size = random_below(&random, 3000);
        if (round % 3 == 0) {
            heap_free(&heap, arrays[i]);
            arrays[i] = NULL, sizes[i] = 0;
        } else if (HEAP_RESERVE(&heap, arrays[i], size)) {
            for (size_t j = 0; j < size; j++) {
                REQUIRE(arrays[i][j] == (j < sizes[i] ? i + 1 : 0), "byte %zu", j);
                arrays[i][j] = i + 1;
            }
            sizes[i] = size > sizes[i] ? size : sizes[i];
        } else {
            refusals++;
        }
        REQUIRE((uintptr_t)arrays[i] % 32 == 0 && heap.bytes == budget.used &&
                    heap.bytes <= budget.limit,
                "round %d", round);
    }
    ck_assert(refusals > 0 && heap.exhausted);
    heap_finish(&heap);
    ck_assert_uint_eq(budget.used, 0);
    ck_assert_ptr_null(heap_alloc(&(Heap){0}, SIZE_MAX / 2 + 2, 2));
}
END_TEST

static bool give_back_ten(void *context) {
    Budget *budget = context;
    bool possible = budget->used > 50;
    budget_give(budget, possible ? 10 : 0);
    return possible;
}

START_TEST(a_budget_reclaims_before_it_refuses) {
    Budget budget = {.limit = 100, .reclaim = give_back_ten, .context = &budget};
    ck_assert(budget_take(&budget, 100) && budget_take(&budget, 25));
    ck_assert_uint_eq(budget.used, 95);
    ck_assert(!budget_take(&budget, SIZE_MAX));
    ck_assert_uint_eq(budget.used, 95);
    ck_assert(!budget_take(&budget, 60));
}
END_TEST

START_TEST(a_buffer_fails_at_its_budget_and_gives_it_back) {
    Budget budget = {.limit = 100000};
    Buffer buffer = {.budget = &budget};
    while (!buffer.failed) {
        buffer_printf(&buffer, "%0500d", 1);
    }
    ck_assert(buffer.size > 50000 && buffer.size < 120000 && budget.used > 0);
    buffer_reset(&buffer);
    ck_assert(!buffer.failed && buffer.size == 0 && budget.used == 0);
    ck_assert_ptr_null(buffer_room(&buffer, SIZE_MAX));
    buffer_finish(&buffer);
}
END_TEST

typedef struct {
    uint64_t wide;
    uint32_t narrow;
    bool flag;
    double number;
    Slice text;
} Record;

static void record_codec(Record *record, Codec *codec) {
    codec_u64(codec, &record->wide);
    codec_u32(codec, &record->narrow, UINT32_MAX);
    codec_bool(codec, &record->flag);
    codec_double(codec, &record->number);
    codec_slice(codec, &record->text);
}

START_TEST(the_codec_reads_what_it_wrote_and_no_less) {
    Random random = random_start(12, 0);
    for (int i = 0; i < 640; i++) {
        Record sent = {random_bits(&random) >> i % 64, (uint32_t)random_bits(&random) >> i % 32,
                       i % 2, random_normal(&random), (Slice){"a\0bcdef", i % 8}};
        Buffer bytes = {0};
        Codec codec = codec_writer(&bytes);
        record_codec(&sent, &codec);
        Record got = {0};
        for (size_t size = 0; size <= bytes.size; size++) {
            codec = codec_reader((Slice){bytes.data, size});
            record_codec(&got, &codec);
            REQUIRE(codec_ok(&codec) == (size == bytes.size), "%zu of %zu", size, bytes.size);
        }
        REQUIRE(got.wide == sent.wide && got.narrow == sent.narrow && got.flag == sent.flag &&
                    got.number == sent.number && slice_equal(got.text, sent.text),
                "round %d", i);
        buffer_finish(&bytes);
    }
}
END_TEST

START_TEST(the_codec_refuses_unsound_values) {
    uint32_t value = 0;
    Codec codec = codec_reader(slice_of("\x0b"));
    codec_u32(&codec, &value, 10);
    ck_assert(!codec_ok(&codec) && value == 0);
    codec = codec_reader(slice_of("\x03xy"));
    codec_count(&codec, &value, 10);
    ck_assert(!codec_ok(&codec) && value == 0);
    codec = codec_reader(slice_of("\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"));
    codec_u64(&codec, &(uint64_t){0});
    ck_assert(!codec_ok(&codec));
    codec = codec_reader((Slice){(const char *)&(float){INFINITY}, sizeof(float)});
    codec_floats(&codec, &(float){0}, 1);
    ck_assert(!codec_ok(&codec));
    codec = codec_reader((Slice){(const char *)&(double){NAN}, sizeof(double)});
    codec_double(&codec, &(double){0});
    ck_assert(!codec_ok(&codec));
}
END_TEST

START_TEST(checksums_are_crc32c_on_every_path) {
    ck_assert_uint_eq(hash_checksum(0, slice_of("123456789")), 0xe3069283);
    const char *text = "The same sum, wherever the bytes are cut and however aligned.";
    uint32_t whole = hash_checksum_portable(0, slice_of(text));
    for (size_t cut = 0; text[cut]; cut++) {
        uint32_t start = hash_checksum(0, (Slice){text, cut});
        ck_assert_uint_eq(hash_checksum(start, slice_of(text + cut)), whole);
    }
}
END_TEST

/* Stored learners depend on these. The first is SplitMix64's published output from state 0. */
START_TEST(stored_hashes_never_change) {
    ck_assert_uint_eq(random_bits(&(Random){0}), 0xe220a8397b1dcdafu);
    ck_assert_uint_eq(hash_bytes(0, slice_of("a level of a category")), 0xc4d31b769fb38370u);
}
END_TEST

START_TEST(a_dictionary_numbers_words_in_order) {
    Heap heap = {0};
    Dictionary words = {0};
    for (uint32_t i = 0; i < 6000; i++) {
        char text[16];
        uint32_t index = i % 3000;
        Slice word = {text, index ? snprintf(text, sizeof text, "%c%u", index % 2, index) : 0};
        REQUIRE(dictionary_find(&words, word) == (i < 3000 ? NONE : index) &&
                    dictionary_add(&words, &heap, word) == index &&
                    slice_equal(dictionary_word(&words, index), word),
                "word %u", i);
    }
    dictionary_clear(&words, &heap);
    ck_assert_uint_eq(heap.bytes, 0);
}
END_TEST

START_TEST(json_has_its_commas_whatever_strings_hold) {
    Buffer out = {0};
    json_open(&out, '{');
    json_put_open(&out, "a", '[');
    json_string(&out, slice_of("{"));
    json_string(&out, slice_of(":"));
    json_number(&out, NAN);
    json_open(&out, '{');
    json_close(&out, '}');
    json_number(&out, -0.25);
    json_close(&out, ']');
    json_put_bool(&out, "b", true);
    json_key_slice(&out, slice_of("\"\n"));
    json_integer(&out, UINT64_MAX);
    json_close(&out, '}');
    expect_text(&out, "{\"a\":[\"{\",\":\",null,{},-0.25],\"b\":true,"
                      "\"\\\"\\u000a\":18446744073709551615}");
    json_string(&out, (Slice){"\\\0\xc3\xa9\xff\xed\xa0\x80\xe2\x82", 10});
    expect_text(&out, "\"\\\\\\u0000\xc3\xa9\\ufffd\\ufffd\\ufffd\\ufffd\\ufffd\\ufffd\"");
}
END_TEST

/* Writes every code point in every length that can hold it; only the shortest is UTF-8. */
START_TEST(utf8_is_checked_exactly) {
    static const uint32_t FIRST[] = {0, 0, 0x80, 0x800, 0x10000}, BITS[] = {0, 0, 11, 16, 21};
    for (size_t length = 2; length <= 4; length++) {
        for (uint32_t point = 0; point < 1u << BITS[length]; point++) {
            char bytes[4] = {(char)(0xff00 >> length | point >> 6 * (length - 1))};
            for (size_t i = 1; i < length; i++) {
                bytes[i] = (char)(0x80 | (point >> 6 * (length - 1 - i) & 0x3f));
            }
            bool valid = point >= FIRST[length] && point <= 0x10ffff && point >> 11 != 0x1b;
            REQUIRE(text_utf8_length(bytes, bytes + length) == (valid ? length : 0) &&
                        text_utf8_length(bytes, bytes + length - 1) == 0,
                    "U+%x in %zu bytes", point, length);
        }
    }
}
END_TEST

START_TEST(messages_suggest_and_fit) {
    static const char *const WORDS[] = {"features", "step_size", "tester", NULL};
    ck_assert_str_eq(text_nearest(WORDS, slice_of("StepSize")), "step_size");
    ck_assert_str_eq(text_nearest(WORDS, slice_of("test")), "tester");
    char list[14];
    text_join(WORDS, list, sizeof list);
    ck_assert_str_eq(list, "features, ste");
    Error error;
    error_fill(&error, STATUS_INVALID, "code", "%01000d", 0);
    error_prefix(&error, "example %d: ", 7);
    ck_assert_uint_eq(strlen(error.detail), sizeof error.detail - 1);
    ck_assert_mem_eq(error.detail, "example 7: 000", 14);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_test(tests, a_heap_accounts_for_every_byte);
    tcase_add_test(tests, a_budget_reclaims_before_it_refuses);
    tcase_add_test(tests, a_buffer_fails_at_its_budget_and_gives_it_back);
    tcase_add_test(tests, the_codec_reads_what_it_wrote_and_no_less);
    tcase_add_test(tests, the_codec_refuses_unsound_values);
    tcase_add_test(tests, checksums_are_crc32c_on_every_path);
    tcase_add_test(tests, stored_hashes_never_change);
    tcase_add_test(tests, a_dictionary_numbers_words_in_order);
    tcase_add_test(tests, json_has_its_commas_whatever_strings_hold);
    tcase_add_test(tests, utf8_is_checked_exactly);
    tcase_add_test(tests, messages_suggest_and_fit);
    return "base";
}
