/* For the targets that have no server, and so no last reply to show. */
#include "fuzz/promise.h"

#include <stdio.h>
#include <stdlib.h>

void target_broken(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: %s does not hold\n", file, line, condition);
    abort();
}
