/* The sparse model: its table, its budget, its weights and its reports. */
#include <stdio.h>

#include "algorithms/sparse/table.h"
#include "kernels/kernels.h"
#include "sparse/examples.h"
#include "support/suite.h"

START_TEST(table_finds_what_it_holds_and_keeps_the_hot) {
    Heap heap = {0};
    Table table = {.heap = &heap, .most = 256};
    Random random = random_start(1, 0);
    for (int i = 0; i < 20000; i++) {
        uint64_t key = i % 2 ? (uint64_t)i / 2 % 20 : 20 + random_below(&random, 3000);
        REQUIRE(table_make_room(&table, !table_find(&table, key)), "no memory");
        Entry *entry = table_find(&table, key);
        REQUIRE(entry || key >= 20 || i < 40, "the hot key %d was dropped", (int)key);
        entry = entry ? entry : table_add(&table, key, 0);
        REQUIRE(entry && table_visit(&table, entry, slice_of("name")) &&
                    (entry->count == 5 || table_add_weight(&table, entry, entry->count)),
                "no room");
        for (uint32_t place = 0; i % 50 == 0 && place < table.count; place++) {
            REQUIRE(table_find(&table, table.entries[place].key) == &table.entries[place], "lost");
        }
    }
    ck_assert_uint_eq(table.count, 256);
    while (table.count) {
        table_remove(&table, 0);
    }
    ck_assert_uint_eq(table.bytes, 0);
    /* The spare room of its past must not show, since a restart would take it away. */
    ck_assert(table_make_room(&table, 1) && table_add(&table, 1, 0) && !table_add(&table, 2, 0));
    heap_finish(&heap);
}
END_TEST

/* Each id comes in one burst of rows, and never again. */
START_TEST(goes_on_learning_within_its_budget) {
    Subject subject;
    subject_create(&subject, (Definition){.task = TASK_REGRESSION,
                                          .algorithm = slice_of("linear"),
                                          .params = object("entries=512")});
    size_t settled = 0;
    double late = 0;
    for (int i = 0; i < 60000; i++) {
        double error = miss(&subject, object("user=u%d shop=s%d", i / 3, i % 7),
                            effect_of(i / 3, 10) + 5 * (i % 7));
        late += i >= 57000 && i % 3 ? error / 2000 : 0;
        settled = i == 10000 ? subject.heap.bytes : settled;
    }
    EXPECT(&subject, subject.heap.bytes < settled + 4096 && settled < 256 << 10, "(%zu, %zu)",
           subject.heap.bytes, settled);
    EXPECT(&subject, late < 1, "(%g)", late);
    subject_finish(&subject);
}
END_TEST

/* A small form of `scripts/bench budget`. Each row has many new ids or words, enough to fill the
 * table, and the two that matter first come after that. */
START_TEST(holds_no_more_for_ids_or_words_that_never_return) {
    enum { ROWS = 600, FULL = 400 };
    bool ids = _i % 2;
    int each = ids ? 100 : 400;
    Subject subject;
    start_learner(&subject, _i / 2, TASK_CLASSIFICATION,
                  declared("v", ids ? INPUT_TAGS : INPUT_TEXT));
    Draft draft = {0};
    Buffer text = {0};
    size_t full = 0;
    int right = 0;
    for (int row = 0; row < ROWS; row++) {
        uint32_t label = row < 2 ? (uint32_t)row : hash_mix(row) % 2;
        draft_reset(&draft);
        buffer_reset(&text);
        for (int i = 0; i <= each; i++) {
            char name[32], word[32];
            snprintf(word, sizeof word, "w%x",
                     i < each ? 4 + (unsigned)(row * each + i) : 2 * (row >= FULL) + label);
            buffer_printf(&text, "%s ", word);
            if (ids) {
                snprintf(name, sizeof name, "v.%d", i);
                draft_add(&draft, slice_of(name), value_text(slice_of(word)));
            }
        }
        if (!ids) {
            draft_add(&draft, slice_of("v"), value_text(buffer_slice(&text)));
        }
        Prediction said =
            subject_update(&subject, draft_fields(&draft, SHAPE_OBJECT), scalar("%u", label));
        right += row >= ROWS - 50 && said.best == label;
        full = row == FULL ? subject.heap.bytes : full;
    }
    EXPECT(&subject, right >= 45 && subject.heap.bytes < full + (256 << 10), "(%d, %zu, %zu)",
           right, subject.heap.bytes, full);
    buffer_finish(&text);
    draft_finish(&draft);
    subject_finish(&subject);
}
END_TEST

