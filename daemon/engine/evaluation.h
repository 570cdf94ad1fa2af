/* Estimates a policy that the caller has worked out, from the decisions that it names. */
#ifndef COPPICE_ENGINE_EVALUATION_H
#define COPPICE_ENGINE_EVALUATION_H

#include "engine/policy.h"

/* What the policy would have done in one decision. It borrows its bytes, which never leave the
 * process. */
typedef struct {
    Slice id;
    /* The ids of candidates: an array of them for the first slots, or an object of their chances of
     * the first. */
    Fields picks;
} Wish;

void wish_codec(Wish *wish, Codec *codec);

/* Zero it, and set heap.budget. The caller finishes the heap. */
typedef struct {
    Heap heap;
    Dictionary ids;
    struct Match *matches; /* for each of those */
    Tails tails;           /* of all the decisions, named or not */
} Evaluation;

typedef struct {
    Estimate estimate;
    double mean_reward; /* that the named decisions did earn */
    uint64_t unknown;   /* ids that named none */
} Valuation;

/* `wishes` are packed with wish_codec, and outlive the evaluation. */
Status evaluation_start(Evaluation *evaluation, Slice wishes, Error *error);

/* Takes the finished decisions, oldest first. Of several with one id, the last counts. */
Status evaluation_add(Evaluation *evaluation, const Example *decision, Error *error);

Status evaluation_conclude(const Evaluation *evaluation, Valuation *valuation, Error *error);

#endif
