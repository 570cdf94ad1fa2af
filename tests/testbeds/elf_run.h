/* The illustration of Utgoff (1996), section 3: random points of Table 2's target. */
#ifndef COPPICE_TESTS_TESTBEDS_ELF_RUN_H
#define COPPICE_TESTS_TESTBEDS_ELF_RUN_H

#include "testbeds/pupil.h"

/* Adds two members to an open JSON object. "curve" is each window's mean squared error. "models"
 * lists the features after each window, up to the first with an error under 1e-10, where the paper
 * stops. */
void elf_run(Pupil *pupil, uint64_t seed, uint64_t windows, uint64_t window, Buffer *out);

#endif
