#include "algorithms/rules/rule_set.h"

#include "base/maths.h"

static bool grow_member(RuleSet *set, Member *member) {
    Heap *heap = set->setup->heap;
    size_t outputs = set->setup->outputs->count;
    return rule_init(&member->rule, &set->window) && HEAP_RESERVE(heap, member->weights, outputs) &&
           HEAP_RESERVE(heap, member->offsets, outputs * RULE_SET_PACES);
}

static bool hold(RuleSet *set, uint32_t count) {
    if (!HEAP_RESERVE(set->setup->heap, set->members, count)) {
        return false;
    }
    for (; set->held < count; set->held++) {
        if (!grow_member(set, &set->members[set->held])) {
            return false;
        }
    }
    return true;
}

bool rule_set_init(RuleSet *set, const Setup *setup, uint32_t most, uint32_t window_size) {
    *set = (RuleSet){.setup = setup,
                     .window = {.setup = setup, .size = window_size},
                     .most = most,
                     .used = {1},
                     .next_id = 1,
                     .usual_weight = 1};
    return hold(set, 1);
}

bool rule_set_grow(RuleSet *set) {
    for (uint32_t slot = 0; slot < set->held; slot++) {
        if (!grow_member(set, &set->members[slot])) {
            return false;
        }
    }
    return HEAP_RESERVE(set->setup->heap, set->spreads, set->setup->outputs->count);
}

bool rule_set_add(RuleSet *set, uint32_t slot, const Rule *rule) {
    if (!hold(set, slot + 1)) {
        return false;
    }
    Member *member = &set->members[slot];
    size_t outputs = set->setup->outputs->count;
    rule_copy(&member->rule, rule);
    member->id = set->next_id++;
    member->born = set->steps;
    memset(member->weights, 0, outputs * sizeof(double));
    memset(member->offsets, 0, outputs * RULE_SET_PACES * sizeof(double));
    bits_put(set->used, slot, true);
    return true;
}

void rule_set_remove(RuleSet *set, uint32_t slot) {
    bits_put(set->used, slot, false);
}

double rule_set_coverage(const RuleSet *set, uint32_t slot) {
    const Rule *rule = &set->members[slot].rule;
    uint32_t count = set->window.count;
    return count ? (double)bits_count(rule->cover, rule->stride) / count : slot == 0;
}

/* The constant takes over the mean of what a removed rule gave. */
/* Removes a rule, and leaves its mean effect to the constant. */
static void dissolve(RuleSet *set, uint32_t slot) {
    double *constant = set->members[0].weights, coverage = rule_set_coverage(set, slot);
    for (uint32_t o = 0; o < set->setup->outputs->count; o++) {
        constant[o] = maths_clamp(constant[o] + coverage * set->members[slot].weights[o],
                                  -WINDOW_LARGEST, WINDOW_LARGEST);
    }
    rule_set_remove(set, slot);
}

void rule_set_forget(RuleSet *set, uint32_t input) {
    for (BitCursor at = rule_set_slots(set); bits_next(&at);) {
        if (rule_reads(&set->members[at.bit].rule, input)) {
            dissolve(set, at.bit);
        }
    }
    window_forget(&set->window, input);
}

void rule_set_erase(RuleSet *set, Erasure *erasure) {
    uint32_t column = erasure_own_column(erasure);
    for (BitCursor at = rule_set_slots(set); column != NONE && bits_next(&at);) {
        const Rule *rule = &set->members[at.bit].rule;
        bool own = false;
        for (uint32_t i = 0; i < rule->count; i++) {
            own |= condition_singles_out(&rule->conditions[i], set->setup->schema, column);
        }
        if (own) {
            dissolve(set, at.bit);
        }
    }
    window_erase(&set->window, erasure);
}

static void bounded_codec(double *values, size_t count, double least, Codec *codec) {
    codec_doubles(codec, values, count);
    for (size_t i = 0; i < count; i++) {
        codec_require(codec, values[i] >= least && values[i] <= WINDOW_LARGEST);
    }
}

static void member_codec(RuleSet *set, uint32_t slot, Codec *codec) {
    Member *member = &set->members[slot];
    size_t outputs = set->setup->outputs->count;
    codec_u64(codec, &member->id);
    codec_u64(codec, &member->born);
    rule_codec(&member->rule, &set->window, codec);
    bounded_codec(member->weights, outputs, -WINDOW_LARGEST, codec);
    bounded_codec(member->offsets, outputs * RULE_SET_PACES, -WINDOW_LARGEST, codec);
    codec_require(codec, member->id < set->next_id && member->born <= set->steps &&
                             (slot == 0) == (member->rule.count == 0));
    for (BitCursor at = rule_set_slots(set); bits_next(&at) && at.bit < slot;) {
        codec_require(codec, set->members[at.bit].id != member->id);
    }
}

void rule_set_codec(RuleSet *set, Codec *codec) {
    codec_u64(codec, &set->steps);
    codec_u64(codec, &set->next_id);
    bounded_codec(set->spreads, set->setup->outputs->count, 0, codec);
    bounded_codec(&set->usual_weight, 1, 1 / WINDOW_LARGEST, codec);
    window_codec(&set->window, codec);
    for (size_t word = 0; word < bits_words(set->most); word++) {
        codec_u64(codec, &set->used[word]);
    }
    codec_require(codec, bits_test(set->used, 0) && (set->steps | set->next_id) >> 53 == 0);
    for (BitCursor at = rule_set_slots(set); codec_ok(codec) && bits_next(&at);) {
        if (codec_require(codec, at.bit < set->most && hold(set, at.bit + 1))) {
            member_codec(set, at.bit, codec);
        }
    }
}

void rule_set_fire(RuleSet *set, const Row *row, uint64_t fired[RULE_SET_WORDS]) {
    memset(fired, 0, RULE_SET_WORDS * sizeof *fired);
    for (BitCursor at = rule_set_slots(set); bits_next(&at);) {
        Member *member = &set->members[at.bit];
        member->tested = rule_test(&member->rule, row, set->setup->schema);
        bits_put(fired, at.bit, rule_is_met(&member->rule, member->tested));
    }
}

bool rule_set_remember(RuleSet *set, const Row *row, const Lesson *lesson, double miss) {
    for (BitCursor at = rule_set_slots(set); bits_next(&at);) {
        Member *member = &set->members[at.bit];
        rule_record(&member->rule, set->window.count, member->tested);
    }
    set->steps++;
    return window_add(&set->window, row, lesson, miss);
}

void rule_set_drop_blocks(RuleSet *set, uint32_t blocks) {
    if (blocks == 0) {
        return;
    }
    window_drop(&set->window, blocks);
    for (BitCursor at = rule_set_slots(set); bits_next(&at);) {
        rule_drop_blocks(&set->members[at.bit].rule, blocks);
    }
}

uint32_t rule_set_slot(const RuleSet *set, uint32_t index) {
    BitCursor at = rule_set_slots(set);
    while (bits_next(&at) && index > 0) {
        index--;
    }
    return at.bit;
}

void scores_to_probabilities(double *scores, uint32_t count) {
    double top = scores[0], sum = 0;
    for (uint32_t i = 1; i < count; i++) {
        top = scores[i] > top ? scores[i] : top;
    }
    for (uint32_t i = 0; i < count; i++) {
        scores[i] = scores[i] == top ? 1 : maths_exp(scores[i] - top);
        sum += scores[i];
    }
    for (uint32_t i = 0; i < count; i++) {
        scores[i] /= sum;
    }
}
