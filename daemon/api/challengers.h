/* The replies that describe challengers, and how each compares with its champion. */
#ifndef COPPICE_API_CHALLENGERS_H
#define COPPICE_API_CHALLENGERS_H

#include "api/route.h"

Presenter present_challengers, present_challenger;

#endif
