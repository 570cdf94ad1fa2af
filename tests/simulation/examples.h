/* The examples that a simulation's calls carry. */
#ifndef COPPICE_TESTS_SIMULATION_EXAMPLES_H
#define COPPICE_TESTS_SIMULATION_EXAMPLES_H

#include "base/buffer.h"
#include "base/random.h"

typedef enum { FORM_PLAIN, FORM_QUESTION, FORM_HELD, FORM_LABEL } Form;

/* Writes the member "x". An id other than 0 nearly always comes with the same inputs. */
void examples_write_x(Random *random, uint32_t id, Buffer *out);

/* With `amounts`, it is meant for a learner that has quantiles. */
void examples_write(Random *random, Form form, bool amounts, Buffer *out);

/* The same for a learner of choices: a logged decision, an offer to rank, one to choose from, and a
 * reward. */
void examples_write_choice(Random *random, Form form, Buffer *out);

#endif
