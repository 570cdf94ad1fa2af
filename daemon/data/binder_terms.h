/* The binder's further work for a schema that reads terms. Only binder.c calls it. */
#ifndef COPPICE_DATA_BINDER_TERMS_H
#define COPPICE_DATA_BINDER_TERMS_H

#include "data/binder.h"

/* Whether the new names among the binder's first `count` slots are too many to become inputs. */
bool binder_overflows(const Binder *binder, const Schema *schema, uint32_t count);

/* Adds the ids and terms to a row whose cells are filled. With `grow`, it adds the inputs that own
 * them to the schema. False when memory runs out. */
bool binder_fill_terms(Binder *binder, Schema *schema, bool grow);

/* Notes what is odd about a value and its reading. */
void binder_review(Binder *binder, const Schema *schema, const Slot *slot, const Reading *reading);

#endif
