/* What every C test program provides. */
#ifndef COPPICE_TESTS_SUITE_H
#define COPPICE_TESTS_SUITE_H

#include <check.h>

/* Adds the program's tests to `tests`, and returns the program's name. */
const char *test_suite(TCase *tests);

#endif
