/* Tells whether labels for ids arrive in an order that depends on what they are.
 *
 * It goes by the steps at which the ids were predicted. A change of the world brings other labels,
 * but leaves their order alone, so it does not count however sudden it is. */
#ifndef COPPICE_ENGINE_LABEL_ORDER_H
#define COPPICE_ENGINE_LABEL_ORDER_H

#include "base/codec.h"

typedef enum { LABEL_USUAL, LABEL_REPORTED, LABEL_KINDS } LabelKind;

/* A zeroed LabelOrder has seen nothing. */
typedef struct {
    LabelKind kind;                  /* of the last label */
    uint64_t predicted[LABEL_KINDS]; /* the step, for the last of each kind */
    uint32_t in_line;                /* usual labels in the latest row that kept their order */
    double overtaken[LABEL_KINDS]; /* the recent share that came behind a newer one of the other */

    /* A cohort is a row of labels for ids that were predicted at one step, as a batch is. */
    uint32_t cohort_size, cohort_switches;
    uint32_t sorted_cohorts; /* in a row, all of which had one kind and then the other */
    LabelKind trailing;      /* the kind that those ended with */
} LabelOrder;

void label_order_observe(LabelOrder *order, LabelKind kind, uint64_t predicted);

/* With `expiring`, the usual label is the one that ids get when they expire. */
bool label_order_is_sorted(const LabelOrder *order, bool expiring);

void label_order_codec(LabelOrder *order, Codec *codec);

#endif
