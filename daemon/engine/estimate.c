#include "engine/estimate.h"

#include <math.h>

#include "base/maths.h"
#include "base/number.h"

enum { HIGH, LOW };

static const double Z = 1.959963984540054; /* the normal quantile of 0.975 */
static const double LIGHTEST = 1e-50, NEARLY_ONE = 0.99, LARGEST = 1e300;

/* In deviations: how far the weights may fall short of their count, or pass it, by chance. */
static const double SHORTFALL = 2.5, EXCESS = 5;
/* Shares of the picks. So many untried bring a warning, and so many take the value away. */
static const double SLIVER = 0.01, MOST_UNTRIED = 0.25;
static const double FEWEST_EFFECTIVE = 30;
/* How far past the greatest reward one may lie, in that reward's lead over the next few. */
static const double BEYOND = 3, NEXT_FEW = 8;

/* The C library's hypot differs between versions in its last bit. */
static double length_of(double a, double b) {
    double longer = fmax(fabs(a), fabs(b));
    return longer > 0 ? longer * sqrt((a / longer) * (a / longer) + (b / longer) * (b / longer))
                      : 0;
}

/* Means and a deviation, rather than sums, keep their precision in any unit and at any offset. */
void evidence_add(Evidence *evidence, Trial trial) {
    evidence->count++;
    if (trial.weight < LIGHTEST) {
        return;
    }
    evidence->reach[HIGH] =
        evidence->weight > 0 ? fmax(evidence->reach[HIGH], trial.reward) : trial.reward;
    evidence->reach[LOW] =
        evidence->weight > 0 ? fmax(evidence->reach[LOW], -trial.reward) : -trial.reward;
    if (trial.weight > NEARLY_ONE) {
        evidence->pooled_mean += (trial.reward - evidence->pooled_mean) / ++evidence->pooled;
    }
    evidence->heaviest = fmax(evidence->heaviest, trial.weight);
    evidence->weight += trial.weight;
    evidence->mean += trial.weight / evidence->weight * (trial.reward - evidence->mean);
    evidence->squares += trial.weight * trial.weight;
    double share = trial.weight * trial.weight / evidence->squares;
    double gap = trial.reward - evidence->centre;
    evidence->centre += share * gap;
    evidence->deviation = sqrt(1 - share) * length_of(evidence->deviation, sqrt(share) * gap);
}

/* Of the sum of the weights, each of which is expected to be 1. */
static double weight_deviation(const Evidence *evidence) {
    return sqrt(fmax(evidence->squares - 2 * evidence->weight + evidence->count, 0));
}

/* Weight that is missing beyond chance belongs to picks that the log did not try. Once that is
 * plain, the share is taken at the top of its own margin. */
static double untried_share(const Evidence *evidence) {
    double missing = evidence->count - evidence->weight, deviation = weight_deviation(evidence);
    double untried = fmin(3 * (missing - SHORTFALL * deviation), missing + Z * deviation);
    return evidence->weight > 0 ? maths_clamp(untried / evidence->count, 0, 1) : 1;
}

double evidence_value(const Evidence *evidence) {
    return untried_share(evidence) <= MOST_UNTRIED ? evidence->mean : NAN;
}

bool evidence_is_supported(const Evidence *evidence) {
    return untried_share(evidence) <= SLIVER;
}

static uint32_t tail_size(const Tails *tails) {
    return tails->count < TAIL_SIZE ? (uint32_t)tails->count : TAIL_SIZE;
}

static double sign_of(int side) {
    return side == HIGH ? 1 : -1;
}

static void rank_among(double *extremes, uint32_t size, double value) {
    uint32_t place = size;
    for (; place > 0 && extremes[place - 1] < value; place--) {
        if (place < TAIL_SIZE) {
            extremes[place] = extremes[place - 1];
        }
    }
    if (place < TAIL_SIZE) {
        extremes[place] = value;
    }
}

void tails_add(Tails *tails, double reward) {
    for (int side = HIGH; side <= LOW; side++) {
        Tail *tail = &tails->sides[side];
        double value = sign_of(side) * reward;
        rank_among(tail->extremes, tail_size(tails), value);
        if (tails->count > 0 && value > sign_of(side) * tails->mean) {
            tail->mean += (value - tail->mean) / ++tail->count;
        }
    }
    tails->mean += (reward - tails->mean) / ++tails->count;
}

