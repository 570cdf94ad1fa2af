/* Decides what a user is told about the example that is being bound. No result rests on it. */
#ifndef COPPICE_DATA_BINDER_REVIEW_H
#define COPPICE_DATA_BINDER_REVIEW_H

#include "data/binding.h"

void binder_remark(Binder *binder, Remark remark);

/* Notes what is odd about a value and its reading, for a schema that reads terms. */
void binder_review(Binder *binder, const Schema *schema, const Slot *slot, const Reading *reading);

/* Takes back the remarks that hold only for a prediction. */
void binder_review_as_learned(Binder *binder);

/* Remarks on the last of `labels`, just added as `label`, if it is much like an earlier one. False
 * when memory runs out. */
bool binder_review_label(Binder *binder, const Dictionary *labels, Value label);

#endif
