/* The binder's further work for a schema that reads terms. Only binder.c calls it. */
#ifndef COPPICE_DATA_BINDER_TERMS_H
#define COPPICE_DATA_BINDER_TERMS_H

#include "data/binding.h"

/* Whether the new names among the binder's first `count` slots are too many to become inputs. */
bool binder_overflows(const Binder *binder, const Schema *schema, uint32_t count);

/* Whether the slot's string is so far down a list that its position is no input. */
bool binder_is_only_tag(const Schema *schema, const Slot *slot);

/* Whether the slot's string is in a list whose tags have been learned from. */
bool binder_is_known_as_tag(const Schema *schema, const Slot *slot);

/* Adds the ids and terms to a row whose cells are filled. With `grow`, it adds the inputs that own
 * them to the schema. False when memory runs out. */
bool binder_fill_terms(Binder *binder, Schema *schema, bool grow);

/* The input that is, or will be, the list in which the slot's string stands; or NULL. */
const Input *binder_list_of(const Schema *schema, const Slot *slot);

#endif
