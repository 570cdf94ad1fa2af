/* A file opened for a learner: the reader, and the part that each column plays. */
#ifndef COPPICE_CLI_INTAKE_H
#define COPPICE_CLI_INTAKE_H

#include "cli/known.h"
#include "reader/reader.h"

typedef struct {
    Session *session;
    bool learns;
    const char *label; /* the file's name in messages */
    Reader *reader;
    Known known;
    bool whole_rows; /* each line is an example of the HTTP API, with "x" */
    Record targets, kept_names, id, time, label_time, weight,
        ignored;     /* columns, spelled as the reader does */
    Record expected; /* the targets, then the learner's inputs */
} Intake;

/* Looks the learner up, opens and surveys the file, and finds the columns that the options name.
 * The caller finishes the intake, even after a failure. */
Exit intake_open(Intake *intake, Session *session, bool learns);
void intake_finish(Intake *intake);

/* Whether a column is sent as an input. */
bool intake_is_input(const Intake *intake, const char *name);

/* Tells the user of a fault in the file, and yields EXIT_BAD_INPUT. */
Exit intake_fail(const Intake *intake, const Problem *problem);

#endif
