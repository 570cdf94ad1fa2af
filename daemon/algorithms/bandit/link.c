#include "algorithms/bandit/link.h"

#include <math.h>

/* In changes. The range spans the last two epochs. */
enum { EPOCH = 1024, RUN = 2 * LINK_LATEST };

static const double LARGEST = 1e300, LEAST_WIDTH = 1e-300;
/* One reward widens the range by no more than this factor, so a wild one counts for little. */
static const double MOST_WIDENING = 4;
static const double HORIZON = 2000, LEAST_MEAN = 1e-6, LEAST_GAIN = 1e-3, MOST_OFFSET = 30;
/* The share of the rewards' variance that is always taken for noise. */
static const double LEAST_NOISE = 0.05;
/* The unit has changed once a run of changes are all this many times larger, or all smaller, than
 * they usually vary. */
static const double UNIT_FACTOR = 1.5;
/* The margin, for rewards of two values, and the most that it may be in mean rewards. It fades for
 * rewards of many sizes, whose means it would blur. */
static const double MARGIN = 0.05, MOST_MARGIN = 2;
static const double RESTART_COUNT = 100, WILD = 100, MOST_SURPRISE = 8;

static double logit(double p) {
    return maths_log(p / (1 - p));
}

static double inside(double p) {
    return maths_clamp(p, LEAST_MEAN, 1 - LEAST_MEAN);
}

static Range including(Range range, double value) {
    return (Range){value < range.low ? value : range.low, value > range.high ? value : range.high};
}

static bool is_wide(Range range) {
    return range.high - range.low > LEAST_WIDTH;
}

static double in_range(const Link *link, double reward) {
    Range range = link->range;
    return (maths_clamp(reward, range.low, range.high) - range.low) / (range.high - range.low);
}

static double in_margins(const Fit *fit, double place) {
    return fit->margin + (1 - 2 * fit->margin) * place;
}

/* p (1 - p) at the mean place. */
static double usual_spread(const Fit *fit) {
    double mean = in_margins(fit, fit->mean);
    return mean * (1 - mean);
}

double link_place(const Link *link, double reward) {
    return in_margins(&link->fit, in_range(link, reward));
}

double link_reward(const Link *link, double score) {
    double margin = link->fit.margin,
           place = (link_chance(link, score) - margin) / (1 - 2 * margin);
    return link->range.low + (link->range.high - link->range.low) * maths_clamp(place, 0, 1);
}

double link_slope(const Link *link) {
    const Fit *fit = &link->fit;
    return (link->range.high - link->range.low) * fit->gain * usual_spread(fit) /
           (1 - 2 * fit->margin);
}

double link_dispersion(const Link *link) {
    const Fit *fit = &link->fit;
    double least = LEAST_NOISE * fit->variance / usual_spread(fit);
    return maths_clamp(fit->squares / fit->spread, maths_clamp(least, 1e-9, 1), 1);
}

double link_explained(const Link *link) {
    const Fit *fit = &link->fit;
    double width = 1 - 2 * fit->margin;
    return maths_clamp(1 - fit->squares / (width * width * fit->variance), 0, 1);
}

/* Has `score` stand for the mean reward. The gain makes a unit of score half a deviation of the
 * rewards, or one logit if that is less, so that priors need not know the range. */
static void anchor(Fit *fit, double score) {
    double spread = fit->mean * (1 - fit->mean), most = MOST_MARGIN * spread;
    fit->variance = maths_clamp(fit->variance, 1e-12, spread);
    fit->margin =
        maths_clamp(MARGIN * (fit->variance / spread) * (fit->variance / spread), 0, most);
    fit->gain = maths_clamp(sqrt(fit->variance) / (2 * usual_spread(fit)), LEAST_GAIN, 1);
    fit->offset = maths_clamp(logit(in_margins(fit, fit->mean)) - fit->gain * score, -MOST_OFFSET,
                              MOST_OFFSET);
}

