/* A file or pipe as lines of UTF-8, whatever its encoding and line ends.
 *
 * A source starts out in rehearsal, when it can be rewound. A regular file is then read whole. A
 * pipe is read as far as a sample that is held in memory, and seems to end there. */
#ifndef COPPICE_READER_SOURCE_H
#define COPPICE_READER_SOURCE_H

#include <stdbool.h>

#include "reader/problem.h"

enum { SOURCE_LINE_LIMIT = 16 << 20 };

typedef struct Source Source;

typedef struct {
    const char *text; /* zero-terminated, without its line end; lasts until the next call */
    size_t size, number;
} Line;

/* Called before waiting on a quiet pipe, and now and then while waiting. False ends the input. */
typedef bool SourceIdle(void *context);

/* `path` may be "-". `encoding` is a name that iconv knows, or NULL to work it out. */
Source *source_open(const char *path, const char *encoding, Problem *problem);
void source_close(Source *source);

/* READ_OK, READ_END or READ_FAILED. */
ReadResult source_next(Source *source, Line *line, Problem *problem);

/* Whether a long line of JSON comes in pieces, which share its number, so that it may be of any
 * length. A piece ends with the brace that opens an object. */
void source_break_json(Source *source, bool breaks);

/* Returns to the first line. */
void source_rewind(Source *source);

/* Rewinds for the last time, and ends the rehearsal. `idle` may be NULL. */
void source_begin(Source *source, SourceIdle *idle, void *context);

/* Whether what can be read now is only the start of the input. */
bool source_is_sample(const Source *source);

/* Whether the line just read is the last and has no line end, as in a file that was cut short. */
bool source_ended_midline(const Source *source);

/* Whether bytes that are not UTF-8 were taken for Windows-1252. */
bool source_guessed(const Source *source);

#endif
