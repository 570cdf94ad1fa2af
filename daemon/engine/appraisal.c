#include "engine/appraisal.h"

#include <stdlib.h>

static const Fields *context_of(const Fields *x) {
    static const Fields EMPTY = {.shape = SHAPE_OBJECT};
    return x->shape == SHAPE_NONE ? &EMPTY : x;
}

static Status check_context(Model *model, const Fields *x, const InputPlan *plan, Error *error) {
    TRY(binder_check(&model->binder, &model->schema, x, plan, error));
    return candidate_check_context(&model->binder, error);
}

static Status check_candidate(Model *model, const Candidate *candidate, Error *error) {
    CandidateBinder *named = &model->candidate;
    if (candidate_name_inputs(named, model->setup.heap, &candidate->x, error) != STATUS_OK ||
        binder_check(&named->binder, &model->schema, &named->x, NULL, error) != STATUS_OK) {
        error_prefix(error, "candidate \"%.*s\": ", SLICE_ARGS(candidate->id));
        return error->status;
    }
    return STATUS_OK;
}

Status appraisal_check(Model *model, const Offer *offer, Plan *plan, Error *error) {
    const Fields *x = context_of(&offer->x);
    TRY(check_context(model, x, plan ? &plan->inputs : NULL, error));
    for (uint32_t i = 0; i < offer->count; i++) {
        TRY(check_candidate(model, &offer->candidates[i], error));
    }
    return !plan || binder_plan(&model->binder, x, &plan->inputs, &plan->heap)
               ? STATUS_OK
               : error_no_memory(error);
}

Status appraisal_bind(Model *model, const Candidate *candidate, Error *error) {
    TRY(check_candidate(model, candidate, error));
    return binder_bind(&model->candidate.binder, &model->schema, &model->candidate.x, error);
}

static Status consider(Model *model, const Fields *x, Error *error) {
    TRY(check_context(model, context_of(x), NULL, error));
    TRY(binder_bind(&model->binder, &model->schema, context_of(x), error));
    return model->algorithm->chooser->consider(model->state, &model->binder.row)
               ? STATUS_OK
               : error_no_memory(error);
}

static Option option_of(const Model *model, const Candidate *bound) {
    return (Option){bound->id, &model->candidate.binder.row};
}

Status appraisal_make(Model *model, const Offer *offer, Appraisal *appraisals, Error *error) {
    TRY(consider(model, &offer->x, error));
    for (uint32_t i = 0; i < offer->count; i++) {
        TRY(appraisal_bind(model, &offer->candidates[i], error));
        Option option = option_of(model, &offer->candidates[i]);
        appraisals[i] = (Appraisal){0};
        if (!model->algorithm->chooser->appraise(model->state, &option, &appraisals[i])) {
            return error_no_memory(error);
        }
        appraisals[i].remarked = model->candidate.binder.remark_count > 0;
    }
    appraisal_reweigh(model, appraisals, offer->count);
    return STATUS_OK;
}

void appraisal_reweigh(Model *model, Appraisal *appraisals, uint32_t count) {
    model->algorithm->chooser->weigh(model->state, appraisals, count);
}

Status appraisal_learn(Model *model, const Fields *x, const Candidate *chosen, uint32_t slot,
                       double reward, Error *error) {
    CandidateBinder *named = &model->candidate;
    TRY(model_adopt(model, context_of(x), error));
    TRY(appraisal_bind(model, chosen, error));
    bool grown = named->binder.partial;
    if (!binder_adopt(&named->binder, &model->schema, &named->x) ||
        (grown && !model->algorithm->grow(model->state))) {
        return error_no_memory(error);
    }
    schema_observe(&model->schema, &named->binder.row);
    Option option = option_of(model, chosen);
    model->trained = true;
    model->step++;
    return model->algorithm->chooser->learn(model->state, &model->binder.row, &option, slot, reward)
               ? STATUS_OK
               : error_no_memory(error);
}

/* Sums what is credited to each pair. */
typedef struct {
    Heap heap;
    Dictionary pairs;
    Share *shares;
} Ledger;

static void enter(void *to, uint32_t context_input, uint32_t candidate_input, double amount) {
    Ledger *ledger = to;
    const uint32_t pair[] = {context_input, candidate_input};
    if (amount == 0 || !HEAP_RESERVE(&ledger->heap, ledger->shares, ledger->pairs.count + 1)) {
        return;
    }
    uint32_t index =
        dictionary_add(&ledger->pairs, &ledger->heap, (Slice){(const char *)pair, sizeof pair});
    if (index != NONE) {
        Share *share = &ledger->shares[index];
        *share = (Share){context_input, candidate_input, share->amount + amount};
    }
}

static int compare_shares(const void *left, const void *right) {
    const Share *a = left, *b = right;
    if (fabs(a->amount) != fabs(b->amount)) {
        return fabs(a->amount) > fabs(b->amount) ? -1 : 1;
    }
    if (a->context_input != b->context_input) {
        return a->context_input < b->context_input ? -1 : 1;
    }
    return a->candidate_input < b->candidate_input ? -1 : 1;
}

/* Leaves out what all candidates had alike, which has cancelled but for rounding. */
static Status close_ledger(Ledger *ledger, Buffer *shares, Error *error) {
    static const double ROUNDING = 1e-12;
    uint32_t count = ledger->pairs.count;
    if (count) {
        qsort(ledger->shares, count, sizeof *ledger->shares, compare_shares);
    }
    for (uint32_t i = 0; i < count && fabs(ledger->shares[i].amount) > ROUNDING; i++) {
        buffer_add(shares, &ledger->shares[i], sizeof(Share));
    }
    bool failed = ledger->heap.exhausted || shares->failed;
    heap_finish(&ledger->heap);
    return failed ? error_no_memory(error) : STATUS_OK;
}

static Status explain_into(Model *model, const Offer *offer, uint32_t index, Ledger *ledger,
                           Error *error) {
    TRY(consider(model, &offer->x, error));
    for (uint32_t i = 0; i < offer->count; i++) {
        TRY(appraisal_bind(model, &offer->candidates[i], error));
        Option option = option_of(model, &offer->candidates[i]);
        if (!model->algorithm->chooser->explain(model->state, &option,
                                                (i == index) - 1.0 / offer->count,
                                                &(Credit){enter, ledger})) {
            return error_no_memory(error);
        }
    }
    return STATUS_OK;
}

Status appraisal_explain(Model *model, const Offer *offer, uint32_t index, Buffer *shares,
                         Error *error) {
    Ledger ledger = {.heap.budget = model->setup.heap->budget};
    if (explain_into(model, offer, index, &ledger, error) != STATUS_OK) {
        heap_finish(&ledger.heap);
        return error->status;
    }
    return close_ledger(&ledger, shares, error);
}

Status appraisal_utilities(const Model *model, Buffer *shares, Error *error) {
    Ledger ledger = {.heap.budget = model->setup.heap->budget};
    model->algorithm->chooser->utilities(model->state, &(Credit){enter, &ledger});
    double total = 0;
    for (uint32_t i = 0; i < ledger.pairs.count; i++) {
        total += ledger.shares[i].amount;
    }
    for (uint32_t i = 0; i < ledger.pairs.count; i++) {
        ledger.shares[i].amount /= total;
    }
    return close_ledger(&ledger, shares, error);
}

Slice appraisal_input_name(const Model *model, uint32_t input) {
    return input < schema_input_count(&model->schema) ? schema_input_name(&model->schema, input)
                                                      : slice_of(CANDIDATE_ID);
}
