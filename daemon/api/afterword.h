/* Warnings that are known only after a reply has been written and kept. */
#ifndef COPPICE_API_AFTERWORD_H
#define COPPICE_API_AFTERWORD_H

#include "runtime/call.h"

/* Adds them to each object of the call's reply. */
void afterword_add(Call *call);

#endif
