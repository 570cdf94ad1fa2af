/* A model whose algorithm chooses: it appraises candidates in a context, and learns their rewards.
 *
 * A context that was not sent is an empty one. Inputs join the schema only with a reward, so all
 * but appraisal_learn change nothing, even if they fail. Afterwards model->binder describes the
 * context, and model->candidate.binder the candidate last bound. */
#ifndef COPPICE_ENGINE_APPRAISAL_H
#define COPPICE_ENGINE_APPRAISAL_H

#include "engine/model.h"

typedef struct {
    Fields x;
    const Candidate *candidates;
    uint32_t count;
} Offer;

/* What one input, or one of the context and one of the candidate together, is owed. Either may be
 * NONE. The candidate's id is the input after the schema's last. */
typedef struct {
    uint32_t context_input, candidate_input;
    double amount;
} Share;

/* Checks the inputs of the context and of every candidate. With a `plan`, the context is checked
 * against it and added to it. */
Status appraisal_check(Model *model, const Offer *offer, Plan *plan, Error *error);

/* Checks too, and fills in an Appraisal for each candidate, with its weight. */
Status appraisal_make(Model *model, const Offer *offer, Appraisal *appraisals, Error *error);

/* Sets the weights again, after some candidates were marked as taken. */
void appraisal_reweigh(Model *model, Appraisal *appraisals, uint32_t count);

/* Checks and binds one candidate, so that model->candidate.binder has its remarks. */
Status appraisal_bind(Model *model, const Candidate *candidate, Error *error);

/* Learns from checked inputs, and counts a step. It fails only for lack of memory. */
Status appraisal_learn(Model *model, const Fields *x, const Candidate *chosen, uint32_t slot,
                       double reward, Error *error);

/* These two append an array of Share to the empty `shares`, each pair once and the largest first.
 * Those of the first add up to the score of candidate `index` less the mean score of the offer. */
Status appraisal_explain(Model *model, const Offer *offer, uint32_t index, Buffer *shares,
                         Error *error);
/* Those of the second are utilities, and add up to 1 if there are any. */
Status appraisal_utilities(const Model *model, Buffer *shares, Error *error);

/* The name of a share's input, other than NONE. */
Slice appraisal_input_name(const Model *model, uint32_t input);

#endif
