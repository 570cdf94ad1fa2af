/* coppice replay: sends a history file's predictions and labels in the order in which they came. */
#ifndef COPPICE_CLI_REPLAY_H
#define COPPICE_CLI_REPLAY_H

#include "cli/chronicle.h"

/* Reads the whole of the feed's file, and checks that the learner, if it exists, can take it. */
Exit replay_read(Feed *feed, Chronicle *chronicle);

/* Sends it to the learner, which now exists, and prints the scores. */
Exit replay_send(Feed *feed, Chronicle *chronicle);

#endif
