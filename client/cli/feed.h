/* A file's rows on their way to a learner, in batches: what the commands that read files share. */
#ifndef COPPICE_CLI_FEED_H
#define COPPICE_CLI_FEED_H

#include "cli/intake.h"
#include "cli/warnings.h"
#include "reader/instant.h"

enum { SECONDS_A_DAY = 86400 };

typedef struct Feed Feed;

typedef coppice_status BatchCall(coppice_client *, const char *, const coppice_batch *, unsigned,
                                 coppice_reply *);

/* The caller sets the first group of fields, zeroes the rest, and opens the intake. */
struct Feed {
    /* Judges a row, before anything is sent and again as it is sent. Gives READ_OK, READ_BAD_ROW,
     * or READ_END for a row without a target. May be NULL. */
    ReadResult (*judge)(Feed *feed, const Row *row, Problem *problem);
    /* Hears of each reply in turn, selected in the session. May be NULL. */
    void (*answer)(Feed *feed, size_t item, const char *json);
    void *context;
    BatchCall *call; /* NULL for update or predict, as the intake says */
    bool labels;     /* the targets are classes */
    bool is_trial;   /* the learner will not be kept, so there is nothing to resume */

    Intake intake;
    size_t total; /* the rows to send, if known */
    size_t sent, unlabelled, bad;
    size_t held; /* of those sent, the labels that wait for label_delay */

    coppice_batch *batch;
    coppice_batch *forecasts;  /* with --ahead, its rows as they are predicted first; else NULL */
    char run[2 * NUMBER_SIZE]; /* keeps their ids apart from those of any other run */
    size_t *lines;             /* of the rows in the batch */
    Record kept;               /* their kept cells, row after row */
    size_t batch_limit, next_line;
    Warnings warnings;
    Record unknown; /* the ignored names that have been passed on */
    Exit status;
};

/* Reads every row that can be read twice, without sending, so that a bad file changes nothing. */
Exit feed_rehearse(Feed *feed);
Exit feed_run(Feed *feed);
void feed_finish(Feed *feed);

/* The rest is for a command that sends the rows in its own way, in place of feed_run. */

/* Reads to the end, and visits each row that is not bad. */
typedef Exit RowVisitor(const Feed *feed, const Row *row, bool has_target, void *context);
Exit feed_visit(Feed *feed, RowVisitor *visit, void *context);

/* These add to the session's example, using `json` as scratch. A label is a target and its weight.
 */
void feed_add_inputs(const Feed *feed, const Row *row, Text *json);
void feed_add_label(const Feed *feed, const Row *row, Text *json);
void feed_write_target(const Feed *feed, const Row *row, Text *json);

/* Reports a row that the daemon refused; with --skip-bad that is no failure. */
Exit feed_refuse(Feed *feed, size_t line, const char *detail);
/* Notes the warnings of the reply that is selected. */
void feed_pass_on_warnings(Feed *feed, size_t line);

/* The field of a column that plays one part, if it is there and has a value. */
const Field *feed_value_in(const Row *row, const Record *column);

/* The daemon takes no time beyond this. */
double feed_latest_time(void);

/* The time in a row's column. It gives READ_END if there is none, and READ_BAD_ROW for a wrong one.
 */
ReadResult feed_read_time(const Row *row, const Record *column, Instant *instant, Problem *problem);

#endif
