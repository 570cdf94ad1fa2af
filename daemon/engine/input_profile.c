#include "engine/input_profile.h"

#include "base/hash.h"

enum { FEWEST_LEARNED = 100, FEWEST_VALUES = 16, FEWEST_FAR = 2, SETTLED_WINDOWS = 4 };

static const double MOST_LEARNED_WEIGHT = 4, HORIZON = 32, LARGEST = 1e140;
/* On the scale of `steadied`, where a window's deviation is about 0.04. It is a fall from 100% to
 * 94%, from 50% to 30%, or from 7% to 0. */
static const double SHARE_FALL = 0.28;
/* As ratios of variances. */
static const double WIDER = 16, NARROWER = 100, DISTORTED = 1e5;
static const double MEAN_SHIFT = 0.5, LEVEL_SHIFT = 0.15, OFTEN_CHANGING = 0.25;

static size_t bucket_of(Slice level) {
    return hash_bytes(0, level) % PROFILE_BUCKETS;
}

static float weight_of(uint64_t count) {
    return count < FEWEST_LEARNED
               ? 0
               : (float)maths_clamp((double)count / PROFILE_WINDOW, 1, MOST_LEARNED_WEIGHT);
}

/* Only where the schema has a count for every level. */
static void start_levels(InputProfile *profile, const Input *input, Heap *heap) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < input->words.count; i++) {
        total += input->levels[i].count;
    }
    if (total < FEWEST_LEARNED || input->buckets || input->texts ||
        input->words.count >= LIMIT_LEVELS || !HEAP_RESERVE(heap, profile->levels, 1)) {
        return;
    }
    profile->levels->weight = weight_of(total);
    for (uint32_t i = 0; i < input->words.count; i++) {
        profile->levels->shares[bucket_of(dictionary_word(&input->words, i))] +=
            (float)input->levels[i].count / (float)total;
    }
}

static void set_near(InputProfile *profile) {
    profile->near = profile->number_weight > 0 ? WIDER * profile->variance : -1;
}

void profile_start(InputProfile *profile, const Input *input, uint64_t steps, Heap *heap) {
    heap_free(heap, profile->levels);
    *profile = (InputProfile){.near = -1};
    if (input->count < FEWEST_LEARNED) {
        return;
    }
    const uint64_t counts[SEEN_COUNT] = {input->count, input->numbers, input->times,
                                         input->count - input->numbers - input->times};
    for (Seen seen = 0; seen < SEEN_COUNT; seen++) {
        profile->shares[seen] = (float)maths_clamp((double)counts[seen] / (double)steps, 0, 1);
    }
    profile->weight = weight_of(input->count);
    profile->number_weight = weight_of(input->numbers);
    if (profile->number_weight > 0) {
        profile->centre = maths_clamp(input->mean, -LARGEST, LARGEST);
        profile->variance =
            maths_clamp(input->squares / (double)input->numbers, 0, LARGEST * LARGEST);
    }
    set_near(profile);
    start_levels(profile, input, heap);
}

double profile_add_far(InputProfile *profile, double number) {
    number = maths_clamp(number, -LARGEST, LARGEST);
    if (profile->near < 0) {
        profile->centre = number;
        profile->near = LARGEST * LARGEST;
    } else {
        profile->far++;
    }
    return number - profile->centre;
}

void profile_add_level(InputProfile *profile, Slice level, Heap *heap) {
    if (profile->levels || HEAP_RESERVE(heap, profile->levels, 1)) {
        profile->levels->counts[bucket_of(level)]++;
    }
}

/* A share, on a scale where chance moves a small one about as far as a middling one. */
static double steadied(double share) {
    share = maths_clamp(share, 0, 1);
    return sqrt(share) - sqrt(1 - share);
}

static double share_seen(const InputProfile *profile, Seen seen) {
    const uint32_t *counts = profile->seen;
    return (double)(seen == SEEN_AT_ALL
                        ? counts[SEEN_AS_NUMBER] + counts[SEEN_AS_TIME] + counts[SEEN_AS_WORDS]
                        : counts[seen]) /
           PROFILE_WINDOW;
}

typedef struct {
    double count, gap, variance; /* the gap is from the usual mean */
} Moments;

static Moments moments_of(const InputProfile *profile) {
    double count = profile->seen[SEEN_AS_NUMBER], gap = count > 0 ? profile->sum / count : 0;
    return (Moments){count, gap, count > 0 ? fmax(profile->squares / count - gap * gap, 0) : 0};
}

static Shift compare_numbers(const InputProfile *profile) {
    Moments now = moments_of(profile);
    if (now.count < FEWEST_VALUES || profile->number_weight == 0) {
        return (Shift){0};
    }
    double usual = sqrt(profile->variance), deviation = sqrt(now.variance), root = sqrt(now.count);
    bool often_changing = profile->changing > OFTEN_CHANGING;
    if (profile->changes == 0 && often_changing) {
        return (Shift){SHIFT_STUCK, .after = profile->last};
    }
    /* The last term is for a mean whose sum over many steps has been rounded. */
    if (fabs(now.gap) > (MEAN_SHIFT + 3 / root) * usual + 1e-12 * fabs(profile->centre) &&
        fabs(now.gap) > 4 * deviation / root) {
        return (Shift){SHIFT_MEAN, profile->centre, profile->centre + now.gap};
    }
    bool wider = now.variance > WIDER * profile->variance && profile->far >= FEWEST_FAR &&
                 profile->changes > 0;
    bool narrower = often_changing && profile->windows >= SETTLED_WINDOWS &&
                    now.variance * NARROWER < profile->narrowest;
    return wider || narrower ? (Shift){SHIFT_SPREAD, usual, deviation} : (Shift){0};
}

