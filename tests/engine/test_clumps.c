/* Labels that come sorted are noticed and spread out. No other stream is touched. */
#include <stdlib.h>

#include "base/maths.h"
#include "base/random.h"
#include "support/subject.h"
#include "support/suite.h"

enum { ROWS = 6000, PERIOD = 400 };

typedef struct {
    double x;
    bool positive;
    double predicted, labelled; /* times */
    uint64_t step;              /* at its prediction */
} Case;

/* When a row is predicted, and when its label comes. `chance` is drawn from [0, 1). */
typedef void Timing(Case *row, int i, double chance);

static int period_start(int i) {
    return i / PERIOD * PERIOD;
}

static void at_once(Case *row, int i, double chance) {
    (void)chance;
    row->predicted = row->labelled = i;
}

static void in_order(Case *row, int i, double chance) {
    at_once(row, i, chance);
    row->labelled += 2 * PERIOD;
}

static void nearly_in_order(Case *row, int i, double chance) {
    in_order(row, i, chance);
    row->labelled += chance < 0.01 ? -PERIOD : 4 * chance;
}

static void at_random(Case *row, int i, double chance) {
    at_once(row, i, chance);
    row->labelled -= PERIOD * maths_log(1 - chance);
}

static void in_batches(Case *row, int i, double chance) {
    (void)chance;
    row->predicted = period_start(i);
    row->labelled = i;
}

static void in_shuffled_files(Case *row, int i, double chance) {
    row->predicted = i;
    row->labelled = period_start(i) + PERIOD + chance;
}

static void reported_before_expiry(Case *row, int i, double chance) {
    (row->positive ? in_shuffled_files : in_order)(row, i, chance);
}

static void reported_just_before_expiry(Case *row, int i, double chance) {
    reported_before_expiry(row, i, chance);
    row->labelled += row->positive ? 2 * PERIOD : 1.1 * PERIOD;
}

static void reported_after_the_rest(Case *row, int i, double chance) {
    (row->positive ? in_shuffled_files : at_once)(row, i, chance);
}

static void reported_within_batches(Case *row, int i, double chance) {
    row->predicted = period_start(i);
    row->labelled = row->predicted + chance + !row->positive;
}

static Timing *const UNSORTED[] = {at_once,   in_order,   nearly_in_order,
                                   at_random, in_batches, in_shuffled_files};
static Timing *const SORTED[] = {reported_before_expiry, reported_just_before_expiry,
                                 reported_after_the_rest, reported_within_batches};

/* Rates of positives: steady, and then changing in every way that makes long runs of them. */
static double rate_at(int drift, int i) {
    bool high[] = {false, i > ROWS / 2, i / 700 % 2, i % 900 > 840, i > 300};
    return high[drift] ? 1 : 0.08;
}

enum { DRIFTS = 5 };

static Case rows[ROWS];

static int by_label_time(const void *left, const void *right) {
    double a = (*(Case *const *)left)->labelled, b = (*(Case *const *)right)->labelled;
    return (a > b) - (a < b);
}

static void create(Subject *subject, const char *params, bool with_default) {
    subject_create(subject, (Definition){TASK_CLASSIFICATION, slice_of("linear"),
                                         .params = object("%s", params), .labels = array("0 1"),
                                         .default_y = scalar(with_default ? "0" : "null")});
}

static Prediction label(Subject *subject, Fields x, bool positive, uint64_t step) {
    Buffer forecast = {0};
    buffer_add_varint(&forecast, step);
    Example example = {x, scalar("%d", positive), .weight = 1, .forecast = buffer_slice(&forecast)};
    Prediction prediction;
    REQUIRE(subject_try_update(subject, example, &prediction) == STATUS_OK, "refused");
    buffer_finish(&forecast);
    return prediction;
}

typedef struct {
    int set_aside;
    double loss; /* Brier's, of the predictions in the second half */
} Run;

