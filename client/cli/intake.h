/* A file opened for a learner: the reader, and the part that each column plays. */
#ifndef COPPICE_CLI_INTAKE_H
#define COPPICE_CLI_INTAKE_H

#include "cli/known.h"
#include "reader/log.h"

typedef struct {
    Session *session;
    bool learns;
    const char *label; /* the file's name in messages */
    Reader *reader;
    Log *log; /* in place of the reader and its columns, for a choice learner */
    Known known;
    bool whole_rows; /* each line is an example of the HTTP API, with "x" */
    Record targets, kept_names, id, time, label_time, weight,
        ignored;     /* columns, spelled as the reader does */
    Record expected; /* the targets, then the learner's inputs */
} Intake;

/* Looks the learner up, opens and surveys the file, and finds the columns that the options name.
 * The caller finishes the intake, even after a failure. */
Exit intake_open(Intake *intake, Session *session, bool learns);

/* The same for a file that can only be a choice learner's, without asking the daemon. */
typedef enum { ENTRIES_DECISIONS, ENTRIES_CALLS, ENTRIES_PICKS } EntryKind;
Exit intake_open_entries(Intake *intake, Session *session, const char *path, EntryKind kind);
void intake_finish(Intake *intake);

/* As the reader's functions of these names, for a reader or a log. */
ReadResult intake_next(const Intake *intake, Row *row, Problem *problem);
void intake_begin(const Intake *intake, SourceIdle *idle, void *context);
bool intake_is_sample(const Intake *intake);

/* Rewinds after a pass over the whole file, which may have shown an option to be a slip. */
Exit intake_rewind(const Intake *intake);

/* What the numbers of its rows count: "line" or "entry". */
const char *intake_unit(const Intake *intake);

/* Tells of what a log held that could not be taken as it stood. */
void intake_note_losses(Intake *intake);

/* Whether a column is sent as an input. */
bool intake_is_input(const Intake *intake, const char *name);

/* Tells the user of a fault in the file, and yields EXIT_BAD_INPUT. */
Exit intake_fail(const Intake *intake, const Problem *problem);

#endif
