/* A file's rows on their way to a learner, in batches: what learn and predict share. */
#ifndef COPPICE_CLI_FEED_H
#define COPPICE_CLI_FEED_H

#include "cli/session.h"
#include "reader/reader.h"

typedef struct Feed Feed;

/* The caller sets the first group of fields, and zeroes the rest. */
struct Feed {
    Session *session;
    bool learns;
    /* Judges a row, before anything is sent and again as it is sent. Gives READ_OK, READ_BAD_ROW,
     * or READ_END for a row without a target. May be NULL. */
    ReadResult (*judge)(Feed *feed, const Row *row, Problem *problem);
    /* Hears of each reply in turn, selected in the session. May be NULL. */
    void (*answer)(Feed *feed, size_t item, const char *json);
    void *context;

    const char *label; /* the file's name in messages */
    Reader *reader;
    cJSON *learner;  /* its definition, or NULL if it does not exist */
    bool whole_rows; /* each line is an example of the HTTP API, with "x" */
    Record targets, kept_names, id, weight, ignored; /* columns, spelled as the reader does */
    Record expected, verbatim;
    size_t total; /* the rows to send, if known */
    size_t sent, unlabelled, bad;

    coppice_batch *batch;
    size_t *lines; /* of the rows in the batch */
    Record kept;   /* their kept cells, row after row */
    size_t batch_limit, next_line;
    Record warnings; /* those already passed on */
    Exit status;
};

/* Looks the learner up, opens and surveys the file, and finds the columns that the options name. */
Exit feed_open(Feed *feed);

/* Reads every row that can be read twice, without sending, so that a bad file changes nothing. */
Exit feed_rehearse(Feed *feed);
Exit feed_run(Feed *feed);
void feed_finish(Feed *feed);

/* The row's field of that name, or NULL. */
const Field *feed_field(const Row *row, const char *name);

/* Whether a column is sent as an input. */
bool feed_is_input(const Feed *feed, const char *name);

/* Tells the user about the input: as a note, or as an error that yields EXIT_BAD_INPUT. */
void feed_note(void *feed, const Problem *note);
Exit feed_fail(const Feed *feed, const Problem *problem);

#endif
