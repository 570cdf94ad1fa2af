/* What the default chooser promises beyond what every algorithm does. */
#include <stdio.h>

#include "base/random.h"
#include "support/subject.h"
#include "support/suite.h"

enum { MOST = 8 };

typedef struct {
    Subject subject;
    Random random;
    Fields x;
    Candidate candidates[MOST];
    Appraisal appraisals[MOST];
    char ids[MOST][24];
    uint32_t count;
} Site;

static void open_site(Site *site, const char *params) {
    *site = (Site){.random = random_start(5, 0)};
    subject_create(&site->subject, (Definition){TASK_CHOICE, .params = object("%s", params)});
}

static void list(Site *site, uint32_t place, long id, Fields x) {
    snprintf(site->ids[place], sizeof site->ids[place], "item%ld", id);
    site->candidates[place] = (Candidate){slice_of(site->ids[place]), .x = x};
    site->count = place + 1;
}

static void list_plain(Site *site, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        list(site, i, i, (Fields){0});
    }
}

static Offer offer_of(const Site *site) {
    return (Offer){site->x, site->candidates, site->count};
}

static uint32_t choose(Site *site) {
    Offer offer = offer_of(site);
    uint32_t chosen = 0;
    REQUIRE(subject_try_choose(&site->subject, &offer, site->appraisals, &chosen) == STATUS_OK,
            "%s", site->subject.error.detail);
    return chosen;
}

static void teach(Site *site, uint32_t chosen, uint32_t slot, double reward) {
    REQUIRE(appraisal_learn(site->subject.model, &site->x, &site->candidates[chosen], slot, reward,
                            &site->subject.error) == STATUS_OK,
            "%s", site->subject.error.detail);
}

static bool happens(Site *site, double chance) {
    return random_unit(&site->random) < chance;
}

typedef struct {
    double miss, hit;
} Payoff;

/* Each of two groups of visitors likes its own one of four items. Returns the share of right picks
 * in the last third. */
static double serve_groups(Site *site, int visits, uint32_t shift, Payoff payoff) {
    int right = 0;
    list_plain(site, 4);
    for (int visit = 0; visit < visits; visit++) {
        uint32_t group = random_below(&site->random, 2), liked = group + shift;
        site->x = object("group=g%u", group);
        uint32_t chosen = choose(site);
        teach(site, chosen, 0,
              happens(site, chosen == liked ? 0.5 : 0.1) ? payoff.hit : payoff.miss);
        right += visit >= visits - visits / 3 && chosen == liked;
    }
    return 3.0 * right / visits;
}

START_TEST(takes_rewards_in_any_unit) {
    static const Payoff PAYOFFS[] = {{0, 1}, {0, 1e-9}, {-7e200, 0}, {1e6, 1e6 + 1}};
    Site site;
    open_site(&site, " ");
    Payoff payoff = PAYOFFS[_i];
    ck_assert_double_gt(serve_groups(&site, 900, 0, payoff), 0.9);
    site.x = object("group=g0");
    choose(&site);
    ck_assert_double_eq_tol((site.appraisals[0].reward - payoff.miss) / (payoff.hit - payoff.miss),
                            0.5, 0.1);
    subject_finish(&site.subject);
}
END_TEST

START_TEST(follows_a_change_of_unit) {
    static const double FACTORS[] = {1000, 0.001, 5, 0.2};
    Site site;
    open_site(&site, " ");
    serve_groups(&site, 900, 0, (Payoff){0, 1});
    ck_assert_double_gt(serve_groups(&site, 300, 0, (Payoff){0, FACTORS[_i]}), 0.85);
    site.x = object("group=g0");
    choose(&site);
    ck_assert_double_eq_tol(site.appraisals[0].reward / FACTORS[_i], 0.5, 0.15);
    subject_finish(&site.subject);
}
END_TEST

/* A single run either has found the new favourites by then or has not, so this takes the mean. */
START_TEST(follows_a_change_of_taste) {
    enum { RUNS = 12 };
    double right = 0;
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        Site site;
        open_site(&site, " ");
        site.random = random_start(seed, 0);
        serve_groups(&site, 4000, 0, (Payoff){0, 1});
        right += serve_groups(&site, 600, 2, (Payoff){0, 1}) / RUNS;
        subject_finish(&site.subject);
    }
    ck_assert_double_gt(right, 0.85);
}
END_TEST

/* A model of medians, or one that cut off large rewards, would take the steady item. */
START_TEST(prefers_the_higher_mean_though_it_is_rare) {
    Site site;
    open_site(&site, " ");
    list_plain(&site, 2);
    double means[2] = {0};
    for (int visit = 0; visit < 4000; visit++) {
        choose(&site);
        means[visit % 2] += visit >= 2000 ? site.appraisals[visit % 2].reward / 1000 : 0;
        double steady = 0.5 + random_unit(&site.random);
        teach(&site, visit % 2, 0, visit % 2 ? 100 * happens(&site, 0.03) : steady);
    }
    ck_assert_double_eq_tol(means[0], 1, 0.3);
    ck_assert_double_eq_tol(means[1], 3, 1.2);
    subject_finish(&site.subject);
}
END_TEST

