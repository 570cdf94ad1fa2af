#include "api/estimates.h"

#include <stdio.h>

#include "api/order.h"
#include "base/json.h"
#include "engine/evaluation.h"

static const char *const FLAWS[] = {
    [FLAW_EMPTY] = "no finished decision bears on it",
    [FLAW_CONSTANT] = "every reward so far is the same, so nothing bounds the estimate",
    [FLAW_OVERWEIGHT] = ("its picks were made more often than their logged probabilities allow; "
                         "check those, and that the policy did not see what was chosen"),
    [FLAW_THIN] = "it rests on few decisions; wait for more, or explore more"};

/* The learner's parameters bear only on the choices that it makes itself. */
static const char *mend_for_untried(const Learner *learner) {
    double follow = learner_setting(learner, COMMON_FOLLOW);
    return learner->lateness.draws == 0 ? "only a log that gives those a real chance can tell"
           : follow == 1                ? "lower params.follow, which at 1 tries only the baseline"
           : follow > 0 ? "wait for more decisions, lower params.follow, or raise params.floor"
                        : "wait for more decisions, or raise params.floor";
}

static void put_warning(const Learner *learner, const Estimate *estimate, Buffer *out) {
    char sentence[240];
    if (estimate->flaw == FLAW_UNSUPPORTED) {
        snprintf(sentence, sizeof sentence,
                 "the log cannot support an estimate: up to %.0f%% of its picks were seldom or "
                 "never tried, and may have earned anything; %s",
                 ceil(100 * estimate->untried), mend_for_untried(learner));
        json_put_text(out, "warning", sentence);
    } else if (estimate->flaw) {
        json_put_text(out, "warning", FLAWS[estimate->flaw]);
    }
}

static void put_estimate(const Learner *learner, const Estimate *estimate, bool with_count,
                         Buffer *out) {
    json_put_number(out, "value", estimate->value);
    json_put_number(out, "low", estimate->low);
    json_put_number(out, "high", estimate->high);
    if (with_count) {
        json_put_number(out, "count", estimate->count);
    }
    json_put_number(out, "effective", number_shorten(estimate->effective));
    put_warning(learner, estimate, out);
}

static void put_named(const Learner *learner, const char *key, Estimate estimate, double left_out,
                      Buffer *out) {
    json_put_open(out, key, '{');
    put_estimate(learner, &estimate, true, out);
    if (left_out > 0) {
        json_put_number(out, "left_out", left_out);
    }
    json_close(out, '}');
}

static void put_takings(const Learner *learner, const Takings *takings, const Tally *tally,
                        Buffer *out) {
    const Earnings *earnings = learner->earnings;
    json_put_number(out, "mean_reward", tally->sums[MARK_EARNED].score / tally->count);
    json_put_open(out, "policies", '{');
    for (Policy policy = 0; policy < POLICY_COUNT; policy++) {
        const Evidence *whole = &takings->evidence[policy];
        const Evidence *used =
            takings == &earnings->all ? earnings_evidence(earnings, policy) : whole;
        put_named(learner, policy_names[policy], estimate_from(used, &takings->tails),
                  whole->count - used->count, out);
    }
    json_close(out, '}');
}

static void put_span(const Learner *learner, const char *key, const Takings *takings,
                     const Tally *tally, Buffer *out) {
    json_put_open(out, key, '{');
    json_put_number(out, "count", tally->count);
    put_takings(learner, takings, tally, out);
    json_close(out, '}');
}

static void put_favourites(const Favourites *favourites, Buffer *out) {
    Ranked order[MOST_FAVOURITES];
    for (uint32_t i = 0; i < favourites->count; i++) {
        order[i] = (Ranked){fmin(favourites->list[i].weight / favourites->weight, 1), i};
    }
    order_greatest_first(order, favourites->count);
    json_put_open(out, "candidates", '[');
    for (uint32_t i = 0; i < favourites->count; i++) {
        const Favourite *favourite = &favourites->list[order[i].index];
        json_open(out, '{');
        json_put_string(out, "id", favourite_id(favourite));
        json_put_number(out, "share", order[i].value);
        json_put_number(out, "mean_reward", favourite->reward);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void put_no_baselines(Buffer *out) {
    json_put_open(out, "baselines", '{');
    json_close(out, '}');
}

void estimates_put_earnings(const Learner *learner, Buffer *out) {
    const Metrics *metrics = &learner->metrics;
    const Takings *all = &learner->earnings->all;
    Takings recent;
    earnings_recent(metrics, &recent);
    Tally lately = metrics_recent(metrics, NULL).tally;
    put_takings(learner, all, &metrics->all, out);
    put_span(learner, "all", all, &metrics->all, out);
    put_span(learner, "recent", &recent, &lately, out);
    put_favourites(&learner->earnings->favourites, out);
    put_no_baselines(out);
}

void estimates_put_point(const Tally *tally, Buffer *out) {
    json_put_number(out, "count", tally->count);
    json_put_number(out, "mean_reward", tally->sums[MARK_EARNED].score / tally->count);
    json_put_open(out, "policies", '{');
    for (Policy policy = 0; policy < POLICY_COUNT; policy++) {
        Mark sums = tally->sums[MARK_OF_POLICIES + policy];
        json_put_open(out, policy_names[policy], '{');
        json_put_number(out, "value", sums.score / sums.loss);
        json_put_number(out, "weight", sums.loss);
        json_close(out, '}');
    }
    json_close(out, '}');
    put_no_baselines(out);
}

void estimates_put_duel(const Learner *learner, const Duel *duel, Buffer *out) {
    const Tails *tails = &learner->earnings->all.tails;
    Estimate estimate = estimate_from(&duel->older[SIDE_CHALLENGER], tails);
    put_estimate(learner, &estimate, false, out);
    put_named(learner, "champion", estimate_from(&duel->older[SIDE_CHAMPION], tails), 0, out);
}

Status present_evaluation(Exchange *exchange, const Findings *findings, Error *error) {
    (void)error;
    Buffer *out = exchange_out(exchange);
    Valuation valuation = {0};
    sample_item(findings->rows, 0, &valuation, sizeof valuation);
    json_open(out, '{');
    put_estimate(findings->learner, &valuation.estimate, true, out);
    json_put_number(out, "mean_reward", valuation.mean_reward);
    json_put_integer(out, "unknown", valuation.unknown);
    json_close(out, '}');
    return STATUS_OK;
}
