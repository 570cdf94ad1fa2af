/* A history file as the calls that a live system would have made, in order of time. The calls are
 * kept in a temporary file, and only their index in memory. */
#ifndef COPPICE_CLI_CHRONICLE_H
#define COPPICE_CLI_CHRONICLE_H

#include "cli/feed.h"

/* A row's prediction, or its label. */
typedef struct {
    double time;
    size_t line;
    off_t offset;
    uint32_t size;
    bool is_label;
} Occasion;

/* A zeroed Chronicle is empty. */
typedef struct {
    FILE *file;
    off_t size;
    Occasion *occasions;
    size_t count, capacity;
    size_t unreported; /* rows without a label, or without its time */
    double longest_delay;
    Text text;
} Chronicle;

/* Adds a row that the feed has judged. */
Exit chronicle_add(Chronicle *chronicle, const Feed *feed, const Row *row, bool has_target);

/* At one time predictions come first, since none may profit from a label of its own moment. */
Exit chronicle_sort(Chronicle *chronicle);

/* Gives the example to send and, for a prediction, the row's `line`, `id`, `time` and `y` as an
 * object that is left open. Both last until the next call. */
Exit chronicle_read(Chronicle *chronicle, const Occasion *occasion, const char **example,
                    const char **facts);

void chronicle_finish(Chronicle *chronicle);

#endif
