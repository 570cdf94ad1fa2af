/* Counts the calls of malloc, calloc and realloc in the program's own code, and can fail one. */
#ifndef COPPICE_TESTS_ALLOCATIONS_H
#define COPPICE_TESTS_ALLOCATIONS_H

#include <stddef.h>

extern size_t allocations_made;

/* The call of calloc, on which heaps rest, that brings this to 0 fails. At 0 none does. */
extern size_t allocations_until_failure;

#endif
