/* What the daemon's fuzz targets share. */
#ifndef COPPICE_TESTS_FUZZ_TARGET_H
#define COPPICE_TESTS_FUZZ_TARGET_H

#include "faults/rig.h"
#include "fuzz/promise.h"

#define SUBJECT "/v1/learners/a"

/* One rig serves the whole run. */
Rig *target_rig(void);

/* As rig_send and rig_call, and they check that the reply is well formed. */
int target_send(const Request *request);
int target_call(const char *method, const char *target, const char *body);

/* Makes SUBJECT a small, trained learner. `which` picks the algorithm and task. */
void target_install(size_t which);

/* Replaces the contents of `out` with SUBJECT's snapshot. False if memory was short. */
bool target_export(Buffer *out);

/* Requires the fast path to read a body of examples exactly as cJSON does. */
void target_compare_decoders(const Request *request);

/* Splits off what comes before the next `separator`, or all that is left. */
Slice target_split(Slice *rest, char separator);

#endif
