#include "algorithms/sparse/groups.h"

#include "base/maths.h"

enum { MOST_PAIRS = 1024, MOST_GROUPS = 1 << 20 };

static const double LEAST_VARIANCE = 1e-5, LEAST_BIAS_VARIANCE = 0.1, MOST_VARIANCE = 1e4;
static const double FIRST_DRIFT = 1e-5, LEAST_DRIFT = 1e-7, MOST_DRIFT = 0.1;
/* The variance's step shrinks after so many rows, to a floor. */
static const double VARIANCE_STEP = 0.03, VARIANCE_YOUTH = 500, LEAST_VARIANCE_STEP = 0.004;
static const double DRIFT_STEP = 0.03, GRADIENT_HORIZON = 1000, UTILITY_HORIZON = 2000;

const char *source_part_name(Source source) {
    static const char *const NAMES[] = {"number",  "knot", "presence", "hour",
                                        "weekday", "bias", "match"};
    uint32_t part = source_part(source);
    return part < TERM_KIND_COUNT ? term_kind_names[part] : NAMES[part - PART_NUMBER];
}

uint32_t groups_find(const Groups *groups, Source first, Source second) {
    const Source key[] = {first, second};
    return dictionary_find(&groups->keys, (Slice){(const char *)key, sizeof key});
}

bool groups_take_pairs(const Groups *groups) {
    return groups->pairs < MOST_PAIRS;
}

void groups_forget(Groups *groups, Group *group, uint64_t step) {
    *group = (Group){.first = group->first,
                     .second = group->second,
                     .variance.value = LEAST_VARIANCE,
                     .drift.value = FIRST_DRIFT,
                     .serial = groups->births++,
                     .born = step};
}

uint32_t groups_add(Groups *groups, Source first, Source second, double variance, uint64_t step) {
    const Source key[] = {first, second};
    uint32_t count = groups->keys.count;
    uint32_t index =
        dictionary_add(&groups->keys, groups->heap, (Slice){(const char *)key, sizeof key});
    if (index == NONE || !HEAP_RESERVE(groups->heap, groups->groups, groups->keys.count)) {
        return NONE;
    }
    Group *group = &groups->groups[index];
    if (index == count) {
        *group = (Group){.first = first, .second = second};
        groups_forget(groups, group, step);
        groups->pairs += second != 0;
    }
    if (group->start == 0) {
        group->start = group->variance.value = maths_clamp(variance, LEAST_VARIANCE, MOST_VARIANCE);
    }
    return index;
}

void group_set_variance(Group *group, double variance) {
    group->variance.value = maths_clamp(variance, LEAST_VARIANCE, MOST_VARIANCE);
}

static void tune(Tuned *tuned, double share, double step_size, double least, double most) {
    double gradient = maths_clamp(tuned->gradient, -1e30, 1e30);
    tuned->gradient = 0;
    tuned->square += share * (gradient * gradient - tuned->square);
    /* Nearly the exponential, and exactly undone by the opposite step. */
    double half = maths_clamp(step_size * gradient / sqrt(tuned->square + 1e-20) / 2, -0.5, 0.5);
    tuned->value = maths_clamp(tuned->value * (1 + half) / (1 - half), least, most);
}

static double decay_over(uint64_t steps) {
    return steps == 1 ? 1 - 1 / UTILITY_HORIZON
                      : maths_exp(-maths_clamp((double)steps / UTILITY_HORIZON, 0, 50));
}

void group_finish_row(Group *group, uint64_t step, bool centred) {
    if (group->last == step) {
        return;
    }
    double kept = decay_over(step - group->last),
           added = maths_clamp(group->contribution, -1e6, 1e6);
    group->squares = kept * group->squares + added * added;
    group->sum = group->squares < 1e-30 ? 0 : kept * group->sum + (centred ? added : 0);
    group->sum = fabs(group->sum) < 1e-30 ? 0 : group->sum;
    group->squares = group->squares < 1e-30 ? 0 : group->squares;
    group->contribution = 0;
    group->last = step;
    if (fabs(group->variance.gradient) < 1e-15) {
        group->variance.gradient = group->drift.gradient = 0;
        return;
    }
    double visits = (double)++group->visits, share = 1 / maths_clamp(visits, 1, GRADIENT_HORIZON);
    tune(&group->variance, share,
         maths_clamp(VARIANCE_STEP / sqrt(1 + visits / VARIANCE_YOUTH), LEAST_VARIANCE_STEP, 1),
         source_part(group->first) == PART_BIAS ? LEAST_BIAS_VARIANCE : LEAST_VARIANCE,
         MOST_VARIANCE);
    tune(&group->drift, share, DRIFT_STEP, LEAST_DRIFT, MOST_DRIFT);
}

double group_utility(const Group *group, uint64_t step) {
    double rows = UTILITY_HORIZON * (1 - decay_over(step)) + 1e-9;
    double share = decay_over(step - group->last) / rows, mean = share * group->sum;
    return sqrt(maths_clamp(share * group->squares - mean * mean, 0, 1e12));
}

static bool source_fits(Source source, uint32_t inputs) {
    uint32_t part = source_part(source);
    return part == PART_BIAS
               ? source_input(source) == NONE
               : source_input(source) < inputs &&
                     (part < TERM_KIND_COUNT || (part >= PART_NUMBER && part < PART_END));
}

static void tuned_codec(Tuned *tuned, double least, double most, Codec *codec) {
    codec_double(codec, &tuned->value);
    codec_double(codec, &tuned->square);
    codec_require(codec, tuned->value >= least && tuned->value <= most && tuned->square >= 0);
}

static void group_codec(Group *group, uint64_t step, Codec *codec) {
    tuned_codec(&group->variance, LEAST_VARIANCE, MOST_VARIANCE, codec);
    tuned_codec(&group->drift, LEAST_DRIFT, MOST_DRIFT, codec);
    codec_double(codec, &group->start);
    codec_u64(codec, &group->serial);
    codec_u64(codec, &group->born);
    codec_u64(codec, &group->visits);
    codec_double(codec, &group->sum);
    codec_double(codec, &group->squares);
    codec_u64(codec, &group->last);
    codec_require(codec, group->born <= step && group->last <= step);
}

void groups_codec(Groups *groups, uint32_t inputs, uint64_t step, Codec *codec) {
    uint32_t count = groups->keys.count;
    codec_count(codec, &count, MOST_GROUPS);
    for (uint32_t i = 0; i < count && codec_ok(codec); i++) {
        Source first = codec_reading(codec) ? 0 : groups->groups[i].first;
        Source second = codec_reading(codec) ? 0 : groups->groups[i].second;
        codec_u32(codec, &first, UINT32_MAX);
        codec_u32(codec, &second, UINT32_MAX);
        if (!codec_reading(codec) ||
            codec_require(codec, source_fits(first, inputs) &&
                                     (!second ||
                                      (source_fits(second, inputs) && first >> 8 && second >> 8)) &&
                                     groups_add(groups, first, second, 1, 0) == i)) {
            group_codec(&groups->groups[i], step, codec);
        }
    }
    codec_u64(codec, &groups->births);
}
