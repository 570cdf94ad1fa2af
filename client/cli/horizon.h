/* How far ahead coppice learn scores its rows: one, or as many as --ahead says. */
#ifndef COPPICE_CLI_HORIZON_H
#define COPPICE_CLI_HORIZON_H

#include "cli/feed.h"

/* Refuses an --ahead that could not be kept to. The intake is open. */
Exit horizon_check(const Feed *feed);

/* Follows the scores, whose metrics are the session's reply. */
void horizon_report(const Feed *feed);

#endif
