/* The input and target rules, below HTTP. */
#include <stdio.h>
#include <time.h>

#include "base/random.h"
#include "data/timestamp.h"
#include "support/subject.h"
#include "support/suite.h"

START_TEST(timestamps_agree_with_the_c_library) {
    static const char *const ENDS[] = {"Z", "z", "+05:30", ".123456-08:00", "", "+0200", ".5+00"};
    Random random = random_start(13, 0);
    for (int i = 0; i < 20000; i++) {
        time_t when = (time_t)(random_unit(&random) * 3.15e11) - 62135596800;
        struct tm parts;
        gmtime_r(&when, &parts);
        char text[96];
        snprintf(text, sizeof text, "%04d-%02d-%02d%c%02d:%02d:%02d%s", parts.tm_year + 1900,
                 parts.tm_mon + 1, parts.tm_mday, "Tt "[i % 3], parts.tm_hour, parts.tm_min,
                 parts.tm_sec, ENDS[i % COUNT_OF(ENDS)]);
        double hour, expected = parts.tm_hour + parts.tm_min / 60.0 + parts.tm_sec / 3600.0;
        uint8_t day;
        REQUIRE(timestamp_parse(slice_of(text), &hour, &day) && day == (parts.tm_wday + 6) % 7 &&
                    fabs(hour - expected) < 1e-9,
                "%s", text);
        REQUIRE(timestamp_parse((Slice){text, 10}, &hour, &day) && hour == 0, "%.10s", text);
    }
}
END_TEST

START_TEST(near_misses_are_not_timestamps) {
    static const char *const CASES[] = {
        "2023-02-29",           "1900-02-29",        "2024-04-31",
        "2024-13-01",           "2024-00-10",        "2024-01-00",
        "2024-1-1T00:00",       "2024-01-01T",       "2024-01-01T24:00:00Z",
        "2024-01-01T10:60",     "2024-01-01T10",     "2024-01-01T10:00:00.Z",
        "2024-01-01T10:00+02:", "2024-01-01-report", "2024-01-01T10:00:00Zx",
        "2024-01-01T10:00+020"};
    double hour;
    uint8_t day;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ck_assert_msg(!timestamp_parse(slice_of(CASES[i]), &hour, &day), "%s", CASES[i]);
    }
    ck_assert(timestamp_parse(slice_of("2016-12-31T23:59:60Z"), &hour, &day) && hour < 24);
}
END_TEST

static void start(Subject *subject, Task task, Slice inputs) {
    subject_create(subject, (Definition){.task = task,
                                         .algorithm = slice_of("generate_and_test"),
                                         .params = object("features=1"),
                                         .inputs = inputs});
}

/* The columns that the inputs fill, with their numbers, or else the error's code. */
static void describe_update(Subject *subject, Fields x, Buffer *out) {
    Example example = {.x = x, .y = scalar("1"), .weight = 1};
    if (subject_try_update(subject, example, &(Prediction){0}) != STATUS_OK) {
        buffer_add_text(out, subject->error.code);
        return;
    }
    const Row *row = &subject->model->binder.row;
    for (uint32_t i = 0; i < row->count; i++) {
        schema_column_name(&subject->model->schema, row->cells[i].column, out);
        if (row->cells[i].kind != CELL_LEVEL) {
            buffer_printf(out, ":%g", row->cells[i].number);
        }
        buffer_add_text(out, i + 1 < row->count ? " " : "");
    }
}

static void expect_reading(Subject *subject, Fields x, const char *expected) {
    Buffer got = {0};
    describe_update(subject, x, &got);
    buffer_add_byte(&got, '\0');
    ck_assert_str_eq(got.data, expected);
    buffer_finish(&got);
}

static const struct {
    const char *value, *as[INPUT_TYPE_COUNT];
} READINGS[] = {
    {"2.0", {"v:2", "v:2", "v=2", "invalid_input", ""}},
    {"'2.0'", {"v:2", "v:2", "v=2.0", "invalid_input", ""}},
    {"true", {"v:1", "v:1", "v=true", "invalid_input", ""}},
    {"false", {"v:0", "v:0", "v=false", "invalid_input", ""}},
    {"N/A", {"v=N/A", "invalid_input", "v=N/A", "invalid_input", ""}},
    {"0150", {"v=0150", "invalid_input", "v=0150", "invalid_input", ""}},
    {"12e45678", {"v=12e45678", "invalid_input", "v=12e45678", "invalid_input", ""}},
    {"1e17", {"v:1e+17", "v:1e+17", "invalid_input", "invalid_input", ""}},
    {"2024-05-17T09:30Z",
     {"v.sin24:9.5", "invalid_input", "v=2024-05-17T09:30Z", "v.sin24:9.5", ""}},
    {"null", {"", "", "", "", ""}},
    {"''", {"", "", "", "", ""}},
};