/* How many of the first `most` of a tail lie beyond the mean, or 1. The others are no extremes, as
 * where clicks are fewer than the tail is long. */
static uint32_t extremes_among(const Tails *tails, int side, double most) {
    uint32_t count = 1;
    while (count < tail_size(tails) && count + 1 <= most &&
           tails->sides[side].extremes[count] > sign_of(side) * tails->mean) {
        count++;
    }
    return count;
}

double tails_spread(const Tails *tails) {
    return tails->sides[HIGH].extremes[extremes_among(tails, HIGH, TAIL_SIZE) / 2] +
           tails->sides[LOW].extremes[extremes_among(tails, LOW, TAIL_SIZE) / 2];
}

static double mean_of_extremes(const Tails *tails, int side, double most) {
    uint32_t count = extremes_among(tails, side, most);
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += tails->sides[side].extremes[i];
    }
    return sum / count;
}

/* The reward of a term that so many draws may well have missed. It is the greatest of all if they
 * are all the draws. The more the others show of the tail, the nearer it is to a usual success. */
static double missed_in(const Tails *tails, int side, double draws) {
    const Tail *tail = &tails->sides[side];
    double times = fmax(tails->count / draws, 1), extreme = mean_of_extremes(tails, side, times);
    double usual = tail->count > 0 ? fmin(tail->mean, extreme) : extreme;
    return usual + (extreme - usual) / sqrt(times);
}

/* A tail whose greatest rewards stand far apart goes on beyond them. */
static double never_seen(const Tails *tails, int side) {
    return BEYOND * (tails->sides[side].extremes[0] - mean_of_extremes(tails, side, NEXT_FEW));
}

/* The 0.975 quantile of Beta(a, b), by Paulson's approximation of the F distribution. */
static double beta_top(double a, double b) {
    double p = 1 / (9 * fmax(a, 0.5)), q = 1 / (9 * b);
    double leading = (1 - q) * (1 - q) - Z * Z * q;
    if (q >= 1 || leading <= 0) {
        return 1;
    }
    double spread = Z * sqrt(q * (1 - p) * (1 - p) + p * leading);
    double root = ((1 - p) * (1 - q) + spread) / leading, odds = a * root * root * root;
    return odds / (odds + b);
}

/* How many rewards like `missed` so many draws should have brought, up to 1. The log seldom tries a
 * pick only after it has tried it often, so the heavy terms are not the only word on such picks:
 * the lighter ones say how rare a success is among them. Half of theirs count, since the quantile
 * allows for several times as many. */
static double expected_among(const Evidence *evidence, int side, double draws, double missed,
                             double far) {
    double share = (sign_of(side) * evidence->pooled_mean - far) / (missed - far);
    share = (evidence->pooled * share / 2 + 1) / (evidence->pooled + 1);
    return missed > far ? maths_clamp(draws * share, 0, 1) : 1;
}

/* One end of the interval, mirrored if it is the lower, had a term of this weight come too. The
 * weights' squares say how many such terms there were, and so how extreme its reward may be. */
static double end_with(Evidence evidence, const Tails *tails, int side, double weight) {
    double extreme = tails->sides[side].extremes[0], draws = evidence.squares / (weight * weight);
    double far = -fmax(tails->sides[!side].extremes[0], evidence.reach[!side]);
    double missed = missed_in(tails, side, draws) + fmax(evidence.reach[side] - extreme, 0);
    double beyond = never_seen(tails, side), unseen = sign_of(side) * evidence.mean + beyond;
    weight *= expected_among(&evidence, side, draws, missed, far);
    evidence_add(&evidence, (Trial){weight, sign_of(side) * missed});
    if (beyond > 0) {
        evidence_add(&evidence, (Trial){1, sign_of(side) * unseen});
    }
    double mean = sign_of(side) * evidence.mean;
    double near = fmax(extreme, evidence.reach[side]);
    double range = near - far, share = (mean - far) / range, rest = (near - mean) / range;
    double error = length_of(evidence.deviation, evidence.centre - evidence.mean) / range *
                   sqrt(evidence.squares) / evidence.weight;
    double size = share * rest / (error * error);
    return share > 0 && rest > 0 && size < LARGEST
               ? far + range * beta_top(share * size, rest * size)
               : mean;
}

