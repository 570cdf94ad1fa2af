/* The commands that bring a batch of candidates to choose among, or only to rank. */
#ifndef COPPICE_ENGINE_CHOOSING_H
#define COPPICE_ENGINE_CHOOSING_H

#include "engine/work.h"

Status choosing_choose(const Work *work, Error *error);
Status choosing_rank(const Work *work, Error *error);

#endif
