/* A file of JSON for a choice learner, as bodies of the HTTP API, in constant memory. A log of
 * decisions may be in the form that update takes, or in DSJSON, line by line. */
#ifndef COPPICE_READER_LOG_H
#define COPPICE_READER_LOG_H

#include <cJSON.h>

#include "reader/reader.h"

/* What they point to must outlast the log. */
typedef struct {
    bool decisions; /* otherwise the entries are offers, rewards or picks, and go unchecked */
    const Record *ignored; /* fields to leave out of each entry, or NULL */
    double first;          /* the entries before this line, or as log_unit says, are left unread */
    bool has_default_reward, first_is_baseline;
    double default_reward;
} LogOptions;

typedef struct Log Log;

/* Whether an object, which may be NULL, belongs in a log of decisions. */
bool log_is_entry(const cJSON *entry);
/* Whether the source starts with those. It rewinds. */
bool log_is_next(Source *source);

/* The log takes the source over. */
Log *log_open(Source *source, const LogOptions *options);
void log_close(Log *log);

/* Gives a row of one field, whose JSON is the whole entry. */
ReadResult log_next(Log *log, Row *row, Problem *problem);

/* What the `line` of its rows and problems counts: "line", or "entry" if entries share lines. */
const char *log_unit(const Log *log);

/* Its source, which may be rewound or begun if log_restart follows. */
Source *log_source(const Log *log);
void log_restart(Log *log);

/* The rest is about what has been read since then. */

/* How many lines were no decisions to learn from. */
size_t log_passed_over(const Log *log);
/* One of the ignored fields that no entry had, or NULL. */
const char *log_never_ignored(const Log *log);
/* Passes on each kind of thing that could not be taken as it stood, with its lines. */
void log_notes(const Log *log, ReaderNote *note, void *context);

#endif
