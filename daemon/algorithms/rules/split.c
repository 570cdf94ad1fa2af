#include "algorithms/rules/split.h"

/* Keeps a nearly empty side from dividing by nothing. */
static const float LEAST_RIDGE = 0.1f;

bool splitter_start(Splitter *splitter, Fit *fit, const Table *table) {
    Heap *heap = fit->set->setup->heap;
    size_t codes = 0, parts = fit->problem.count;
    for (uint32_t i = 0; i < table->count; i++) {
        codes = table->views[i].code_count > codes ? table->views[i].code_count : codes;
    }
    splitter->fit = fit;
    return HEAP_RESERVE(heap, splitter->picks, window_room(table->window) * parts) &&
           HEAP_RESERVE(heap, splitter->bins, codes * parts);
}

static void add_sums(Sums *to, Sums more) {
    to->residual += more.residual;
    to->stiffness += more.stiffness;
}

void splitter_load(Splitter *splitter, const uint64_t *cover, uint32_t lifted) {
    Fit *fit = splitter->fit;
    const uint64_t *raised = lifted == NONE ? cover : fit->set->members[lifted].rule.cover;
    splitter->count = 0;
    for (uint32_t p = 0; p < fit->problem.count; p++) {
        const Part *part = &fit->problem.parts[p];
        float weight =
            lifted == NONE ? 0 : (float)maths_clamp(fit->solvers[p].weights[lifted], -1e10, 1e10);
        uint32_t count = fit_select(fit, part, cover);
        Sums total = {0};
        for (uint32_t i = 0; i < count; i++) {
            const Demand *demand = &part->demands[fit->covered[i]];
            float lift = (float)bits_test(raised, demand->sample) * weight * demand->stiffness;
            Sums sums = {demand->residual + lift, demand->stiffness};
            splitter->picks[splitter->count++] = (Pick){sums, demand->sample, p};
            add_sums(&total, sums);
        }
        splitter->totals[p] = total;
    }
    fit->work += 3 * (uint64_t)splitter->count;
}

static void fill_bins(Splitter *splitter, const View *view) {
    size_t parts = splitter->fit->problem.count;
    Sums *bins = splitter->bins;
    memset(bins, 0, view->code_count * parts * sizeof *bins);
    for (const Pick *pick = splitter->picks; pick < splitter->picks + splitter->count; pick++) {
        add_sums(&bins[view->codes[pick->sample] * parts + pick->part], pick->sums);
    }
    splitter->fit->work += 200 + splitter->count * 3 / 2 + view->code_count * parts / 2;
}

static double strength(double residual, double stiffness, double ridge) {
    return residual * residual / (fabs(stiffness) + ridge + LEAST_RIDGE);
}

/* The gain from dividing the samples after each of the first `count` codes of `order`. */
static void sweep(Splitter *splitter, const uint16_t *order, uint32_t count, double *gains) {
    const LeastSquares *problem = &splitter->fit->problem;
    memset(gains, 0, count * sizeof *gains);
    for (uint32_t p = 0; p < problem->count; p++) {
        Sums total = splitter->totals[p], side = {0};
        double ridge = problem->parts[p].ridge;
        double whole = strength(total.residual, total.stiffness, ridge);
        for (uint32_t i = 0; i < count && total.stiffness > 0; i++) {
            add_sums(&side, splitter->bins[order[i] * problem->count + p]);
            gains[i] +=
                strength(side.residual, side.stiffness, ridge) - whole +
                strength(total.residual - side.residual, total.stiffness - side.stiffness, ridge);
        }
    }
    splitter->fit->work += 3 * (uint64_t)count * problem->count;
}

static double code_stiffness(const Splitter *splitter, uint32_t code) {
    uint32_t parts = splitter->fit->problem.count;
    double sum = 0;
    for (uint32_t p = 0; p < parts; p++) {
        sum += splitter->bins[code * parts + p].stiffness;
    }
    return sum;
}

/* Lists the codes that the samples have, in ascending order. */
static uint32_t list_present(const Splitter *splitter, const View *view, uint16_t *order) {
    uint32_t count = 0;
    for (BitCursor at = bits_start(view->seen, bits_words(view->code_count)); bits_next(&at);) {
        order[count] = (uint16_t)at.bit;
        count += code_stiffness(splitter, at.bit) > 0;
    }
    return count;
}

