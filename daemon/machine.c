#include "machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A cgroup file holds a limit, a quota and its period, or "max". */
static double read_limit(const char *directory, const char *name) {
    char path[PATH_MAX + 64], line[64], *rest = line;
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file) {
        return INFINITY;
    }
    double limit = fgets(line, sizeof line, file) ? strtod(line, &rest) : 0;
    fclose(file);
    if (limit <= 0) {
        return INFINITY;
    }
    double period = strtod(rest, NULL);
    return period > 0 ? limit / period : limit;
}

/* The tightest limit on this process's cgroup (version 2) and those above it. */
static double cgroup_limit(const char *name) {
    char line[PATH_MAX], directory[PATH_MAX] = "";
    FILE *file = fopen("/proc/self/cgroup", "re");
    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, "0::", 3) == 0) {
            snprintf(directory, sizeof directory, "%.*s", (int)strcspn(line + 3, "\n"), line + 3);
        }
    }
    if (file) {
        fclose(file);
    }
    double limit = read_limit(directory, name);
    for (char *slash; (slash = strrchr(directory, '/'));) {
        *slash = '\0';
        limit = fmin(limit, read_limit(directory, name));
    }
    return limit;
}

unsigned machine_cores(void) {
    cpu_set_t allowed;
    double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return (unsigned)ceil(fmin(cores, cgroup_limit("cpu.max")));
}

size_t machine_memory(void) {
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double version_one = read_limit("/memory", "memory.limit_in_bytes");
    return (size_t)fmin(installed, fmin(version_one, cgroup_limit("memory.max")));
}

size_t machine_raise_file_limit(void) {
    struct rlimit limit = {1024, 1024};
    getrlimit(RLIMIT_NOFILE, &limit);
    return setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0
               ? limit.rlim_max
               : limit.rlim_cur;
}
