#include "engine/policy.h"

#include <stdlib.h>

typedef struct {
    double score;
    uint32_t index;
} Scored;

static int by_score(const void *left, const void *right) {
    const Scored *a = left, *b = right;
    if (a->score != b->score) {
        return a->score > b->score ? -1 : 1;
    }
    return a->index < b->index ? -1 : 1;
}

Status policy_appraise(Model *model, const Offer *offer, uint32_t slots, Opinion *opinion,
                       Error *error) {
    Scored *scored = heap_alloc(opinion->heap, offer->count, sizeof *scored);
    if (!scored || !HEAP_RESERVE(opinion->heap, opinion->appraisals, offer->count) ||
        !HEAP_RESERVE(opinion->heap, opinion->order, offer->count)) {
        return error_no_memory(error);
    }
    TRY(appraisal_make(model, offer, opinion->appraisals, error));
    for (uint32_t i = 0; i < offer->count; i++) {
        scored[i] = (Scored){opinion->appraisals[i].score, i};
    }
    qsort(scored, offer->count, sizeof *scored, by_score);
    for (uint32_t i = 0; i < offer->count; i++) {
        opinion->order[i] = scored[i].index;
    }
    heap_free(opinion->heap, scored);
    opinion->best.count = slots;
    memcpy(opinion->best.indexes, opinion->order, slots * sizeof *opinion->order);
    return STATUS_OK;
}

/* `following` goes to the baseline's pick. The floor comes out of what is left, as far as that
 * reaches, and the rest goes by weight. */
static void share_out(const Model *model, const Appraisal *appraisals, const Slate *slate,
                      uint32_t slot, double following, double *chances) {
    double spread = fmin(model->params.common[COMMON_FLOOR], 1 - following), total = 0;
    for (uint32_t i = 0; i < slate->count; i++) {
        total += appraisals[i].weight;
    }
    uint32_t left = slate->count - slot;
    double least = spread / left, scale = (1 - following - spread) / total;
    for (uint32_t i = 0; i < slate->count; i++) {
        double chance = least + scale * appraisals[i].weight +
                        (following > 0 && i == slate->baseline.indexes[slot] ? following : 0);
        chances[i] = appraisals[i].taken ? 0 : left == 1 ? 1 : fmin(chance, 1);
    }
}

/* Rounding may leave a little over, which goes to the last that has a chance. */
static uint32_t draw_one(const double *chances, uint32_t count, Random *random) {
    double left = random_unit(random);
    uint32_t drawn = 0;
    for (uint32_t i = 0; i < count && left >= 0; i++) {
        drawn = chances[i] > 0 ? i : drawn;
        left -= chances[i];
    }
    return drawn;
}

/* A call follows its baseline as a whole or not at all. Rather than toss for that first, each slot
 * takes the chance of it given the choices so far, so that what is drawn from is what is reported.
 */
bool policy_draw(Model *model, Opinion *opinion, Slate *slate, Random *random) {
    uint32_t slots = random ? slate->slots : 1;
    if (!HEAP_RESERVE(opinion->heap, opinion->chances, slate->count) ||
        (slots > 1 && !HEAP_RESERVE(opinion->heap, opinion->later_chances, slate->count))) {
        return false;
    }
    double following = model->params.common[COMMON_FOLLOW];
    for (uint32_t slot = 0; slot < slots; slot++) {
        double *chances = slot ? opinion->later_chances : opinion->chances;
        following = slot < slate->baseline.count ? following : 0;
        if (slot) {
            appraisal_reweigh(model, opinion->appraisals, slate->count);
        }
        share_out(model, opinion->appraisals, slate, slot, following, chances);
        if (random) {
            uint32_t drawn = draw_one(chances, slate->count, random);
            slate->choices.indexes[slate->choices.count++] = drawn;
            slate->chances[slot] = chances[drawn];
            opinion->appraisals[drawn].taken = true;
            bool followed = following > 0 && drawn == slate->baseline.indexes[slot];
            following = followed ? fmin(following / chances[drawn], 1) : 0;
        }
    }
    return true;
}

bool outing_read(const Example *example, Outing *outing) {
    if (!slate_read(example->slate, &outing->slate) || outing->slate.choices.count == 0) {
        return false;
    }
    Codec values = codec_reader(example->y.values);
    for (uint32_t slot = 0; slot < outing->slate.slots; slot++) {
        Value value = value_read(&values);
        outing->rewards[slot] = value.kind == VALUE_NUMBER ? value.number : NAN;
    }
    return true;
}

static double scored_reward(const Outing *outing, uint32_t slot) {
    double reward = outing->rewards[slot];
    return isnan(reward) ? 0 : maths_clamp(reward, -LARGEST_REWARD, LARGEST_REWARD);
}

double outing_total(const Outing *outing) {
    double total = 0;
    for (uint32_t slot = 0; slot < outing->slate.slots; slot++) {
        total += scored_reward(outing, slot);
    }
    return total;
}

/* `wanted` has the policy's chance of each of the first `count` choices, given those before. */
static Trial weigh(const Outing *outing, const double *wanted, uint32_t count) {
    const Slate *slate = &outing->slate;
    double ratio = 1, weights = 0, earned = 0;
    for (uint32_t slot = 0; slot < slate->slots; slot++) {
        if (slot < count) {
            ratio = fmin(ratio * wanted[slot] / slate->chances[slot], LARGEST_WEIGHT);
        }
        weights += ratio;
        earned += ratio * scored_reward(outing, slot);
    }
    double weight = weights / slate->slots;
    if (weight == 0) {
        return (Trial){0};
    }
    return (Trial){weight, slate->slots == 1 ? scored_reward(outing, 0) : earned / weight};
}

Trial policy_try_picks(const Outing *outing, const Picks *picks) {
    double wanted[LIMIT_SLOTS];
    for (uint32_t slot = 0; slot < picks->count; slot++) {
        wanted[slot] = picks->indexes[slot] == outing->slate.choices.indexes[slot];
    }
    return weigh(outing, wanted, picks->count);
}

Trial policy_try_uniform(const Outing *outing) {
    double wanted[LIMIT_SLOTS];
    for (uint32_t slot = 0; slot < outing->slate.slots; slot++) {
        wanted[slot] = 1.0 / (outing->slate.count - slot);
    }
    return weigh(outing, wanted, outing->slate.slots);
}

Trial policy_try_chance(const Outing *outing, double chance) {
    return weigh(outing, &chance, 1);
}