/* The score that stood for the mean reward still does. */
static void move_range(Link *link, Range range) {
    Fit *fit = &link->fit;
    double width = range.high - range.low, before = usual_spread(fit);
    double ratio = maths_clamp((link->range.high - link->range.low) / width, 1e-6, 1e6);
    double usual_score = (logit(in_margins(fit, fit->mean)) - fit->offset) / fit->gain;
    fit->mean = inside((link->range.low - range.low) / width + ratio * fit->mean);
    fit->variance *= ratio * ratio;
    anchor(fit, usual_score);
    fit->squares = maths_clamp(fit->squares * ratio * ratio, 1e-12, 1);
    fit->spread = maths_clamp(fit->spread * usual_spread(fit) / before, 1e-12, 1);
    link->range = range;
}

static void begin(Link *link, double reward) {
    double share = 1 / maths_clamp((double)link->count, 2, HORIZON);
    double mean = reward > link->range.low ? share : 1 - share, variance = mean * (1 - mean);
    link->range = link->epoch = link->last_epoch = including(link->range, reward);
    link->fit = (Fit){.mean = mean, .variance = variance, .squares = variance};
    anchor(&link->fit, 0);
    link->fit.spread = usual_spread(&link->fit);
}

static double magnitude(Range range) {
    return -range.low > range.high ? -range.low : range.high;
}

static Range latest_range(const Link *link) {
    Range range = {link->latest[0], link->latest[0]};
    for (size_t i = 1; i < LINK_LATEST; i++) {
        range = including(range, link->latest[i]);
    }
    return range;
}

/* The first rewards set the range with nothing to judge them by, so the next ones review it. */
static bool began_wildly(const Link *link) {
    Range latest = latest_range(link);
    return link->changes == RUN &&
           (link->range.high - link->range.low) / WILD > latest.high - latest.low;
}

/* The scores keep their meaning within the range, which becomes that of the latest rewards. */
static bool restart(Link *link) {
    Range range = latest_range(link);
    /* Smaller changes among rewards as large as ever only show that the worst are not chosen. */
    bool scaled = link->larger ? magnitude(range) > UNIT_FACTOR * link->calm_magnitude
                               : magnitude(range) * UNIT_FACTOR < link->calm_magnitude;
    link->run = 0;
    if (!scaled || !is_wide(range)) {
        return false;
    }
    link->range = link->epoch = link->last_epoch = range;
    link->fit = link->calm_fit;
    link->count = (uint64_t)maths_clamp((double)link->count, 0, RESTART_COUNT);
    link->latest[0] = link->latest[link->changes % LINK_LATEST];
    link->changes = 0;
    return true;
}

/* Follows the size of the changes, which does not depend on how often a rare reward comes. */
static bool finds_new_unit(Link *link, double change) {
    double gap = maths_log(change) - link->usual;
    double share = 1 / maths_clamp((double)link->changes, 1, EPOCH);
    bool odd = link->changes > LINK_LATEST && fabs(gap) > link->scatter + maths_log(UNIT_FACTOR);
    if (!odd || link->run == 0 || link->larger != (gap > 0)) {
        link->run = 0;
        link->calm_fit = link->fit;
        link->calm_magnitude = magnitude(link->range);
    }
    link->run += odd;
    link->larger = gap > 0;
    if (link->run <= 2) {
        gap = link->changes > LINK_LATEST ? maths_clamp(gap, -MOST_SURPRISE, MOST_SURPRISE) : gap;
        link->usual += share * gap;
        link->scatter += share * ((link->changes > 1 ? fabs(gap) : 0) - link->scatter);
    }
    return link->run == RUN && restart(link);
}

