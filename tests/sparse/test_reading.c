/* The input rules of the learners that read terms, and their remarks. */
#include <stdio.h>

#include "sparse/examples.h"
#include "support/suite.h"

static void teach(Subject *subject, const char *first, const char *second, int count) {
    for (int i = 0; i < count; i++) {
        subject_update(subject, object("v=%s", i % 2 ? first : second), scalar("%d", i % 2));
    }
}

/* `words` is part of the only remark on the example last bound, or NULL if there must be none. */
static void expect_remark(const Subject *subject, const char *words) {
    const Binder *binder = &subject->model->binder;
    Buffer out = {0};
    for (uint32_t i = 0; i < binder->remark_count; i++) {
        remark_word(&binder->remarks[i], &out);
    }
    buffer_add_byte(&out, '\0');
    ck_assert_msg(binder->remark_count == (words != NULL) && (!words || strstr(out.data, words)),
                  "wanted %s; got %s", words ? words : "none", out.data);
    buffer_finish(&out);
}

static double predicted(Subject *subject, Fields x) {
    return subject_predict(subject, x).values[0];
}

START_TEST(reads_lenient_numbers_and_says_so) {
    Subject subject;
    start_learner(&subject, _i % LEARNER_COUNT, TASK_REGRESSION,
                  declared("v", _i < LEARNER_COUNT ? INPUT_AUTO : INPUT_NUMBER));
    teach(&subject, "2.5", "1", 40);
    double high = predicted(&subject, object("v=2.5")), low = predicted(&subject, object("v=1"));
    expect_remark(&subject, NULL);
    ck_assert(high > low);
    ck_assert(predicted(&subject, phrase("v", " 2.5")) == high);
    expect_remark(&subject, "input \"v\" got \" 2.5\", which was read as 2.5");
    ck_assert(predicted(&subject, phrase("v", "+2.5")) == high);
    ck_assert(predicted(&subject, phrase("v", "True")) == low);
    subject_update(&subject, phrase("v", "true"), scalar("0"));
    expect_remark(&subject, "read as 1;");
    subject_finish(&subject);
}
END_TEST

