/* Words, tags and levels with their effects, as the daemon lists them, shown to people. */
#ifndef COPPICE_CLI_TERMS_H
#define COPPICE_CLI_TERMS_H

#include "cli/session.h"

/* A reply's fields, and below them as a table the terms of `holder`, a part of it or NULL. */
void terms_show_below(cJSON *reply, cJSON *holder);

/* One input: how it is read, and its strongest terms. */
Exit terms_show_input(Session *session, const char *input);

/* The learner's most important inputs, and what the words and tags among them stand for. If it is
 * `kept`, also how to see more. */
Exit terms_summarise(Session *session, bool kept);

/* An explanation's terms on one line, as in "free (+1.2), call now (+0.4)". */
void terms_spell(const cJSON *terms, Text *line);

#endif