static double count_levels(const LevelProfile *levels) {
    double count = 0;
    for (size_t i = 0; levels && i < PROFILE_BUCKETS; i++) {
        count += levels->counts[i];
    }
    return count;
}

/* By total variation distance. */
static Shift compare_levels(const LevelProfile *levels) {
    double count = count_levels(levels), moved = 0, chance = 0;
    if (count < FEWEST_VALUES || levels->weight == 0) {
        return (Shift){0};
    }
    for (size_t i = 0; i < PROFILE_BUCKETS; i++) {
        moved += fabs(levels->counts[i] / count - levels->shares[i]) / 2;
        chance += sqrt(levels->shares[i] / count);
    }
    return moved > LEVEL_SHIFT + chance ? (Shift){SHIFT_LEVELS, .after = moved} : (Shift){0};
}

Shift profile_compare(const InputProfile *profile) {
    for (Seen seen = 0; profile->weight > 0 && seen < SEEN_COUNT; seen++) {
        double share = share_seen(profile, seen);
        if (steadied(profile->shares[seen]) - steadied(share) > SHARE_FALL) {
            return (Shift){SHIFT_MISSING + seen, profile->shares[seen], share};
        }
    }
    Shift shift = compare_numbers(profile);
    return shift.kind ? shift : compare_levels(profile->levels);
}

/* Counts a window into a weight, and returns its share of the whole. */
static float weigh(float *weight) {
    *weight += *weight < HORIZON;
    return 1 / *weight;
}

/* One outlier must not widen the usual so far that nothing shows against it. So a window's part is
 * limited, and figures that an earlier outlier distorted give way altogether. */
static void blend_numbers(InputProfile *profile, Moments now) {
    double changing = profile->changes / now.count;
    if (profile->windows < SETTLED_WINDOWS && changing > OFTEN_CHANGING &&
        now.variance * DISTORTED < profile->variance) {
        profile->number_weight = 0;
    }
    double share = weigh(&profile->number_weight), variance = now.variance, gap = now.gap;
    if (share < 1 && profile->variance > 0) {
        double reach = sqrt(WIDER * profile->variance);
        gap = maths_clamp(gap, -reach, reach);
        variance = fmin(variance, reach * reach);
    }
    profile->centre += share * gap;
    profile->variance = (1 - share) * (profile->variance + share * gap * gap) + share * variance;
    profile->narrowest =
        profile->windows ? fmin(profile->narrowest * (1 + 1 / HORIZON), variance) : variance;
    profile->windows += profile->windows < HORIZON;
    profile->changing += ((float)changing - profile->changing) / (float)profile->windows;
}

static void blend_levels(LevelProfile *levels) {
    float count = (float)count_levels(levels);
    float share = count < FEWEST_VALUES ? 0 : weigh(&levels->weight);
    for (size_t i = 0; share > 0 && i < PROFILE_BUCKETS; i++) {
        float blended =
            levels->shares[i] + share * ((float)levels->counts[i] / count - levels->shares[i]);
        levels->shares[i] = blended > 1e-9f ? blended : 0;
    }
}

static void blend(InputProfile *profile) {
    float share = weigh(&profile->weight);
    for (Seen seen = 0; seen < SEEN_COUNT; seen++) {
        float own = (float)share_seen(profile, seen), *usual = &profile->shares[seen];
        *usual += share * (own - *usual);
        *usual = *usual > 1e-9f ? *usual : 0;
    }
    if (profile->seen[SEEN_AS_NUMBER] >= FEWEST_VALUES) {
        blend_numbers(profile, moments_of(profile));
    }
    if (profile->levels) {
        blend_levels(profile->levels);
    }
}

void profile_end_window(InputProfile *profile, WindowFate fate) {
    if (fate == WINDOW_ADOPT) {
        profile->weight = profile->number_weight = 0;
        profile->windows = 0;
        if (profile->levels) {
            profile->levels->weight = 0;
        }
    }
    if (fate != WINDOW_DROP) {
        blend(profile);
    }
    set_near(profile);
    profile->sum = profile->squares = 0;
    profile->far = profile->changes = 0;
    memset(profile->seen, 0, sizeof profile->seen);
    if (profile->levels) {
        memset(profile->levels->counts, 0, sizeof profile->levels->counts);
    }
}

void shift_describe(Shift shift, Buffer *out) {
    static const char *const FALLS[SEEN_COUNT] = {
        "went missing: it is", "lost its numbers: it has one", "lost its times: it has one",
        "lost its words or levels: it has them"};
    switch (shift.kind) {
    case SHIFT_MEAN:
    case SHIFT_SPREAD:
        buffer_printf(out, "moved: its %s went from %.6g to %.6g",
                      shift.kind == SHIFT_MEAN ? "mean" : "deviation", shift.before, shift.after);
        break;
    case SHIFT_STUCK:
        buffer_printf(out, "is stuck at %.6g", shift.after);
        break;
    case SHIFT_LEVELS:
        buffer_printf(out, "moved: about %.0f%% of its values went to other levels",
                      100 * shift.after);
        break;
    case SHIFT_NONE:
        break;
    default:
        buffer_printf(out, "%s in %.0f%% of examples, down from %.0f%%",
                      FALLS[shift.kind - SHIFT_MISSING], 100 * shift.after, 100 * shift.before);
    }
}
