/* Vowpal Wabbit's DSJSON, which Azure Personalizer writes too, as decisions that update takes. */
#ifndef COPPICE_READER_DSJSON_H
#define COPPICE_READER_DSJSON_H

#include <cJSON.h>
#include <stdbool.h>

#include "reader/problem.h"

/* What of a line could not be taken as it stands. The first two are no decisions to learn from. */
typedef enum {
    LOSS_DANGLING,
    LOSS_SKIP_LEARN,
    LOSS_NO_IDS,
    LOSS_PDROP,
    LOSS_SLOT_FEATURES,
    LOSS_METADATA,
    LOSS_TIME,
    LOSS_OTHER_ACTION,
    LOSS_COUNT
} Loss;

/* In words that follow "3 lines". */
const char *dsjson_describe(Loss loss);

/* Whether an object has the marks of the format. */
bool dsjson_is(const cJSON *line);

/* Fills the empty object `decision`, which lacks a reward if the line does, and sets a bit of
 * `losses` for each Loss. It gives READ_OK, READ_BAD_ROW, or READ_END for a line to pass over. */
ReadResult dsjson_convert(const cJSON *line, cJSON *decision, unsigned *losses, Problem *problem);

#endif
