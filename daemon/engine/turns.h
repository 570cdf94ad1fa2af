/* COMMAND_ACT, and COMMAND_EXPIRE for a learner that has episodes. */
#ifndef COPPICE_ENGINE_TURNS_H
#define COPPICE_ENGINE_TURNS_H

#include "engine/work.h"

Status turns_act(const Work *work, Error *error);
Status turns_expire(const Work *work, Error *error);

#endif