/* Ends when the last row is predicted. */
static Run run(Subject *subject, Timing *timing, int drift, bool restarting) {
    static Case *arrivals[ROWS];
    Random random = random_start(7, (uint64_t)drift);
    for (int i = 0; i < ROWS; i++) {
        Case *row = arrivals[i] = &rows[i];
        row->positive = random_unit(&random) < rate_at(drift, i);
        row->x = random_unit(&random) + 0.3 * row->positive;
        timing(row, i, random_unit(&random));
    }
    qsort(arrivals, ROWS, sizeof(Case *), by_label_time);
    Run result = {0};
    for (int i = 0, next = 0; i < ROWS; i++) {
        for (; arrivals[next]->labelled < rows[i].predicted; next++) {
            const Case *row = arrivals[next];
            /* An input and its levels that first come in a clump. */
            label(subject,
                  row->positive && next > ROWS - 3 * PERIOD && next % 5 == 0
                      ? object("x=%.3f why=r%d", row->x, next)
                      : object("x=%.3f", row->x),
                  row->positive, row->step);
            result.set_aside += subject->model->set_aside;
            if (restarting && next % 97 == 0) {
                subject_restart(subject);
            }
        }
        rows[i].step = subject->model->step;
        if (i >= ROWS / 2 && i % 2) {
            double p = subject_predict(subject, object("x=%.3f", rows[i].x)).values[1];
            result.loss += (p - rows[i].positive) * (p - rows[i].positive);
        }
    }
    return result;
}

/* A model with label_delay learns whatever it is given, as it is given. */
START_TEST(drift_is_not_taken_for_sorted_labels) {
    Subject subject, twin;
    create(&subject, "", _i % 2);
    create(&twin, "label_delay=1", _i % 2);
    Timing *timing = UNSORTED[_i / DRIFTS];
    ck_assert_int_eq(run(&subject, timing, _i % DRIFTS, false).set_aside, 0);
    if (_i % DRIFTS == 2) {
        run(&twin, timing, 2, false);
        ck_assert(subject.replies == twin.replies);
    }
    subject_finish(&subject);
    subject_finish(&twin);
}
END_TEST

START_TEST(clumps_are_spread_out_and_a_restart_changes_nothing) {
    Subject subject, restarted, naive;
    create(&subject, "", true);
    create(&restarted, "", true);
    create(&naive, "label_delay=1", true);
    Run spread = run(&subject, SORTED[_i], 0, false);
    ck_assert(subject.model->clumps->sorted && spread.set_aside > 0.04 * ROWS);
    ck_assert_uint_lt(subject.model->clumps->queued, 0.25 * PERIOD);
    ck_assert_double_lt(spread.loss, run(&naive, SORTED[_i], 0, false).loss);
    run(&restarted, SORTED[_i], 0, true);
    ck_assert(subject.replies == restarted.replies &&
              subject_state(&subject) == subject_state(&restarted));
    subject_finish(&subject);
    subject_finish(&restarted);
    subject_finish(&naive);
}
END_TEST

/* In the second run, the opening reports are in their places, so it is the world that changes. */
START_TEST(opening_reports_are_repeated_if_they_overtook_the_rest) {
    Subject subject;
    create(&subject, "", true);
    bool in_place = _i;
    for (int i = 0; i < 2 * PERIOD; i++) {
        label(&subject, object("x=%d", i < 20), i < 20, in_place && i ? i - 1 : 0);
        if (i == 30) {
            ck_assert_uint_eq(clumps_waiting(subject.model->clumps), 0);
            subject_restart(&subject);
        }
    }
    const Clumps *clumps = subject.model->clumps;
    ck_assert(clumps->sorted != in_place && clumps->queued < (in_place ? 1 : 12));
    label(&subject, object("x=1"), true, subject.model->step - 1);
    ck_assert(subject.model->set_aside != in_place);
    subject_finish(&subject);
}
END_TEST

