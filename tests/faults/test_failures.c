/* Fails the Nth write, and the Nth allocation, of a short scenario. By default a sweep takes a
 * sample of the Ns; with COPPICE_EVERY_FAULT=1 it takes all. */
#include <cjson/cJSON.h>
#include <errno.h>
#include <malloc.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "faults/disk.h"
#include "faults/scenario.h"
#include "support/suite.h"

typedef enum { OWN_MEMORY, SQLITE_MEMORY, FULL_DISK, BROKEN_DISK } Source;

static _Atomic Source source;
static atomic_long blocks; /* allocated and not yet freed */

int disk_fault(DiskCall call) {
    (void)call;
    return source < FULL_DISK || !scenario_event_fails() ? 0 : source == FULL_DISK ? ENOSPC : EIO;
}

/* The linker's --wrap gives these names their meaning. */
void *__real_realloc(void *old, size_t size), *__wrap_realloc(void *old, size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void __real_free(void *block), __wrap_free(void *block);
void *__wrap_malloc(size_t size);
char *__real_strdup(const char *text), *__wrap_strdup(const char *text);

static void *allocate(Source whose, void *old, size_t size) {
    if (source == whose && scenario_event_fails()) {
        return NULL;
    }
    blocks += !old;
    return __real_realloc(old, size);
}

void *__wrap_malloc(size_t size) {
    return allocate(OWN_MEMORY, NULL, size);
}

void *__wrap_realloc(void *old, size_t size) {
    return allocate(OWN_MEMORY, old, size);
}

void *__wrap_calloc(size_t count, size_t size) {
    if (source == OWN_MEMORY && scenario_event_fails()) {
        return NULL;
    }
    blocks++;
    return __real_calloc(count, size);
}

/* Check itself frees what it gets from here. */
char *__wrap_strdup(const char *text) {
    blocks++;
    return __real_strdup(text);
}

void __wrap_free(void *block) {
    blocks -= block != NULL;
    __real_free(block);
}

static void *sqlite_resize(void *old, int size) {
    return allocate(SQLITE_MEMORY, old, (size_t)size);
}

static void *sqlite_allocate(int size) {
    return sqlite_resize(NULL, size);
}

static int sqlite_size_of(void *block) {
    return (int)malloc_usable_size(block);
}

static int sqlite_round_up(int size) {
    return (size + 7) / 8 * 8;
}

static int sqlite_start(void *unused) {
    (void)unused;
    return SQLITE_OK;
}

static const struct {
    const char *name;
    Source source;
    Sweep sweep; /* with the stride of a sample */
} SWEEPS[] = {
    {"writes to a full disk, lasting", FULL_DISK, {.lasting = true, .stride = 23}},
    {"writes and syncs", BROKEN_DISK, {.flush_commits = true, .stride = 5}},
    {"own and cJSON allocations", OWN_MEMORY, {.stride = 5}},
    {"own and cJSON allocations, lasting", OWN_MEMORY, {.lasting = true, .stride = 29}},
    {"SQLite allocations", SQLITE_MEMORY, {.stride = 499}},
};

START_TEST(a_failure_never_crashes_leaks_or_corrupts) {
    sqlite3_mem_methods methods = {sqlite_allocate, __wrap_free,     sqlite_resize,
                                   sqlite_size_of,  sqlite_round_up, .xInit = sqlite_start};
    ck_assert_int_eq(sqlite3_config(SQLITE_CONFIG_MALLOC, &methods), SQLITE_OK);
    cJSON_InitHooks(&(cJSON_Hooks){__wrap_malloc, __wrap_free});
    source = SWEEPS[_i].source;
    Sweep sweep = SWEEPS[_i].sweep;
    sweep.stride = getenv("COPPICE_EVERY_FAULT") ? 1 : sweep.stride;

    long before = blocks;
    size_t runs = scenario_sweep(sweep);
    sqlite3_shutdown();
    long leaked = blocks - before;
    ck_assert_int_eq(leaked, 0);
    ck_assert_uint_gt(runs * sweep.stride, 200);
    printf("%s: %zu failed in turn\n", SWEEPS[_i].name, runs);
    fflush(stdout);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_set_timeout(tests, getenv("COPPICE_EVERY_FAULT") ? 0 : 900);
    tcase_add_loop_test(tests, a_failure_never_crashes_leaks_or_corrupts, 0,
                        sizeof SWEEPS / sizeof *SWEEPS);
    return "failures";
}