START_TEST(does_not_pair_the_places_of_a_set) {
    Subject subject;
    start_learner(&subject, LEARNER_LINEAR, TASK_REGRESSION, (Slice){0});
    Random random = random_start(2, 0);
    for (int row = 0; row < 1000; row++) {
        char text[256], *at = text;
        for (int i = 0; i <= row % 8; i++) {
            at += snprintf(at, 32, "v.%d=t%u ", i, random_below(&random, 30));
        }
        miss(&subject, object("%s", text), row % 8);
    }
    EXPECT(&subject, subject.heap.bytes < 300 << 10, "(%zu)", subject.heap.bytes);
    subject_finish(&subject);
}
END_TEST

/* Far more shops than the table starts with, each once a day. */
START_TEST(grows_for_ids_that_take_turns) {
    enum { SHOPS = 5 * TABLE_FIRST_ENTRIES };
    Subject subject;
    start_learner(&subject, LEARNER_LINEAR, TASK_REGRESSION, (Slice){0});
    double last_day = 0;
    for (int day = 0; day < 4; day++) {
        last_day = 0;
        for (int shop = 0; shop < SHOPS; shop++) {
            last_day += miss(&subject, object("shop=s%d", shop), effect_of(shop, 10)) / SHOPS;
        }
        subject_restart(&subject);
    }
    EXPECT(&subject, last_day < 2, "(%g)", last_day);
    subject_finish(&subject);
}
END_TEST

enum { TOPICS = 12 };

static Fields message(Random *random, uint32_t topic) {
    return phrase("text", "Please %u see Topic%c, 话题%u no %u", random_below(random, 30),
                  'a' + topic, random_below(random, 9), random_below(random, 100000));
}

static double teach_topics(Subject *subject, Random *random, int rows) {
    double right = 0;
    for (int i = 0; i < rows; i++) {
        uint32_t topic = subject->model->step < TOPICS ? (uint32_t)subject->model->step
                                                       : random_below(random, TOPICS);
        right += subject_update(subject, message(random, topic), scalar("%u", topic)).best == topic;
    }
    return right / rows;
}

/* The table is small enough for entries to give way all the time. */
START_TEST(gives_the_same_bits_on_text_whatever_happens) {
    uint64_t outcomes[2];
    const Kernels *fastest = kernels;
    for (int twin = 0; twin < 2; twin++) {
        Subject subject;
        if (_i == LEARNER_LINEAR) {
            subject_create(&subject, (Definition){.task = TASK_CLASSIFICATION,
                                                  .algorithm = slice_of("linear"),
                                                  .params = object("entries=2048")});
        } else {
            start_learner(&subject, _i, TASK_CLASSIFICATION, (Slice){0});
        }
        kernels = twin ? &kernels_portable : fastest;
        Random random = random_start(3, 0);
        for (int round = 0; round < 12; round++) {
            teach_topics(&subject, &random, 25);
            if (twin) {
                subject_predict(&subject, phrase("text", "never seen %d", round));
                input_strongest(subject.model, 0, NONE,
                                &(Ranking){&(TermEffect){.count = 0}, .room = 1});
                subject_restart(&subject);
            }
        }
        double right = teach_topics(&subject, &random, 100);
        EXPECT(&subject, right > 0.95, "(%g) for twin %d", right, twin);
        outcomes[twin] = subject_state(&subject) + subject.replies;
        subject_finish(&subject);
    }
    ck_assert(outcomes[0] == outcomes[1]);
}
END_TEST