START_TEST(each_type_reads_each_kind_of_value) {
    Subject subject;
    start(&subject, TASK_REGRESSION, declared("v", _i));
    for (size_t i = 0; i < 2 * COUNT_OF(READINGS); i++) {
        size_t row = i % COUNT_OF(READINGS);
        expect_reading(&subject, object("v=%s", READINGS[row].value), READINGS[row].as[_i]);
    }
    subject_finish(&subject);
}
END_TEST

START_TEST(arrays_take_declared_names_and_keep_their_length) {
    Subject subject;
    start(&subject, TASK_REGRESSION, declared("temp", INPUT_AUTO));
    subject_predict(&subject, array("1"));
    expect_reading(&subject, array("5 red null"), "temp:5 1=red");
    expect_reading(&subject, array("5 red"), "wrong_length");
    expect_reading(&subject, object("2=7 temp=6"), "temp:6 2:7");
    expect_reading(&subject, object("a=1 b=2 a=3"), "duplicate_key");
    expect_reading(&subject, object("%0257d=1", 0), "name_too_long");
    expect_reading(&subject, scalar("1"), "missing_field");
    subject_finish(&subject);
}
END_TEST

START_TEST(levels_past_the_cap_share_buckets) {
    Subject subject;
    start(&subject, TASK_REGRESSION, (Slice){0});
    subject_update(&subject, object("u=x%02000d", 0), scalar("1"));
    const Input *input = &subject.model->schema.inputs[0];
    ck_assert_uint_eq(input->buckets, 1);
    for (int i = 0; i < 3000; i++) {
        subject_update(&subject, object("u=u%d", i), scalar("1"));
    }
    ck_assert_uint_eq(input->words.count, LIMIT_LEVELS + LIMIT_BUCKETS);
    expect_reading(&subject, object("u=u1023"), "u=u1023");
    subject_finish(&subject);
}
END_TEST

static const struct {
    Task task;
    const char *first, *second, *code;
} TARGETS[] = {
    {TASK_REGRESSION, "1", "'2.5'", NULL},
    {TASK_REGRESSION, "1", "high", "invalid_target"},
    {TASK_REGRESSION, "1", "1e999", "invalid_target"},
    {TASK_REGRESSION, "1", "true", "invalid_target"},
    {TASK_REGRESSION, "1", "[1", "wrong_shape"},
    {TASK_REGRESSION, "[1 2", "[1 2 3", "wrong_shape"},
    {TASK_REGRESSION, "[1 2", "[1 null", "invalid_target"},
    {TASK_REGRESSION, "{a=1 b=2", "{b=1 a=2", NULL},
    {TASK_REGRESSION, "{a=1 b=2", "{a=1 c=2", "wrong_shape"},
    {TASK_REGRESSION, "{a=1 b=2", "{a=1 a=2", "duplicate_key"},
    {TASK_CLASSIFICATION, "a", "false", NULL},
    {TASK_CLASSIFICATION, "a", "1.5", "invalid_target"},
    {TASK_CLASSIFICATION, "a", "1e16", "invalid_target"},
    {TASK_CLASSIFICATION, "a", "''", "invalid_target"},
    {TASK_CLASSIFICATION, "a", "[a", "invalid_target"},
};

static Fields target(const char *text) {
    return *text == '[' ? array("%s", text + 1)
                        : (*text == '{' ? object("%s", text + 1) : scalar("%s", text));
}

START_TEST(a_refused_target_changes_nothing) {
    Subject subject;
    start(&subject, TARGETS[_i].task, (Slice){0});
    subject_update(&subject, object("a=1"), target(TARGETS[_i].first));
    uint64_t state = subject_state(&subject);
    Example example = {.x = object("new=1"), .y = target(TARGETS[_i].second), .weight = 1};
    bool taken = subject_try_update(&subject, example, &(Prediction){0}) == STATUS_OK;
    ck_assert_pstr_eq(taken ? NULL : subject.error.code, TARGETS[_i].code);
    ck_assert_int_eq(subject_state(&subject) != state, taken);
    subject_finish(&subject);
}
END_TEST