static bool is_named(const Site *site, uint32_t input, const char *name) {
    return input != NONE && slice_is(appraisal_input_name(site->subject.model, input), name);
}

static void expect_first_share(const Site *site, Buffer *shares, const char *context,
                               const char *candidate) {
    const Share *first = (const Share *)shares->data;
    ck_assert(shares->size && is_named(site, first->context_input, context) &&
              is_named(site, first->candidate_input, candidate) && first->amount > 0);
    buffer_finish(shares);
}

START_TEST(judges_new_candidates_by_their_inputs_and_says_so) {
    Site site;
    open_site(&site, " ");
    int right = 0;
    for (long visit = 0; visit < 1200; visit++) {
        uint32_t group = random_below(&site.random, 3);
        site.x = object("group=g%u idle=i%u", group, random_below(&site.random, 3));
        for (uint32_t i = 0; i < 3; i++) {
            list(&site, i, 3 * visit + i,
                 object("topic=t%u size=%g", i, random_normal(&site.random)));
        }
        uint32_t chosen = choose(&site);
        right += visit >= 1000 && chosen == group;
        teach(&site, chosen, 0, happens(&site, chosen == group ? 0.6 : 0.1));
    }
    ck_assert_int_gt(right, 180);
    Offer offer = offer_of(&site);
    Buffer shares = {0};
    Model *model = site.subject.model;
    site.x = offer.x = object("group=g1 idle=i0");
    ck_assert(appraisal_explain(model, &offer, 1, &shares, &site.subject.error) == STATUS_OK);
    expect_first_share(&site, &shares, "group", "candidate.topic");
    shares = (Buffer){0};
    ck_assert(appraisal_utilities(model, &shares, &site.subject.error) == STATUS_OK);
    expect_first_share(&site, &shares, "group", "candidate.topic");
    subject_finish(&site.subject);
}
END_TEST

START_TEST(learns_that_sides_match_in_values_it_has_never_seen) {
    Site site;
    open_site(&site, " ");
    int right = 0;
    for (long visit = 0; visit < 400; visit++) {
        uint32_t liked = random_below(&site.random, 4);
        site.x = object("likes.0=a%ld likes.1=b%ld", 4 * visit + liked, visit);
        for (uint32_t i = 0; i < 4; i++) {
            list(&site, i, i, object("author=a%ld", 4 * visit + i));
        }
        uint32_t chosen = choose(&site);
        right += visit >= 300 && chosen == liked;
        teach(&site, chosen, 0, chosen == liked);
    }
    ck_assert_int_gt(right, 90);
    subject_finish(&site.subject);
}
END_TEST

START_TEST(reads_a_context_of_text) {
    static const char *const WORDS[] = {"refund", "parcel", "password", "invoice", "warranty"};
    Site site;
    open_site(&site, " ");
    list_plain(&site, COUNT_OF(WORDS));
    Draft draft = {0};
    int right = 0;
    for (int visit = 0; visit < 600; visit++) {
        uint32_t meant = random_below(&site.random, COUNT_OF(WORDS));
        char text[80];
        snprintf(text, sizeof text, "about my %s of order n%d", WORDS[meant], visit);
        draft_reset(&draft);
        draft_add(&draft, slice_of("message"), value_text(slice_of(text)));
        site.x = draft_fields(&draft, SHAPE_OBJECT);
        uint32_t chosen = choose(&site);
        right += visit >= 500 && chosen == meant;
        teach(&site, chosen, 0, chosen == meant);
    }
    ck_assert_int_gt(right, 90);
    draft_finish(&draft);
    subject_finish(&site.subject);
}
END_TEST

/* No cross of one input with the id tells anything here. */
START_TEST(the_network_finds_what_needs_two_inputs_of_the_context) {
    Site site;
    open_site(&site, _i ? " " : "features=0");
    list_plain(&site, 2);
    int right = 0;
    for (int visit = 0; visit < 1500; visit++) {
        uint32_t a = random_below(&site.random, 2), b = random_below(&site.random, 2);
        site.x = object("a=a%u b=b%u", a, b);
        uint32_t chosen = choose(&site);
        right += visit >= 1300 && chosen == (a ^ b);
        teach(&site, chosen, 0, chosen == (a ^ b));
    }
    ck_assert_msg(_i ? right > 190 : right < 170, "%d of 200", right);
    subject_finish(&site.subject);
}
END_TEST

START_TEST(does_not_blame_a_candidate_for_its_slot) {
    Site site;
    open_site(&site, " ");
    list_plain(&site, 2);
    for (int visit = 0; visit < 4000; visit++) {
        /* The better item is mostly in the second slot, which few look at. */
        uint32_t item = visit % 2, slot = happens(&site, item ? 0.8 : 0.2);
        teach(&site, item, slot, happens(&site, (item ? 0.6 : 0.4) * (slot ? 0.25 : 1)));
    }
    choose(&site);
    ck_assert_double_gt(site.appraisals[1].reward, site.appraisals[0].reward);
    subject_finish(&site.subject);
}
END_TEST

