#include "engine/decisions.h"

#include "engine/unread.h"

/* One decision, unpacked. */
typedef struct {
    Heap heap;
    const Example *example;
    Outing outing;
    Offer offer;
    bool dictated; /* known only while it is being learned */
} Unpacked;

static Status unpack(const Model *model, const Example *example, Unpacked *decision, Error *error) {
    Candidate *candidates;
    decision->heap = (Heap){.budget = model->setup.heap->budget};
    decision->example = example;
    TRY(slate_unpack(example->slate, &decision->heap, &decision->outing.slate, &candidates, error));
    decision->offer = (Offer){example->x, candidates, decision->outing.slate.count};
    return outing_read(example, &decision->outing)
               ? STATUS_OK
               : error_invalid(error, "missing_field", "choice is required, with its probability");
}

static const Candidate *chosen_for(const Unpacked *decision, uint32_t slot) {
    return &decision->offer.candidates[decision->outing.slate.choices.indexes[slot]];
}

bool decisions_forecast(const Learner *learner, const Offer *offer, const Slate *slate, Picks best,
                        Buffer *out) {
    const Challengers *challengers = &learner->challengers;
    Codec codec = codec_writer(out);
    buffer_add_varint(out, learner->model->step);
    picks_codec(&best, slate, &codec);
    Heap heap = {.budget = learner->heap.budget};
    Opinion opinion = {.heap = &heap};
    for (uint32_t i = 0; i < challengers->count && !challengers->paused; i++) {
        const Challenger *challenger = &challengers->list[i];
        Status status =
            policy_appraise(challenger->model, offer, slate->slots, &opinion, &(Error){0});
        out->failed |= status == STATUS_FULL;
        if (status == STATUS_OK) {
            buffer_add_varint(out, challenger->pairing);
            picks_codec(&opinion.best, slate, &codec);
        }
    }
    heap_finish(&heap);
    return !out->failed;
}

static Status check(Model *model, Unpacked *decision, Plan *plan, Error *error) {
    if (decision->example->forecast.size == 0) {
        return appraisal_check(model, &decision->offer, plan, error);
    }
    Candidate chosen[LIMIT_SLOTS];
    Offer shown = {decision->offer.x, chosen, decision->outing.slate.slots};
    for (uint32_t slot = 0; slot < shown.count; slot++) {
        chosen[slot] = *chosen_for(decision, slot);
    }
    return appraisal_check(model, &shown, plan, error);
}

Status decisions_check(Model *model, const Example *example, Plan *plan, Error *error) {
    Unpacked decision;
    Status status = unpack(model, example, &decision, error);
    status = status ? status : check(model, &decision, plan, error);
    heap_finish(&decision.heap);
    return status;
}

void backing_finish(Backing *backing) {
    draft_finish(&backing->rewards);
    buffer_finish(&backing->values);
    buffer_finish(&backing->slate);
}

/* An input may have come to be ignored while the decision waited. */
bool decisions_finish(Learner *learner, Example *example, Backing *backing) {
    Draft *rewards = &backing->rewards;
    double usual = learner_setting(learner, COMMON_DEFAULT_REWARD);
    Outing outing;
    bool sound = outing_read(example, &outing), any = false;
    for (uint32_t slot = 0; sound && slot < outing.slate.slots; slot++) {
        double reward = isnan(outing.rewards[slot]) ? usual : outing.rewards[slot];
        draft_value(rewards, isnan(reward) ? (Value){0} : value_number(reward));
        any |= !isnan(reward);
    }
    example->y = any ? draft_fields(rewards, SHAPE_ARRAY) : (Fields){0};
    example->slate.size -= outing.slate.ranking.size;
    return !draft_failed(rewards) && unread_blank(learner, &example->x, &backing->values) &&
           unread_blank_slate(learner, &example->slate, &backing->slate);
}

