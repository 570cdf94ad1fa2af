/* What a learner's operator should hear of: alarms, and changes that someone made. The API calls
 * them events, a word that the engine keeps for its journal. They are effects, so a replay makes
 * none. */
#ifndef COPPICE_ENGINE_NOTICES_H
#define COPPICE_ENGINE_NOTICES_H

#include "engine/effects.h"
#include "engine/model.h"

/* A longer detail is cut. */
enum { NOTICE_DETAIL_BYTES = 1000 };

/* Adds an EFFECT_NOTICE. `subject` is the input or challenger that it is about, or empty. */
__attribute__((format(printf, 5, 6))) void notices_add(Buffer *effects, NoticeKind kind,
                                                       uint64_t step, Slice subject,
                                                       const char *format, ...);

/* Each adds phrases to a list, for what a checked change will make different. */
void notices_describe_change(const Model *model, const Definition *change, Buffer *list);
void notices_describe_value(Slice name, Value before, Value after, Buffer *list);
void notices_describe_flag(const char *name, bool before, bool after, Buffer *list);

#endif
