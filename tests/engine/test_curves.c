/* Ranking scores where HTTP would be too slow: millions of examples, and hundreds of classes. */
#include "base/random.h"
#include "engine/curves.h"
#include "engine/learner.h"
#include "support/notation.h"
#include "support/suite.h"

static Curve curve;

START_TEST(odds_keep_the_order_and_every_edge_starts_its_bin) {
    for (uint32_t bin = 1; bin < ODDS_BINS; bin++) {
        double edge = odds_edge(bin);
        ck_assert(odds_bin(odds_of(edge)) == bin && odds_bin(odds_of(nextafter(edge, 0))) < bin);
    }
    ck_assert(odds_of(NAN) == 0 && odds_of(-1) == 0 && odds_of(2) == odds_of(1));
    ck_assert(odds_bin(odds_of(0)) < odds_bin(odds_of(1e-15)));
    ck_assert(odds_probability(odds_of(0)) == 0 && odds_probability(odds_of(1)) == 1);
}
END_TEST

static Learner *with_classes(uint32_t count, const char *params) {
    Draft labels = {0};
    for (uint32_t label = 0; label < count; label++) {
        draft_value(&labels, value_number(label));
    }
    Definition definition = {TASK_CLASSIFICATION, slice_of("linear"),
                             .params = object("%s", params),
                             .labels = draft_fields(&labels, SHAPE_ARRAY)};
    Learner *learner;
    ck_assert_int_eq(learner_create(NULL, &definition, &learner, &(Error){0}), STATUS_OK);
    draft_finish(&labels);
    return learner;
}

/* The rare class's probabilities are 0.0001 * u for others, and 0.0001 * (1 - u^4) for members,
 * with u uniform: an AUC of 0.8. In the first third they are useless. */
START_TEST(a_class_of_one_in_ten_thousand_is_ranked_in_little_memory) {
    enum { COUNT = 3000000, RARITY = 10000 };
    Learner *learner = with_classes(2, "");
    Probabilities *kept = &learner->probabilities;
    Example examples[] = {{.y = scalar("0")}, {.y = scalar("1")}};
    Random random = random_start(1, 0);
    size_t before = learner->heap.bytes;
    bool added = true;
    for (uint32_t i = 0; i < COUNT; i++) {
        bool member = i % RARITY == 0;
        double u = member ? (i / RARITY * 37 % 100 + 0.5) / 100 : random_below(&random, 9999) / 1e4;
        double p = 1e-4 * (member && i >= COUNT / 3 ? 1 - u * u * u * u : u);
        added &= probabilities_add(kept, learner->model, &examples[member],
                                   &(Prediction){2, .values = (double[]){1 - p, p}});
    }
    ck_assert(added && learner->heap.bytes - before < 40000);
    ck_assert(curves_usual_reach(kept, 1) == REACH_EXTENDED);
    ck_assert(curves_draw(kept, 1, REACH_EXTENDED, &curve) && curve.members == 100);
    ck_assert_double_eq_tol(curve.auc, 0.8, 0.005);
    for (uint32_t label = 0; label < 2; label++) {
        ck_assert(curves_draw(kept, label, REACH_ALL, &curve) && curve.count == COUNT);
        ck_assert_double_eq_tol(curve.auc, (0.5 + 2 * 0.8) / 3, 0.005);
    }
    learner_destroy(learner);
}
END_TEST

START_TEST(many_classes_shorten_the_window) {
    enum { CLASSES = 600, WINDOW = MOST_PROBABILITIES / 1024 };
    Learner *learner = with_classes(CLASSES, "metrics_window=100000");
    Probabilities *kept = &learner->probabilities;
    Example examples[] = {{.y = scalar("0")}, {.y = scalar("599")}};
    static const double SAID[2][CLASSES] = {{[0] = 1}, {[599] = 1}};
    for (uint32_t i = 0; i < WINDOW + 10; i++) {
        ck_assert(probabilities_add(kept, learner->model, &examples[i % 2],
                                    &(Prediction){CLASSES, .values = SAID[i % 2]}));
    }
    ck_assert(kept->held == WINDOW && kept->retired == 10 && curves_brier(kept, true) == 0);
    ck_assert(curves_draw(kept, 599, REACH_RECENT, &curve) && curve.auc == 1);
    ck_assert(curves_draw(kept, 599, REACH_ALL, &curve) && isnan(curve.auc));
    ck_assert(curves_draw(kept, 0, REACH_ALL, &curve) && curve.auc == 1);
    learner_destroy(learner);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_test(tests, odds_keep_the_order_and_every_edge_starts_its_bin);
    tcase_add_test(tests, a_class_of_one_in_ten_thousand_is_ranked_in_little_memory);
    tcase_add_test(tests, many_classes_shorten_the_window);
    return "curves";
}
