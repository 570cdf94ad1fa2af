#include "engine/evaluation.h"

typedef struct Match {
    Fields picks;
    enum { MATCH_NONE, MATCH_FOUND, MATCH_STRANGER, MATCH_TOO_MANY } state;
    Slice stranger; /* a pick that was not among the candidates */
    Trial trial;
    double reward;
} Match;

void wish_codec(Wish *wish, Codec *codec) {
    codec_slice(codec, &wish->id);
    fields_codec(&wish->picks, codec);
}

Status evaluation_start(Evaluation *evaluation, Slice wishes, Error *error) {
    for (Codec codec = codec_reader(wishes); codec_ok(&codec) && codec_left(&codec);) {
        Wish wish = {0};
        wish_codec(&wish, &codec);
        uint32_t count = evaluation->ids.count;
        uint32_t index = dictionary_add(&evaluation->ids, &evaluation->heap, wish.id);
        if (index == NONE || !HEAP_RESERVE(&evaluation->heap, evaluation->matches, index + 1)) {
            return error_no_memory(error);
        }
        if (index < count) {
            return error_invalid(error, "duplicate_key",
                                 "id \"%.*s\" is given twice in decisions; send each once",
                                 SLICE_ARGS(wish.id));
        }
        evaluation->matches[index].picks = wish.picks;
    }
    return STATUS_OK;
}

static bool list_candidates(const Slate *slate, Heap *heap, Dictionary *ids) {
    Codec codec = codec_reader(slate->candidates);
    Slice names = {0};
    for (uint32_t i = 0; i < slate->count; i++) {
        Candidate candidate = {0};
        candidate_codec(&candidate, &names, &codec);
        if (dictionary_add(ids, heap, candidate.id) == NONE) {
            return false;
        }
    }
    return true;
}

static void try_wish(Match *match, const Outing *outing, const Dictionary *ids) {
    bool draws = match->picks.shape == SHAPE_OBJECT;
    Picks picks = {0};
    double chance = 0;
    if (!draws && match->picks.count > outing->slate.slots) {
        match->state = MATCH_TOO_MANY;
        return;
    }
    for (FieldCursor at = fields_start(&match->picks); fields_next(&at);) {
        match->stranger = draws ? at.name : at.value.text;
        uint32_t index = dictionary_find(ids, match->stranger);
        if (index == NONE) {
            match->state = MATCH_STRANGER;
            return;
        }
        if (!draws) {
            picks.indexes[picks.count++] = index;
        } else if (index == outing->slate.choices.indexes[0]) {
            chance += at.value.number;
        }
    }
    match->state = MATCH_FOUND;
    match->trial = draws ? policy_try_chance(outing, chance) : policy_try_picks(outing, &picks);
    match->reward = outing_total(outing);
}

Status evaluation_add(Evaluation *evaluation, const Example *decision, Error *error) {
    Outing outing;
    if (!outing_read(decision, &outing)) {
        return error_unsound(error);
    }
    tails_add(&evaluation->tails, outing_total(&outing));
    uint32_t index = dictionary_find(&evaluation->ids, decision->id);
    if (index == NONE) {
        return STATUS_OK;
    }
    Heap heap = {.budget = evaluation->heap.budget};
    Dictionary ids = {0};
    bool listed = list_candidates(&outing.slate, &heap, &ids);
    if (listed) {
        try_wish(&evaluation->matches[index], &outing, &ids);
    }
    heap_finish(&heap);
    return listed ? STATUS_OK : error_no_memory(error);
}

static Status check_match(const Match *match, Slice id, Error *error) {
    if (match->state == MATCH_STRANGER) {
        return error_invalid(error, "unknown_candidate",
                             "\"%.*s\" was not among the candidates of decision \"%.*s\"; GET "
                             ".../decisions lists them",
                             SLICE_ARGS(match->stranger), SLICE_ARGS(id));
    }
    if (match->state == MATCH_TOO_MANY) {
        return error_invalid(error, "too_many_slots",
                             "decision \"%.*s\" filled fewer than %u slots; send no more choices "
                             "than it has",
                             SLICE_ARGS(id), match->picks.count);
    }
    return STATUS_OK;
}

Status evaluation_conclude(const Evaluation *evaluation, Valuation *valuation, Error *error) {
    Evidence evidence = {0};
    *valuation = (Valuation){0};
    for (uint32_t i = 0; i < evaluation->ids.count; i++) {
        const Match *match = &evaluation->matches[i];
        TRY(check_match(match, dictionary_word(&evaluation->ids, i), error));
        if (match->state == MATCH_FOUND) {
            evidence_add(&evidence, match->trial);
            valuation->mean_reward += (match->reward - valuation->mean_reward) / evidence.count;
        } else {
            valuation->unknown++;
        }
    }
    valuation->estimate = estimate_from(&evidence, &evaluation->tails);
    return STATUS_OK;
}
