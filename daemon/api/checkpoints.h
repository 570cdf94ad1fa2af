/* The replies about checkpoints. */
#ifndef COPPICE_API_CHECKPOINTS_H
#define COPPICE_API_CHECKPOINTS_H

#include "api/route.h"

Presenter present_checkpoints, present_checkpoint, present_restore;

#endif