static bool offer_cuts(Splitter *splitter, const View *view, const uint16_t *order, uint32_t count,
                       Split *split) {
    double gains[VIEW_NO_NUMBER + 1];
    bool improved = false;
    sweep(splitter, order, count - 1, gains);
    for (uint32_t i = 0; i + 1 < count; i++) {
        if (gains[i] > split->gain && order[i] < view->cut_count) {
            Condition above = {
                .input = view->input, .aspect = view->aspect, .cut = view->cuts[order[i]]};
            *split = (Split){gains[i], {above, above}};
            split->sides[1].negated = improved = true;
        }
    }
    return improved;
}

/* Samples without a number fail both tests of a cut, so they are tried with either side. */
static bool improve_cut(Splitter *splitter, const View *view, uint16_t *order, uint32_t count,
                        Split *split) {
    bool improved = offer_cuts(splitter, view, order, count, split);
    if (order[count - 1] == VIEW_NO_NUMBER) {
        memmove(order + 1, order, (count - 1) * sizeof *order);
        order[0] = VIEW_NO_NUMBER;
        improved |= offer_cuts(splitter, view, order, count, split);
    }
    return improved;
}

/* How far a code's residuals lie from the mean of all, and how firmly. */
static Sums excess(const Splitter *splitter, uint32_t code, uint32_t part) {
    Sums own = splitter->bins[code * splitter->fit->problem.count + part];
    Sums total = splitter->totals[part];
    float mean = total.stiffness > 0 ? total.residual / total.stiffness : 0;
    return (Sums){own.residual - own.stiffness * mean, own.stiffness + 1};
}

static uint32_t most_divided_part(const Splitter *splitter, const uint16_t *order, uint32_t count) {
    uint32_t best = 0, parts = splitter->fit->problem.count;
    double most = 0;
    for (uint32_t p = 0; parts > 1 && p < parts; p++) {
        double sum = 0;
        for (uint32_t i = 0; i < count; i++) {
            Sums own = excess(splitter, order[i], p);
            sum += strength(own.residual, own.stiffness, 0);
        }
        best = sum > most ? p : best;
        most = sum > most ? sum : most;
    }
    return best;
}

/* Shell's sort: unlike qsort it is the same everywhere, and never allocates. */
static void sort_by_residual(Splitter *splitter, uint16_t *order, uint32_t count) {
    static const uint32_t GAPS[] = {301, 132, 57, 23, 10, 4, 1};
    float keys[CODE_COUNT];
    uint32_t part = most_divided_part(splitter, order, count);
    for (uint32_t i = 0; i < count; i++) {
        Sums own = excess(splitter, order[i], part);
        keys[order[i]] = own.residual / own.stiffness;
    }
    for (size_t g = 0; g < COUNT_OF(GAPS); g++) {
        for (uint32_t gap = GAPS[g], i = gap; i < count; i++) {
            uint16_t code = order[i];
            uint32_t at = i;
            for (; at >= gap && keys[order[at - gap]] > keys[code]; at -= gap) {
                order[at] = order[at - gap];
            }
            order[at] = code;
        }
    }
    splitter->fit->work += (uint64_t)count * (40 + 3 * splitter->fit->problem.count);
}

static bool improve_list(Splitter *splitter, const View *view, uint16_t *order, uint32_t count,
                         Split *split) {
    double gains[CODE_COUNT];
    sort_by_residual(splitter, order, count);
    sweep(splitter, order, count - 1, gains);
    uint32_t best = 0;
    double lists = 1;
    for (uint32_t size = 1; size < count; size++) {
        lists *= (count - size + 1.0) / size;
        double gain = gains[size - 1];
        gain -= gain > split->gain ? fit_list_price(splitter->fit, lists) : 0;
        best = gain > split->gain ? size : best;
        split->gain = gain > split->gain ? gain : split->gain;
    }
    if (best == 0) {
        return false;
    }
    /* Levels that these samples lack go with the longer side, which is the one left unlisted. */
    uint64_t side[CODE_WORDS] = {0};
    bool front = best < count - best;
    for (uint32_t i = front ? 0 : best; i < (front ? best : count); i++) {
        bits_put(side, order[i], true);
    }
    split->sides[0] = view_list(view, side);
    for (size_t i = 0; i < CODE_WORDS; i++) {
        side[i] = ~side[i];
    }
    split->sides[1] = view_list(view, side);
    return true;
}

bool splitter_improve(Splitter *splitter, const View *view, Split *split) {
    if (bits_count(view->seen, CODE_WORDS) < 2) {
        return false;
    }
    uint16_t order[CODE_COUNT] = {0};
    fill_bins(splitter, view);
    uint32_t count = list_present(splitter, view, order);
    if (count < 2) {
        return false;
    }
    return view->numbers ? improve_cut(splitter, view, order, count, split)
                         : improve_list(splitter, view, order, count, split);
}
