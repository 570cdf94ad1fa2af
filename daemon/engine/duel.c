#include "engine/duel.h"

/* One decision counts for at most so many spreads of the rewards. With more, a verdict would take
 * longer; with fewer, the picks that are seldom tried would hardly count. */
static const double HEAVIEST = 16;

/* Both weights are 1 on average, so taking the mean reward off changes only the noise. */
void duel_add(Duel *duel, Comparison *comparison, const Trial trials[DUEL_SIDES],
              const Tails *tails) {
    double gains[DUEL_SIDES];
    for (int side = 0; side < DUEL_SIDES; side++) {
        evidence_add(&duel->older[side], trials[side]);
        evidence_add(&duel->newer[side], trials[side]);
        gains[side] = trials[side].weight * (trials[side].reward - tails->mean);
    }
    comparison_add_difference(comparison, gains[SIDE_CHAMPION] - gains[SIDE_CHALLENGER],
                              HEAVIEST * tails_spread(tails));
    if (comparison->newer.count == 0) {
        *duel = (Duel){.older = {duel->newer[0], duel->newer[1]}};
    }
}

Standing duel_standing(const Duel *duel, const Comparison *comparison) {
    const Evidence *challenger = &duel->older[SIDE_CHALLENGER],
                   *champion = &duel->older[SIDE_CHAMPION];
    Standing standing = comparison_standing(comparison);
    standing.loss = 0 - evidence_value(challenger);
    standing.champion_loss = 0 - evidence_value(champion);
    if (!evidence_is_supported(challenger) || !evidence_is_supported(champion) ||
        isnan(standing.low)) {
        return (Standing){standing.window,  standing.loss, standing.champion_loss, NAN, NAN,
                          VERDICT_UNDECIDED};
    }
    standing.low = fmin(standing.low, standing.loss - standing.champion_loss);
    standing.high = fmax(standing.high, standing.loss - standing.champion_loss);
    standing.verdict =
        standing.low <= 0 && standing.high >= 0 ? VERDICT_UNDECIDED : standing.verdict;
    return standing;
}

void duel_codec(Duel *duel, Codec *codec) {
    for (int side = 0; side < DUEL_SIDES; side++) {
        evidence_codec(&duel->older[side], codec);
        evidence_codec(&duel->newer[side], codec);
    }
}
