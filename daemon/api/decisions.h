/* Decisions as JSON: in an answer, while they wait, and once they are finished. */
#ifndef COPPICE_API_DECISIONS_H
#define COPPICE_API_DECISIONS_H

#include "engine/answers.h"

/* Each adds members to an open object. The second shows what was chosen and earned, and with
 * `with_inputs` all else that `update` takes but `id` and `time`. */
void decisions_put_answer(const Answer *answer, Buffer *out);
void decisions_put(const Example *decision, bool with_inputs, Buffer *out);

void decisions_put_reasons(Slice reasons, Buffer *out);

#endif