START_TEST(names_the_words_that_matter) {
    Subject subject;
    start_learner(&subject, _i, TASK_CLASSIFICATION, (Slice){0});
    Model *model = subject.model;
    Random random = random_start(4, 0);
    teach_topics(&subject, &random, 600);
    TermEffect list[TOPICS];
    Ranking ranking = {list, .room = TOPICS};
    input_strongest(model, 0, NONE, &ranking);
    ck_assert_uint_eq(ranking.count, TOPICS);
    for (uint32_t i = 0; i < TOPICS; i++) {
        char word[8];
        snprintf(word, sizeof word, "topic%c", 'a' + list[i].output);
        EXPECT(&subject,
               slice_is(list[i].text, word) && list[i].effect > 0 &&
                   (!i || list[i].effect <= list[i - 1].effect),
               "for %.*s", SLICE_ARGS(list[i].text));
    }

    Prediction said = subject_predict(&subject, message(&random, 3));
    double whole = log(said.values[3]), by_input[2] = {0};
    for (uint32_t o = 0; o < TOPICS; o++) {
        whole -= log(said.values[o]) / TOPICS;
    }
    double base = model->algorithm->explain(model->state, &model->binder.row, 3, by_input);
    ck_assert_double_eq_tol(base + by_input[0] + by_input[1], whole, 1e-3);
    ranking = (Ranking){list, .room = 1};
    model->algorithm->explain_terms(model->state, &model->binder.row, 3, &ranking);
    ck_assert(ranking.count == 1 && slice_is(list[0].text, "topicd"));
    EXPECT(&subject, list[0].effect > by_input[0] / 2 && by_input[0] > whole / 2, "(%g, %g, %g)",
           list[0].effect, by_input[0], whole);
    subject_finish(&subject);
}
END_TEST

/* The few are found by prediction, and the many from the table. */
START_TEST(gives_the_effects_of_levels_in_the_targets_units) {
    Subject subject;
    start_learner(&subject, _i, TASK_REGRESSION, (Slice){0});
    Random random = random_start(6, 0);
    for (int i = 0; i < 4000; i++) {
        uint32_t user = i > 2000 && i % 20 == 0 ? 5000 : random_below(&random, 1500),
                 day = random_below(&random, 4);
        miss(&subject, object("user=u%u day=d%u", user, day),
             effect_of(user % 5000, 3) * (user < 5000) + 50 * (user == 5000) - 20.0 * (day == 2));
    }
    TermEffect top;
    input_strongest(subject.model, input_named(&subject, "user"), NONE,
                    &(Ranking){&top, .room = 1});
    EXPECT(&subject,
           slice_is(top.text, "u5000") && top.effect > 20 && top.effect < 60 && top.count == 99,
           "(%g)", top.effect);
    input_strongest(subject.model, input_named(&subject, "day"), NONE, &(Ranking){&top, .room = 1});
    EXPECT(&subject, slice_is(top.text, "d2") && fabs(top.effect + 15) < 5, "(%g)", top.effect);
    subject_finish(&subject);
}
END_TEST

START_TEST(keeps_no_word_of_a_retyped_input) {
    Subject subject;
    start_learner(&subject, _i, TASK_CLASSIFICATION, (Slice){0});
    Random random = random_start(4, 0);
    teach_topics(&subject, &random, 100);
    for (int kept = 1; kept >= 0; kept--) {
        Buffer saved = subject_save(&subject);
        ck_assert_int_eq(memmem(saved.data, saved.size, "topicb", 6) != NULL, kept);
        buffer_finish(&saved);
        ck_assert_int_eq(
            subject_try_change(&subject, (Definition){.inputs = declared("text", INPUT_IGNORE)}),
            STATUS_OK);
    }
    subject_finish(&subject);
}
END_TEST

START_TEST(learns_pairs_of_levels_unless_told_not_to) {
    Subject subject;
    subject_create(&subject, (Definition){.task = TASK_REGRESSION,
                                          .algorithm = slice_of("linear"),
                                          .params = object("pairs=%s", _i ? "true" : "false")});
    Random random = random_start(8, 0);
    double late = 0;
    for (int i = 0; i < 3000; i++) {
        uint32_t a = random_below(&random, 10), b = random_below(&random, 10);
        double error = miss(&subject, object("a=a%u b=b%u", a, b), (a + b) % 2 ? 1 : -1);
        late += i >= 2500 ? error / 500 : 0;
    }
    EXPECT(&subject, _i ? late < 0.05 : late > 0.9, "(%g)", late);
    subject_finish(&subject);
}
END_TEST

START_TEST(learns_a_thousand_classes) {
    Subject subject;
    start_learner(&subject, LEARNER_LINEAR, TASK_CLASSIFICATION, (Slice){0});
    int right = 0;
    for (int i = 0; i < 3 * LIMIT_OUTPUTS; i++) {
        uint32_t label = (uint32_t)i % LIMIT_OUTPUTS;
        Prediction said = subject_update(&subject, object("item=i%u", label), scalar("%u", label));
        right += i >= 2 * LIMIT_OUTPUTS && said.best == label;
    }
    EXPECT(&subject, right > 950 && subject.heap.bytes < 1 << 20, "(%d, %zu)", right,
           subject.heap.bytes);
    subject_finish(&subject);
}
END_TEST

