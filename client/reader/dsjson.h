/* Vowpal Wabbit's DSJSON, which Azure Personalizer writes too, as decisions that update takes. */
#ifndef COPPICE_READER_DSJSON_H
#define COPPICE_READER_DSJSON_H

#include <cJSON.h>
#include <stdbool.h>

#include "reader/loss.h"
#include "reader/problem.h"

/* Whether an object has the marks of the format. */
bool dsjson_is(const cJSON *line);

/* Whether a line that opens an array, amid events, is the service's note of how far it has come. */
bool dsjson_is_checkpoint(const char *line);

/* Fills the empty object `decision`, which lacks a reward if the line does, and sets a bit of
 * `losses` for each Loss. It gives READ_OK, READ_BAD_ROW, or READ_END for a line to pass over. */
ReadResult dsjson_convert(const cJSON *line, cJSON *decision, unsigned *losses, Problem *problem);

#endif
