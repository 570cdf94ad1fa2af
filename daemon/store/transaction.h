/* Takes a list of changes apart into writes and journal rows, alike for every backend. */
#ifndef COPPICE_STORE_TRANSACTION_H
#define COPPICE_STORE_TRANSACTION_H

#include "store/change.h"

/* Each function returns 0, or a code of the backend's own, which ends the transaction. */
typedef struct {
    int (*write)(void *context, uint64_t learner, const Write *write);
    /* `step` is that of the row's last entry. */
    int (*append)(void *context, uint64_t learner, const JournalRow *row, uint64_t step);
    int no_memory, unsound; /* its codes for a lack of memory, and for a write that is not valid */
} RowWriter;

/* Returns 0 or the first code. `scratch` is left empty. */
int transaction_write(const Change *changes, const RowWriter *writer, void *context,
                      Buffer *scratch);

/* Whether all of the changes make room. */
bool transaction_frees(const Change *changes);

/* The bytes that a change brings. One that is heavy counts as more than a brief commit holds. */
size_t transaction_weight(const Change *change);

#endif
