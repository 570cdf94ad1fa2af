/* The limits of cgroups, read from trees laid out as containers and hosts show them. */
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "machine.h"
#include "support/suite.h"

#define MOUNT(top, point, type, options)                                                           \
    "30 20 0:30 " top " " point " rw,nosuid shared:9 - " type " cgroup " options "\n"
#define UNIFIED MOUNT("/", "/sys/fs/cgroup", "cgroup2", "rw,nsdelegate")
#define SPLIT(top)                                                                                 \
    MOUNT(top, "/sys/fs/cgroup/cpuset", "cgroup", "rw,cpuset")                                     \
    MOUNT(top, "/sys/fs/cgroup/cpu,cpuacct", "cgroup", "rw,cpu,cpuacct")                           \
    MOUNT(top, "/sys/fs/cgroup/memory", "cgroup", "rw,memory")
#define GROUPS(path) "5:cpu,cpuacct:" path "\n4:memory:" path "\n3:cpuset:/other\n0::/\n"
#define NO_LIMIT "9223372036854771712\n"

/* A result of 0 stands for all that the machine has. */
static const struct {
    const char *name, *mounts, *groups, *files[5][2];
    size_t memory;
    unsigned cores;
} TREES[] = {
    {"version 2, in a container",
     UNIFIED,
     "0::/\n",
     {{"memory.max", "5000\n"}, {"memory.high", "max\n"}, {"cpu.max", "50000 100000\n"}},
     5000,
     1},
    {"version 2, with MemoryHigh on a slice",
     UNIFIED,
     "0::/a.slice/b.service\n",
     {{"a.slice/memory.high", "4000\n"},
      {"a.slice/b.service/memory.max", "5000\n"},
      {"a.slice/b.service/cpu.max", "max 100000\n"}},
     4000,
     0},
    {"version 1, on a host",
     SPLIT("/") MOUNT("/", "/sys/fs/cgroup/unified", "cgroup2", "rw"),
     GROUPS("/a/b"),
     {{"memory/memory.limit_in_bytes", NO_LIMIT},
      {"memory/a/b/memory.limit_in_bytes", "6000\n"},
      {"cpu,cpuacct/a/cpu.cfs_quota_us", "20000\n"},
      {"cpu,cpuacct/a/cpu.cfs_period_us", "50000\n"}},
     6000,
     1},
    {"version 1, in a group inside a container",
     SPLIT("/docker/1f"),
     GROUPS("/docker/1f/inner"),
     {{"memory/memory.limit_in_bytes", "8000\n"},
      {"memory/inner/memory.limit_in_bytes", "7000\n"},
      {"cpu,cpuacct/cpu.cfs_quota_us", "100000\n"},
      {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}},
     7000,
     1},
    {"version 1, with the limit on a pod out of sight",
     SPLIT("/pod/1f"),
     GROUPS("/pod/1f"),
     {{"memory/memory.limit_in_bytes", NO_LIMIT},
      {"memory/memory.stat", "cache 12\nhierarchical_memory_limit 9000\ntotal_rss 5\n"},
      {"cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
      {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}},
     9000,
     0},
    {"another group's limits",
     SPLIT("/"),
     GROUPS("/a"),
     {{"memory/other/memory.limit_in_bytes", "1000\n"},
      {"cpu,cpuacct/other/cpu.cfs_quota_us", "1000\n"},
      {"cpu,cpuacct/other/cpu.cfs_period_us", "100000\n"}},
     0,
     0},
    {"lines cut short", "30 20 - cgroup2\n\n" UNIFIED, "0\n0:\n", {{"memory.max", ""}}, 0, 0},
};

static void put(const char *root, const char *folder, const char *name, const char *text) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%s", root, folder, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

START_TEST(defaults_follow_the_tightest_limit) {
    char root[] = "/tmp/coppice-machine-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(root));
    size_t installed = machine_memory(root);
    unsigned allowed = machine_cores(root);
    put(root, "proc/self", "mountinfo", TREES[_i].mounts);
    put(root, "proc/self", "cgroup", TREES[_i].groups);
    for (size_t i = 0; TREES[_i].files[i][0]; i++) {
        put(root, "sys/fs/cgroup", TREES[_i].files[i][0], TREES[_i].files[i][1]);
    }
    size_t memory = machine_memory(root);
    unsigned cores = machine_cores(root);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    ck_assert(installed > 1000000 && allowed > 0);
    ck_assert_msg(memory == (TREES[_i].memory ? TREES[_i].memory : installed), "%s: %zu bytes",
                  TREES[_i].name, memory);
    ck_assert_msg(cores == (TREES[_i].cores ? TREES[_i].cores : allowed), "%s: %u cores",
                  TREES[_i].name, cores);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, defaults_follow_the_tightest_limit, 0, sizeof TREES / sizeof *TREES);
    return "machine";
}
