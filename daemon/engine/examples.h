/* COMMAND_PREDICT and COMMAND_UPDATE: singly and in batches, with and without ids. */
#ifndef COPPICE_ENGINE_EXAMPLES_H
#define COPPICE_ENGINE_EXAMPLES_H

#include "engine/work.h"

Status examples_predict(const Work *work, Error *error);
Status examples_update(const Work *work, Error *error);

#endif
