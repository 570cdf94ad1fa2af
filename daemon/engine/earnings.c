#include "engine/earnings.h"

const char *const policy_names[POLICY_COUNT] = {"greedy", "uniform", "baseline"};

/* The duel with the baseline is read every so often. It starts anew before its window, which
 * doubles, grows too long to notice anything. */
enum { HORIZON = 1000, READING_EVERY = 32, LONGEST_DUEL = 1 << 18 };

static const double NEGLIGIBLE = 1e-300;

static void add_trials(Evidence evidence[POLICY_COUNT], const Trial trials[POLICY_COUNT],
                       bool has_baseline) {
    for (Policy policy = 0; policy < POLICY_COUNT; policy++) {
        if (policy != POLICY_BASELINE || has_baseline) {
            evidence_add(&evidence[policy], trials[policy]);
        }
    }
}

static void takings_add(Takings *takings, double reward, const Trial trials[POLICY_COUNT],
                        bool has_baseline) {
    add_trials(takings->evidence, trials, has_baseline);
    tails_add(&takings->tails, reward);
}

/* It takes a verdict to fall below the baseline, and only a lead to rise again. */
static void watch_baseline(Earnings *earnings, const Trial trials[POLICY_COUNT]) {
    Comparison *comparison = &earnings->comparison;
    duel_add(&earnings->duel, comparison,
             (Trial[DUEL_SIDES]){trials[POLICY_GREEDY], trials[POLICY_BASELINE]},
             &earnings->all.tails);
    if (comparison->count > LONGEST_DUEL) {
        *comparison = (Comparison){0};
        earnings->duel = (Duel){0};
    } else if (comparison->count % READING_EVERY == 0) {
        Standing standing = duel_standing(&earnings->duel, comparison);
        bool leads = !isnan(standing.low) && standing.window >= HORIZON &&
                     standing.loss <= standing.champion_loss;
        earnings->below_baseline =
            standing.verdict == VERDICT_WORSE || (earnings->below_baseline && !leads);
    }
}

static bool count_favourites(Favourites *favourites, const Metrics *metrics, const Outing *outing,
                             const Candidate *candidates) {
    favourites_fade(favourites, metrics->window);
    for (uint32_t slot = 0; slot < outing->slate.slots; slot++) {
        double reward = outing->rewards[slot];
        if (!isnan(reward) &&
            !favourites_add(favourites, metrics->model->setup.heap,
                            candidates[outing->slate.choices.indexes[slot]].id,
                            maths_clamp(reward, -LARGEST_REWARD, LARGEST_REWARD))) {
            return false;
        }
    }
    return true;
}

bool earnings_is_dictated(const Earnings *earnings, const Slate *slate, bool own) {
    bool followed = own && slate->count > 1 && slate->baseline.count &&
                    slate->baseline.indexes[0] == slate->choices.indexes[0];
    return slate->chances[0] == 1 && (followed || earnings->drawn[POLICY_GREEDY].count == 0);
}

bool earnings_add(Earnings *earnings, Metrics *metrics, const Outing *outing,
                  const Candidate *candidates, Trial greedy, bool dictated) {
    const Picks *baseline = &outing->slate.baseline;
    double reward = outing_total(outing);
    Trial trials[POLICY_COUNT] = {
        [POLICY_GREEDY] = greedy, [POLICY_UNIFORM] = policy_try_uniform(outing)};
    if (baseline->count) {
        trials[POLICY_BASELINE] = policy_try_picks(outing, baseline);
    }
    if (baseline->count && !dictated) {
        watch_baseline(earnings, trials);
    }
    if (!dictated) {
        add_trials(earnings->drawn, trials, baseline->count);
    }
    takings_add(&earnings->all, reward, trials, baseline->count);
    earnings->lately += (reward - earnings->lately) / fmin(earnings->all.tails.count, HORIZON);
    earnings->lately = fabs(earnings->lately) > NEGLIGIBLE ? earnings->lately : 0;
    Mark marks[MARK_COUNT] = {[MARK_EARNED] = {reward, baseline->count > 0}};
    for (Policy policy = 0; policy < POLICY_COUNT; policy++) {
        Trial trial = trials[policy];
        marks[MARK_OF_POLICIES + policy] = (Mark){trial.weight * trial.reward, trial.weight};
    }
    return metrics_score_decision(metrics, marks) &&
           count_favourites(&earnings->favourites, metrics, outing, candidates);
}

const Evidence *earnings_evidence(const Earnings *earnings, Policy policy) {
    return earnings->drawn[policy].count > 0 ? &earnings->drawn[policy]
                                             : &earnings->all.evidence[policy];
}

void earnings_recent(const Metrics *metrics, Takings *recent) {
    *recent = (Takings){0};
    for (uint32_t age = 0; age < metrics->held; age++) {
        Mark marks[MARK_COUNT];
        metrics_recall(metrics, age, marks);
        Trial trials[POLICY_COUNT];
        for (Policy policy = 0; policy < POLICY_COUNT; policy++) {
            Mark mark = marks[MARK_OF_POLICIES + policy];
            trials[policy] =
                mark.loss > 0 ? (Trial){mark.loss, mark.score / mark.loss} : (Trial){0};
        }
        takings_add(recent, marks[MARK_EARNED].score, trials, marks[MARK_EARNED].loss > 0);
    }
}

void earnings_codec(Earnings *earnings, Heap *heap, Codec *codec) {
    tails_codec(&earnings->all.tails, codec);
    for (Policy policy = 0; policy < POLICY_COUNT; policy++) {
        evidence_codec(&earnings->all.evidence[policy], codec);
        evidence_codec(&earnings->drawn[policy], codec);
        codec_require(codec, earnings->drawn[policy].count <= earnings->all.evidence[policy].count);
    }
    codec_double(codec, &earnings->lately);
    codec_require(codec, fabs(earnings->lately) <= 2 * LIMIT_SLOTS * LARGEST_REWARD);
    favourites_codec(&earnings->favourites, heap, codec);
    comparison_codec(&earnings->comparison, codec);
    duel_codec(&earnings->duel, codec);
    codec_bool(codec, &earnings->below_baseline);
}
