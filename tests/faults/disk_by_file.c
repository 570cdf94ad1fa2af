/* Makes coppiced_faulty's disk follow files in the folder that DISK_FAULTS names. While `full` or
 * `broken` exists writes fail; `unsyncable` fails syncs; and `stalled` holds them up. */
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "faults/disk.h"

static bool exists(const char *name) {
    char path[PATH_MAX];
    const char *folder = getenv("DISK_FAULTS");
    return folder && snprintf(path, sizeof path, "%s/%s", folder, name) > 0 &&
           access(path, F_OK) == 0;
}

int disk_fault(DiskCall call) {
    if (call == DISK_WRITE) {
        return exists("full") ? ENOSPC : exists("broken") ? EIO : 0;
    }
    while (exists("stalled")) {
        usleep(1000);
    }
    return exists("unsyncable") ? EIO : 0;
}
