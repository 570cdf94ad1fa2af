/* A fast path for the plain example: `x` flat, `y` a scalar, perhaps a `weight` and a text `id`,
 * and no escapes in any string. cJSON alone costs more than all the rest of a learning step.
 *
 * It never reports an error. Whatever it does not take goes to cJSON, and whatever it takes gives
 * the bytes that cJSON would, which a differential fuzzer checks. */
#ifndef COPPICE_API_PLAIN_H
#define COPPICE_API_PLAIN_H

#include "api/scan.h"
#include "data/example.h"

/* On success the scanner is past the example, which the two drafts back. Otherwise the scanner has
 * not moved, and the drafts need a reset. */
bool plain_example(Scanner *scanner, Draft *x, Draft *y, Example *example);

#endif