static void weigh(Subject *subject, Fields x, Fields y, double weight) {
    REQUIRE(subject_try_update(subject, (Example){.x = x, .y = y, .weight = weight},
                               &(Prediction){0}) == STATUS_OK,
            "%s", subject->error.detail);
}

START_TEST(counts_a_weight_as_like_rows) {
    Subject subject;
    start_learner(&subject, LEARNER_LINEAR, TASK_CLASSIFICATION, (Slice){0});
    for (int i = 0; i < 1000; i++) {
        weigh(&subject, object("k=v"), scalar("%d", i % 2), i % 2 ? 100 : 900);
    }
    ck_assert_double_eq_tol(subject_predict(&subject, object("k=v")).values[0], 0.9, 0.01);
    subject_finish(&subject);

    for (int weight = 1; weight <= 1000000; weight *= 100) {
        start_learner(&subject, LEARNER_LINEAR, TASK_REGRESSION, (Slice){0});
        for (int i = 0; i < 300; i++) {
            miss(&subject, object("k=v"), 10 + effect_of(i, 1));
        }
        double before = subject_predict(&subject, object("k=v")).values[0];
        weigh(&subject, object("k=v"), scalar("7"), weight);
        double after = subject_predict(&subject, object("k=v")).values[0];
        EXPECT(&subject, after > 6.9 && after < before, "(%g) at %d", after, weight);
        EXPECT(&subject, fabs(after - (3000 + 7.0 * weight) / (300 + weight)) < 0.5, "(%g) at %d",
               after, weight);
        subject_finish(&subject);
    }
}
END_TEST

static bool is_awake(const Subject *subject, const char *name) {
    ExpertShare share = {.name = ""};
    for (uint32_t i = 0; strcmp(share.name, name) != 0; i++) {
        ck_assert(subject->model->algorithm->expert(subject->model->state, i, &share));
    }
    return share.awake;
}

START_TEST(sleeps_until_the_data_gives_it_work) {
    Subject subject;
    start_learner(&subject, LEARNER_ADAPTIVE, TASK_CLASSIFICATION, (Slice){0});
    for (int i = 0; i < 200; i++) {
        subject_update(&subject, object("a=%g n=%d c=c%d", effect_of(i, 1), i % 20, i % 5),
                       scalar("%d", i % 2));
        subject_update(&subject, phrase("cut", "%s good", i % 2 ? "very" : "not"),
                       scalar("%d", i % 2));
    }
    ck_assert(!is_awake(&subject, "sparse") && !is_awake(&subject, "bayes"));
    for (int i = 0; i < 30; i++) {
        subject_update(&subject, object("user=u%d", i), scalar("%d", i % 2));
    }
    ck_assert(is_awake(&subject, "sparse") && !is_awake(&subject, "bayes"));
    subject_update(&subject, phrase("note", "call me back"), scalar("1"));
    ck_assert(is_awake(&subject, "bayes"));
    subject_finish(&subject);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_test(tests, table_finds_what_it_holds_and_keeps_the_hot);
    tcase_add_test(tests, goes_on_learning_within_its_budget);
    tcase_add_loop_test(tests, holds_no_more_for_ids_or_words_that_never_return, 0,
                        2 * LEARNER_COUNT);
    tcase_add_test(tests, does_not_pair_the_places_of_a_set);
    tcase_add_test(tests, grows_for_ids_that_take_turns);
    tcase_add_loop_test(tests, gives_the_same_bits_on_text_whatever_happens, 0, LEARNER_COUNT);
    tcase_add_loop_test(tests, names_the_words_that_matter, 0, LEARNER_COUNT);
    tcase_add_loop_test(tests, gives_the_effects_of_levels_in_the_targets_units, 0, LEARNER_COUNT);
    tcase_add_loop_test(tests, keeps_no_word_of_a_retyped_input, 0, LEARNER_COUNT);
    tcase_add_loop_test(tests, learns_pairs_of_levels_unless_told_not_to, 0, 2);
    tcase_add_test(tests, learns_a_thousand_classes);
    tcase_add_test(tests, counts_a_weight_as_like_rows);
    tcase_add_test(tests, sleeps_until_the_data_gives_it_work);
    return "sparse";
}