static const Clumps *start_sorted(Subject *subject, bool with_default) {
    create(subject, "", with_default);
    run(subject, reported_before_expiry, 0, false);
    ck_assert(subject->model->clumps->sorted && subject->model->clumps->queued);
    return subject->model->clumps;
}

START_TEST(the_notice_ends_once_labels_come_in_order) {
    Subject subject;
    const Clumps *clumps = start_sorted(&subject, _i);
    for (int i = 0; i < 15 * PERIOD; i++) {
        label(&subject, object("x=1"), i % 12 == 0, subject.model->step - 50);
    }
    ck_assert(!clumps->sorted && !clumps->queued && !clumps->rejected);
    subject_finish(&subject);
}
END_TEST

START_TEST(a_run_without_end_is_learned) {
    Subject subject;
    const Clumps *clumps = start_sorted(&subject, true);
    for (int i = 0; i < 5 * PERIOD; i++) {
        label(&subject, object("x=0"), true, subject.model->step - 50);
        REQUIRE(clumps->queued <= 4 * PERIOD, "%u are set aside", clumps->queued);
    }
    ck_assert_double_gt(subject_predict(&subject, object("x=0")).values[1], 0.5);
    subject_finish(&subject);
}
END_TEST

START_TEST(one_that_no_longer_fits_is_counted) {
    Subject subject;
    const Clumps *clumps = start_sorted(&subject, true);
    label(&subject, object("x=1 when=never"), true, subject.model->step - 50);
    Definition change = {.params = object("label_delay=5"), .inputs = declared("when", INPUT_TIME)};
    ck_assert_int_eq(subject_try_change(&subject, change), STATUS_OK);
    for (int i = 0; i < 2 * PERIOD; i++) {
        subject_update(&subject, object("x=1"), scalar("0"));
    }
    ck_assert(!clumps->sorted && !clumps->queued && clumps->rejected == 1);
    subject_finish(&subject);
}
END_TEST

START_TEST(forged_clumps_are_refused_or_harmless) {
    Subject subject, forged;
    start_sorted(&subject, true);
    Buffer saved = subject_save(&subject), own = {0};
    clumps_codec(subject.model->clumps, &subject.heap, &(Codec){.out = &own});
    char *part = memmem(saved.data, saved.size, own.data, own.size);
    ck_assert_ptr_nonnull(part);
    int loaded = 0;
    for (size_t i = 0; i < 2 * (size_t)200 && i / 2 < own.size; i++) {
        part[i / 2] ^= i % 2 ? 0x41 : 0x82;
        if (subject_load(&forged, buffer_slice(&saved))) {
            loaded++;
            for (int n = 0; n < 60; n++) {
                Prediction said = label(&forged, object("x=1"), n == 50, forged.model->step - 9);
                REQUIRE(subject_is_sound(&forged, said), "unsound after byte %zu", i / 2);
            }
        }
        subject_finish(&forged);
        part[i / 2] = own.data[i / 2];
    }
    ck_assert(loaded > 0 && loaded < 400);
    buffer_finish(&saved);
    buffer_finish(&own);
    subject_finish(&subject);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, drift_is_not_taken_for_sorted_labels, 0,
                        COUNT_OF(UNSORTED) * DRIFTS);
    tcase_add_loop_test(tests, clumps_are_spread_out_and_a_restart_changes_nothing, 0,
                        COUNT_OF(SORTED));
    tcase_add_loop_test(tests, the_notice_ends_once_labels_come_in_order, 0, 2);
    tcase_add_loop_test(tests, opening_reports_are_repeated_if_they_overtook_the_rest, 0, 2);
    tcase_add_test(tests, a_run_without_end_is_learned);
    tcase_add_test(tests, one_that_no_longer_fits_is_counted);
    tcase_add_test(tests, forged_clumps_are_refused_or_harmless);
    return "clumps";
}
