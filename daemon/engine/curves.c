#include "engine/curves.h"

#include <stdlib.h>

enum { FEWEST_MEMBERS = 10, COARSE_PARTS = 10 };

static uint32_t count_members(const Probabilities *kept, uint32_t label) {
    uint32_t members = 0;
    for (uint32_t place = 0; place < kept->held; place++) {
        members += kept->truths[place] == label;
    }
    return members;
}

static const OddsHistogram *histogram_of(const Probabilities *kept, uint32_t label) {
    return label < kept->class_count ? kept->classes[label].retired : NULL;
}

Reach curves_usual_reach(const Probabilities *kept, uint32_t label) {
    return histogram_of(kept, label) && count_members(kept, label) < FEWEST_MEMBERS ? REACH_EXTENDED
                                                                                    : REACH_RECENT;
}

static int compare_odds(const void *a, const void *b) {
    Odds left = *(const Odds *)a, right = *(const Odds *)b;
    return (left > right) - (left < right);
}

/* How many of the sorted odds are below `bound`. */
static uint32_t count_below(const Odds *sorted, uint32_t count, uint64_t bound) {
    uint32_t low = 0;
    while (count > 0) {
        uint32_t half = count / 2;
        bool below = sorted[low + half] < bound;
        low += below ? count - half : 0;
        count = half;
    }
    return low;
}

/* Exact, over the window. Only the members are sorted, so many classes cost no more than two. */
static bool rank_window(const Probabilities *kept, uint32_t label, Curve *curve) {
    const Odds *ring = kept->classes[label].ring;
    uint32_t members = (uint32_t)curve->members, filled = 0;
    Odds *sorted = calloc(2 * (size_t)members + 1, sizeof *sorted);
    if (!sorted) {
        return false;
    }
    uint32_t *reaching = sorted + members; /* other examples, by the members that they reach */
    for (uint32_t place = 0; place < kept->held; place++) {
        if (kept->truths[place] == label) {
            sorted[filled++] = ring[place];
        }
    }
    qsort(sorted, members, sizeof *sorted, compare_odds);
    double wins = 0, precisions = 0, false_alarms = 0;
    for (uint32_t place = 0; place < kept->held; place++) {
        if (kept->truths[place] != label) {
            uint32_t reached = count_below(sorted, members, ring[place] + (uint64_t)1);
            bool tied = reached && sorted[reached - 1] == ring[place];
            uint32_t passed = tied ? count_below(sorted, members, ring[place]) : reached;
            wins += members - (reached + passed) / 2.0;
            reaching[reached]++;
        }
    }
    for (uint32_t i = members; i > 0; i--) {
        double caught = members - count_below(sorted, members, sorted[i - 1]);
        false_alarms += reaching[i];
        precisions += caught / (caught + false_alarms);
    }
    curve->auc = wins / (curve->members * (curve->count - curve->members));
    curve->average_precision = precisions / curve->members;
    free(sorted);
    return true;
}

/* The examples of a band count as tied. */
static void rank_bands(Curve *curve) {
    double wins = 0, precisions = 0, flagged = 0, caught = 0;
    for (uint32_t i = curve->band_count; i > 0; i--) {
        const Band *band = &curve->bands[i - 1];
        wins += (band->count - band->members) * (caught + band->members / 2);
        flagged += band->count;
        caught += band->members;
        precisions += band->members * caught / flagged;
    }
    curve->auc = wins / (curve->members * (curve->count - curve->members));
    curve->average_precision = precisions / curve->members;
}

static void add(Curve *curve, uint32_t bin, double others, double members, double probability) {
    Band *band = &curve->bands[bin];
    band->count += others + members;
    band->members += members;
    band->predicted += (others + members) * probability;
    curve->count += others + members;
    curve->members += members;
}

typedef enum { CURRENT, PREVIOUS, OLDER, GENERATIONS } Generation;

static void add_generation(const OddsHistogram *histogram, Generation generation, Curve *curve) {
    for (uint32_t bin = 0; bin < ODDS_BINS; bin++) {
        const OddsBin *page = histogram->pages[bin / ODDS_PAGE_BINS];
        if (page) {
            const OddsBin *own = &page[bin % ODDS_PAGE_BINS];
            const double counts[GENERATIONS][2] = {{own->current[0], own->current[1]},
                                                   {own->previous[0], own->previous[1]},
                                                   {(double)own->older[0], (double)own->older[1]}};
            add(curve, bin, counts[generation][0], counts[generation][1],
                (odds_edge(bin) + odds_edge(bin + 1)) / 2);
        }
    }
}

static void add_retired(const Probabilities *kept, uint32_t label, Reach reach, Curve *curve) {
    const OddsHistogram *histogram = histogram_of(kept, label);
    for (Generation generation = CURRENT; histogram && generation < GENERATIONS; generation++) {
        bool wanted = fmin(curve->members, curve->count - curve->members) < GENERATION_MEMBERS;
        if (reach == REACH_ALL || (reach == REACH_EXTENDED && wanted && generation != OLDER)) {
            add_generation(histogram, generation, curve);
        }
    }
    if (reach == REACH_ALL) { /* those that left before the class was known */
        add(curve, 0, fmax((double)kept->retired + kept->held - curve->count, 0), 0, 0);
    }
}

bool curves_draw(const Probabilities *kept, uint32_t label, Reach reach, Curve *curve) {
    memset(curve, 0, sizeof *curve);
    curve->auc = curve->average_precision = NAN;
    if (label >= kept->class_count ||
        (reach == REACH_ALL && kept->retired && label >= MOST_HISTOGRAMS)) {
        return true;
    }
    for (uint32_t place = 0; place < kept->held; place++) {
        Odds odds = kept->classes[label].ring[place];
        bool member = kept->truths[place] == label;
        add(curve, odds_bin(odds), !member, member, odds_probability(odds));
    }
    add_retired(kept, label, reach, curve);
    for (uint32_t bin = 0; bin < ODDS_BINS; bin++) {
        Band band = curve->bands[bin];
        if (band.count > 0) {
            band.low = odds_edge(bin);
            band.high = odds_edge(bin + 1);
            curve->bands[curve->band_count++] = band;
        }
    }
    if (curve->members > 0 && curve->count == kept->held) {
        return rank_window(kept, label, curve);
    }
    rank_bands(curve);
    return true;
}

void curves_coarsen(Curve *curve) {
    double predicted = 0;
    for (uint32_t i = 0; i < curve->band_count; i++) {
        predicted += curve->bands[i].predicted;
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < curve->band_count; i++) {
        Band band = curve->bands[i], *last = &curve->bands[count ? count - 1 : 0];
        if (count == 0 || last->count * COARSE_PARTS >= curve->count ||
            last->predicted * COARSE_PARTS > predicted) {
            curve->bands[count++] = band;
        } else {
            *last = (Band){last->low, band.high, last->count + band.count,
                           last->members + band.members, last->predicted + band.predicted};
        }
    }
    curve->band_count = count;
}

double curves_brier(const Probabilities *kept, bool all) {
    double sum = all ? kept->retired_error : 0;
    for (uint32_t place = 0; place < kept->held; place++) {
        sum += probabilities_error(kept, place);
    }
    return sum / (kept->held + (all ? (double)kept->retired : 0)) /
           (kept->class_count == 2 ? 2 : 1);
}