START_TEST(tries_what_it_doubts_and_weighs_what_is_left) {
    Site site;
    open_site(&site, "exploration=0.16");
    list_plain(&site, 3);
    choose(&site);
    ck_assert(site.appraisals[0].weight == 1 && site.appraisals[2].weight == 1);
    for (int visit = 0; visit < 1000; visit++) {
        teach(&site, visit % 2, 0, happens(&site, visit % 2 ? 0.1 : 0.5));
    }
    choose(&site);
    Appraisal *made = site.appraisals;
    ck_assert(made[0].weight == 1 && made[1].weight < 1e-6 && made[2].weight > 0.1);
    made[0].taken = made[2].taken = true;
    appraisal_reweigh(site.subject.model, made, 3);
    ck_assert(made[0].weight == 0 && made[1].weight == 1 && made[2].weight == 0);
    subject_finish(&site.subject);
}
END_TEST

/* The loser earned 0.4 in 100 tries, and the winner 0.5 in 2,000. */
START_TEST(tries_a_lasting_loser_again) {
    Site site;
    open_site(&site, " ");
    list_plain(&site, 2);
    for (int visit = 0; visit < 100; visit++) {
        teach(&site, 1, 0, visit % 5 < 2);
    }
    for (int visit = 0; visit < 2000; visit++) {
        teach(&site, 0, 0, visit % 2);
    }
    choose(&site);
    ck_assert(site.appraisals[0].weight == 1 && site.appraisals[1].weight > 0.1);
    subject_finish(&site.subject);
}
END_TEST

/* Each id comes often enough to get a row in the network, and then never again. */
START_TEST(stays_within_its_budget_among_endless_ids) {
    Site site;
    open_site(&site, "entries=512 features=8 replays=1");
    size_t settled = 0;
    int right = 0;
    for (long visit = 0; visit < 14000; visit++) {
        site.x = object("user=u%ld", visit / 4);
        list(&site, 0, visit / 4, object("kind=good"));
        list(&site, 1, -1 - visit / 4, object("kind=bad"));
        uint32_t chosen = choose(&site);
        right += visit >= 13000 && chosen == 0;
        teach(&site, chosen, 0, happens(&site, chosen ? 0.1 : 0.5));
        settled = visit == 9000 ? site.subject.heap.bytes : settled;
    }
    ck_assert_uint_lt(site.subject.heap.bytes, settled + settled / 20);
    ck_assert_int_gt(right, 900);
    uint64_t state = subject_state(&site.subject);
    subject_restart(&site.subject);
    ck_assert(subject_state(&site.subject) == state);
    subject_finish(&site.subject);
}
END_TEST

START_TEST(keeps_the_names_of_the_two_sides_apart) {
    static const char *const REFUSED[] = {"candidate.topic=a", "a=1 candidate.0=b"};
    Site site;
    open_site(&site, " ");
    list(&site, 0, 0, array("3 red"));
    site.x = object("0=1 candidates=2");
    teach(&site, 0, 0, 1);
    const Schema *schema = &site.subject.model->schema;
    ck_assert(dictionary_find(&schema->names, slice_of("0")) != NONE &&
              dictionary_find(&schema->names, slice_of("candidate.0")) != NONE);
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++) {
        Offer offer = {object("%s", REFUSED[i]), site.candidates, 1};
        Error error;
        ck_assert(appraisal_check(site.subject.model, &offer, NULL, &error) == STATUS_INVALID);
        ck_assert(strstr(error.detail, "kept for the inputs of candidates"));
    }
    subject_finish(&site.subject);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, takes_rewards_in_any_unit, 0, 4);
    tcase_add_loop_test(tests, follows_a_change_of_unit, 0, 4);
    tcase_add_test(tests, follows_a_change_of_taste);
    tcase_add_test(tests, prefers_the_higher_mean_though_it_is_rare);
    tcase_add_test(tests, judges_new_candidates_by_their_inputs_and_says_so);
    tcase_add_test(tests, learns_that_sides_match_in_values_it_has_never_seen);
    tcase_add_test(tests, reads_a_context_of_text);
    tcase_add_loop_test(tests, the_network_finds_what_needs_two_inputs_of_the_context, 0, 2);
    tcase_add_test(tests, does_not_blame_a_candidate_for_its_slot);
    tcase_add_test(tests, tries_what_it_doubts_and_weighs_what_is_left);
    tcase_add_test(tests, tries_a_lasting_loser_again);
    tcase_add_test(tests, stays_within_its_budget_among_endless_ids);
    tcase_add_test(tests, keeps_the_names_of_the_two_sides_apart);
    return "bandit";
}
