/* The two turns that a forgetting takes at its tenant. Between them, op_forget.c has its rebuild
 * and its search done while other calls go on. */
#ifndef COPPICE_RUNTIME_FORGETTING_H
#define COPPICE_RUNTIME_FORGETTING_H

#include "runtime/mentions.h"
#include "runtime/rebuild.h"

/* A zeroed one is ready. It is the call's `errand`. */
typedef struct {
    Criterion criterion;
    Rebuild rebuild;
    Mentions mentions;
    bool searched; /* for mentions */
    Error failure; /* of the work between the turns */
} Forgetting;

/* The first checks the request. The second catches up, and puts the new learner in place. */
extern const Operation op_begin_forgetting, op_end_forgetting;

/* Searches what other calls have written since this was last called. */
Status forgetting_search_late_rows(Forgetting *forgetting, Tenant *tenant, Error *error);

void forgetting_finish(Forgetting *forgetting);

#endif
