/* The replies that show how a learner reads its inputs, and what it has learned from them. */
#ifndef COPPICE_API_INPUTS_H
#define COPPICE_API_INPUTS_H

#include "api/route.h"

enum { USUAL_TERMS = 40, MOST_TERMS = 1000 };

Presenter present_inputs, present_input;

/* Adds to an open object the members that a term has both here and in an explanation. */
void inputs_put_term(const Model *model, const TermEffect *term, Buffer *out);

#endif