START_TEST(remarks_on_values_that_it_cannot_use) {
    static const struct {
        const char *first, *second, *odd, *on_predict, *on_update;
    } CASES[] = {
        {"1", "2", "1,425", "not a number", "not a number"},
        {"2024-01-05", "2024-02-06", "05.01.2024", "not a time", "not a time"},
        {"2024-01-05", "2024-02-06", "1704441900", "not a time", "not a time"},
        {"1", "2", "2024-01-05", "not a number", "not a number"},
        {"red", "blue", "7", "other kinds of value", "other kinds of value"},
        {"red", "blue", "green", "not been learned from", NULL},
        {"red", "blue", "RED", "differs from \"red\"", "differs from \"red\""},
        {"red", "blue", "blue", NULL, NULL},
        {"red", "blue", "+47123", "not been learned from", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Subject subject;
        start_learner(&subject, LEARNER_LINEAR, TASK_REGRESSION, (Slice){0});
        teach(&subject, CASES[i].first, CASES[i].second, 50);
        subject_restart(&subject);
        subject_predict(&subject, object("v=%s", CASES[i].odd));
        expect_remark(&subject, CASES[i].on_predict);
        subject_update(&subject, object("v=%s", CASES[i].odd), scalar("1"));
        expect_remark(&subject, CASES[i].on_update);
        subject_update(&subject, object("v=%s", CASES[i].odd), scalar("1"));
        expect_remark(&subject, NULL);
        subject_finish(&subject);
    }
}
END_TEST

START_TEST(remarks_once_on_a_column_that_it_may_misread) {
    static const char *const CASES[][2] = {{"v=05/01/2024", "year first"},
                                           {"v=5.1.2024", "year first"},
                                           {"v=1.2.10", NULL},
                                           {"v=1,425", "thousands"},
                                           {"v=$12.50", "thousands"},
                                           {"v=7%", "thousands"},
                                           {"v=₹500", "thousands"},
                                           {"v=1’425.50", "thousands"},
                                           {"v=١٧٫٤٧", "ASCII digits"},
                                           {"v=２.５", "ASCII digits"},
                                           {"v=٣أ", NULL},
                                           {"v=a,b", NULL},
                                           {"v=1234567890123456789", "quote it"},
                                           {"v='1234567890123456789'", NULL},
                                           {"v=1e300", NULL},
                                           {"v.0='17'", "{\"name\": \"v\", \"type\": \"tags\"}"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Subject subject;
        start_learner(&subject, LEARNER_LINEAR, TASK_REGRESSION, (Slice){0});
        for (int row = 0; row < 2; row++) {
            miss(&subject, object("%s", CASES[i][0]), 1);
            expect_remark(&subject, row ? NULL : CASES[i][1]);
        }
        subject_finish(&subject);
    }
}
END_TEST

START_TEST(remarks_on_an_unseen_level_unless_they_are_usual) {
    static const struct {
        const char *name, *prefix;
        int levels, rows;
        bool remarked;
    } CASES[] = {{"v", "c", 2, 3, true},
                 {"v", "c", 10, 40, true},
                 {"v", "New York ", 3, 40, true},
                 {"v", "id", 40, 40, false},
                 {"v", "some prose ", 5, 5, false},
                 {"v.0", "t", 2, 40, false}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Subject subject;
        start_learner(&subject, LEARNER_LINEAR, TASK_REGRESSION, (Slice){0});
        for (int row = 0; row < CASES[i].rows; row++) {
            miss(&subject, phrase(CASES[i].name, "%s%d", CASES[i].prefix, row % CASES[i].levels),
                 row);
        }
        subject_predict(&subject, phrase(CASES[i].name, "%s99", CASES[i].prefix));
        expect_remark(&subject, CASES[i].remarked ? "not been learned from" : NULL);
        subject_finish(&subject);
    }
}
END_TEST

START_TEST(tells_long_quoted_ids_apart) {
    Subject subject;
    start_learner(&subject, _i, TASK_REGRESSION, (Slice){0});
    teach(&subject, "'1234567890123456781'", "'1234567890123456782'", 200);
    double gap = predicted(&subject, object("v='1234567890123456781'")) -
                 predicted(&subject, object("v='1234567890123456782'"));
    EXPECT(&subject, gap > 0.8, "(%g)", gap);
    subject_finish(&subject);
}
END_TEST

START_TEST(remarks_on_a_young_input_and_on_long_prose) {
    Subject subject;
    start_learner(&subject, _i, TASK_REGRESSION, (Slice){0});
    teach(&subject, "red", "blue", 4);
    subject_predict(&subject, phrase("v", "a kind of%200s", "red"));
    expect_remark(&subject, "other kinds of value");
    subject_predict(&subject, object("v=7"));
    expect_remark(&subject, "other kinds of value");
    subject_update(&subject, object("v=7"), scalar("1"));
    expect_remark(&subject, NULL);
    teach(&subject, "1", "2", 20);
    subject_predict(&subject, phrase("v", "no reading today%200s", "sorry"));
    expect_remark(&subject, "not a number");
    subject_finish(&subject);
}
END_TEST

START_TEST(remarks_on_a_date_taken_for_unix_time) {
    Subject subject;
    start_learner(&subject, _i, TASK_REGRESSION, declared("v", INPUT_TIME));
    teach(&subject, "1704441900", "1704441900000", 2);
    expect_remark(&subject, NULL);
    subject_predict(&subject, object("v=20240105"));
    expect_remark(&subject, "got 20240105, which was read as Unix seconds");
    subject_update(&subject, object("v='20240105'"), scalar("1"));
    expect_remark(&subject, "with dashes");
    subject_finish(&subject);
}
END_TEST

START_TEST(remarks_on_a_label_much_like_another) {
    Subject subject;
    start_learner(&subject, _i, TASK_CLASSIFICATION, (Slice){0});
    teach(&subject, "a", "b", 20);
    subject_update(&subject, object("v=a"), scalar("'1.0'"));
    expect_remark(&subject, "y got \"1.0\", a new class that differs from \"1\"");
    subject_update(&subject, object("v=a"), scalar("１"));
    expect_remark(&subject, "differs from \"1\"");
    subject_update(&subject, object("v=a"), scalar("1\xc2\xa0"));
    expect_remark(&subject, "differs from \"1\"");
    subject_update(&subject, object("v=a"), scalar("spam"));
    expect_remark(&subject, NULL);
    subject_update(&subject, object("v=a"), scalar("Spam"));
    expect_remark(&subject, "differs from \"spam\"");
    subject_finish(&subject);
}
END_TEST

START_TEST(remarks_on_an_input_that_changes_its_shape) {
    static const struct {
        InputType type;
        const char *first, *second, *odd, *remark;
    } CASES[] = {
        {INPUT_AUTO, "v=1", "v=2", "v.0=1 v.1=2", "input \"v\" takes single values"},
        {INPUT_AUTO, "v=a", "v=b", "v.name.first=a", "input \"v\" takes single values"},
        {INPUT_CATEGORY, "w=1", "w=2", "v.0=a v.1=b", "input \"v\" takes single values"},
        {INPUT_AUTO, "v=1", "v=2", "v=1 v.1=2", NULL},
        {INPUT_AUTO, "v.0=a", "v.0=b", "v.0=a v.1=b", NULL},
        {INPUT_AUTO, "v.0=3", "v.0=70", "v.0=3 v.1=9 v.2=70", "\"v\", \"type\": \"tags\""},
        {INPUT_AUTO, "v.0=3.5", "v.0=70", "v.0=3 v.1=9", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Subject subject;
        start_learner(&subject, LEARNER_LINEAR, TASK_REGRESSION, declared("v", CASES[i].type));
        for (int row = 0; row < 4; row++) {
            miss(&subject, object("%s", row % 2 ? CASES[i].first : CASES[i].second), row);
        }
        subject_predict(&subject, object("%s", CASES[i].odd));
        expect_remark(&subject, CASES[i].remark);
        for (int row = 0; row < 2; row++) {
            miss(&subject, object("%s", CASES[i].odd), 1);
            expect_remark(&subject, row ? NULL : CASES[i].remark);
        }
        subject_finish(&subject);
    }
}
END_TEST

START_TEST(remarks_on_a_target_that_it_does_not_learn) {
    Subject subject;
    start_learner(&subject, _i, TASK_REGRESSION, (Slice){0});
    teach(&subject, "a", "b", 40);
    miss(&subject, object("v=a"), 20);
    expect_remark(&subject, NULL);
    miss(&subject, object("v=a"), -9999);
    expect_remark(&subject, "y is over 100 deviations");
    ck_assert(predicted(&subject, object("v=a")) > -20);
    subject_finish(&subject);
}
END_TEST

START_TEST(says_when_a_text_is_cut) {
    Subject subject;
    start_learner(&subject, LEARNER_LINEAR, TASK_REGRESSION, declared("v", INPUT_TEXT));
    Buffer text = {0};
    Draft draft = {0};
    enum { MOST = LIMIT_WORDS + LIMIT_LATER_WORDS };
    for (int words = 1; words <= MOST + 1; words++) {
        buffer_printf(&text, "w%d ", words);
        if (words >= MOST) {
            draft_reset(&draft);
            draft_add(&draft, slice_of("v"), value_text(buffer_slice(&text)));
            subject_update(&subject, draft_fields(&draft, SHAPE_OBJECT), scalar("1"));
            expect_remark(&subject, words > MOST ? "only in part" : NULL);
        }
    }
    draft_finish(&draft);
    buffer_finish(&text);
    subject_finish(&subject);
}
END_TEST

START_TEST(reads_a_long_text_to_its_end) {
    Subject subject;
    start_learner(&subject, _i, TASK_REGRESSION, (Slice){0});
    for (int i = 0; i < 200; i++) {
        miss(&subject, phrase("v", "case %d is %s", i, i % 2 ? "urgent" : "calm"), 10 * (i % 2));
    }
    Buffer text = {0};
    Draft draft = {0};
    for (int i = 0; i < 200000; i++) {
        buffer_add_text(&text, i % 2 ? "case " : "is ");
    }
    size_t before = subject.heap.bytes, body = text.size;
    double said[2];
    for (int urgent = 0; urgent < 2; urgent++) {
        text.size = body;
        buffer_add_text(&text, urgent ? "urgent" : "calm");
        draft_reset(&draft);
        draft_add(&draft, slice_of("v"), value_text(buffer_slice(&text)));
        said[urgent] = predicted(&subject, draft_fields(&draft, SHAPE_OBJECT));
        expect_remark(&subject, NULL);
    }
    EXPECT(&subject, said[1] > said[0] + 0.1, "(%g, %g)", said[1], said[0]);
    ck_assert_uint_lt(subject.heap.bytes, before + (2 << 20));
    draft_finish(&draft);
    buffer_finish(&text);
    subject_finish(&subject);
}
END_TEST

START_TEST(reads_one_word_among_phrases_and_one_tag_among_lists) {
    for (int lists = 0; lists < 2; lists++) {
        Subject subject;
        start_learner(&subject, _i, TASK_REGRESSION, (Slice){0});
        for (int i = 0; i < 600; i++) {
            const char *mood = i % 2 ? "good" : "bad";
            miss(&subject,
                 lists ? object("v.%d=%s v.%d=t%d", i % 3, mood, (i + 1) % 3, i % 7)
                       : phrase("v", "%s seat %d", mood, i % 7),
                 10 * (i % 2) + effect_of(i, 1));
        }
        double gap = predicted(&subject, object("v=good")) - predicted(&subject, object("v=bad"));
        EXPECT(&subject, gap > 0.5, "(%g) for %d", gap, lists);
        subject_finish(&subject);
    }
}
END_TEST

START_TEST(keeps_a_long_list_of_tags_small) {
    enum { LENGTH = 1000 };
    Subject subject;
    start_learner(&subject, LEARNER_LINEAR, TASK_REGRESSION, (Slice){0});
    Draft draft = {0};
    for (int row = 0; row < 100; row++) {
        draft_reset(&draft);
        for (int i = 0; i < LENGTH; i++) {
            char name[32], tag[32];
            snprintf(name, sizeof name, "v.%d", i);
            snprintf(tag, sizeof tag, "t%d", row + i);
            draft_add(&draft, slice_of(name), value_text(slice_of(tag)));
        }
        miss(&subject, draft_fields(&draft, SHAPE_OBJECT), row);
    }
    const Schema *schema = &subject.model->schema;
    const Binder *binder = &subject.model->binder;
    ck_assert_uint_eq(binder->row.term_count, LENGTH);
    ck_assert_uint_eq(schema_input_count(schema), 1 + 128);
    ck_assert(!schema->inputs[input_named(&subject, "v.7")].buckets &&
              schema->inputs[input_named(&subject, "v.8")].buckets);
    subject_predict(&subject, object("v.5000=t1"));
    ck_assert(binder->row.term_count == 1 && !binder_ignores(binder, schema, binder->slots));
    draft_finish(&draft);
    subject_finish(&subject);
}
END_TEST

START_TEST(ignores_the_order_and_repeats_of_tags) {
    uint64_t states[2];
    for (int twin = 0; twin < 2; twin++) {
        Subject subject;
        start_learner(&subject, _i, TASK_REGRESSION, declared("t", INPUT_TAGS));
        for (int i = 0; i < 200; i++) {
            int a = i % 7, b = i % 5;
            miss(&subject,
                 twin ? object("t.0=%d t.1=x%d t.2=z", a, b)
                      : object("t.0=z t.1=x%d t.2='%d' t.3=z t.4=null", b, a),
                 a + b);
        }
        ck_assert_uint_eq(schema_input_count(&subject.model->schema), 1);
        states[twin] = subject_state(&subject) + subject.replies;
        subject_finish(&subject);
    }
    ck_assert(states[0] == states[1]);
}
END_TEST

START_TEST(refuses_what_a_declared_type_cannot_take) {
    static const struct {
        InputType type;
        const char *x;
        bool taken;
    } CASES[] = {{INPUT_TAGS, "v=one", true},       {INPUT_TAGS, "v.0=1.5", false},
                 {INPUT_TAGS, "v.0=true", false},   {INPUT_TAGS, "v.0.1=a", false},
                 {INPUT_TAGS, "v.key=a", false},    {INPUT_TEXT, "v=42", true},
                 {INPUT_TEXT, "v.0=a v.1=b", true}, {INPUT_TIME, "v=1704441900", true},
                 {INPUT_TIME, "v=8:05", true},      {INPUT_TIME, "v=true", false},
                 {INPUT_TIME, "v=1e300", false},    {INPUT_NUMBER, "v=1,425", false}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Subject subject;
        start_learner(&subject, LEARNER_LINEAR, TASK_REGRESSION, declared("v", CASES[i].type));
        Example example = {.x = object("%s", CASES[i].x), .y = scalar("1"), .weight = 1};
        Status status = subject_try_update(&subject, example, &(Prediction){0});
        EXPECT(&subject, status == (CASES[i].taken ? STATUS_OK : STATUS_INVALID), "for %s",
               CASES[i].x);
        EXPECT(&subject, subject.model->schema.inputs[0].count == CASES[i].taken, "for %s",
               CASES[i].x);
        subject_finish(&subject);
    }
}
END_TEST

START_TEST(only_learners_that_read_terms_take_text_and_tags) {
    for (InputType type = INPUT_TEXT; type <= INPUT_TAGS; type++) {
        Subject subject;
        subject_create(&subject, registry_case(_i));
        bool taken =
            subject_try_change(&subject, (Definition){.inputs = declared("v", type)}) == STATUS_OK;
        EXPECT(&subject, taken == subject.model->algorithm->reads_terms, "for %s",
               input_type_names[type]);
        ck_assert(taken || strstr(subject.error.detail, "revision 2"));
        subject_finish(&subject);
    }
}
END_TEST

START_TEST(revision_1_names_the_mend_for_a_wider_time) {
    Subject subject;
    subject_create(
        &subject,
        (Definition){.task = TASK_REGRESSION, .revision = 1, .inputs = declared("v", INPUT_TIME)});
    static const char *const TIMES[] = {"soon", "8:05", "1704441900"};
    for (size_t i = 0; i < COUNT_OF(TIMES); i++) {
        Example example = {.x = object("v=%s", TIMES[i]), .y = scalar("1"), .weight = 1};
        ck_assert_int_eq(subject_try_update(&subject, example, &(Prediction){0}), STATUS_INVALID);
        ck_assert((strstr(subject.error.detail, "revision 2") != NULL) == (i > 0));
    }
    subject_finish(&subject);
}
END_TEST

START_TEST(reads_phrases_as_levels_while_they_repeat) {
    for (int distinct = 5; distinct <= 5000; distinct *= 1000) {
        Subject subject;
        start_learner(&subject, LEARNER_LINEAR, TASK_REGRESSION, (Slice){0});
        for (int i = 0; i < 300; i++) {
            miss(&subject, phrase("v", "item number %d", i % distinct), i % 5);
        }
        ck_assert_uint_eq(input_read_as(subject.model, 0),
                          1u << READ_AS_TEXT | (distinct == 5) << READ_AS_CATEGORY);
        ck_assert_uint_le(subject.model->schema.inputs[0].words.count, 64);
        ck_assert_uint_eq(subject.model->schema.inputs[0].count, 300);
        subject_finish(&subject);
    }
}
END_TEST

START_TEST(keeps_a_wide_table_as_inputs_and_takes_any_further_key) {
    Subject subject;
    start_learner(&subject, LEARNER_LINEAR, TASK_REGRESSION, (Slice){0});
    Draft draft = {0};
    for (int i = 0; i < LIMIT_INPUTS; i++) {
        char name[NUMBER_TEXT_SIZE];
        draft_add(&draft, (Slice){name, number_format_integer(i, name)}, value_number(i));
    }
    miss(&subject, draft_fields(&draft, SHAPE_OBJECT), 1);
    ck_assert_uint_eq(schema_input_count(&subject.model->schema), LIMIT_INPUTS);
    miss(&subject, object("late=1 city=Oslo list.0=a"), 2);
    ck_assert_uint_eq(subject.model->binder.row.term_count, 3);
    expect_remark(&subject, "later new names are read as keys");
    miss(&subject, object("later=1"), 2);
    expect_remark(&subject, NULL);
    subject_restart(&subject);
    ck_assert_uint_eq(input_read_as(subject.model, input_named(&subject, OTHER_KEYS)),
                      1u << READ_AS_KEYS);
    ck_assert_int_eq(
        subject_try_change(&subject, (Definition){.inputs = declared(OTHER_KEYS, INPUT_IGNORE)}),
        STATUS_OK);
    miss(&subject, object("late=1"), 2);
    ck_assert_uint_eq(subject.model->binder.row.term_count, 0);
    draft_finish(&draft);
    subject_finish(&subject);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, reads_lenient_numbers_and_says_so, 0, 2 * LEARNER_COUNT);
    tcase_add_test(tests, remarks_on_values_that_it_cannot_use);
    tcase_add_loop_test(tests, remarks_on_a_label_much_like_another, 0, LEARNER_COUNT);
    tcase_add_loop_test(tests, remarks_on_a_young_input_and_on_long_prose, 0, LEARNER_COUNT);
    tcase_add_loop_test(tests, remarks_on_a_date_taken_for_unix_time, 0, LEARNER_COUNT);
    tcase_add_loop_test(tests, reads_a_long_text_to_its_end, 0, LEARNER_COUNT);
    tcase_add_loop_test(tests, reads_one_word_among_phrases_and_one_tag_among_lists, 0,
                        LEARNER_COUNT);
    tcase_add_test(tests, remarks_once_on_a_column_that_it_may_misread);
    tcase_add_test(tests, remarks_on_an_unseen_level_unless_they_are_usual);
    tcase_add_loop_test(tests, tells_long_quoted_ids_apart, 0, LEARNER_COUNT);
    tcase_add_test(tests, keeps_a_long_list_of_tags_small);
    tcase_add_test(tests, remarks_on_an_input_that_changes_its_shape);
    tcase_add_loop_test(tests, remarks_on_a_target_that_it_does_not_learn, 0, LEARNER_COUNT);
    tcase_add_test(tests, says_when_a_text_is_cut);
    tcase_add_loop_test(tests, ignores_the_order_and_repeats_of_tags, 0, LEARNER_COUNT);
    tcase_add_test(tests, refuses_what_a_declared_type_cannot_take);
    tcase_add_loop_test(tests, only_learners_that_read_terms_take_text_and_tags, 0,
                        registry_cases());
    tcase_add_test(tests, revision_1_names_the_mend_for_a_wider_time);
    tcase_add_test(tests, reads_phrases_as_levels_while_they_repeat);
    tcase_add_test(tests, keeps_a_wide_table_as_inputs_and_takes_any_further_key);
    return "reading";
}