/* The largest term that is missing may have the heaviest weight, or a usual one and a rarer reward.
 * What was not tried may have earned any reward. */
static double end_of(const Evidence *evidence, const Tails *tails, int side, double untried) {
    double extreme = tails->sides[side].extremes[0], end = extreme;
    if (evidence->weight > 0) {
        end = fmax(end_with(*evidence, tails, side, evidence->heaviest),
                   end_with(*evidence, tails, side, evidence->squares / evidence->weight));
        end = fmax(end, sign_of(side) * evidence->mean);
    }
    return sign_of(side) * (end + untried * fmax(extreme - end, 0)) + 0.0; /* never -0 */
}

static Flaw flaw_of(const Evidence *evidence, const Estimate *estimate) {
    double excess = evidence->weight - evidence->count;
    if (estimate->untried > SLIVER) {
        return FLAW_UNSUPPORTED;
    }
    if (excess > EXCESS * weight_deviation(evidence) && excess > SLIVER * evidence->count) {
        return FLAW_OVERWEIGHT;
    }
    if (isnan(estimate->low)) {
        return FLAW_CONSTANT;
    }
    return estimate->effective < FEWEST_EFFECTIVE ? FLAW_THIN : FLAW_NONE;
}

Estimate estimate_from(const Evidence *evidence, const Tails *tails) {
    Estimate estimate = {NAN, NAN, NAN, evidence->count, .flaw = FLAW_EMPTY};
    if (evidence->count == 0) {
        return estimate;
    }
    estimate.untried = untried_share(evidence);
    estimate.value = evidence_value(evidence);
    if (evidence->weight > 0) {
        estimate.effective = evidence->weight / evidence->squares * evidence->weight;
    }
    if (tails->sides[HIGH].extremes[0] > -tails->sides[LOW].extremes[0]) {
        estimate.low = end_of(evidence, tails, LOW, estimate.untried);
        estimate.high = end_of(evidence, tails, HIGH, estimate.untried);
    }
    estimate.flaw = flaw_of(evidence, &estimate);
    return estimate;
}

static void figure_codec(double *figure, double least, double most, Codec *codec) {
    codec_double(codec, figure);
    codec_require(codec, *figure >= least && *figure <= most);
}

void evidence_codec(Evidence *evidence, Codec *codec) {
    figure_codec(&evidence->count, 0, NUMBER_EXACT_LIMIT, codec);
    figure_codec(&evidence->heaviest, 0, 2 * LARGEST_WEIGHT, codec);
    figure_codec(&evidence->weight, 0, LARGEST, codec);
    figure_codec(&evidence->mean, -LARGEST, LARGEST, codec);
    figure_codec(&evidence->squares, 0, LARGEST, codec);
    figure_codec(&evidence->centre, -LARGEST, LARGEST, codec);
    figure_codec(&evidence->deviation, 0, LARGEST, codec);
    figure_codec(&evidence->pooled, 0, NUMBER_EXACT_LIMIT, codec);
    figure_codec(&evidence->pooled_mean, -LARGEST, LARGEST, codec);
    figure_codec(&evidence->reach[HIGH], -LARGEST, LARGEST, codec);
    figure_codec(&evidence->reach[LOW], -LARGEST, LARGEST, codec);
}

void tails_codec(Tails *tails, Codec *codec) {
    figure_codec(&tails->count, 0, NUMBER_EXACT_LIMIT, codec);
    figure_codec(&tails->mean, -LARGEST, LARGEST, codec);
    for (Tail *tail = tails->sides; codec_ok(codec) && tail <= tails->sides + LOW; tail++) {
        figure_codec(&tail->count, 0, NUMBER_EXACT_LIMIT, codec);
        figure_codec(&tail->mean, -LARGEST, LARGEST, codec);
        for (uint32_t i = 0; i < tail_size(tails); i++) {
            figure_codec(&tail->extremes[i], -LARGEST, LARGEST, codec);
        }
    }
}
