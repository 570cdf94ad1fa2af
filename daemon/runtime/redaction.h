/* Takes a forgotten value out of a kept reply. */
#ifndef COPPICE_RUNTIME_REDACTION_H
#define COPPICE_RUNTIME_REDACTION_H

#include "engine/criterion.h"

/* As criterion_redact, for each string of some JSON but its keys. */
bool redact_json(const Criterion *criterion, Slice json, Buffer *out);

#endif