static Example random_example(uint64_t seed, int index, Task task) {
    static const char *const SHAPES[] = {"1", "[1", "[1 2", "{a=1", "{b=1", "word"};
    Random random = random_start(seed, index);
    uint32_t draw = random_below(&random, 1000);
    Example example = {.weight = random_below(&random, 8) != 0};
    example.x = draw % 8 ? object("k%da=1 k%db=1 k%dc=1 k%dd=%s", index, index, index, index,
                                  draw % 3 ? "1" : "null")
                         : array("1 2 %s", draw % 3 ? "3" : "");
    example.y = task == TASK_REGRESSION ? target(SHAPES[random_below(&random, index < 9 ? 6 : 1)])
                                        : scalar("c%u", random_below(&random, 1500));
    return example;
}

/* A batch is checked whole before any of it is learned, so the check must foresee its effects. */
START_TEST(a_plan_refuses_what_learning_one_by_one_would) {
    Task task = _i % 2 ? TASK_CLASSIFICATION : TASK_REGRESSION;
    Subject planned, learned;
    start(&planned, task, (Slice){0});
    start(&learned, task, (Slice){0});
    Plan plan;
    plan_init(&plan, planned.model);
    int refused = 0, count = _i < 2 ? 6000 : 30;
    for (int i = 0; i < count; i++) {
        Example example = random_example(_i, i, task);
        Status foreseen = model_check_update(planned.model, &example, &plan, &planned.error);
        Status met = subject_try_update(&learned, example, &(Prediction){0});
        REQUIRE(foreseen == met && (!met || !strcmp(planned.error.code, learned.error.code)),
                "example %d", i);
        refused += met != STATUS_OK;
    }
    ck_assert(_i >= 2 || refused > 100);
    plan_finish(&plan);
    subject_finish(&planned);
    subject_finish(&learned);
}
END_TEST

START_TEST(a_fingerprint_ignores_order_and_missing_values) {
    const Fields same[] = {object("a=1 b=x"), object("b=x a=1.0"), object("a=1 c=null b=x d=''")};
    const Fields others[] = {object("a=x b=1"), object("a=1"), object("a=1 b=y"), array("1 x"),
                             array("x 1")};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        ck_assert(fields_fingerprint(&same[i % COUNT_OF(same)]) == fields_fingerprint(&same[0]));
        ck_assert(fields_fingerprint(&others[i]) != fields_fingerprint(&same[0]));
    }
    ck_assert(fields_fingerprint(&others[3]) != fields_fingerprint(&others[4]));
}
END_TEST

START_TEST(examples_survive_the_journal) {
    Example sent[] = {
        {object("a=1 b=x"), scalar("1"), .weight = 1},
        {object("a=2 b=y"), array("1 2"), 0.5, slice_of("id"), true, .forecast = slice_of("f")},
        {array("1 2"), .weight = 0},
        {object("a=1 b=x"), scalar("z"), .weight = 1}};
    Buffer bytes = {0};
    Codec codec = codec_writer(&bytes);
    Slice names = {0};
    for (size_t i = 0; i < COUNT_OF(sent); i++) {
        example_codec(&sent[i], &names, &codec);
    }
    codec = codec_reader(buffer_slice(&bytes));
    names = (Slice){0};
    for (size_t i = 0; i < COUNT_OF(sent); i++) {
        Example got = {0};
        example_codec(&got, &names, &codec);
        ck_assert(fields_fingerprint(&got.x) == fields_fingerprint(&sent[i].x) &&
                  fields_fingerprint(&got.y) == fields_fingerprint(&sent[i].y) &&
                  got.weight == sent[i].weight && slice_equal(got.id, sent[i].id) &&
                  got.explain == sent[i].explain && slice_equal(got.forecast, sent[i].forecast));
    }
    ck_assert(codec_ok(&codec) && codec_left(&codec) == 0);
    buffer_finish(&bytes);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_test(tests, timestamps_agree_with_the_c_library);
    tcase_add_test(tests, near_misses_are_not_timestamps);
    tcase_add_loop_test(tests, each_type_reads_each_kind_of_value, 0, INPUT_TEXT);
    tcase_add_test(tests, arrays_take_declared_names_and_keep_their_length);
    tcase_add_test(tests, levels_past_the_cap_share_buckets);
    tcase_add_loop_test(tests, a_refused_target_changes_nothing, 0, COUNT_OF(TARGETS));
    tcase_add_loop_test(tests, a_plan_refuses_what_learning_one_by_one_would, 0, 20);
    tcase_add_test(tests, a_fingerprint_ignores_order_and_missing_values);
    tcase_add_test(tests, examples_survive_the_journal);
    return "data";
}
