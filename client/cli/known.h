/* What a learner already knows of its inputs, so that later rows are read as earlier ones were. */
#ifndef COPPICE_CLI_KNOWN_H
#define COPPICE_CLI_KNOWN_H

#include "cli/session.h"
#include "reader/column.h"

/* A zeroed Known is that of a learner that does not exist. */
typedef struct {
    cJSON *learner; /* its definition */
    cJSON *inputs;  /* the most important first */
    Record names;
    Record roles[ROLE_NONE]; /* the inputs that have each */
    Record na;               /* the inputs that have the level NA */
} Known;

/* Asks the daemon, and takes in --type. A learner that does not exist is a fault unless `may_lack`.
 */
Exit known_fetch(Known *known, Session *session, bool may_lack);
void known_finish(Known *known);

bool known_has_class(const Known *known, const char *label);

/* Notes the inputs that matter to the learner, and that are not among `columns` or within one. */
void known_note_absent(const Known *known, const Record *columns, const char *label);

#endif
