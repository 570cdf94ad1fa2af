/* The features of a Vowpal Wabbit example in JSON, as the inputs of an x. */
#ifndef COPPICE_READER_NAMESPACES_H
#define COPPICE_READER_NAMESPACES_H

#include <cJSON.h>
#include <stdbool.h>

#include "reader/problem.h"

/* Fills the empty object `x`, naming each feature "namespace.name". It sets `has_metadata` if it
 * left out a value whose name starts with an underscore. It gives READ_OK or READ_BAD_ROW. */
ReadResult namespaces_flatten(const cJSON *example, cJSON *x, bool *has_metadata, Problem *problem);

#endif
