/* What a caller may do. */
#ifndef COPPICE_API_ROLE_H
#define COPPICE_API_ROLE_H

#include "base/error.h"

/* Each may do all that the ones before it may. */
typedef enum { ROLE_NONE, ROLE_READ, ROLE_LEARN, ROLE_FULL, ROLE_COUNT } Role;

const char *role_name(Role role);

Status role_require(Role role, Role needed, Error *error);

#endif
