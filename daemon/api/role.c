#include "api/role.h"

const char *role_name(Role role) {
    static const char *const NAMES[ROLE_COUNT] = {"none", "read", "learn", "full"};
    return NAMES[role];
}

Status role_require(Role role, Role needed, Error *error) {
    if (role >= needed) {
        return STATUS_OK;
    }
    if (role == ROLE_NONE) {
        return error_set(error, STATUS_UNAUTHORIZED, "unauthorized",
                         "send a valid token as Authorization: Bearer TOKEN");
    }
    return error_set(error, STATUS_FORBIDDEN, "forbidden", "this call needs the %s token",
                     needed == ROLE_FULL ? "full" : "learn or the full");
}
