/* The optional sections of a saved state. */
#include "engine/learner.h"
#include "engine/sections.h"
#include "support/suite.h"

typedef struct {
    uint64_t first, second;
} Pair;

static bool has_first(const void *pair) {
    return ((const Pair *)pair)->first;
}

static bool has_second(const void *pair) {
    return ((const Pair *)pair)->second;
}

static Status first_codec(void *pair, Codec *codec, Error *error) {
    (void)error;
    codec_u64(codec, &((Pair *)pair)->first);
    return STATUS_OK;
}

static Status second_codec(void *pair, Codec *codec, Error *error) {
    codec_u64(codec, &((Pair *)pair)->second);
    return ((Pair *)pair)->second == 'n' ? error_newer(error, "an n") : STATUS_OK;
}

static const Section TABLE[] = {{2, has_first, first_codec}, {7, has_second, second_codec}, {0}};

START_TEST(only_what_is_used_is_saved_and_it_comes_back) {
    Pair pair = {_i & 1 ? 5 : 0, _i & 2 ? 9 : 0}, again = {0};
    Buffer bytes = {0};
    Error error;
    sections_save(TABLE, &pair, &(Codec){.out = &bytes});
    ck_assert_uint_eq(bytes.size, 1 + 3 * ((pair.first > 0) + (pair.second > 0)));
    Codec codec = codec_reader(buffer_slice(&bytes));
    ck_assert_int_eq(sections_load(TABLE, &again, &codec, &error), STATUS_OK);
    ck_assert(codec_ok(&codec) && again.first == pair.first && again.second == pair.second);
    buffer_finish(&bytes);
}
END_TEST

static const struct {
    const char *bytes;
    Status status;
} REFUSED[] = {
    {"\1\3\1a", STATUS_NEWER},        /* a tag between the known ones */
    {"\2\2\1a\10\1a", STATUS_NEWER},  /* or after them */
    {"\1\7\1n", STATUS_NEWER},        /* the section's own verdict */
    {"\2\7\1a\2\1a", STATUS_DAMAGED}, /* out of order */
    {"\2\2\1a\2\1a", STATUS_DAMAGED}, /* twice */
    {"\1\2\2aa", STATUS_DAMAGED},     /* bytes left over */
    {"\1\2\1\200", STATUS_DAMAGED},   /* too few */
    {"\2\2\1a", STATUS_DAMAGED},      /* cut short */
};

START_TEST(unknown_sections_are_newer_and_unsound_ones_damaged) {
    Codec codec = codec_reader(slice_of(REFUSED[_i].bytes));
    Error error;
    Status status = sections_load(TABLE, &(Pair){0}, &codec, &error);
    ck_assert_int_eq(status || codec_ok(&codec) ? status : STATUS_DAMAGED, REFUSED[_i].status);
}
END_TEST

START_TEST(a_learner_reads_sections_after_all_the_rest) {
    Learner *learner, *again = NULL;
    Error error;
    Buffer bytes = {0};
    ck_assert_int_eq(learner_create(NULL, &(Definition){.revision = 2}, &learner, &error),
                     STATUS_OK);
    learner_save(learner, &bytes);
    ck_assert_int_eq(bytes.data[0], 2);
    bytes.data[0] = 3;
    ck_assert_int_eq(learner_load(NULL, buffer_slice(&bytes), &again, &error), STATUS_DAMAGED);
    buffer_add_text(&bytes, "\1\177\1a");
    ck_assert_int_eq(learner_load(NULL, buffer_slice(&bytes), &again, &error), STATUS_NEWER);
    ck_assert_ptr_nonnull(strstr(error.detail, "tagged 127"));
    buffer_finish(&bytes);
    learner_destroy(learner);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, only_what_is_used_is_saved_and_it_comes_back, 0, 4);
    tcase_add_loop_test(tests, unknown_sections_are_newer_and_unsound_ones_damaged, 0,
                        COUNT_OF(REFUSED));
    tcase_add_test(tests, a_learner_reads_sections_after_all_the_rest);
    return "sections";
}
