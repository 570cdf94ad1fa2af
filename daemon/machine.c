#include "machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The width of the scanf conversions below is that of these arrays, less one. */
typedef char Word[1024];

static FILE *open_in(const char *folder, const char *name) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

/* The first number of a cgroup file that follows `key`, over the second if there is one, as in a
 * quota and its period. "max", -1 and an absent file all mean that there is no limit. */
static double read_limit(const char *folder, const char *name, const char *key) {
    double limit = 0, period = 0;
    FILE *file = open_in(folder, name);
    for (Word line; file && limit == 0 && fgets(line, sizeof line, file);) {
        if (strncmp(line, key, strlen(key)) == 0) {
            char *rest;
            limit = strtod(line + strlen(key), &rest);
            period = strtod(rest, NULL);
        }
    }
    if (file) {
        fclose(file);
    }
    return limit <= 0 ? INFINITY : period > 0 ? limit / period : limit;
}

/* Each reads the files of both versions of cgroups, of which a folder has one. */
typedef double Limit(const char *folder);

static double cores_limit(const char *folder) {
    double period = read_limit(folder, "cpu.cfs_period_us", "");
    double quota = read_limit(folder, "cpu.cfs_quota_us", "");
    return fmin(read_limit(folder, "cpu.max", ""), isfinite(period) ? quota / period : INFINITY);
}

/* Past memory.high a process is not killed, but it is throttled until it all but stops. The line of
 * memory.stat covers the groups above, which a container cannot see. */
static double memory_limit(const char *folder) {
    return fmin(fmin(read_limit(folder, "memory.max", ""), read_limit(folder, "memory.high", "")),
                fmin(read_limit(folder, "memory.limit_in_bytes", ""),
                     read_limit(folder, "memory.stat", "hierarchical_memory_limit ")));
}

/* `list` is separated by commas. */
static bool lists(const char *list, const char *word) {
    char padded[sizeof(Word) + 2], wanted[sizeof(Word) + 2];
    snprintf(padded, sizeof padded, ",%s,", list);
    snprintf(wanted, sizeof wanted, ",%s,", word);
    return strstr(padded, wanted);
}

/* This process's group under a controller of version 1, or for "" in version 2. */
static void find_group(const char *root, const char *controller, Word group) {
    group[0] = '\0';
    FILE *file = open_in(root, "proc/self/cgroup");
    for (Word line; file && fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        if (rest && lists(controllers, controller)) {
            snprintf(group, sizeof(Word), "%s", strsep(&rest, "\n"));
        }
    }
    if (file) {
        fclose(file);
    }
}

/* The tightest limit from `group` up to the mount point, which shows the group `top`. A container
 * is often shown only its own. */
static double limit_upwards(const char *root, const char *point, const char *top, const char *group,
                            Limit *limit_of) {
    size_t hidden = strcmp(top, "/") == 0 ? 0 : strlen(top);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s%s", root, point,
             strncmp(group, top, hidden) == 0 ? group + hidden : "");
    char *below = folder + strnlen(folder, strlen(root) + strlen(point));
    double limit = limit_of(folder);
    for (char *slash; (slash = strrchr(below, '/'));) {
        *slash = '\0';
        limit = fmin(limit, limit_of(folder));
    }
    return limit;
}

static double cgroup_limit(const char *root, const char *controller, Limit *limit_of) {
    double limit = INFINITY;
    FILE *file = open_in(root, "proc/self/mountinfo");
    for (char line[4 * sizeof(Word)]; file && fgets(line, sizeof line, file);) {
        Word top, point, type, options, group;
        const char *tail = strstr(line, " - ");
        if (!tail || sscanf(line, "%*s %*s %*s %1023s %1023s", top, point) != 2 ||
            sscanf(tail, " - %1023s %*s %1023s", type, options) != 2) {
            continue;
        }
        bool unified = strcmp(type, "cgroup2") == 0;
        if (unified || (strcmp(type, "cgroup") == 0 && lists(options, controller))) {
            find_group(root, unified ? "" : controller, group);
            limit = fmin(limit, limit_upwards(root, point, top, group, limit_of));
        }
    }
    if (file) {
        fclose(file);
    }
    return limit;
}

unsigned machine_cores(const char *root) {
    cpu_set_t allowed;
    double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return (unsigned)ceil(fmin(cores, cgroup_limit(root, "cpu", cores_limit)));
}

size_t machine_memory(const char *root) {
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (size_t)fmin(installed, cgroup_limit(root, "memory", memory_limit));
}

size_t machine_raise_file_limit(void) {
    struct rlimit limit = {1024, 1024};
    getrlimit(RLIMIT_NOFILE, &limit);
    return setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0
               ? limit.rlim_max
               : limit.rlim_cur;
}
