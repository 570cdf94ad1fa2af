/* Writes a rule twice, as `conditions` for programs and as `rule` for people:
 *
 *     Wording wording = wording_start(schema, out);
 *     wording_add(&wording, &condition, NULL);
 *     wording_finish(&wording);
 *
 * Both become members of the JSON object that is open in `out`. */
#ifndef COPPICE_ALGORITHMS_RULES_WORDING_H
#define COPPICE_ALGORITHMS_RULES_WORDING_H

#include "algorithms/rules/condition.h"

typedef struct {
    const Schema *schema;
    Buffer *out;
    Buffer text;
} Wording;

Wording wording_start(const Schema *schema, Buffer *out);

/* `opposite` is NULL, or a cut that bounds the same number from the other side. */
void wording_add(Wording *wording, const Condition *condition, const Condition *opposite);

void wording_finish(Wording *wording);

#endif
