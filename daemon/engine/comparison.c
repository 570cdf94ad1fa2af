#include "engine/comparison.h"

#include "base/maths.h"

const char *const verdict_names[VERDICT_COUNT] = {"undecided", "better", "worse"};

enum { FIRST_DOUBLING = 32, BETS = 12 };

/* The chance that one end of the interval is ever wrong, over all windows and all readings. */
static const double RISK = 0.025;
static const double BOLDEST_BET = 0.75, LARGEST_SUM = 1e300;

/* The bound goes by `rules` and the losses so far or, without them, is `given`. */
typedef struct {
    const TargetRules *rules;
    double given;
} Bounding;

static double bound_after(const ComparisonWindow *window, Bounding bounding) {
    double usual = fmax(window->loss, window->champion_loss) / window->count;
    return maths_clamp(bounding.rules ? bounding.rules->largest_difference(usual) : bounding.given,
                       0, LARGEST_SUM);
}

/* The test is valid only if a bound was fixed before the differences that it clips. */
static void add_to(ComparisonWindow *window, Bounding bounding, double loss, double champion_loss) {
    double share =
        window->bound > 0 ? maths_clamp((loss - champion_loss) / window->bound, -1, 1) : 0;
    window->count++;
    window->loss = maths_clamp(window->loss + loss, 0, LARGEST_SUM);
    window->champion_loss = maths_clamp(window->champion_loss + champion_loss, 0, LARGEST_SUM);
    window->sum += share;
    window->squares += share * share;
    if (window->bound == 0) {
        window->bound = bound_after(window, bounding);
    }
}

static void add(Comparison *comparison, Bounding bounding, double loss, double champion_loss) {
    add_to(&comparison->older, bounding, loss, champion_loss);
    add_to(&comparison->newer, bounding, loss, champion_loss);
    uint64_t count = ++comparison->count;
    if (count >= FIRST_DOUBLING && (count & (count - 1)) == 0) {
        comparison->older = comparison->newer;
        comparison->newer = (ComparisonWindow){.bound = bound_after(&comparison->older, bounding)};
    }
}

void comparison_add(Comparison *comparison, const TargetRules *rules, double loss,
                    double champion_loss) {
    add(comparison, (Bounding){.rules = rules}, loss, champion_loss);
}

void comparison_add_difference(Comparison *comparison, double difference, double bound) {
    add(comparison, (Bounding){.given = bound}, fmax(difference, 0), fmax(-difference, 0));
}

/* For x >= -1 and a bet b in [0, 1), exp(b x - psi x^2) <= 1 + b x, where psi = -log(1 - b) - b. So
 * exp(b (sum - expected sum) - psi squares) is a supermartingale, and by Ville's inequality it ever
 * reaches 1 / risk with a chance of at most that risk. The best bet depends on the spread, so
 * several share the risk; and window j has 1 / (j (j + 1)) of it, which sums to 1. */
static double radius_of(const Comparison *comparison) {
    const ComparisonWindow *window = &comparison->older;
    double place = 1;
    for (uint64_t rest = comparison->count / FIRST_DOUBLING; rest > 1; rest /= 2) {
        place++;
    }
    double evidence = maths_log(BETS * place * (place + 1) / RISK), least = INFINITY;
    for (unsigned i = 0; i < BETS; i++) {
        double bet = BOLDEST_BET / (1u << i), psi = -maths_log(1 - bet) - bet;
        least = fmin(least, (evidence + psi * window->squares) / bet);
    }
    return window->bound * (least / window->count);
}

Standing comparison_standing(const Comparison *comparison) {
    const ComparisonWindow *window = &comparison->older;
    Standing standing = {(uint64_t)window->count, NAN, NAN, NAN, NAN, VERDICT_UNDECIDED};
    if (window->count == 0) {
        return standing;
    }
    standing.loss = window->loss / window->count;
    standing.champion_loss = window->champion_loss / window->count;
    if (window->bound == 0) {
        return standing;
    }
    /* Stretched to hold the unclipped mean too, so that rare large losses count against it. */
    double whole = standing.loss - standing.champion_loss, radius = radius_of(comparison);
    double clipped = window->bound * (window->sum / window->count);
    standing.low = fmin(whole, clipped) - radius;
    standing.high = fmax(whole, clipped) + radius;
    standing.verdict = standing.high < 0  ? VERDICT_BETTER
                       : standing.low > 0 ? VERDICT_WORSE
                                          : VERDICT_UNDECIDED;
    return standing;
}

static void window_codec(ComparisonWindow *window, uint64_t most, Codec *codec) {
    double *fields[] = {&window->count, &window->loss,    &window->champion_loss,
                        &window->bound, &window->squares, &window->sum};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        codec_double(codec, fields[i]);
        codec_require(codec, fields[i] == &window->sum || *fields[i] >= 0);
    }
    codec_require(codec, window->count <= (double)most && window->squares <= window->count &&
                             fabs(window->sum) <= window->count && window->bound <= LARGEST_SUM);
}

void comparison_codec(Comparison *comparison, Codec *codec) {
    codec_u64(codec, &comparison->count);
    codec_require(codec, comparison->count < (uint64_t)NUMBER_EXACT_LIMIT);
    window_codec(&comparison->older, comparison->count, codec);
    window_codec(&comparison->newer, comparison->count, codec);
}
