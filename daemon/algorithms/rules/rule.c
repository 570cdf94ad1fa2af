#include "algorithms/rules/rule.h"

#include "algorithms/rules/wording.h"

bool rule_init(Rule *rule, const Window *window) {
    rule->stride = (uint32_t)bits_words(window->size + WINDOW_BLOCK);
    return HEAP_RESERVE(window->setup->heap, rule->cover, (RULE_CONDITIONS + 1) * rule->stride);
}

void rule_copy(Rule *to, const Rule *from) {
    to->count = from->count;
    memcpy(to->conditions, from->conditions, from->count * sizeof(Condition));
    memcpy(to->cover, from->cover, (from->count + 1) * sizeof(uint64_t) * from->stride);
}

static bool share_subject(const Condition *a, const Condition *b) {
    return a->input == b->input && a->aspect == b->aspect;
}

uint32_t rule_find(const Rule *rule, const Condition *condition) {
    for (uint32_t i = 0; i < rule->count; i++) {
        const Condition *own = &rule->conditions[i];
        if (share_subject(own, condition) &&
            (!aspect_is_ordered(own->aspect) || own->negated == condition->negated)) {
            return i;
        }
    }
    return rule->count;
}

void rule_remove(Rule *rule, uint32_t index) {
    uint32_t after = --rule->count - index;
    memmove(&rule->conditions[index], &rule->conditions[index + 1], after * sizeof(Condition));
    memmove(rule_condition_cover(rule, index), rule_condition_cover(rule, index + 1),
            after * sizeof(uint64_t) * rule->stride);
}

void rule_intersect(Rule *rule, const Window *window) {
    size_t whole = window->count / 64;
    memset(rule->cover, 0, rule->stride * sizeof(uint64_t));
    memset(rule->cover, 0xff, whole * sizeof(uint64_t));
    rule->cover[whole] = ((uint64_t)1 << window->count % 64) - 1;
    for (uint32_t i = 0; i < rule->count; i++) {
        const uint64_t *met = rule_condition_cover(rule, i);
        for (size_t word = 0; word <= whole; word++) {
            rule->cover[word] &= met[word];
        }
    }
}

static bool is_needed(const Rule *rule, uint32_t index) {
    for (uint32_t word = 0; word < rule->stride; word++) {
        uint64_t others = UINT64_MAX;
        for (uint32_t i = 0; i < rule->count; i++) {
            others &= i == index ? UINT64_MAX : rule_condition_cover(rule, i)[word];
        }
        if (others != rule->cover[word]) {
            return true;
        }
    }
    return false;
}

void rule_simplify(Rule *rule) {
    for (uint32_t i = rule->count; i > 0; i--) {
        if (!is_needed(rule, i - 1)) {
            rule_remove(rule, i - 1);
        }
    }
}

uint32_t rule_test(const Rule *rule, const Row *row, const Schema *schema) {
    uint32_t tested = 0;
    for (uint32_t i = 0; i < rule->count; i++) {
        const Condition *condition = &rule->conditions[i];
        tested |= (uint32_t)condition_holds(condition, row_find(row, condition->input), schema)
                  << i;
    }
    return tested;
}

void rule_record(Rule *rule, uint32_t sample, uint32_t tested) {
    bits_put(rule->cover, sample, rule_is_met(rule, tested));
    for (uint32_t i = 0; i < rule->count; i++) {
        bits_put(rule_condition_cover(rule, i), sample, tested >> i & 1);
    }
}

void rule_drop_blocks(Rule *rule, uint32_t blocks) {
    size_t kept = rule->stride - blocks;
    for (uint32_t i = 0; i <= rule->count; i++) {
        uint64_t *cover = rule->cover + (size_t)i * rule->stride;
        memmove(cover, cover + blocks, kept * sizeof *cover);
        memset(cover + kept, 0, blocks * sizeof *cover);
    }
}

static uint32_t count_reading(const Rule *rule, uint32_t input) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < rule->count; i++) {
        count += rule->conditions[i].input == input;
    }
    return count;
}

bool rule_reads(const Rule *rule, uint32_t input) {
    return count_reading(rule, input) > 0;
}

void rule_share_out(const Rule *rule, double amount, double *by_input) {
    double parts[RULE_CONDITIONS], inputs = 0;
    for (uint32_t i = 0; i < rule->count; i++) {
        parts[i] = 1.0 / count_reading(rule, rule->conditions[i].input);
        inputs += parts[i];
    }
    for (uint32_t i = 0; i < rule->count; i++) {
        by_input[rule->conditions[i].input] += amount * parts[i] / inputs;
    }
}

static bool comes_before(const Condition *a, const Condition *b) {
    return a->input != b->input ? a->input < b->input : a->aspect < b->aspect;
}

void rule_write(const Rule *rule, const Schema *schema, Buffer *out) {
    const Condition *sorted[RULE_CONDITIONS];
    for (uint32_t i = 0; i < rule->count; i++) {
        uint32_t at = i;
        for (; at > 0 && comes_before(&rule->conditions[i], sorted[at - 1]); at--) {
            sorted[at] = sorted[at - 1];
        }
        sorted[at] = &rule->conditions[i];
    }
    Wording wording = wording_start(schema, out);
    for (uint32_t i = 0; i < rule->count; i++) {
        bool paired = i + 1 < rule->count && share_subject(sorted[i], sorted[i + 1]);
        wording_add(&wording, sorted[i], paired ? sorted[i + 1] : NULL);
        i += paired;
    }
    wording_finish(&wording);
}

void rule_codec(Rule *rule, const Window *window, Codec *codec) {
    const Schema *schema = window->setup->schema;
    codec_u32(codec, &rule->count, RULE_CONDITIONS);
    for (uint32_t i = 0; i < rule->count; i++) {
        condition_codec(&rule->conditions[i], schema, codec);
        codec_require(codec, rule_find(rule, &rule->conditions[i]) == i);
    }
    for (uint32_t i = 0; codec_reading(codec) && codec_ok(codec) && i < window->count; i++) {
        Row row = window_row(window, i);
        rule_record(rule, i, rule_test(rule, &row, schema));
    }
}
