/* The parts of an answer that describe the example which the model was last given. */
#ifndef COPPICE_ENGINE_ANNOTATION_H
#define COPPICE_ENGINE_ANNOTATION_H

#include "engine/answers.h"

/* Backs those parts until its next use. Zero it, and set heap.budget. */
typedef struct {
    Heap heap;
    Buffer ignored, warnings, sentence, names, terms, further;
    double *table, *parts;
} Annotation;

void annotation_finish(Annotation *annotation);

/* Both return false when memory runs out. An update ignores no input, so it is not `predicting`. */
bool annotation_note(Annotation *annotation, const Model *model, bool predicting, Answer *answer);
/* Adds a warning to those of annotation_note. */
bool annotation_warn(Annotation *annotation, const char *sentence, Answer *answer);
/* Likewise, those of the candidate last bound. Its `id` may be empty. */
bool annotation_note_candidate(Annotation *annotation, const Model *model, Slice id,
                               Answer *answer);
bool annotation_explain(Annotation *annotation, const Model *model, Answer *answer);

#endif