/* The champion's picks, or a challenger's; none if it had made none. */
static Picks recall(const Unpacked *decision, const Challenger *challenger) {
    const Slate *slate = &decision->outing.slate;
    Codec codec = codec_reader(decision->example->forecast);
    uint64_t step = 0;
    Picks picks = {0};
    codec_u64(&codec, &step);
    picks_codec(&picks, slate, &codec);
    bool found = !challenger;
    while (!found && codec_ok(&codec) && codec_left(&codec)) {
        uint32_t pairing = 0;
        codec_u32(&codec, &pairing, UINT32_MAX);
        picks_codec(&picks, slate, &codec);
        found = pairing == challenger->pairing && step >= challenger->since;
    }
    return found && codec_ok(&codec) ? picks : (Picks){0};
}

/* What a model would have picked: as it said then, or, in another's log, before it learns this. */
static Status find_picks(Unpacked *decision, Model *model, const Challenger *challenger,
                         Picks *picks, Error *error) {
    if (decision->example->forecast.size) {
        *picks = recall(decision, challenger);
        return STATUS_OK;
    }
    Opinion opinion = {.heap = &decision->heap};
    TRY(policy_appraise(model, &decision->offer, decision->outing.slate.slots, &opinion, error));
    *picks = opinion.best;
    return STATUS_OK;
}

static Status teach(Model *model, const Unpacked *decision, Error *error) {
    uint64_t step = model->step;
    for (uint32_t slot = 0; slot < decision->outing.slate.slots; slot++) {
        double reward = decision->outing.rewards[slot];
        TRY(isnan(reward) ? STATUS_OK
                          : appraisal_learn(model, &decision->offer.x, chosen_for(decision, slot),
                                            slot, reward, error));
    }
    model->step = step + 1;
    return STATUS_OK;
}

Status decisions_teach(Model *model, const Example *example, Error *error) {
    Unpacked decision;
    Status status = unpack(model, example, &decision, error);
    status = status ? status : teach(model, &decision, error);
    heap_finish(&decision.heap);
    return status;
}

static Status teach_challenger(Challenger *challenger, Unpacked *decision, Trial champion,
                               const Tails *tails, Error *error) {
    Picks picks;
    Error refusal; /* no error of the call's */
    Status status = check(challenger->model, decision, NULL, &refusal);
    if (status == STATUS_INVALID) {
        challenger_skip(challenger, refusal.detail);
        return STATUS_OK;
    }
    TRY(status ? error_no_memory(error)
               : find_picks(decision, challenger->model, challenger, &picks, error));
    if (picks.count && !decision->dictated) {
        Trial trials[DUEL_SIDES] = {policy_try_picks(&decision->outing, &picks), champion};
        duel_add(&challenger->duel, &challenger->comparison, trials, tails);
    }
    challenger->count++;
    return teach(challenger->model, decision, error);
}

static Status learn(Learner *learner, Unpacked *decision, Error *error) {
    Challengers *challengers = &learner->challengers;
    Earnings *earnings = learner->earnings;
    Picks best;
    TRY(find_picks(decision, learner->model, NULL, &best, error));
    Trial greedy = policy_try_picks(&decision->outing, &best);
    decision->dictated =
        earnings_is_dictated(earnings, &decision->outing.slate, decision->example->forecast.size);
    for (Challenger *each = challengers->list;
         each && each < challengers->list + challengers->count; each++) {
        if (challengers->paused) {
            challenger_skip(each, CHALLENGERS_PAUSED);
        } else {
            TRY(teach_challenger(each, decision, greedy, &earnings->all.tails, error));
        }
    }
    TRY(teach(learner->model, decision, error));
    return earnings_add(earnings, &learner->metrics, &decision->outing, decision->offer.candidates,
                        greedy, decision->dictated) &&
                   challengers_align(challengers, learner->model)
               ? STATUS_OK
               : error_no_memory(error);
}

Status decisions_learn(Learner *learner, const Example *example, bool *fell, Error *error) {
    Unpacked decision;
    bool was_below = learner->earnings->below_baseline;
    Status status = unpack(learner->model, example, &decision, error);
    status = status ? status : learn(learner, &decision, error);
    heap_finish(&decision.heap);
    *fell = learner->earnings->below_baseline && !was_below;
    return status == STATUS_INVALID ? error_unsound(error) : status;
}
