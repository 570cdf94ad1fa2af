/* The features of a trace, to and from the text that databases and snapshots hold, and that the
 * view utility_traces takes apart: [[id, "network", slot, utility], ...].
 * An expert is traced as a feature of the network "expert:NAME", with its share for a utility. */
#ifndef COPPICE_STORE_TRACE_TEXT_H
#define COPPICE_STORE_TRACE_TEXT_H

#include "base/buffer.h"

typedef struct {
    uint64_t id;
    Slice network;
    uint64_t slot;
    double utility;
    bool expert; /* `network` is then its name */
} TracedFeature;

/* Into an empty buffer: open, add each, close. */
void trace_text_open(Buffer *out);
void trace_text_add(Buffer *out, const TracedFeature *feature);
void trace_text_close(Buffer *out);

/* for (TraceCursor at = {.rest = text}; trace_text_next(&at);) { at.feature }
 * At the end, `rest` is empty if the text was sound. */
typedef struct {
    Slice rest;
    bool started;
    TracedFeature feature;
} TraceCursor;

bool trace_text_next(TraceCursor *cursor);

#endif