static void fit_range(Link *link, double reward) {
    Range range = link->range;
    double reach = (MOST_WIDENING - 1) * (range.high - range.low);
    reward = maths_clamp(reward, range.low - reach, range.high + reach);
    link->epoch = including(link->epoch, reward);
    range = including(range, reward);
    if (link->changes % EPOCH == 0) {
        range = including(including(link->last_epoch, link->epoch.low), link->epoch.high);
        link->last_epoch = link->epoch;
        link->epoch = (Range){reward, reward};
    }
    /* The margin and the gain follow the rewards too, ever more seldom. */
    bool due = link->changes % EPOCH == 0 || (link->changes & (link->changes - 1)) == 0;
    if (is_wide(range) && (due || range.low != link->range.low || range.high != link->range.high)) {
        move_range(link, range);
    }
}

static double share_of_latest(const Link *link) {
    return 1 / maths_clamp((double)link->count, 2, HORIZON);
}

bool link_observe(Link *link, double reward) {
    reward = maths_clamp(reward, -LARGEST, LARGEST);
    bool restarted = began_wildly(link);
    *link = restarted ? (Link){0} : *link;
    if (link->count++ == 0) {
        link->range = (Range){reward, reward};
        link->latest[0] = reward;
    }
    double change = fabs(reward - link->latest[link->changes % LINK_LATEST]);
    bool ready = link_is_ready(link);
    if (change > LEAST_WIDTH) {
        link->latest[++link->changes % LINK_LATEST] = reward;
        if (!ready) {
            begin(link, reward);
        }
        restarted |= finds_new_unit(link, change);
        fit_range(link, reward);
    }
    if (ready) {
        Fit *fit = &link->fit;
        double share = share_of_latest(link), gap = in_range(link, reward) - fit->mean;
        fit->mean = inside(fit->mean + share * gap);
        fit->variance = maths_clamp((1 - share) * (fit->variance + share * gap * gap), 1e-12, 1);
    }
    return restarted;
}

void link_judge(Link *link, double place, double chance) {
    Fit *fit = &link->fit;
    double share = share_of_latest(link), error = place - chance;
    fit->squares = maths_clamp(fit->squares + share * (error * error - fit->squares), 1e-12, 1);
    fit->spread =
        maths_clamp(fit->spread + share * (chance * (1 - chance) - fit->spread), 1e-12, 1);
}

static void bounded_codec(double *value, double least, double most, Codec *codec) {
    codec_double(codec, value);
    codec_require(codec, *value >= least && *value <= most);
}

static void range_codec(Range *range, Codec *codec) {
    bounded_codec(&range->low, -LARGEST, LARGEST, codec);
    bounded_codec(&range->high, range->low, LARGEST, codec);
}

static void fit_codec(Fit *fit, Codec *codec) {
    bounded_codec(&fit->mean, LEAST_MEAN, 1 - LEAST_MEAN, codec);
    bounded_codec(&fit->variance, 0, 1, codec);
    bounded_codec(&fit->margin, 0, 0.25, codec);
    bounded_codec(&fit->squares, 1e-12, 1, codec);
    bounded_codec(&fit->spread, 1e-12, 1, codec);
    bounded_codec(&fit->offset, -MOST_OFFSET, MOST_OFFSET, codec);
    bounded_codec(&fit->gain, LEAST_GAIN, 1, codec);
}

void link_codec(Link *link, Codec *codec) {
    codec_u64(codec, &link->count);
    codec_u64(codec, &link->changes);
    codec_require(codec, link->changes < (uint64_t)1 << 53);
    range_codec(&link->range, codec);
    for (size_t i = 0; i < LINK_LATEST; i++) {
        bounded_codec(&link->latest[i], -LARGEST, LARGEST, codec);
    }
    if (link_is_ready(link)) {
        range_codec(&link->epoch, codec);
        range_codec(&link->last_epoch, codec);
        fit_codec(&link->fit, codec);
        fit_codec(&link->calm_fit, codec);
        bounded_codec(&link->usual, -1000, 1000, codec);
        bounded_codec(&link->scatter, 0, 2000, codec);
        codec_double(codec, &link->calm_magnitude);
        codec_u32(codec, &link->run, RUN - 1);
        codec_bool(codec, &link->larger);
    }
}
