/* What a choice learner has earned, and what other policies would have, shown to people. */
#ifndef COPPICE_CLI_POLICIES_H
#define COPPICE_CLI_POLICIES_H

#include <cJSON.h>

/* A table of the policies in some metrics, with each one's warning below it. `own` is a reply of
 * evaluate to list among them, or NULL. */
void policies_show(const cJSON *metrics, const cJSON *own);

/* The metrics whole: the policies, the candidates' shares and the counts. It takes them apart. */
void policies_show_metrics(cJSON *metrics);

/* The first `limit` pairs of a context input and a candidate's, if there are any. */
void policies_show_pairs(cJSON *pairs, int limit);

#endif
