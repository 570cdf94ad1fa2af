/* The request to forget, and its reply. */
#ifndef COPPICE_API_FORGET_H
#define COPPICE_API_FORGET_H

#include "api/route.h"

Status forget_on_request(Exchange *exchange, Error *error);
Presenter present_forgotten;

#endif
