#ifndef COPPICE_RUNTIME_OP_COMMANDS_H
#define COPPICE_RUNTIME_OP_COMMANDS_H

#include "runtime/call.h"

/* Ends some of the ids or episodes that are past their time or beyond the cap. */
extern const Operation op_expire;

#endif
